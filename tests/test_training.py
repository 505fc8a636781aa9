"""The training callables alone. Real trainers run them in tests/extras."""

import numpy as np
import pytest
from samples import CANDS, REFS, assert_same, tiny

from bertscore.integrations.training import compute_metrics, reward


def test_a_reward_takes_plain_and_chat_completions_and_encodes_a_reference_once(scorer, encoded):
    expected = scorer.score(CANDS, [REFS[0]] * 3).f1
    chats = [
        [{"role": "assistant", "content": text}, {"role": "tool", "content": "x"}] for text in CANDS
    ]
    parts = [[{"role": "assistant", "content": [{"type": "text", "text": t}]}] for t in CANDS]
    for completions in (CANDS, chats, parts):
        encoded.clear()
        found = reward(tiny(cache_mb=0), "gold")(completions, gold=[REFS[0]] * 3, prompts=CANDS)
        assert_same([found], [expected])
        assert len(encoded) == 4


def test_an_empty_completion_is_lowest_also_when_rescaled(baseline):
    function = reward(tiny(rescale_with_baseline=True, baseline_path=baseline))
    empties = ["", " ", "</s>", None, [], [{"role": "assistant", "content": None}]]
    *found, real = function([*empties, "zzz"], reference=["rain"] * 7)
    assert found == [-3.0] * 6
    assert real > -3


def test_a_missing_column_lists_those_there_are(scorer):
    with pytest.raises(ValueError, match=r"no column 'reference'.*answer"):
        reward(scorer)(["a"], answer=["a"])


def test_logits_in_place_of_ids_are_refused(scorer):
    with pytest.raises(ValueError, match="predict_with_generate"):
        compute_metrics(None, scorer)((np.zeros((1, 2, 3)), np.zeros((1, 2), dtype=int)))
