"""Run the code in the README and the guides.

A `text` block shows what the block before it prints, with "…" for whatever it leaves out.
"""

import re
import shlex
import shutil
import warnings
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

import pytest
import torch
from samples import ROOT, classifier

import bertscore
from bertscore.cli.main import main
from bertscore.metric import robust
from bertscore.options import catalog

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs/guides").glob("*.md"))]
BLOCK = re.compile(r"```(python|sh)\n(.*?)```(?:\s*```text\n(.*?)```)?", re.DOTALL)
NUMBER = re.compile(r"(\d*\.\d+)")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def printed_by(page, with_training=False):
    """For each block, what it printed and what the page shows. It runs in the current folder."""
    shutil.copytree(ROOT / "examples", "examples", dirs_exist_ok=True)
    names = {}
    for language, code, shown in BLOCK.findall(page.read_text("utf-8")):
        output = StringIO()
        with redirect_stdout(output), redirect_stderr(output), warnings.catch_warnings(record=True):
            warnings.simplefilter("always", bertscore.BERTScoreWarning)
            if language == "sh":
                run_commands(code, output)
            elif with_training or "from trl" not in code:
                exec(code, names)
        yield output.getvalue(), shown


def run_commands(code, output):
    for line in code.replace("\\\n", "").splitlines():
        program, *words = shlex.split(line.removeprefix("python3 run.py "), comments=True)
        if program == "bertscore":
            allowed = (0, 1) if "--fail-" in line else (0,)
            assert main(words) in allowed, output.getvalue()


def steady(text):
    """Without what depends on the machine: a first download, and the version of transformers."""
    text = re.sub(r"^Fetching .*\n", "", text, flags=re.MULTILINE)
    return " ".join(re.sub(r"hug_trans=[\w.]+", "", text).split())


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    bertscore.clear_cache()


@pytest.fixture
def small_models(tmp_path, monkeypatch):
    judge = str(classifier(tmp_path / "judge"))
    monkeypatch.setitem(catalog.LANGUAGE_MODELS, "en", "distilroberta-base")
    monkeypatch.setattr(catalog, "MULTILINGUAL_MODEL", "distilroberta-base")
    monkeypatch.setattr(catalog, "ENTAILMENT_MODEL", judge)
    monkeypatch.setattr(robust, "read_moments", lambda name: torch.tensor([[0.0], [1.0]]))
    for name in ("ENGLISH", "MULTILINGUAL"):
        monkeypatch.setattr(robust, name, getattr(robust, name)._replace(model=judge, layer=2))


@each_page
@pytest.mark.checkpoint
def test_the_code_runs_on_small_models(page, small_models):
    printed = [output for output, shown in printed_by(page) if shown]
    assert printed
    assert all(printed)


@each_page
@pytest.mark.large
def test_the_pages_show_what_the_real_models_print(page):
    for output, shown in printed_by(page):
        if shown:
            parts = NUMBER.split(steady(shown))
            pattern = NUMBER.pattern.join(map(re.escape, parts[::2])).replace("…", ".*?")
            found = re.fullmatch(pattern, steady(output))
            assert found, output
            for one, other in zip(found.groups(), parts[1::2], strict=True):
                last_digit = 10.0 ** -len(other.partition(".")[2])
                assert float(one) == pytest.approx(float(other), abs=max(1.5 * last_digit, 1e-5))


@pytest.mark.extras
def test_the_reward_guide_trains(small_models):
    *_, (output, _) = printed_by(ROOT / "docs/guides/reward.md", with_training=True)
    assert "rewards/bertscore_f1/mean" in output


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(path):
        titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    for page in [*PAGES, *(ROOT / "docs").glob("*.md"), ROOT / "baselines/README.md"]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = Path(page.parent, file) if file else page
            assert target.exists(), f"{page.name}: {file}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {file}#{anchor}"
