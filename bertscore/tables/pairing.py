"""Put the sides' rows in one order, so that row n of each belongs to the same segment."""

from collections.abc import Mapping, Sequence
from itertools import chain

from bertscore.errors import InputError, brief, warn
from bertscore.limits import MAX_REFERENCES
from bertscore.options.pairing import Conflict, RowKeys, find_conflict, names_ids, reference_keys
from bertscore.tables.cells import Cells
from bertscore.tables.sides import Side
from bertscore.tables.table import Table, column_key, is_empty


def drop_spacing(sides: Sequence[Side], id_column: object) -> None:
    for source in {id(side.source): side.source for side in sides if side.is_sheet}.values():
        _drop_rows_without_text([side for side in sides if side.source is source], id_column)


def whole_table(table: Table, text_columns: Sequence[str]) -> Side:
    """Without its spacing: rows with none of the `text_columns` or, if it lacks those, no cell."""
    cells = Cells.of_table(table)
    rows = range(len(table.rows))
    present = [cells.column(name) for name in text_columns if cells.has(name)]
    texts = list(zip(*present, strict=True)) if present[1:] else list(map(tuple, table.rows))
    drop_spacing(
        [
            side := Side(
                table.name, source=table, cells=cells, texts=texts, order=rows, filled=len(rows)
            )
        ],
        None,
    )
    return side


def by_position(sides: Sequence[Side], keeps_blank: bool = False) -> None:
    """Surplus blank rows at the end go. So do those blank on every side, unless `keeps_blank`."""
    longest = max(sides, key=lambda side: side.filled)
    if not longest.filled and isinstance(longest.source, Table):
        raise InputError(f"{longest.name} has no rows with text. A table needs a header and rows.")
    if not (size := longest.filled):
        raise InputError(f"{longest.name} has no text. Give one text on each line or row.")
    if keeps_blank:
        size = max(size, min(len(side.order) for side in sides))
    for side in sides:
        if len(side.order) < size:
            unit = "rows" if isinstance(side.source, Table) else "lines"
            raise InputError(
                f"{side.name} has {len(side.order)} {unit} but {longest.name} has {size}. Give one "
                "for each segment, in the same order, or name a column of ids with --id."
            )
        side.order = side.order[:size]
    if not keeps_blank and all(side.is_sheet and isinstance(side.order, range) for side in sides):
        _drop_rows_without_text(sides, None)


def by_id(systems: Sequence[Side], references: Sequence[Side], columns: Sequence[str]) -> None:
    """The first system keeps its order. An id may have several rows of references."""
    drop_spacing(references, columns[0])
    column = " and ".join(columns)
    indexes = [_rows_by_id(side, columns, False) for side in systems]
    indexes += [_rows_by_id(side, columns, True) for side in references]
    ids, first = indexes[0], systems[0]
    is_keyed = isinstance(first.source, Table) and first.source.is_keyed
    if not ids:
        raise InputError(f"{first.name} has no rows to score. A table needs a header and rows.")
    for side, index in zip([*systems, *references], indexes, strict=True):
        for (has, keys), (lacks, known) in [
            ((first, ids), (side, index)),
            ((side, index), (first, ids)),
        ]:
            if absent := [key for key in keys if key not in known]:
                raise InputError(
                    f"{lacks.name!r} lacks {len(absent)} of the ids that {has.name!r} has in "
                    f"{column!r}: "
                    f"{', '.join(map(brief, absent[:5]))}{', ...' * (len(absent) > 5)}. "
                    "Add those rows (an empty text scores 0), or remove them from every file."
                    + (" To pair the rows by position, pass --no_id." if is_keyed else "")
                )
        side.order = [index[key] for key in ids]


def check_headers(sides: Sequence[Side]) -> None:
    """Where only one side repeats its header, the row could be a text, or could shift the rest."""
    for side in {id(side.source): side for side in sides}.values():
        repeats = side.source.repeated_headers() if isinstance(side.source, Table) else set()
        if repeats and (used := repeats.intersection(side.order)):
            warn(f"The header is repeated in {side.place(min(used))}, which is read as a text.")


def _rows_by_id(side: Side, columns: Sequence[str], may_repeat: bool) -> dict[str, int]:
    column = " and ".join(columns)
    keys = map(", ".join, zip(*map(side.labels, columns), strict=True))
    rows: dict[str, int] = {}
    repeats: dict[int, list[int]] = {}
    for row, key in zip(side.order, keys, strict=True):
        if (first := rows.setdefault(key, row)) == row:
            continue
        if not may_repeat:
            raise InputError(
                f"{side.name!r} has the {column} {key!r} twice, in {side.place(first)} and "
                f"{side.place(row)}. Keep one, or name the columns that tell rows apart, each "
                "with --id."
            )
        repeats.setdefault(first, [first]).append(row)
    for first, group in repeats.items():
        texts = chain.from_iterable(side.texts[row] for row in group)
        if len(joined := tuple(texts)) > MAX_REFERENCES:
            raise InputError(
                f"{side.name!r} has {len(joined):,} references for the {column} in "
                f"{side.place(first)}; the limit is {MAX_REFERENCES:,}. Give fewer."
            )
        side.texts[first] = joined
    return rows


def check_order(sides: Sequence[Side], references: Sequence[Side], without: Sequence[str]) -> None:
    """Refuse to pair by position if the rows say otherwise.

    Args:
        references: The systems' own, in the order of the first `sides`, if they have any.
        without: The columns that belong to each system, such as those of its scores.
    """
    tables = {str(n): side for n, side in enumerate(sides) if isinstance(side.source, Table)}
    if len({(id(side.source), side.order[0]) for side in tables.values()}) < 2:
        return
    own = set(map(column_key, [*without, *(column for side in sides for column in side.columns)]))
    found: dict[tuple[int, int], dict[str, list[str]]] = {}  # Systems may share a table's rows.
    keys = {}
    for number, side in tables.items():
        texts = reference_keys(references[int(number)]) if int(number) < len(references) else None
        if (part := (id(side.source), side.order[0])) not in found:
            found[part] = side.cells.only(side.order).possible_ids(own)
        keys[number] = RowKeys(references=texts, columns=found[part])
    if conflict := find_conflict(keys) or _other_ids(keys, tables):
        first, other = tables[conflict.first], tables[conflict.second]
        places = [side.place(side.order[conflict.row]) for side in (first, other)]
        column = next((str(c) for c in first.cells.header if column_key(c) == conflict.what), "")
        if not conflict.is_column:
            raise InputError(
                f"The reference in {places[0]} differs from that in {places[1]}: the rows are in "
                "another order. Name a column of ids with --id, or sort the rows alike."
            )
        ids = [brief(keys[name].columns[conflict.what][conflict.row]) for name in conflict[:2]]
        raise InputError(
            f"The {column} in {places[0]} is {ids[0]}, but in {places[1]} it is {ids[1]}. Pass "
            f"--id {column} to join the rows by it, or --no_id to pair them by position anyway."
        )


def _other_ids(keys: Mapping[str, RowKeys], tables: Mapping[str, Side]) -> Conflict | None:
    """Two files with different ids have different rows, unless some column shows that they match.

    Then the ids are those of runs or of requests.
    """
    (first, ours), *others = keys.items()
    for second, theirs in others:
        shared = {name: theirs.columns[name] for name in ours.columns if name in theirs.columns}
        equal = [name for name, values in shared.items() if values == ours.columns[name]]
        has_match = any(names_ids(n) and len(set(shared[n])) == len(shared[n]) for n in equal)
        for name in {"id", "custom id"}.intersection(shared).difference(equal):
            if not has_match and tables[first].source is not tables[second].source:
                row = next(
                    n for n, value in enumerate(shared[name]) if value != ours.columns[name][n]
                )
                return Conflict(first, second, name, row, is_column=True)
    return None


def _drop_rows_without_text(sides: Sequence[Side], id_column: object) -> None:
    """In a spreadsheet, a row without any text or id is spacing or a total, and no segment.

    Nor is a row in which every side repeats its header.
    """
    table, order = sides[0].source, sides[0].order
    assert isinstance(table, Table)
    ids = sides[0].cells.column(id_column) if id_column else [""] * len(table.rows)
    blank = {
        row
        for row in order
        if is_empty([ids[row], *(t for side in sides for t in side.texts[row])])
    }
    if totals := [row for row in sorted(blank) if not is_empty(table.rows[row])]:
        warn(
            f"{len(totals)} rows have no text on either side, and are left out "
            f"(the first in {table.place(totals[0])})."
        )
    tables = {id(s.source): s.source for s in sides if isinstance(s.source, Table)}.values()
    if headers := set(order).intersection(*(own.repeated_headers() for own in tables)):
        warn(f"The header is repeated in {table.place(min(headers))}, which is left out.")
    for side in sides:
        side.order = [row for row in order if row not in blank and row not in headers]
        side.filled = len(side.order)
