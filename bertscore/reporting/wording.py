"""A comparison in sentences: the note under its table, and who won."""

from collections.abc import Sequence
from typing import Any

from bertscore.analysis.results_table import ALL, COUNTS, LEVEL, MEAN, Column, Line, ResultsTable
from bertscore.reporting import cells
from bertscore.tables.layout import one_line

_CONTROLS = {
    "(chance)": "takes another segment's reference as its output",
    "(human)": "scores each reference against the others, so it had one reference fewer",
}


def method(table: ResultsTable) -> str:
    """What gave the figures, such as "BERTScore (roberta-large, layer 17, rescaled)"."""
    is_bertscore = table.about.is_bertscore and table.measure.name != "pass_rate"
    return table.about.method or ("BERTScore" if is_bertscore else "Scores")


def cautions(table: ResultsTable) -> list[str]:
    return [f"Caution: {one_line(caution)}" for caution in table.about.cautions]


def signatures(table: ResultsTable) -> list[str]:
    named = [f"{metric.title}: {metric.signature}" for metric in table.metrics if metric.signature]
    return [one_line(line) for line in [table.about.signature, *named] if line]


def segment_count(table: ResultsTable) -> str:
    """Such as "800 segments in 40 documents", or "" if that is not known."""
    if not table.is_grouped:
        count = _count(table.lines) or table.about.count
        size = f"{count:,} segments" if count else ""
    else:
        counts = {
            name: _count(lines) or table.about.subsets.get(str(name))
            for name, lines in table.groups().items()
            if name not in (ALL, MEAN)
        }
        known = {name: count for name, count in counts.items() if count}
        size = f"{sum(known.values()):,} segments" if known and known == counts else ""
        if size and len(known) <= 8:
            size += f" ({', '.join(f'{one_line(name)} {n:,}' for name, n in known.items())})"
    if size and table.about.documents:
        return f"{size}, resampled as {table.about.documents:,} whole documents"
    return size


def explanation(table: ResultsTable, columns: Sequence[Column], has_stars: bool = False) -> str:
    """Of what these `columns` show, and of nothing else."""
    parts = {column.part for column in columns}
    has_rivals = any(line.role == "tested" for line in table.lines)
    has_delta = has_rivals and bool(parts & {"delta", "delta_interval"})
    is_tested = has_rivals and (has_stars or "p_value" in parts)
    other = "the baseline" if table.baseline is None else one_line(table.baseline)
    other = "the system beside it" if "against" in parts else other
    of = f" in {table.measure.name.replace('_', ' ')}" if table.measure.name != "f1" else ""
    sentences = []
    if is_tested:
        subject = f"Delta{of} and p are" if has_delta else "p is"
        is_exact = table.about.is_yes_or_no and MEAN not in table.groups()
        test = "McNemar's exact test" if is_exact else "paired randomization test"
        scope = " for each metric" if table.metrics else ""
        if table.is_grouped:
            extent = "over all" if table.about.subsets else "within each of the"
            scope = f" {extent} subsets{scope}"
        sentences.append(f"{subject} against {other}: {test}, with Holm's correction{scope}.")
    elif has_delta:
        sentences.append(f"Delta{of} is against {other}.")
    if is_tested and "delta_interval" in parts and sum(o.role == "tested" for o in table.lines) > 1:
        sentences.append("Only p is corrected, so an interval may exclude 0 where p is large.")
    if {ALL, MEAN} <= table.groups().keys():
        sentences.append("'all' pools the segments, and 'mean' averages the subsets.")
    return " ".join([*sentences, _direction(table, columns), *_about_controls(table)])


def note(table: ResultsTable, columns: Sequence[Column], has_stars: bool = False) -> str:
    size = segment_count(table)
    return " ".join(filter(None, [size and f"{size}.", explanation(table, columns, has_stars)]))


def conclusion(table: ResultsTable) -> str:
    """Who won overall, in a sentence: the baseline, or the best of those tested against it."""
    measure = table.measure
    name = "pass rate" if measure.name == "pass_rate" else measure.title
    if not (rivals := table.against_baseline(table.overall())):
        scores = {line.system: line.get(measure) for line in table.overall()}
        chance = (
            f", where unrelated texts get {scores['(chance)']:.4f}" if "(chance)" in scores else ""
        )
        return f"{table.baseline!r} gets {scores[table.baseline]:.4f} in {name}{chance}."
    rival = max(rivals, key=lambda line: measure.gain(line.get(measure, "delta")))
    gain, p_value = measure.gain(rival.get(measure, "delta")), rival.get(measure, "p_value")
    names = [repr(rival.system), repr(table.baseline)]
    ahead, behind = names if gain > 0 else reversed(names)
    lead, words = f"{behind} by {abs(gain):.4f} in {name}", cells.p_in_words(table, p_value)
    if p_value < LEVEL:
        return f"{ahead} won: it beats {lead} ({words})."
    if gain == 0:
        return f"No system won: {ahead} and {behind} are level in {name}."
    return f"No system won clearly: {ahead} leads {lead}, which could be chance ({words})."


def wins_and_losses(table: ResultsTable) -> list[str]:
    """For each system of a grouped table, the subsets in which it beats the baseline, or loses."""
    by_system: dict[Any, dict[str, list[str]]] = {}
    for line in table.against_baseline(table.lines):
        if line.subset in (None, ALL, MEAN):
            continue
        outcomes = by_system.setdefault(line.system, {"wins": [], "loses": [], "": []})
        name, delta = one_line(line.subset), line.get(table.measure, "delta")
        if line.get(table.measure, "p_value") < LEVEL:
            outcome = "wins" if table.measure.gain(delta) > 0 else "loses"
            outcomes[outcome].append(f"{name} ({delta:+.4f})")
        else:
            outcomes[""].append(name)
    sentences = []
    for system, outcomes in by_system.items():
        clauses = [
            f"{verb or 'shows no clear difference'} in {', '.join(subsets)}"
            for verb, subsets in outcomes.items()
            if subsets
        ]
        sentences.append(f"Against {table.baseline!r}, {system!r} {'; '.join(clauses)}.")
    return sentences


def _direction(table: ResultsTable, columns: Sequence[Column]) -> str:
    measures = list(dict.fromkeys(c.measure for c in columns if c.measure)) or [table.measure]
    lower = [measure.title for measure in measures if measure.lower_is_better]
    if lower and (table.measure.lower_is_better or len(lower) == len(measures)):
        return "Lower is better."
    return (
        f"Higher is better, but lower in {' and '.join(lower)}." if lower else "Higher is better."
    )


def _about_controls(table: ResultsTable) -> list[str]:
    """Under their present names, if it can be told which is which."""
    names = list(dict.fromkeys(line.system for line in table.lines if line.role == "control"))
    renamed = [name for name in names if name not in _CONTROLS]
    missing = [label for label in table.about.controls if label not in names]
    labels = dict(zip(renamed, missing, strict=False)) if len(renamed) == len(missing) else {}
    meanings = {name: _CONTROLS.get(labels.get(name, name)) for name in names}
    return [f"{one_line(name)} {meaning}." for name, meaning in meanings.items() if meaning]


def _count(lines: Sequence[Line]) -> int | None:
    counts = [lines[0].values.get(name) for name in COUNTS]
    return sum(counts) if all(isinstance(count, int) for count in counts) else None  # type: ignore[arg-type]
