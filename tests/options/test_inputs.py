"""Any input gives the true score, or an error that says where and why."""

import math

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from samples import CANDS, REFS, TINY, assert_same, stacked, tiny

import bertscore
from bertscore import BERTScoreWarning

CONTAINERS = {
    "tuple": tuple,
    "array": np.array,
    "object array": lambda texts: np.array(texts, dtype=object),
    "generator": lambda texts: (text for text in texts),
    "shuffled series": lambda texts: pd.Series(texts, index=[2, 0, 1]),
    "arrow column": lambda texts: pa.chunked_array([texts]),
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_any_ordered_container_pairs_by_position(scorer, kind):
    expected = scorer.score(CANDS, REFS)
    assert_same(scorer.score(CONTAINERS[kind](CANDS), REFS), expected)
    assert_same(scorer.score(CANDS, CONTAINERS[kind](REFS)), expected)


@pytest.mark.parametrize("texts", [set(CANDS), dict.fromkeys(CANDS)])
def test_a_container_without_order_is_refused(scorer, texts):
    with pytest.raises(TypeError, match="no order"):
        scorer.score(texts, REFS)


def test_a_whole_frame_is_not_read_as_its_column_names(scorer):
    with pytest.raises(TypeError, match="one of its columns"):
        scorer.score(["a"], pd.DataFrame({"reference": ["b"]}))


@pytest.mark.parametrize("bad", [None, math.nan, 7, b"bytes", pd.NA])
def test_a_value_that_is_no_text_is_named_by_side_and_row(scorer, bad):
    with pytest.raises(TypeError, match="candidate in row 1"):
        scorer.score(["a", bad], ["a", "b"])
    for refs in (["a", bad], ["a", ["b", bad]]):
        with pytest.raises(TypeError, match="reference in row 1"):
            scorer.score(["a", "b"], refs)


def test_two_strings_are_one_pair(scorer):
    assert_same(scorer.score("a cat", "a dog"), scorer.score(["a cat"], ["a dog"]))
    assert_same(scorer.score("a cat", REFS), scorer.score(["a cat"], [REFS]))


def test_single_and_several_references_can_be_mixed(scorer):
    expected = scorer.score(CANDS[:2], [["one"], ["two", "three"]])
    assert_same(scorer.score(CANDS[:2], ["one", ["two", "three"]]), expected)


def test_a_row_without_references_is_named(scorer):
    with pytest.raises(ValueError, match=r"row 0.*empty list"):
        scorer.score(["a"], [[]])


def test_unequal_counts_are_both_given(scorer):
    with pytest.raises(ValueError, match="3 candidates but 2 references"):
        scorer.score(CANDS, REFS[:2])


@pytest.mark.parametrize("idf", [False, True])
def test_no_pairs_give_empty_tensors(idf):
    scores = bertscore.score([], [], TINY / "bert", 2, idf=idf)
    assert [(s.shape, s.dtype) for s in scores] == [((0,), torch.float32)] * 3


@pytest.mark.parametrize("family", ["roberta", "t5", "xlnet"])
def test_blank_texts_score_zero_with_one_warning(family):
    with pytest.warns(BERTScoreWarning, match=r"2 of 3 rows have a blank.*row 0, row 2") as caught:
        scores = stacked(tiny(family).score(["", "rain", "rain"], ["rain", "rain", "  "]))
    assert_same(scores, [[0, 1, 0]] * 3)
    assert [warning.filename for warning in caught] == [__file__]


def test_a_blank_is_rescaled_and_the_warning_says_how_far_the_mean_moves(baseline):
    scorer = tiny(rescale_with_baseline=True, baseline_path=baseline)
    with pytest.warns(BERTScoreWarning, match=r"mean F1 by -2\.0000, from 1\.0000 to -1\.0000"):
        assert_same(scorer.score(["", "rain"], ["rain", "rain"]), [[-1, 1], [-1.5, 1], [-3, 1]])


@pytest.mark.parametrize("rule", ["max", "best", "mean"])
def test_a_blank_reference_is_skipped_beside_others(rule):
    scorer = tiny(multi_ref=rule)
    with pytest.warns(BERTScoreWarning, match="skipped"):
        assert_same(scorer.score(CANDS[:1], [["", REFS[0]]]), scorer.score(CANDS[0], REFS[0]))


@pytest.mark.parametrize(("family", "text"), [("bert", "[SEP]"), ("roberta", "<s>")])
def test_a_text_of_special_tokens_alone_is_blank(family, text):
    with pytest.warns(BERTScoreWarning, match="special tokens only"):
        assert_same(tiny(family).score(text, "rain"), [[0]] * 3)


@pytest.mark.parametrize("family", ["bert", "xlm-roberta"])
def test_unknown_tokens_keep_their_score_but_are_counted(family):
    with pytest.warns(BERTScoreWarning, match="1 of 1 rows has a text made mostly of unknown"):
        assert_same(tiny(family).score("🙂", "😡"), [[1]] * 3)


def test_a_lone_surrogate_is_replaced(scorer):
    with pytest.warns(BERTScoreWarning, match=r"surrogate.*row 0"):
        assert_same(scorer.score("a\ud83d", "a b"), scorer.score("a\ufffd", "a b"))


def test_limits_are_checked_before_a_model_is_looked_for():
    with pytest.raises(ValueError, match=r"row 1.*2,000,001 characters"):
        bertscore.score(["a", "a" * 2_000_001], ["a", "a"], "no/such-model", 1)
    with pytest.raises(ValueError, match=r"row 0.*10,000 references"):
        bertscore.score(["a"], [["a"] * 10_001], "no/such-model", 1)


def test_stream_names_a_row_that_is_no_pair(scorer):
    with pytest.raises(TypeError, match="Row 1"):
        list(scorer.stream([("a", "b"), "ab"]))
