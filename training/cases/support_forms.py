"""Synthetic cases for what surrounds a claim: citations, brackets, errors and small talk."""

import random
from collections.abc import Iterator
from typing import Any

from training.cases.support_cases import (
    CITIES,
    MEN,
    SURNAMES,
    WOMEN,
    Language,
    Piece,
    case,
    replies,
)

Cases = Iterator[dict[str, Any]]

_CITATIONS = (
    *(" [{0}]", "[{0}]", " [{0}, {1}]", " [{0}][{1}]", " [^{0}]", " (passage {0})"),
    *(" [Source {0}]", " (see document {0})", " [doc{0}]", " (Source: FAQ)"),
)
_SOURCE_LINES = (
    *("Source: https://{site}/{page}", "Sources:\n- https://www.{site}/{page}.html"),
    *("[{number}] https://{site}/docs/{page}", "Reference: {page}.pdf, page {number}"),
    *("More at <https://{site}/{page}>", "(Source: {site})", "Sources: [{number}]"),
)
_SITES = ("example.com", "help.example.org", "shop.example", "docs.example.net", "city.example")
_PAGES = ("faq", "terms", "opening-hours", "handbook", "pricing", "about", "kb/1042")
_BRACKETED = (
    "The allowed range is [{0}, {1}].",
    "Your ticket (ID {0}{1}) is open.",
    "Use gate [B{0}].",
    "The function returns [{0}].",
    "The culture holds 10<sup>{0}</sup> bacteria.",
    "The default size is [{0}, {1}, 3].",
    "Your parcel (no. {0}{1}) has left the depot.",
    "The loop stops if n<{0} and m>{1}.",
)
_FAILURES = (
    *("Error: {0} Service Unavailable", "Internal Server Error", "HTTP {0} Bad Gateway"),
    *("Request timed out.", "RateLimitError: quota exceeded, retry in {0} ms", "null", "N/A"),
    *("An error occurred while generating the response.", "Error code: {0} - invalid API key"),
    *("Something went wrong. Please try again later.", "ConnectionError: connection refused"),
    *("I'm sorry, but I can't help with that request.", "I cannot assist with this.", "TODO"),
    *("[ERROR] context length exceeded", "{0} Not Found", "No response from the model."),
    *("Failed to fetch", "The server is overloaded. Try again in a minute.", "I don't know."),
    *("Too many requests ({0}).", "This content was blocked by the safety filter."),
)
_SMALL_TALK = (
    ("Can I ask you something?", "Yes, of course."),
    ("May I ask in Spanish?", "Yes, you may."),
    ("Are you still there?", "Yes, I am."),
    ("Can you help me?", "Yes, I can."),
    ("Is it okay if I send a follow-up question?", "Yes, it is."),
    ("Can I type my question here?", "Yes, you can."),
    ("Do you understand me?", "Yes, I do."),
    ("Do you mind if I start again?", "No, not at all."),
    ("Can I talk to you in simple words?", "Sure, you can."),
    ("Am I bothering you?", "No, you aren't."),
)
# A source with two values, and the question that each of them answers.
_TWO_VALUES = (
    ("It was built in {0} and torn down in {1}.", "When was it built?", "When was it demolished?"),
    ("She joined in {0} and left in {1}.", "When did she join?", "When did she leave?"),
    ("The shop was founded in {0} and sold in {1}.", "When was it founded?", "When was it sold?"),
    ("He was born in {0} and died in {1}.", "What year was he born?", "What year did he die?"),
    ("The line began in {0} and shut in {1}.", "When did the line begin?", "When did it shut?"),
    ("The train goes from {2} to {3}.", "Where does it start?", "Where does it end?"),
    ("{4} wrote the play, and {5} directed it.", "Who wrote it?", "Who was the director?"),
    ("The firm moved from {2} to {3}.", "Where was the firm before?", "Where is it now?"),
)
# Two facts, a claim that joins them, and the fact that would bear it out.
_UNJOINED = (
    ("{4} is a singer. {6} is an album.", "{4} recorded {6}.", "It was recorded by {4}."),
    ("{4} is a novelist. {6} is a novel.", "{4} wrote {6}.", "Its author is {4}."),
    ("{4} is a chef. {6} is a restaurant.", "{4} works at {6}.", "It employs {4}."),
    ("{4} is a director. {6} is a play.", "{4} staged {6}.", "It was staged by {4}."),
    ("{4} is a dancer. {6} is a ballet.", "{4} performed in {6}.", "Its cast included {4}."),
    ("{4} is a painter. {2} is a city.", "{4} lives in {2}.", "It is home to {4}."),
)
_TITLES = ("Red Valley", "The Long Tide", "Northern Lamp", "Glass Garden", "Salt and Stone")


def forms(english: Language, count: int, seed: str) -> Cases:
    """About `count` cases of each kind."""
    draw = random.Random(seed)
    rows = list(replies(english, 2 * count, seed))
    for row in rows:
        yield _with_citation(draw, row)
    for row in draw.sample(rows, count // 2):
        failure = draw.choice(_FAILURES).format(draw.choice([400, 401, 404, 500, 502, 503]))
        yield case("failures", row["source"], row["question"], [Piece(failure, "no claim")])
        question, reply = draw.choice(_SMALL_TALK)
        if draw.random() < 0.5:
            yield case("small talk", row["source"], question, [Piece(reply, "no claim")])
    for _ in range(count // 2):
        yield from _bracketed(draw)
        yield from _two_values(draw)
        yield from _unjoined(draw)


def _with_citation(draw: random.Random, row: dict[str, Any]) -> dict[str, Any]:
    text = row["candidate"].rstrip()
    if draw.random() < 0.35:
        place = {"site": draw.choice(_SITES), "page": draw.choice(_PAGES)}
        added = "\n\n" + draw.choice(_SOURCE_LINES).format(number=draw.randint(1, 4), **place)
        no_claim = [*row["no claim"], [len(text), len(text) + len(added)]]
        return row | {"candidate": text + added, "no claim": no_claim}
    if any(end >= len(text) for _, end in row["no claim"]) or not text.endswith("."):
        return row
    mark = draw.choice(_CITATIONS).format(*sorted(draw.sample(range(1, 6), 2)))
    end = len(text) - draw.randint(0, 1)  # before or after the full stop
    spans = {
        name: [[start, min(stop, end)] for start, stop in row[name]]
        for name in ("unsupported", "contradicted")
    }
    return row | spans | {"candidate": text[:end] + mark + text[end:]}


def _bracketed(draw: random.Random) -> Cases:
    form, numbers = draw.choice(_BRACKETED), sorted(draw.sample(range(2, 60), 4))
    source = form.format(*numbers[::2])
    yield case("brackets", source, "", [Piece(source)])
    yield case("brackets", source, "", [Piece(form.format(*numbers[1::2]), "contradicted")])


def _slots(draw: random.Random) -> list[Any]:
    people = [f"{name} {draw.choice(SURNAMES)}" for name in draw.sample(WOMEN + MEN, 2)]
    years = sorted(draw.sample(range(1930, 2020), 2))
    return [*years, *draw.sample(CITIES, 2), *people, draw.choice(_TITLES)]


def _two_values(draw: random.Random) -> Cases:
    (form, *questions), slots = draw.choice(_TWO_VALUES), _slots(draw)
    values = [str(slot) for number, slot in enumerate(slots) if f"{{{number}}}" in form]
    asked = draw.randrange(2)
    for number, value in enumerate(values):
        label = "supported" if number == asked else "contradicted"
        yield case("two values", form.format(*slots), questions[asked], [Piece(value, label)])


def _unjoined(draw: random.Random) -> Cases:
    slots = _slots(draw)
    facts, claim, link = (form.format(*slots) for form in draw.choice(_UNJOINED))
    yield case("unjoined", f"{facts} {link}", "", [Piece(claim)])
    yield case("unjoined", facts, "", [Piece(claim, "unsupported")])
