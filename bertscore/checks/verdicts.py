"""What a check gives back."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from bertscore.analysis.outcomes import Outcomes
from bertscore.checks import marking
from bertscore.checks.row_scores import RowScore
from bertscore.checks.row_verdicts import RowVerdict
from bertscore.errors import brief
from bertscore.metric.signature import Signature
from bertscore.notes import in_words
from bertscore.options import pairing
from bertscore.options.inputs import ROW, Place, Row
from bertscore.options.validation import StrPath
from bertscore.storage.writing import write_text
from bertscore.tables.added_columns import COLUMN_TYPES
from bertscore.templating import render

if TYPE_CHECKING:
    from pandas import DataFrame

THRESHOLD = 0.5
_NOTEBOOK_ROWS, _REPR_FAILURES, _LOGGED_FAILURES = 10, 3, 20

_LOG = logging.getLogger("bertscore")
_LOG.addHandler(logging.NullHandler())


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Verdicts:
    """Each row's `probability`, and whether it `passed`: tensors of the shape (rows,).

    A row passes from a probability of `threshold`. `assert verdicts` holds if there are rows, and
    all of them passed. The `signature` names all that can move a verdict. `check` is "answers" or
    "support". `rows` holds what was checked, and `place` names a row. `index` is the pandas index
    of the inputs, if they had one.
    """

    check: str
    rows: Sequence[Row]
    threshold: float = THRESHOLD
    place: Place = ROW
    index: Any = None
    _scores: Sequence[RowScore]
    _signatures: Sequence[Signature]  # Some rows may have needed a further model.

    @property
    def signature(self) -> str:
        return " + ".join(map(str, self._signatures))

    @cached_property
    def probability(self) -> Tensor:
        """That each answer is right, or that each text is wholly supported."""
        values = [score.probability for score in self._scores]
        return torch.tensor(values, dtype=torch.float32, device="cpu")

    @cached_property
    def passed(self) -> Tensor:
        """Whether each probability reaches the threshold."""
        return self.probability.double() >= self.threshold

    @cached_property
    def no_claim(self) -> Tensor:
        """Whether each text claims nothing, as a refusal, a greeting or an error message does.

        Such a row has `passed`, since nothing in it is unsupported. Summaries and comparisons
        count it apart, and not towards the pass rate. No row of `check_answers` is one.
        """
        values = [self.row(number).claims_nothing for number in range(len(self.rows))]
        return torch.tensor(values, dtype=torch.bool, device="cpu")

    def row(self, number: int) -> RowVerdict:
        """The row of that `number`. Its `reasons()` say in words why it passed or failed."""
        return RowVerdict(self.rows[number], self._scores[number], self.threshold)

    @cached_property
    def supported(self) -> Tensor:
        """Of `check_support`: the share of each text's claims that pass. 1 if it makes none."""
        shares = []
        for verdict in self._support_rows():
            claims = [claim.passed for claim in verdict.claims()]
            shares.append(sum(claims) / len(claims) if claims else verdict.probability > 0)
        return torch.tensor(shares, dtype=torch.float32, device="cpu")

    @cached_property
    def sentences(self) -> "DataFrame":
        """Of `check_support`: row, start, end, text, probability, passed, evidence and verdict.

        The evidence is a list of the source's sentences, the most useful first. Each has a
        `passage`, a `start`, an `end` and a `text`. The verdict is "supported", "contradicted",
        "unsupported" or "no claim".
        """
        types = {"start": int, "end": int, "text": str, "probability": float, "passed": bool}
        types |= {"evidence": list, "verdict": str}
        records = [
            (row, *(getattr(sentence, name) for name in types))
            for row, verdict in enumerate(self._support_rows())
            for sentence in verdict.sentences()
        ]
        return _frame(records, {"row": int, **types})

    @cached_property
    def spans(self) -> "DataFrame":
        """Of `check_support`: the unsupported words, as row, start, end, text and probability.

        The probability is that of being unsupported. Each sentence that failed has some.
        """
        records = [
            (row, *span)
            for row, verdict in enumerate(self._support_rows())
            for sentence in verdict.sentences()
            for span in sentence.spans
        ]
        types = {"row": int, "start": int, "end": int, "text": str, "probability": float}
        return _frame(records, types)

    def columns(self) -> dict[str, list[Any]]:
        """The columns of `to_frame`, as plain lists."""
        columns: dict[str, list[Any]] = {
            "probability": self.probability.tolist(),
            "passed": self.passed.tolist(),
            "note": [in_words(score.notes) for score in self._scores],
        }
        if self.check == "answers":
            return columns | {
                "judged": [score.judged for score in self._scores],
                "reason": [score.reason for score in self._scores],
            }
        by_row = (verdict.sentences() for verdict in self._support_rows())
        failing = [[s.text for s in sentences if not s.passed] for sentences in by_row]
        return columns | {
            "unsupported": failing,
            "supported": self.supported.tolist(),
            "no_claim": self.no_claim.tolist(),
        }

    def to_frame(self) -> "DataFrame":
        """A row for each row that was checked: probability, passed and note.

        `check_support` adds `unsupported`, a list of the sentences that failed, `supported` and
        `no_claim`. `check_answers` adds `judged`, the words that it took for the final answer,
        and `reason`.
        """
        columns = self.columns()
        records = list(zip(*columns.values(), strict=True))
        frame = _frame(records, COLUMN_TYPES[self.check])
        frame = frame if self.index is None else frame.set_axis(self.index)
        frame.attrs["signature"] = self.signature
        return frame

    def to_html(self, path: StrPath | None = None) -> str:
        """A self-contained page of all the rows, the least likely first, also written to `path`."""
        document = self._page("Verdicts", len(self.rows))
        if path is not None:
            write_text(path, document)
        return document

    def __bool__(self) -> bool:
        if len(self.rows) and self.passed.all():
            return True
        # pytest cuts a repr short, but shows the log of a failed test in full.
        _LOG.warning("%s", "\n".join(self._failures(_LOGGED_FAILURES, 500)) or "No rows.")
        return False

    def __repr__(self) -> str:
        if not self.rows:
            return "<Verdicts: no rows were checked>"
        lines = [self._tally(), *self._failures(_REPR_FAILURES, 120)]
        return "<Verdicts: " + "\n".join(lines) + ">"

    def _tally(self) -> str:
        tally = f"{int(self._counted_passes().sum()):,} of {len(self.rows):,} pass"
        if count := int(self.no_claim.sum()):
            tally += f", and {count:,} {'claims' if count == 1 else 'claim'} nothing"
        return tally

    def _failures(self, most: int, width: int) -> Iterator[str]:
        failed = self.passed.logical_not().nonzero().flatten().tolist()
        for row in failed[:most]:
            reasons = self.row(row).reasons(lambda text: brief(text, width))
            yield from (f"{self.place(row)}: {reason}" for reason in islice(reasons, most))
        if len(failed) > most:
            yield f"{len(failed) - most:,} more rows fail"

    def _support_rows(self) -> Iterator[RowVerdict]:
        if self.check == "answers":
            raise AttributeError("Only the verdicts of check_support have sentences and claims.")
        return map(self.row, range(len(self.rows)))

    @property
    def row_keys(self) -> pairing.RowKeys:
        """For the rule that pairs rows."""
        references = pairing.reference_keys(row.references for row in self.rows)
        return pairing.RowKeys(pairing.labels_of(self.index), references)

    def to_outcomes(self) -> Outcomes:
        """The plain record that the analyses and the reports take."""
        # A further signature is that of a model which not every system may have needed.
        model = self._signatures[-1].parts.get("model", "by value") if self._signatures else ""
        part = partial(render, "verdict_in_report.html", has_key=self.check == "support")
        return Outcomes(
            passed=self._counted_passes().numpy(),
            no_claim=self.no_claim.numpy(),
            probability=self.probability.double().numpy(),
            rows=self.rows,
            place=self.place,
            signature=self.signature,
            settings="".join(map(str, self._signatures[:1])),
            method=f"Pass rate of the {self.check} check ({model})",
            style=partial(part, row=None),
            row_html=lambda title, number: part(row=marking.marked(title, self.row(number))),
        )

    def _counted_passes(self) -> Tensor:
        """The rows that count towards a pass rate. One that claims nothing does not."""
        return self.passed & ~self.no_claim

    def _repr_html_(self) -> str:
        return self._page("", _NOTEBOOK_ROWS)

    def _page(self, title: str, most: int) -> str:
        order = self.probability.argsort(stable=True)[:most].tolist()
        titles = {row: self.place(row)[:1].upper() + self.place(row)[1:] for row in order}
        return render(
            "verdicts.html",
            title=title,
            partners=[],
            rows=[marking.marked(own, self.row(row)) for row, own in titles.items()],
            tally=self._tally(),
            count=len(self.rows),
            has_key=self.check == "support",
            signature=self.signature,
        )


def _frame(records: list[Any], types: dict[str, type]) -> "DataFrame":
    """Texts stay objects, since pandas' own strings cannot hold a lone surrogate."""
    import pandas as pd

    numeric = {name: kind for name, kind in types.items() if kind in (int, float, bool)}
    return pd.DataFrame(records, columns=list(types), dtype=object).astype(numeric)
