"""The columns that a scorer or a check adds to a user's table, and the names that they get."""

from collections.abc import Iterable, Sequence
from typing import Any

from bertscore.errors import InputError, warn
from bertscore.tables.table import Columns, column_key

_VERDICT = {"probability": float, "passed": bool, "note": str}
# For each kind of result. A list holds strings.
COLUMN_TYPES: dict[str, dict[str, type]] = {
    "scores": {"precision": float, "recall": float, "f1": float, "note": str},
    "answers": _VERDICT | {"judged": str, "reason": str},
    "support": _VERDICT | {"unsupported": list, "supported": float, "no_claim": bool},
}


class AddedColumns:
    """Named before the work. Unless told to `overwrite`, they replace none of the `header`'s."""

    def __init__(
        self,
        header: Sequence[Any],
        kind: str,
        overwrite: bool,
        systems: Sequence[str] = (),
        inputs: Iterable[Any] = (),
    ) -> None:
        """Each of several `systems` gets columns of its own. `inputs` name the columns in use."""
        self._kind = kind
        owners = [f"{system}_" for system in systems] if len(systems) > 1 else [""]
        plain = {owner + name: t for owner in owners for name, t in COLUMN_TYPES[kind].items()}
        names = [name for given in inputs for name in _as_list(given)]
        used = {column_key(part) for name in names for part in (name, str(name).partition(".")[0])}
        if overwrite and (
            lost := [name for name in plain if name in header and column_key(name) in used]
        ):
            raise InputError(
                f"The column {lost[0]!r} is an input, and overwriting would replace it with a "
                "result. Leave out --overwrite (in Python, overwrite=True), or rename the column."
            )
        self.prefix, attempt = "", 0
        while not overwrite and any(self.prefix + name in header for name in plain):
            attempt += 1
            self.prefix = f"bertscore{attempt if attempt > 1 else ''}_"
        self.types = {self.prefix + name: value_type for name, value_type in plain.items()}
        if self.prefix:
            warn(
                f"The table has a column {next(name for name in plain if name in header)!r} "
                f"already, so ours are named {', '.join(self.types)}. To replace it, pass "
                "--overwrite (in Python, overwrite=True)."
            )

    def filled(self, *by_system: Columns) -> Columns:
        """Each of `by_system` is what the `columns()` of a `Result` or of `Verdicts` gave."""
        values = (columns[name] for columns in by_system for name in COLUMN_TYPES[self._kind])
        return dict(zip(self.types, values, strict=True))


def _as_list(names: Any) -> list[Any]:
    return [] if names is None else list(names) if isinstance(names, list | tuple) else [names]
