"""The rows that the support check is fitted and measured on, in two halves."""

import hashlib
import random
import re
from pathlib import Path
from typing import Any

from bertscore.checks.text.sentences import split
from bertscore.prose.rewriting import Rewritten
from training import rated, upstream
from training.cases import (
    support_cases,
    support_forms,
    support_lists,
    support_spellings,
    support_structures,
)

_NAME = r"(?<=[a-z] )[A-Z][a-z]+"
_TRANSLATED = (
    "deu fra spa ita por nld pol ces rus ukr tur arb hin jpn kor zho-CN vie ind swe".split()
)


def retrieval(folder: Path, half: str) -> rated.Rows:
    """Answers of real retrieval systems. The source of a record is a dict."""
    return [row for row in rated.read(folder, "rag_support") if row["split"] == half]


def records(folder: Path, half: str) -> rated.Rows:
    return [row for row in rated.read(folder, "records") if row["split"] == half]


def short_texts(folder: Path, half: str) -> rated.Rows:
    """The sets in `support`, halved by source. A row's `human` is 1 if all of it is supported."""
    return [
        row | {"human": int(row["human"] == 1), "set": re.sub("(?<=summedits)-.*", "", row["set"])}
        for row in rated.read(folder, "support")
        if _half_of(row["source"]) == half
    ]


def rated_rows(folder: Path, half: str) -> rated.Rows:
    return retrieval(folder, half) + records(folder, half) + short_texts(folder, half)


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


def for_english(folder: Path, published: Path) -> rated.Rows:
    """The large model takes seconds for a long answer on a CPU, so these are samples."""
    english = support_cases.languages()["en"]
    described = [row for row in rated.read(folder, "rag_support") if "data2txt" in row["set"]]
    return [
        *support_cases.replies(english, 900, "en"),
        *support_structures.structures(english, 500, "en"),
        *support_structures.rewordings(folder, 100),
        *support_cases.small_steps(english, 400, "steps"),
        *support_spellings.spellings(english, 240, "spellings"),
        *support_cases.refusals(english, 200, "refusals"),
        *support_lists.headed_lists(120),
        *support_forms.forms(english, 110, "forms"),
        *(row for row in short_texts(folder, "fit") if len(row["source"]) < 1200),
        *rated.sample(records(folder, "fit"), 120),
        *rated.sample(upstream.ragtruth(published, "QA"), 640),
        *rated.sample(upstream.ragtruth(published, "Summary"), 160),
        *(row for pair in rated.sample(upstream.factcg_pairs(published), 170) for row in pair),
        *(row for row in rated.sample(described, 150) if row["split"] == "fit"),
    ]


def harder_cases(is_english: bool) -> rated.Rows:
    """Replies that take a small step from their source, values in two spellings, and roles."""
    english, count = support_cases.languages()["en"], 1500 if is_english else 300
    return [
        *support_cases.small_steps(english, count * 3 // 5, "steps"),
        *support_spellings.spellings(english, count * 2 // 5, "spellings"),
        *support_cases.refusals(english, 520 if is_english else 0, "refusals"),
        *support_lists.headed_lists(300 if is_english else 0),
        *support_cases.roles(0 if is_english else 800),  # The English model tells them already.
    ]


def for_other_languages(folder: Path) -> rated.Rows:
    """No rated text is in another language, so the short rated English ones stand in."""
    languages = support_cases.languages()
    english = languages.pop("en")
    brief = [row for row in rated_rows(folder, "fit") if len(str(row["source"])) < 1500]
    return [
        *(row for code, own in languages.items() for row in support_cases.replies(own, 130, code)),
        *support_cases.replies(english, 800, "en"),
        *support_structures.structures(english, 400, "en"),
        *support_structures.rewordings(folder, 160),
        *support_structures.translations(folder, _TRANSLATED, 600),
        *rated.sample(brief, 360),
    ]


def arguments(rows: rated.Rows) -> tuple[list[str], list[Any], list[str]]:
    """The texts, the sources and the questions."""
    questions = [row.get("question") or "" for row in rows]
    return [row["candidate"] for row in rows], [row["source"] for row in rows], questions


def altered_copies(folder: Path, half: str) -> rated.Rows:
    """A sentence of each long source as it is, with another number, and with another name."""
    made = []
    rows = [row for row in short_texts(folder, half) if row["set"] != "begin-wow"]
    for source in dict.fromkeys(row["source"] for row in rows):
        spans = [(s.start, s.end) for s in split(Rewritten(source)) if 40 < len(s.text) < 200]
        sentences = [source[start:end] for start, end in spans]
        changed = {
            "number": [renumbered(s) for s in sentences if re.search(r"\d", s)],
            "name": [re.sub(_NAME, "Okafor", s, count=1) for s in sentences if re.search(_NAME, s)],
            "copy": sentences,
        }
        for kind, own in changed.items():
            made += [
                {"set": kind, "source": source, "candidate": text, "human": int(kind == "copy")}
                for text in rated.sample(own, 1)
            ]
    return made


def renumbered(text: str) -> str:
    step = random.Random(text).choice([1, 2, 4, 10])
    return re.sub(r"\d+", lambda number: str(int(number[0]) + step), text, count=1)
