import numpy as np
import pytest
import torch
from samples import CANDS, LONG, REFS, TINY_LENGTH, assert_same, tiny

from bertscore import BERTScoreWarning
from bertscore.metric import long_texts, matching
from bertscore.metric.bertscore import f_measure
from bertscore.metric.metric import Metric
from bertscore.model import embedder
from bertscore.model.tokenizing.windows import windows

PAIR = ["short", LONG + " Rain fell today"], ["short", LONG + " people like cars"]


def test_truncation_warns_with_the_count():
    with pytest.warns(BERTScoreWarning, match=r"1 of 2 rows.*limit of 96 tokens \(row 1\).*window"):
        assert_same(tiny(long_text="truncate").score(*PAIR), [[1, 1]] * 3)


@pytest.mark.parametrize("family", ["roberta", "t5", "xlnet", "deberta"])
def test_by_default_windows_see_a_difference_past_the_limit(family):
    scorer = tiny(family)
    assert scorer.score(*PAIR).f1[1] < 1 - 1e-4
    assert_same(scorer.score(LONG, LONG), [[1]] * 3)


def test_an_error_names_the_row_and_the_length_before_any_work(encoded):
    with pytest.raises(ValueError, match=r"candidate in row 1 has \d+ tokens.* 96"):
        tiny(long_text="error").score(*PAIR)
    assert not encoded


def test_texts_that_fit_score_exactly_as_with_truncation():
    assert_same(tiny(long_text="truncate").score(CANDS, REFS), tiny().score(CANDS, REFS), 0)


@pytest.mark.parametrize("family", ["roberta", "t5", "xlnet"])
@pytest.mark.parametrize("length", [96, 97, 141, 142, 189, 500])
def test_each_token_comes_once_from_its_most_central_window(family, length):
    tokenizer = tiny(family).metric.embedder.tokenizer
    ids = tokenizer.wrap(np.arange(1000, 1000 + length))
    cut = windows(ids, tokenizer)
    assert np.concatenate([w.ids[w.keep] for w in cut]).tolist() == ids.tolist()
    assert {len(window.ids) for window in cut} == {TINY_LENGTH}

    def context(window, token):
        body = tokenizer.body(window.ids)
        return min(token - body[0], body[-1] - token)

    for window in cut:
        for token in (t for t in window.ids[window.keep] if t >= 1000):
            assert context(window, token) == max(context(other, token) for other in cut)


def test_matching_long_texts_holds_only_a_block_of_similarities(monkeypatch):
    scorer, sizes, real = tiny(long_text="window"), [], long_texts.cosine_similarity
    expected = scorer.score(LONG * 3, LONG[::-1])

    def spy(left, right):
        sizes.append((found := real(left, right)).numel())
        return found

    for module in (matching, long_texts):
        monkeypatch.setattr(module, "MAX_COSINES", 20_000)
    monkeypatch.setattr(long_texts, "cosine_similarity", spy)
    assert_same(scorer.score(LONG * 3, LONG[::-1]), expected)
    assert max(sizes) <= 20_000 < sum(sizes) / 10


@pytest.mark.parametrize("options", [{}, {"idf": True, "idf_sents": REFS}, {"all_layers": True}])
def test_a_huge_text_is_never_held_whole_and_scores_the_same(monkeypatch, options):
    rows = (
        [CANDS[0], LONG * 4, LONG * 3, CANDS[1]],
        [REFS[0], [LONG[::-1] * 3, REFS[1]], "a", REFS[1]],
    )
    expected, held, real = tiny(**options).score(*rows), [], long_texts.cosine_similarity
    monkeypatch.setattr(Metric, "chunk_tokens", 300)
    monkeypatch.setattr(embedder, "_PART_TOKENS", 200)
    monkeypatch.setattr(
        long_texts, "cosine_similarity", lambda a, b: held.append(b.shape[-2]) or real(a, b)
    )
    assert_same(tiny(**options).score(*rows), expected)
    assert max(held) <= 200


def test_a_second_bar_moves_with_the_batches_of_one_huge_row(monkeypatch):
    shown = []
    monkeypatch.setattr("tqdm.auto.tqdm.update", lambda bar, step: shown.append(bar.unit))
    tiny(batch_size=4).score(LONG * 8, "a", verbose=True)
    assert shown.count("token") > 5
    assert shown[-1] == "row"


def test_f1_is_zero_between_opposite_signs():
    precision, recall = torch.tensor([-0.05, 0.0, 0.5]), torch.tensor([0.049, 0.0, 1.0])
    assert f_measure(precision, recall).tolist() == pytest.approx([0, 0, 2 / 3])
