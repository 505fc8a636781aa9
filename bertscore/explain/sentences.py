"""An alignment by sentences, for texts whose tokens are too many to label."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bertscore.explain.units import Matrix, Unit, View
from bertscore.prose.cleaning import cleaned
from bertscore.prose.sentences import sentence_starts


def by_sentence(tokens: View) -> View:
    """Two sentences are as similar as the F1 of their tokens, each in its whole text's context."""
    rows = _sentence_groups(tokens.candidate, tokens.candidate_units)
    columns = _sentence_groups(tokens.reference, tokens.reference_units)
    if not (rows and columns):
        return tokens
    precision = _pooled(tokens.similarity, tokens.candidate_units, rows, columns)
    recall = _pooled(tokens.similarity.T, tokens.reference_units, columns, rows).T
    product = precision * recall
    f1 = np.divide(2 * product, precision + recall, np.zeros_like(product), where=product > 0)
    ours = tokens.candidate, tokens.candidate_units, rows
    theirs = tokens.reference, tokens.reference_units, columns
    return tokens._replace(
        candidate_units=_units(*ours, f1, _texts(*theirs)),
        reference_units=_units(*theirs, f1.T, _texts(*ours)),
        similarity=f1,
        level="sentence",
    )


def _sentence_groups(text: str, tokens: Sequence[Unit]) -> list[list[int]]:
    borders = sentence_starts(text)
    groups: dict[int, list[int]] = {}
    for index, token in enumerate(tokens):
        if token.span and token.text.strip():
            number = int(np.searchsorted(borders, token.span[0], "right"))
            groups.setdefault(number, []).append(index)
    worded = [own for own in groups.values() if any(map(str.isalnum, _text(text, tokens, own)))]
    return worded or list(groups.values())


def _pooled(
    similarity: Matrix, tokens: Sequence[Unit], groups: list[list[int]], others: list[list[int]]
) -> NDArray[np.float32]:
    """For each group, the weighted mean of its tokens' best matches in each of the others."""
    best = np.stack([similarity[:, other].max(1) for other in others], 1)
    weights = np.array([token.weight for token in tokens]) + 1e-12
    return np.array([np.average(best[group], 0, weights[group]) for group in groups], np.float32)


def _span(tokens: Sequence[Unit], group: list[int]) -> tuple[int, int]:
    spans = [span for index in group if (span := tokens[index].span)]
    return spans[0][0], spans[-1][1]


def _text(text: str, tokens: Sequence[Unit], group: list[int]) -> str:
    return text[slice(*_span(tokens, group))]


def _texts(text: str, tokens: Sequence[Unit], groups: list[list[int]]) -> list[str]:
    """As a reader sees them, without Markdown."""
    written = [_text(text, tokens, group) for group in groups]
    plain = (cleaned(own, "chat", is_source=True).words.text.replace("**", "") for own in written)
    return [
        " ".join((own.strip() or whole).split()) for own, whole in zip(plain, written, strict=True)
    ]


def _units(
    text: str, tokens: Sequence[Unit], groups: list[list[int]], f1: Matrix, partners: list[str]
) -> tuple[Unit, ...]:
    return tuple(
        Unit(
            text=sentence,
            span=_span(tokens, group),
            weight=sum(tokens[index].weight for index in group),
            similarity=float(scores.max()),
            match=int(scores.argmax()),
            match_text=partners[int(scores.argmax())],
        )
        for sentence, group, scores in zip(_texts(text, tokens, groups), groups, f1, strict=True)
    )
