"""The scripts for the presets and the languages run on a few synthetic rows."""

import json
import runpy
import sys

import pandas as pd
import pytest
from samples import ROOT, quiet

import bertscore

pytestmark = [pytest.mark.large, quiet]
SHIPPED = ROOT / "baselines"
LINES = (ROOT / "training/cases/contrasts.jsonl").read_text("utf-8").splitlines()
CASES = [json.loads(line) for line in LINES[::25]]
SENTENCES = [case["reference"] for case in CASES]
PAIRS = [
    {"candidate": case[side], "reference": case["reference"], "human": int(side == "paraphrase")}
    for case in CASES[:4]
    for side in ("paraphrase", "near_copy")
]
CODES = "eng deu fra spa ita por nld pol ces rus ukr tur arb hin jpn kor zho-CN vie ind swe".split()
IN_THE_FIT = {"split": "fit", "lang": "de", "lang_pair": "de-en", "system": "gpt35", "segment": 1}
MADE_UP = {
    **dict.fromkeys(["wmt15_da_to_en", "wmt16_da_en_ru", "wmt24"], PAIRS + PAIRS[::-1]),
    **dict.fromkeys(["paws_wiki_dev", "stsb_dev", "wmt17_de_en_systems"], PAIRS),
    "other_languages": [pair | {"set": name} for name in ("ted", "stsb-de") for pair in PAIRS],
    "sentences_by_language": [{"language": code, "sentences": SENTENCES} for code in CODES],
    "long_answers": [
        {"question": "What happened?", "first": case["paraphrase"], "second": case["near_copy"]}
        | dict.fromkeys(["correctness", "completeness", "overall"], (number % 3, number % 2))
        | case
        for number, case in enumerate(CASES)
    ],
}


@pytest.fixture
def fit(tmp_path, monkeypatch):
    """Runs a script of training, which writes to the test's folder."""
    (data := tmp_path / "data").mkdir()
    for name, rows in MADE_UP.items():
        lines = (json.dumps(IN_THE_FIT | row) + "\n" for row in rows)
        (data / f"{name}.jsonl").write_text("".join(lines), "utf-8")
    monkeypatch.syspath_prepend(ROOT)

    def run(script, *words):
        folders = [data, *words, "--saved", tmp_path / "saved", "--output", tmp_path]
        monkeypatch.setattr(sys, "argv", [script, *map(str, folders)])
        runpy.run_module(f"training.{script}", run_name="__main__")

    yield run
    bertscore.clear_cache()


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (["robust", "--contrasts", 4], "robust-moments"),
        (["robust_languages", "--contrasts", 4], "robust-moments-multilingual"),
        (["long_answer", "--moments", "--plain", "distilroberta-base"], "long-answer-moments"),
    ],
)
def test_a_preset_is_fitted(fit, tmp_path, words, name):
    fit(*words)
    made, shipped = (pd.read_csv(folder / f"{name}.csv") for folder in (tmp_path, SHIPPED))
    assert (list(made), len(made)) == (list(shipped), len(shipped))
    assert (made["deviation"] > 0).all()


def test_the_languages_get_their_models_and_baselines(fit, tmp_path):
    rows = [
        {"language": "swe", "sentences": ["Det regnar i dag.", "Tåget var sent.", "Hon läser."]},
        {"language": "amh", "sentences": ["ዛሬ ይዘንባል።", "ባቡሩ ዘገየ።", "እሷ ታነባለች።"]},
        {"language": "div", "sentences": ["މިއަދު ވާރޭ ވެހޭ", "ދިވެހިރާއްޖެ"]},
    ]
    (tmp_path / "data/sentences_by_language.jsonl").write_text("\n".join(map(json.dumps, rows)))
    fit("languages")
    models = pd.read_csv(tmp_path / "languages.csv", index_col="code")["model"].fillna("")
    assert list(models[:3]) == ["xlm-roberta-base", "", "bert-base-multilingual-cased"]
    assert sorted(file.stem for file in (tmp_path / "rescaling").iterdir()) == ["am", "sv"]
    assert list(pd.read_csv(tmp_path / "rescaling/am.csv")["layer"]) == list(range(13))
    assert "| am | Amharic | xlm-roberta-base | 9 |" in (tmp_path / "README.md").read_text("utf-8")
