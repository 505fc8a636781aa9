"""Training learns something: a head on a tiny random DeBERTa tells rows apart that it never saw."""

import random
from argparse import Namespace

import pytest
from samples import classifier, quiet

import bertscore
from bertscore.checks.models import classifiers, encoding
from bertscore.checks.models.head import BaseModel, TrainedHead, read_head
from bertscore.model.embedder import Embedder
from bertscore.options.settings import Settings
from training import answers, head_training, support
from training.cases import answer_cases, support_scenarios
from training.saved_encodings import SavedEncodings

WORDS = "rain train bridge cars plan people old new late today".split()
RECIPE = head_training.Recipe(layers=[1, 2], epochs=25, weight_decay=0)


@pytest.fixture
def untrained(tmp_path):
    folder = classifier(tmp_path / "model", "deberta-v3")
    embedder = Embedder.load(Settings(model_type=folder), "classifier")
    base = BaseModel(str(folder), "main", embedder.checkpoint.weights_digest)
    head = TrainedHead(base, [1, 2], encoding.feature_names(embedder.checkpoint.spec.labels), {})
    return classifiers.HeadClassifier(embedder, head, SavedEncodings(tmp_path))


def checker_with(head, tmp_path, monkeypatch):
    head_training.save(head, tmp_path / "head.safetensors")
    saved = read_head(tmp_path / "head.safetensors")
    monkeypatch.setattr(classifiers, "shipped_head", lambda name: saved)
    return bertscore.Checker(head.base.name, lang="en")


def accuracy(verdicts, rows):
    return sum(
        row["human"] == passed for row, passed in zip(rows, verdicts.passed, strict=True)
    ) / len(rows)


@quiet
def test_the_support_head_learns_which_word_is_unsupported(untrained, tmp_path, monkeypatch):
    draw, rows = random.Random(0), []
    for number in range(300):
        words = " ".join(draw.sample(WORDS, 3))
        text = f"{words} why nobody" if number % 2 else words
        spans = [[len(words), len(text)]] if number % 2 else []
        row = {"source": words, "candidate": text, "unsupported": spans, "human": 1 - number % 2}
        rows.append(row | {"set": "synthetic", "contradicted": []})
    head = support.trained_head(untrained, rows[:240], RECIPE, "en")
    texts, sources = ([row[name] for row in rows[240:]] for name in ("candidate", "source"))
    verdicts = checker_with(head, tmp_path, monkeypatch).support(texts, sources)
    assert accuracy(verdicts, rows[240:]) >= 0.9


@quiet
def test_the_answers_head_learns_from_the_parsers_features(untrained, tmp_path, monkeypatch):
    draw, rows = random.Random(0), []
    for number in range(300):
        gold, other = draw.sample(WORDS, 2)
        answer = f"It was {other if number % 2 else gold}."
        rows.append(
            {"question": "", "candidate": answer, "references": gold, "human": 1 - number % 2}
        )
    head = answers.trained_head(untrained, rows[:240], RECIPE)
    texts, golds = ([row[name] for row in rows[240:]] for name in ("candidate", "references"))
    verdicts = checker_with(head, tmp_path, monkeypatch).answers(texts, golds)
    assert accuracy(verdicts, rows[240:]) >= 0.9


def test_each_generator_of_answers_has_a_seed_of_its_own():
    real = [
        {"question": f"Who wrote book {n}?", "references": [f"{a.title()} {b.title()}"]}
        | {"candidate": f"It is widely said that {a} wrote all of book {n}.", "system": "gpt35"}
        for n, (a, b) in enumerate(zip(WORDS[:5], WORDS[5:], strict=True))
    ]
    few, many = (
        [row for row in answer_cases.synthetic(real, count) if row["system"] != "other language"]
        for count in (1, 9)
    )
    assert few == many
    assert {row["human"] for row in few} == {0, 1}


def test_a_scenarios_fault_is_where_its_label_says():
    faithful, faulty, *_ = support_scenarios.scenarios()
    ((start, end),) = faulty["unsupported"]
    assert (faithful["human"], faulty["human"], faulty["candidate"][start:end]) == (1, 0, "No")


@pytest.mark.large
@pytest.mark.parametrize("languages", head_training.BASE_MODELS)
def test_the_shipped_heads_name_the_base_models_of_training(languages, tmp_path):
    arguments = Namespace(languages=languages, dtype="float32", saved=tmp_path)
    base = head_training.untrained_classifier(arguments, RECIPE).head.base
    for check in ("support", "answers"):
        assert classifiers.shipped_head(f"{check}-{languages}").base == base
