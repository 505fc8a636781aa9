"""Run the code in the README and the manual.

A `text` block shows what the block before it prints, with "…" for whatever it leaves out.
"""

import re
import shlex
import shutil
import sys
import warnings
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
import torch
import transformers
from samples import DATA, ROOT, classifier
from tiny_heads import use_random_heads

import bertscore
from bertscore import code
from bertscore.checks import long_answer
from bertscore.cli.main import main
from bertscore.metric.variants import light, robust
from bertscore.options import catalog, languages

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAGES = [
    page
    for page in PAGES
    if "```python" in (text := page.read_text("utf-8")) or "\nbertscore " in text
]
NEEDS_EXTRAS = re.compile(r"from trl|import evaluate|integrations\.(?!training)")
BLOCK = re.compile(r"```(python|sh)\n(.*?)```(?:\s*```text\n(.*?)```)?", re.DOTALL)
NUMBER = re.compile(r"(\d*\.\d+)")
RELEASED = dict(
    part.split("\n", 1) for part in (DATA / "manual-3.0.0.txt").read_text("utf-8").split("=== ")[1:]
)


def given_names(sources):
    """What the reference pages take as given. The slow ones are loaded only for code that asks."""
    cands, refs = (
        Path(f"examples/{n}.txt").read_text().splitlines() for n in ("candidates", "references")
    )
    scorer = bertscore.BERTScorer(lang="en")
    names = dict.fromkeys(["cands", "old", "texts", "candidates"], cands)
    names |= dict.fromkeys(["refs", "new", "instructions"], refs)
    names |= {"bertscore": bertscore, "scorer": scorer, "scores": scorer.score(cands, refs)}
    names |= {"ratings": range(8), "language_pairs": ["de-en"] * 8, "system_names": [*"abcdabcd"]}
    names |= {"domains": ["news"] * 4 + ["social"] * 4, "document_ids": [*"aabbccdd"]}
    names["frame"] = pd.DataFrame({"answer": cands, "gold_1": refs, "gold_2": cands})
    names["nbest"] = {"a": {"hyp_1": {"text": cands[0], "score": 0.0}}}
    if any("tokenizer" in source for source in sources):
        names["model"] = transformers.AutoModel.from_pretrained("distilroberta-base")
        names["tokenizer"] = scorer.metric.embedder.tokenizer.hf_tokenizer
    return names


def printed_by(page, with_extras=False, text=None):
    """For each block, what it printed and what the page shows. It runs in the current folder."""
    shutil.copytree(ROOT / "examples", "examples", dirs_exist_ok=True)
    blocks = BLOCK.findall(text or page.read_text("utf-8"))
    names = given_names(source for _, source, _ in blocks) if page.parent.name == "docs" else {}
    for language, source, shown in blocks:
        output = StringIO()
        with redirect_stdout(output), redirect_stderr(output), warnings.catch_warnings(record=True):
            warnings.simplefilter("always", bertscore.BERTScoreWarning)
            if language == "sh":
                run_commands(source, output, None if text else "bertscore: failed" in shown)
            elif with_extras or not NEEDS_EXTRAS.search(source):
                # evaluate would fetch its script from the hub.
                exec(re.sub(r"(?s)bertscore.use_as_bert_score.*", "", source), names)
        yield output.getvalue(), shown


def run_commands(source, output, fails):
    """`fails` is what the page shows of a gate, or None where other models stand in."""
    for line in source.replace("\\\n", "").splitlines():
        program, *words = shlex.split(line.removeprefix("python3 run.py "), comments=True)
        if program == "bertscore":
            status, said = main(words), output.getvalue()
            assert status == int("bertscore: failed" in said if fails is None else fails), said


def steady(text):
    """Without what depends on the machine: a first download, and the version of transformers."""
    text = re.sub(r"^Fetching .*\n", "", text, flags=re.MULTILINE)
    return " ".join(re.sub(r"hug_trans=[\w.]+", "", text).split())


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(code, "default_model", lambda lang: "distilroberta-base")  # for CodeBERT
    yield
    bertscore.clear_cache()
    if "ray" in sys.modules:  # Its workers would stay in this folder for the next page.
        sys.modules["ray"].shutdown()


@pytest.fixture
def small_models(tmp_path, monkeypatch):
    load = bertscore.MaskedLMScorer.__init__
    monkeypatch.setattr(
        bertscore.MaskedLMScorer,
        "__init__",
        lambda self, model_type: load(self, "distilroberta-base"),
    )
    judge = str(classifier(tmp_path / "judge"))
    monkeypatch.setattr(languages, "default_model", lambda code: "distilroberta-base")
    baseline = catalog.built_in_baseline
    monkeypatch.setattr(catalog, "built_in_baseline", lambda lang, model: baseline("en", model))
    deberta = classifier(tmp_path / "checker", "deberta-v3")
    use_random_heads(deberta, monkeypatch, bias=-5)
    recipe = long_answer.RECIPE._replace(model=str(deberta), layer=2)
    monkeypatch.setattr(long_answer, "RECIPE", recipe)
    monkeypatch.setattr(
        "bertscore.metric.variants.presets.read_moments", lambda name: torch.tensor([[0.0], [1.0]])
    )
    small = light.ENGLISH._replace(model=judge, commit=None, layers=(2,), digit_ids=())
    monkeypatch.setattr(light, "ENGLISH", small)
    for name in ("ENGLISH", "MULTILINGUAL"):
        monkeypatch.setattr(robust, name, getattr(robust, name)._replace(model=judge, layer=2))


@pytest.mark.checkpoint
def test_the_readme_runs_on_small_models(small_models):
    blocks = list(printed_by(ROOT / "README.md"))
    assert blocks
    assert all(output for output, shown in blocks if shown)


@pytest.mark.parametrize("name", RELEASED)
@pytest.mark.large
def test_the_manual_of_3_0_0_still_runs(name, small_models):
    assert list(printed_by(ROOT / name, text=RELEASED[name]))


@pytest.mark.parametrize("name", ["docs/guides/reward.md", "docs/integrations.md"])
@pytest.mark.extras
def test_the_integrations_in_the_manual_of_3_0_0_still_run(name, small_models):
    assert list(printed_by(ROOT / name, with_extras=True, text=RELEASED[name]))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
@pytest.mark.large
def test_the_pages_show_what_the_real_models_print(page):
    blocks = list(printed_by(page))
    assert blocks
    for output, shown in blocks:
        if shown:
            assert output
            parts = NUMBER.split(steady(shown))
            pattern = NUMBER.pattern.join(map(re.escape, parts[::2])).replace("…", ".*?")
            found = re.fullmatch(pattern, steady(output))
            assert found, output
            for one, other in zip(found.groups(), parts[1::2], strict=True):
                last_digit = 10.0 ** -len(other.partition(".")[2])
                assert float(one) == pytest.approx(float(other), abs=max(1.5 * last_digit, 1e-5))


@pytest.mark.extras
def test_the_reward_guide_trains(small_models):
    *_, (output, _) = printed_by(ROOT / "docs/guides/reward.md", with_extras=True)
    assert "rewards/bertscore_f1/mean" in output


@pytest.mark.extras
def test_the_integrations_page_runs(small_models):
    assert list(printed_by(ROOT / "docs/integrations.md", with_extras=True))
    assert list(Path("scored").glob("*.parquet"))


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(path):
        titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    for page in [
        PAGES[0],
        *(ROOT / "docs").rglob("*.md"),
        *(ROOT / "baselines").rglob("*.md"),
        ROOT / "training/README.md",
        ROOT / "benchmarks/README.md",
        ROOT / "CHANGELOG.md",
    ]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = Path(page.parent, file) if file else page
            assert target.exists(), f"{page.name}: {file}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {file}#{anchor}"
