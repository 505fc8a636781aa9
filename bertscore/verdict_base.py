"""What the statistics and the reports need of a check's verdicts, without importing the checks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from torch import Tensor

from bertscore.metric.signature import Signature
from bertscore.options.inputs import Place, Row


class VerdictBase(ABC):
    check: str  # "answers" or "support"
    rows: Sequence[Row]
    place: Place

    @property
    @abstractmethod
    def probability(self) -> Tensor: ...

    @property
    @abstractmethod
    def passed(self) -> Tensor: ...

    @property
    @abstractmethod
    def no_claim(self) -> Tensor: ...

    @property
    @abstractmethod
    def signature(self) -> str: ...

    def _counted_passes(self) -> Tensor:
        """The rows that count towards a pass rate. One that claims nothing does not."""
        return self.passed & ~self.no_claim

    @abstractmethod
    def _signature_parts(self) -> Sequence[Signature]:
        """The check's own signature, and then one for each further model that a row needed."""

    @abstractmethod
    def _html_header(self) -> str:
        """The style sheet and the key that a page of `_row_html` needs."""

    @abstractmethod
    def _row_html(self, title: str, number: int) -> str: ...
