"""The scores that bert-score 0.3.13 gives on transformers 4.57.6, with real checkpoints."""

import json

import pytest
import torch
from samples import AS_BERT_SCORE, DATA

import bertscore

RECORDED = json.loads((DATA / "reference-scores.json").read_text("utf-8"))


def name(case):
    return "-".join([case["texts"], *(f"{key}={value}" for key, value in case["options"].items())])


def marked(case):
    is_small = case["options"].get("model_type") == "distilroberta-base"
    return pytest.param(case, marks=pytest.mark.checkpoint if is_small else pytest.mark.large)


@pytest.mark.parametrize("case", [marked(case) for case in RECORDED["cases"]], ids=name)
def test_scores_equal_those_of_bert_score(case):
    texts = RECORDED["texts"][case["texts"]]
    scores = bertscore.score(texts["cands"], texts["refs"], **AS_BERT_SCORE | case["options"])
    for measure, found in scores._asdict().items():
        torch.testing.assert_close(found, torch.tensor(case[measure]), atol=1e-5, rtol=0)
