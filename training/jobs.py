"""Six jobs that BERTScore is used for, each with rated rows in a "fit" and a "report" half."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from training import rated


class Job(NamedTuple):
    title: str
    file: str
    within: str | None = None  # Pearson's r is taken within each value of this field
    unit: str | None = None  # The rows that share this field are not independent.
    measure: str = "f1"

    def rows(self, folder: Path, split: str) -> rated.Rows:
        """In a file without a split, the units alternate between the halves."""
        rows = rated.read(folder, self.file)
        if "split" in rows[0]:
            return [row for row in rows if row["split"] == split]
        units = self.units(rows)
        return [row for row, unit in zip(rows, units, strict=True) if unit % 2 == (split != "fit")]

    def units(self, rows: rated.Rows) -> NDArray[Any]:
        """The number of each row's unit."""
        if self.unit is None:
            return np.arange(len(rows))
        return np.unique(rated.column(rows, self.unit), return_inverse=True)[1]

    def sample(self, rows: rated.Rows, units: int) -> rated.Rows:
        numbers = self.units(rows)
        chosen = set(rated.sample(np.unique(numbers).tolist(), units))
        return [row for row, number in zip(rows, numbers, strict=True) if number in chosen]

    def correlation(self, rows: rated.Rows, scores: NDArray[Any]) -> float:
        return self._correlation(self._groups(rows), rated.column(rows, "human"), scores)

    def resampled(self, rows: rated.Rows, scores: NDArray[Any], draws: int = 500) -> NDArray[Any]:
        """The correlation in seeded bootstrap samples of the units."""
        groups, human, units = self._groups(rows), rated.column(rows, "human"), self.units(rows)
        members = [np.flatnonzero(units == unit) for unit in np.unique(units)]
        picks = np.random.default_rng(0).integers(len(members), size=(draws, len(members)))
        if self.within and self.within == self.unit:
            each = [stats.pearsonr(scores[own], human[own]).statistic for own in members]
            return np.nanmean(np.array(each)[picks], 1)
        drawn = (np.concatenate([members[unit] for unit in pick]) for pick in picks)
        return np.array([self._correlation(groups[own], human[own], scores[own]) for own in drawn])

    def _groups(self, rows: rated.Rows) -> NDArray[Any]:
        return rated.column(rows, self.within) if self.within else np.zeros(len(rows))

    @staticmethod
    def _correlation(groups: NDArray[Any], human: NDArray[Any], scores: NDArray[Any]) -> float:
        masks = [groups == group for group in np.unique(groups)]
        return float(np.nanmean([np.corrcoef(scores[own], human[own])[0, 1] for own in masks]))


JOBS = [
    Job("Translations", "wmt15_da_to_en", within="lang_pair"),
    Job("Paraphrases", "stsb_dev"),
    Job("Summaries, for relevance", "summeval", within="doc", unit="doc"),
    Job("Summaries, for coverage", "realsumm", within="doc", unit="doc", measure="recall"),
    Job("Captions", "captions_flickr8k", unit="doc"),
    Job("Clinical notes", "clinical_notes", unit="doc"),
]
WMT16 = Job("Translations, WMT16", "wmt16_da_to_en", within="lang_pair")
