"""The training callables alone. Real trainers run them in tests/extras."""

import numpy as np
import pytest
from samples import CANDS, REFS, assert_same, tiny
from transformers import EvalPrediction

from bertscore import InputError
from bertscore.integrations.ray import allot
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
    assert len(set(found)) == 1
    assert min(real, 0) - 0.5 < found[0] < real  # The rescaled 0 would be -3.


def test_a_missing_column_lists_those_there_are(scorer):
    with pytest.raises(ValueError, match=r"no column 'reference'.*answer"):
        reward(scorer)(["a"], answer=["a"])


def test_logits_in_place_of_ids_are_refused(scorer):
    with pytest.raises(ValueError, match="predict_with_generate"):
        compute_metrics(None, scorer)((np.zeros((1, 2, 3)), np.zeros((1, 2), dtype=int)))


def test_a_reference_may_be_missing_or_one_message(scorer):
    references = [None, {"role": "user", "content": REFS[1]}, REFS[2]]
    first, *others = reward(scorer)(CANDS, reference=references)
    assert first is None
    assert_same([others], [scorer.score(CANDS, REFS).f1[1:]])


def test_metrics_by_batch_equal_those_of_the_whole(scorer):
    tokenizer = scorer.metric.embedder.tokenizer.hf_tokenizer
    ids = [tokenizer(texts, padding=True, return_tensors="pt").input_ids for texts in (CANDS, REFS)]
    function = compute_metrics(tokenizer, scorer)
    for _ in range(2):
        assert function([side[:2] for side in ids], compute_result=False) == {}
        found = function([side[2:] for side in ids], compute_result=True)
        assert found["bertscore_f1"] == pytest.approx(
            scorer.score(CANDS, REFS).f1.mean().item(), abs=1e-6
        )


@pytest.mark.parametrize(
    ("machines", "gpus", "expected"),
    [
        ([{"CPU": 17, "GPU": 2}], 0.4, (4, 0, 4)),
        ([{"CPU": 2}, {"CPU": 64}, {"CPU": 64}], 0, (2, 0, 64)),
        ([{"CPU": 2}, {"CPU": 64, "GPU": 4}], 1, (4, 0, 16)),
        ([{"CPU": 32}, {"CPU": 64}], 0, (3, 0, 32)),
    ],
)
def test_ray_actors_are_sized_by_what_each_machine_has(machines, gpus, expected):
    assert allot(machines, None, gpus, None) == expected


def test_batches_that_were_not_joined_are_scored(scorer):
    tokenizer = scorer.metric.embedder.tokenizer.hf_tokenizer
    batches = [[np.array([tokenizer.encode(text)]) for text in side] for side in (CANDS, REFS)]
    f1 = compute_metrics(tokenizer, scorer)(batches)["bertscore_f1"]
    assert f1 == pytest.approx(scorer.score(CANDS, REFS).f1.mean().item(), abs=1e-6)


def test_a_decoders_prompt_is_cut_off_or_else_refused(scorer):
    tokenizer = scorer.metric.embedder.tokenizer.hf_tokenizer
    prompt, answer = (tokenizer.encode(text, add_special_tokens=False) for text in REFS[:2])
    given = np.array([prompt + answer]), np.array([[-100] * len(prompt) + answer])
    metrics = compute_metrics(tokenizer, scorer)
    with pytest.raises(InputError, match="include_for_metrics"):
        metrics(EvalPrediction(*given))
    assert metrics(EvalPrediction(*given, np.array([prompt])))["bertscore_f1"] == pytest.approx(1)


def test_an_interrupted_evaluation_does_not_count_in_the_next(scorer):
    tokenizer = scorer.metric.embedder.tokenizer.hf_tokenizer
    wrong, right = (np.array([tokenizer.encode(text)]) for text in REFS[:2])
    metrics = compute_metrics(tokenizer, scorer)

    def evaluation_loop(*batches, is_finished=True):  # as the trainer names its own
        for batch in batches[:-1]:
            metrics(batch, compute_result=False)
        return metrics(batches[-1], compute_result=is_finished)

    evaluation_loop((wrong, right), is_finished=False)
    assert evaluation_loop((right, right))["bertscore_f1"] == pytest.approx(1)
    # A later batch may have the references of the first.
    mean = (scorer.score(REFS[0], REFS[1]).f1.item() + 1) / 2
    assert evaluation_loop((wrong, right), (right, right))["bertscore_f1"] == pytest.approx(mean)
