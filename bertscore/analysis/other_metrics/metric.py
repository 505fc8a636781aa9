"""What each further metric offers to a table."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bertscore.analysis.other_metrics.languages import by_language
from bertscore.analysis.stats.statistics import Floats, Statistics, mean_of
from bertscore.errors import InputError, brief
from bertscore.options.inputs import Row

Systems = Mapping[Any, Sequence[Row]]  # with the same references
Languages = Sequence[str | None]


@dataclass(frozen=True, kw_only=True)
class OtherMetric(ABC):
    out_of: int | None = None  # 1 or 100, if its scale is known
    lower_is_better: bool = False
    given: Mapping[Any, Any] = field(default_factory=dict)  # each system's values, if they are

    @abstractmethod
    def statistics(self, systems: Systems, languages: Languages) -> tuple[Statistics, str]:
        """With its signature."""

    def tells_apart(self, first: str, second: str) -> bool:
        """Whether it is known to score two spellings of a text differently."""
        return False


@dataclass(frozen=True, kw_only=True)
class LibraryMetric(OtherMetric):
    """One that a library computes, with a tokenizer that may depend on the language."""

    @abstractmethod
    def in_language(
        self, lang: str, systems: list[list[str]], references: list[list[str]]
    ) -> tuple[Floats, str]:
        """Statistics (segments, systems, statistics), and the signature."""

    def score(self, sums: Floats) -> Floats:
        return mean_of(sums)

    def statistics(self, systems: Systems, languages: Languages) -> tuple[Statistics, str]:
        # A blank reference beside others is a missing one.
        first = next(iter(systems.values()))
        references = [[text for text in row.references if text.strip()] or [""] for row in first]
        parts, order, signatures = [], list[int](), dict[str, list[str]]()
        for lang, members in by_language(references, languages):
            candidates = [[rows[row].candidate for row in members] for rows in systems.values()]
            part, signature = self.in_language(lang, candidates, [references[n] for n in members])
            parts.append(part)
            order += members
            signatures.setdefault(signature, []).append(lang)
        named = [f"{','.join(own)}: {text}" for text, own in signatures.items()]
        statistics = Statistics(np.concatenate(parts)[np.argsort(order)], self.score)
        return statistics, " + ".join(named if len(named) > 1 else signatures)

    def by_segment(self, rows: Sequence[Row], languages: Languages) -> tuple[Floats, str]:
        """The score of each row alone, and the signature."""
        statistics, signature = self.statistics({"": rows}, languages)
        return np.nan_to_num(statistics.score(statistics.by_segment[:, 0])), signature

    def tells_apart(self, first: str, second: str) -> bool:
        statistics, _ = self.in_language("mul", [[first], [second]], [[first]])
        return not np.array_equal(*statistics[0])


@dataclass(frozen=True, kw_only=True)
class OwnMetric(OtherMetric):
    """The user's function of (cands, refs), or the user's `given` numbers."""

    name: str
    function: Any = None

    def statistics(self, systems: Systems, languages: Languages) -> tuple[Statistics, str]:
        return Statistics.of_means([self._values(*system) for system in systems.items()]), ""

    def _values(self, system: Any, rows: Sequence[Row]) -> Floats:
        result = self.given.get(system)
        if self.function is not None:
            has_one_each = all(len(row.references) == 1 for row in rows)
            references = [row.references[0] if has_one_each else [*row.references] for row in rows]
            result = self.function([row.candidate for row in rows], references)
        try:
            values = np.array(result.tolist() if hasattr(result, "tolist") else result, float)  # type: ignore[union-attr]
        except (TypeError, ValueError):
            values = np.zeros(0)
        if values.shape != (len(rows),) or not np.isfinite(values).all():
            raise InputError(
                f"The metric {self.name!r} gave {brief(result)} for the system {system!r}. It must "
                f"give one finite number for each of the {len(rows)} rows."
            )
        return values


def as_means(values: list[list[float]]) -> Floats:
    """The statistics of a plain mean, from the values (segments, systems)."""
    return Statistics.of_means(list(np.array(values, float).T)).by_segment
