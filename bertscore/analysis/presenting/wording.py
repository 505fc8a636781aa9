"""A comparison in sentences: the note under its table, and who won."""

from collections.abc import Sequence
from typing import Any

from bertscore.analysis.presenting.columns import LEVEL, Record, ResultsTable
from bertscore.analysis.presenting.layout import one_line

_POOLED = ("all", "mean")  # as in `segments`


def method(table: ResultsTable) -> str:
    """What gave the figures, such as "BERTScore (roberta-large, layer 17, rescaled)"."""
    is_bertscore = table.about.get("is_bertscore", table.measure != "pass_rate")
    return str(table.about.get("method", "BERTScore" if is_bertscore else "Scores"))


def segment_count(table: ResultsTable) -> str:
    """Such as "800 segments in 40 documents", or "" if that is not known."""
    if not table.is_grouped:
        count = _count(table.records[0]) or table.about.get("count")
        size = f"{count:,} segments" if count else ""
    else:
        subsets = table.about.get("subsets", {})
        counts = {
            name: _count(records[0]) or subsets.get(str(name))
            for name, records in table.groups().items()
            if name not in _POOLED
        }
        known = {name: count for name, count in counts.items() if count}
        size = f"{sum(known.values()):,} segments" if known and known == counts else ""
        if size and len(known) <= 8:
            size += f" ({', '.join(f'{one_line(name)} {n:,}' for name, n in known.items())})"
    if size and (documents := table.about.get("documents")):
        return f"{size}, resampled as {documents:,} whole documents"
    return size


def explanation(table: ResultsTable, columns: Sequence[str], has_stars: bool = False) -> str:
    """Of what these `columns` show, and of nothing else."""
    parts = {table.part(name) for name in columns}
    has_delta = bool(parts & {"delta", "delta_interval"})
    is_tested = has_stars or "p_value" in parts
    other = one_line(table.about.get("baseline", "the baseline"))
    other = "the system beside it" if "against" in columns else other
    of = f" in {table.measure.replace('_', ' ')}" if table.measure != "f1" else ""
    sentences = []
    if is_tested:
        subject = f"Delta{of} and p are" if has_delta else "p is"
        is_exact = table.about.get("is_yes_or_no") and "mean" not in table.groups()
        test = "McNemar's exact test" if is_exact else "paired randomization test"
        scope = " for each metric" if table.metrics else ""
        if table.is_grouped:
            extent = "over all" if "subsets" in table.about else "within each of the"
            scope = f" {extent} subsets{scope}"
        sentences.append(f"{subject} against {other}: {test}, with Holm's correction{scope}.")
    elif has_delta:
        sentences.append(f"Delta{of} is against {other}.")
    if is_tested and "delta_interval" in parts and len(table.records) > 2:
        sentences.append("Only p is corrected, so an interval may exclude 0 where p is large.")
    if set(_POOLED) <= table.groups().keys():
        sentences.append("'all' pools the segments, and 'mean' averages the subsets.")
    return " ".join(sentences)


def note(table: ResultsTable, columns: Sequence[str], has_stars: bool = False) -> str:
    size = segment_count(table)
    return " ".join(filter(None, [size and f"{size}.", explanation(table, columns, has_stars)]))


def conclusion(table: ResultsTable) -> str:
    """Who won overall, in a sentence: the baseline, or the best of those tested against it."""
    baseline = table.about["baseline"]
    if not (rivals := _against_baseline(table, table.groups().get("all", table.records))):
        return f"{baseline!r} is the only system."
    rival = max(rivals, key=lambda record: record["delta"])
    names = [repr(rival["system"]), repr(baseline)]
    ahead, behind = names if rival["delta"] > 0 else reversed(names)
    measure = "pass rate" if table.measure == "pass_rate" else table.title(table.measure)
    lead = f"{behind} by {abs(rival['delta']):.4f} in {measure}"
    p_value = table.p_in_words(rival)
    if rival["p_value"] < LEVEL:
        return f"{ahead} won: it beats {lead} ({p_value})."
    if rival["delta"] == 0:
        return f"No system won: {ahead} and {behind} are level in {measure}."
    return f"No system won clearly: {ahead} leads {lead}, which could be chance ({p_value})."


def wins_and_losses(table: ResultsTable) -> list[str]:
    """For each system of a grouped table, the subsets in which it beats the baseline, or loses."""
    by_system: dict[Any, dict[str, list[str]]] = {}
    for record in _against_baseline(table, table.records):
        if record.get("subset", "all") in _POOLED:
            continue
        outcomes = by_system.setdefault(record["system"], {"wins": [], "loses": [], "": []})
        name = one_line(record["subset"])
        if record["p_value"] < LEVEL:
            outcome = "wins" if record["delta"] > 0 else "loses"
            outcomes[outcome].append(f"{name} ({record['delta']:+.4f})")
        else:
            outcomes[""].append(name)
    sentences = []
    for system, outcomes in by_system.items():
        clauses = [
            f"{verb or 'shows no clear difference'} in {', '.join(subsets)}"
            for verb, subsets in outcomes.items()
            if subsets
        ]
        sentences.append(f"Against {table.about['baseline']!r}, {system!r} {'; '.join(clauses)}.")
    return sentences


def _against_baseline(table: ResultsTable, records: Sequence[Record]) -> list[Record]:
    baseline = table.about["baseline"]
    tested = [record for record in records if not table.is_baseline(record)]
    return [record for record in tested if record.get("against", baseline) == baseline]


def _count(record: Record) -> int | None:
    counts = [record.get(name) for name in ("wins", "ties", "losses")]
    return sum(counts) if all(isinstance(count, int) for count in counts) else None  # type: ignore[arg-type]
