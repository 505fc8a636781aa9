"""The rows that the support check is trained on, and those that it is measured on, in halves."""

import hashlib
from pathlib import Path
from typing import Any

from training import rated, upstream
from training.cases import (
    support_cases,
    support_forms,
    support_lists,
    support_scenarios,
    support_spellings,
    support_structures,
)


def retrieval(folder: Path, half: str) -> rated.Rows:
    """Answers of real retrieval systems. The source of a record is a dict."""
    return [row for row in rated.read(folder, "rag_support") if row["split"] == half]


def elsewhere(folder: Path, lang: str, half: str) -> rated.Rows:
    """Answers that no head is trained on, halved by question."""
    return [
        row
        for row in rated.read(folder, "support_elsewhere")
        if row["lang"] == lang and _half_of(row["question"]) == half
    ]


def twins(folder: Path, half: str) -> rated.Rows:
    """Short replies, each with an unfaithful twin in the same half."""
    rows = rated.read(folder, "support_twins")
    pairs = list(dict.fromkeys(row["twin"] for row in rows))[half == "report" :: 2]
    return [row | {"set": "twins"} for row in rows if row["twin"] in pairs]


def _half_of(text: str) -> str:
    return ("fit", "report")[hashlib.sha256(text.encode()).digest()[0] % 2]


def for_english(published: Path) -> rated.Rows:
    """The large model takes seconds for a long answer on a CPU, so the real rows are samples."""
    english = support_cases.languages()["en"]
    return [
        *support_cases.replies(english, 900, "en"),
        *support_structures.structures(english, 500, "en"),
        *support_cases.small_steps(english, 400, "steps"),
        *support_spellings.spellings(english, 240, "spellings"),
        *support_cases.refusals(english, 200, "refusals"),
        *support_lists.headed_lists(120),
        *support_forms.forms(english, 110, "forms"),
        *support_scenarios.scenarios(),
        *rated.sample(upstream.ragtruth(published, "QA"), 640),
        *rated.sample(upstream.ragtruth(published, "Summary"), 160),
    ]


def for_other_languages(published: Path) -> rated.Rows:
    """All the rated rows are English. The model carries what they teach to other languages."""
    languages = support_cases.languages()
    english = languages.pop("en")
    return [
        *(row for code, own in languages.items() for row in support_cases.replies(own, 130, code)),
        *support_cases.replies(english, 600, "en"),
        *support_structures.structures(english, 300, "en"),
        *support_cases.small_steps(english, 180, "steps"),
        *support_spellings.spellings(english, 120, "spellings"),
        *support_cases.roles(800),
        *support_scenarios.scenarios(),
        *support_forms.forms(english, 40, "forms"),
        *rated.sample(upstream.ragtruth(published, "QA"), 450),
    ]


def arguments(rows: rated.Rows) -> tuple[list[str], list[Any], list[str]]:
    """The texts, the sources and the questions."""
    questions = [row.get("question") or "" for row in rows]
    return [row["candidate"] for row in rows], [row["source"] for row in rows], questions
