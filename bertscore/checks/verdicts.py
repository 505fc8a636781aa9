"""What a check gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import pandas as pd
import torch
from torch import Tensor

from bertscore.checks import marking
from bertscore.checks.check import Finding
from bertscore.explain import page
from bertscore.files.output import write_text
from bertscore.notes import in_words
from bertscore.options.inputs import Row
from bertscore.options.values import StrPath

_PASS = 0.5
_NOTEBOOK_ROWS = 10


class Evidence(NamedTuple):
    """`text` is `passages[passage][start:end]`. A source that is one string is passage 0."""

    passage: int
    start: int
    end: int
    text: str


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Each row's `probability`, and whether it `passed`: tensors of the shape (rows,).

    A row passes from a probability of 0.5. The `signature` names all that can move one. `rows`,
    `questions` and `findings` hold what was checked and found; the methods below show them.
    """

    probability: Tensor
    passed: Tensor
    signature: str
    rows: Sequence[Row] = field(repr=False)
    questions: Sequence[str] | None = field(repr=False)  # None for `check_support`
    findings: Sequence[Finding] = field(repr=False)

    @classmethod
    def of(
        cls,
        findings: Sequence[Finding],
        signature: str,
        rows: Sequence[Row],
        questions: Sequence[str] | None = None,
    ) -> "Verdicts":
        values = [finding.probability for finding in findings]
        probability = torch.tensor(values, dtype=torch.float32, device="cpu")
        return cls(probability, probability >= _PASS, signature, rows, questions, findings)

    @cached_property
    def sentences(self) -> pd.DataFrame:
        """Of `check_support`: row, start, end, text, probability, passed and evidence.

        The evidence is a list of the source's sentences, the nearest first. Each has a `passage`,
        a `start`, an `end` and a `text`.
        """
        if self.questions is not None:
            raise AttributeError("Only the verdicts of check_support have sentences.")
        records = []
        for row, ((text, passages), found) in enumerate(zip(self.rows, self.findings, strict=True)):
            for start, end, value, spans in found.sentences:
                evidence = [Evidence(n, a, b, passages[n][a:b]) for n, a, b in spans]
                records.append((row, start, end, text[start:end], value, value >= _PASS, evidence))
        columns = "row start end text probability passed evidence".split()
        return pd.DataFrame(records, columns=columns).astype({"passed": bool})

    def to_frame(self) -> pd.DataFrame:
        """A row for each row that was checked: probability, passed and note.

        `check_support` adds `unsupported`, a list of the sentences that failed.
        """
        notes = [in_words(finding.noted()) for finding in self.findings]
        values = {"probability": self.probability.double().numpy(), "passed": self.passed.numpy()}
        frame = pd.DataFrame(values | {"note": notes})
        if self.questions is None:
            frame["unsupported"] = [
                [text[start:end] for start, end, value, _ in found.sentences if value < _PASS]
                for (text, _), found in zip(self.rows, self.findings, strict=True)
            ]
        frame.attrs["signature"] = self.signature
        return frame

    def to_html(self, path: StrPath | None = None) -> str:
        """A self-contained page of all the rows, the least likely first, also written to `path`."""
        document = page.document("Verdicts", self._fragment(len(self.rows)))
        if path is not None:
            write_text(path, document)
        return document

    def _repr_html_(self) -> str:
        return self._fragment(_NOTEBOOK_ROWS)

    def _fragment(self, most: int) -> str:
        order = self.probability.argsort(stable=True)[:most].tolist()
        parts = []
        for row in order:
            question = None if self.questions is None else self.questions[row]
            parts.append(marking.row_html(row, self.rows[row], question, self.findings[row], _PASS))
        return marking.rows_html(parts, int(self.passed.sum()), len(self.rows), self.signature)
