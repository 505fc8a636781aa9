"""What must hold for any texts. Seeded, on tiny real architectures."""

from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import assert_same, quiet, stacked, tiny

from bertscore.metric.matching import Embedded, match_grid, match_pairs
from bertscore.metric.variants.robust import ENGLISH
from bertscore.model.ragged import Ragged

pytestmark = quiet
each_family = pytest.mark.parametrize(
    "family", ["roberta", "bert", "deberta-v2", "t5", "xlnet", "xlm", "modernbert", "convbert"]
)
words = st.sampled_from("the old bridge rain fell people like cars , . 4.5% café 🙂 late".split())
sentences = st.lists(words, min_size=1, max_size=40).map(" ".join)
pairs = st.lists(st.tuples(sentences | st.just(""), sentences), min_size=1, max_size=6)
anything = st.text(st.characters(exclude_categories=[]), max_size=30) | st.sampled_from(
    ["<s>", "[SEP] [CLS]", "</s>", "<pad>", "\0", "\u200b", "\ud83d"]
)


@cache
def uncached(family):
    return tiny(family, cache_mb=0, long_text="window")


@each_family
@given(rows=pairs, batch_size=st.integers(1, 5), random=st.randoms())
def test_a_score_depends_on_neither_batch_size_order_nor_neighbours(
    family, rows, batch_size, random
):
    scorer = uncached(family)
    alone = torch.cat([stacked(scorer.score(*row)) for row in rows], 1)
    order = random.sample(range(len(rows)), len(rows))
    together = scorer.score(*zip(*(rows[i] for i in order), strict=True), batch_size=batch_size)
    assert_same(together, alone[:, order])


@each_family
@given(a=sentences, b=sentences)
def test_swapping_the_sides_swaps_precision_and_recall(family, a, b):
    precision, recall, f1 = uncached(family).score(a, b)
    assert_same(uncached(family).score(b, a), [recall, precision, f1])


@each_family
@given(text=sentences)
def test_a_text_against_itself_gives_one(family, text):
    assert_same(uncached(family).score(text, text), [[1]] * 3)


@each_family
@given(a=anything, b=anything)
def test_any_string_has_a_finite_score_and_an_alignment_that_agrees(family, a, b):
    scores, alignment = stacked(uncached(family).score(a, b)), uncached(family).align(a, b)
    assert scores.isfinite().all()
    assert_same(scores[:, 0], [alignment.precision, alignment.recall, alignment.f1])
    assert all(a[slice(*t.span)] == t.text for t in alignment.candidate_tokens if t.span)
    assert (alignment.to_html() + alignment.to_text()).encode()


def plain_match(candidate, reference, power):
    def side(ours, theirs):
        best = [max(float(u @ v) for v in theirs[0][0]) for u in ours[0][0]]
        misses = [max(0, 1 - value) ** power for value in best]
        return 1 - float(np.dot(ours[1], misses)) ** (1 / power)

    return [side(candidate, reference), side(reference, candidate)]


@pytest.mark.parametrize("power", [1, 1.5])
@given(lengths=st.lists(st.integers(1, 9), min_size=2, max_size=6), seed=st.integers(0, 999))
def test_the_batched_matcher_equals_a_plain_one(power, lengths, seed):
    generator = np.random.default_rng(seed)
    texts, pool = [], ENGLISH._replace(power=power).pool
    for length in lengths:
        vectors = torch.tensor(generator.normal(size=(1, length, 4)), dtype=torch.float32)
        weights = generator.dirichlet(np.ones(length)).astype(np.float32)
        texts.append((torch.nn.functional.normalize(vectors, dim=-1), weights))
    plain = [[plain_match(c, r, power) for r in texts] for c in texts]
    expected = torch.tensor(plain).permute(2, 0, 1)
    vectors, weights = zip(*texts, strict=True)
    rows, every = Ragged(np.arange(sum(lengths)), np.array(lengths)), np.arange(len(lengths))
    flat = Embedded(torch.cat(vectors, 1), rows, np.concatenate(weights))
    assert_same(match_grid(flat, every, every, pool)[:2, 0], expected)
    assert_same(match_pairs(flat, every[:-1], every[1:], pool)[:2, 0], expected.diagonal(1, 1, 2))
