"""Rescaling by the references, which needs no file."""

import json
import random
from pathlib import Path

import pytest
import torch
from samples import TINY, assert_same, quiet, stacked, tiny

import bertscore
from bertscore import BERTScoreWarning, InputError

WORDS = "the old bridge rain fell people like cars train late plan new".split()
BY_REFERENCES = {"rescale_with_baseline": "references"}


def sentences(count, seed):
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS, k=chance.randint(4, 9))) for _ in range(count)]


CANDS, REFS = sentences(12, 0), sentences(12, 1)
GROUPS = list(zip(REFS, sentences(12, 2), sentences(12, 3), strict=True))


def score(cands, refs, **options):
    return bertscore.score(cands, refs, TINY / "roberta", 2, **BY_REFERENCES | options)


@pytest.mark.parametrize("options", [{}, {"idf": True}, {"all_layers": True}])
def test_the_baseline_is_the_mean_score_of_each_reference_against_the_others(options):
    raw = tiny(**options, idf_sents=REFS if "idf" in options else None)
    floor = stacked(raw.matrix(REFS))[..., ~torch.eye(12, dtype=bool)].mean(-1, True)
    expected = (stacked(raw.score(CANDS, REFS)) - floor) / (1 - floor)
    assert_same(score(CANDS, REFS, **options), expected, 1e-4)


@pytest.mark.parametrize("multi_ref", ["max", "mean", "best"])
def test_another_rows_reference_gets_about_zero_by_each_rule_for_several(multi_ref):
    rows = [(text, own) for own in GROUPS for other in GROUPS if other != own for text in other]
    assert abs(score(*zip(*rows, strict=True), multi_ref=multi_ref).f1.mean()) < 0.03


@quiet
def test_order_repeats_and_blanks_do_not_move_the_baseline_but_other_references_do():
    def signature(refs):
        scorer = tiny(**BY_REFERENCES)
        scorer.compute_baseline(refs)
        return scorer.signature

    assert signature(GROUPS) == signature([*GROUPS[::-1], GROUPS[0][::-1], ""]) != signature(REFS)


def test_a_scorer_needs_its_baseline_first_and_again_after_new_idf_weights():
    scorer = tiny(**BY_REFERENCES, idf=True)
    with pytest.raises(InputError, match="no IDF weights"):
        scorer.compute_baseline(REFS)
    scorer.compute_idf(REFS)
    with pytest.raises(InputError, match="compute_baseline"):
        scorer.score(CANDS, REFS)
    scorer.compute_baseline(REFS)
    assert_same(scorer.score(CANDS[:2], REFS[:2]), stacked(score(CANDS, REFS, idf=True))[:, :2])
    with pytest.warns(BERTScoreWarning, match="Overwriting"):
        scorer.compute_idf(CANDS)
    with pytest.raises(InputError, match="compute_baseline"):
        scorer.score(CANDS, REFS)
    with pytest.warns(BERTScoreWarning, match="no effect"):
        tiny().compute_baseline(REFS)


@pytest.mark.parametrize("refs", [REFS[:3] * 4, [[text, "shared"] for text in REFS]])
def test_too_few_distinct_references_are_an_error(refs):
    with pytest.raises(InputError, match="8 or more rows with distinct references"):
        score(CANDS, refs)


def test_the_flag_takes_references_as_its_value_but_never_a_file(command, baseline):
    Path("t.jsonl").write_text(
        "\n".join(
            json.dumps({"candidate": c, "references": r})
            for c, r in zip(CANDS, GROUPS, strict=True)
        )
    )
    files = "-c", "t.jsonl", "-r", "t.jsonl"
    _, out, _ = command(*files, "--rescale_with_baseline", "references", "--json")
    assert json.loads(out)["f1"] == pytest.approx(score(CANDS, GROUPS).f1.mean().item(), abs=1e-5)
    words = "table", "--rescale_with_baseline", "t.jsonl", "--baseline_path", baseline
    assert command(*words, "-o", "out.csv")[0] == 0
