"""Synthetic support cases in which one value is spelt in two ways, or two look alike."""

import calendar
import random
from collections.abc import Iterator
from typing import Any

from training.cases.support_cases import CITIES, Language, Piece, case, with_courtesies

# The source's sentence, the reply's, and for each two values: as the source and the reply spell it.
Spelt = tuple[str, str, tuple[str, str], tuple[str, str]]

_LOOKALIKES = [
    *(("GB", "Gb"), ("kB", "kb"), ("TB", "Tb"), ("MB/s", "Mb/s"), ("MBps", "Mbps"), ("MB", "GB")),
    *(
        ("mW", "MW"),
        ("mg", "mcg"),
        ("mm", "cm"),
        ("°C", "°F"),
        ("kW", "kWh"),
        ("mL", "L"),
        ("mV", "MV"),
    ),
]
_DURATIONS = [
    ("24 hours", "a day"),
    ("48 hours", "two days"),
    ("72 hours", "three days"),
    ("7 days", "a week"),
    ("14 days", "two weeks"),
    ("12 months", "a year"),
    ("24 months", "two years"),
    ("60 minutes", "an hour"),
    ("30 minutes", "half an hour"),
    ("90 minutes", "an hour and a half"),
]


def spellings(language: Language, count: int, seed: str) -> Iterator[dict[str, Any]]:
    draw = random.Random(seed)
    for number in range(count // 2):
        maker = [_unit, _unit, _time, _duration, _date, _cell, _cell, _cell][number % 8]
        source, reply, right, wrong = maker(draw)
        before, _, after = reply.partition("#")
        for value in (Piece(right[1]), Piece(wrong[1], "contradicted")):
            pieces = with_courtesies(draw, language, [[Piece(before), value, Piece(after)]])
            yield case("spellings", source.replace("#", right[0]), "", pieces)


def _unit(draw: random.Random) -> Spelt:
    number = draw.choice([2, 4, 8, 10, 16, 25, 50, 100, 250])
    right, wrong = (f"{number} {unit}" for unit in draw.sample(draw.choice(_LOOKALIKES), 2))
    forms = ["The cap is #.", "It can handle #.", "The label says #.", "You get up to #."]
    source = draw.choice(forms)
    return source, draw.choice([source, draw.choice(forms)]), (right, right), (wrong, wrong)


def _time(draw: random.Random) -> Spelt:
    opening, (closing, other) = draw.randint(6, 11), draw.sample(range(13, 24), 2)
    form = draw.choice(["{}pm", "{} pm", "{} p.m.", "{}:00 PM"])
    right, wrong = ((f"{hour}:00", form.format(hour - 12)) for hour in (closing, other))
    source = draw.choice(
        [f"Opening hours: {opening}:00-#.", f"We open at {opening}:00 and close at #."]
    )
    reply = draw.choice([f"We're open from {opening}am to # each day.", "We close at # daily."])
    return source, reply, right, wrong


def _duration(draw: random.Random) -> Spelt:
    source, reply = draw.choice(
        [
            ("Requests are answered within #.", "You'll hear back within #."),
            ("The pass is valid for #.", "Your pass lasts #."),
            ("Installation takes #.", "Allow # for the installation."),
        ]
    )
    order = draw.choice([1, -1])
    right, wrong = (pair[::order] for pair in draw.sample(_DURATIONS, 2))
    return source, reply, right, wrong


def _date(draw: random.Random) -> Spelt:
    month, day = draw.randint(1, 12), draw.randint(1, 25)
    other = draw.choice([(month % 12 + 1, day), (month, day + draw.randint(1, 3))])
    form = draw.choice(["{0} {1}", "{1} {0}", "{0} {1}, 2024"])
    right, wrong = (
        (f"2024-{m:02}-{d:02}", form.format(calendar.month_name[m], d))
        for m, d in ((month, day), other)
    )
    source, reply = draw.choice(
        [("due date: #", "It is due on #."), ("Renewal: #", "It renews on #.")]
    )
    return source, reply, right, wrong


def _cell(draw: random.Random) -> Spelt:
    """The wrong value is that of another row, which shares a word with the right one."""
    if draw.random() < 0.5:
        first, second, third = draw.sample(CITIES, 3)
        names = [f"{first} to {second}", f"{second} to {third}", f"{first} to {third}"]
    else:
        size, other = draw.sample(["Small", "Large", "Family", "Junior", "Annual"], 2)
        thing, rival = draw.sample(["pass", "box", "plan", "room"], 2)
        names = [f"{size} {thing}", f"{other} {thing}", f"{size} {rival}"]
    prices, days = (draw.sample(range(2, 90), 3) for _ in range(2))
    rows = [
        f"| {name} | ${price} | {n} days |"
        for name, price, n in zip(names, prices, days, strict=True)
    ]
    table = "\n".join(["| Option | Price | Delivery |", "|---|---|---|", *rows])
    values, reply = draw.choice(
        [([f"${p}" for p in prices], "costs"), ([f"{n} days" for n in days], "takes")]
    )
    row, beside = draw.sample(range(3), 2)
    return table, f"{names[row]} {reply} #.", ("", values[row]), ("", values[beside])
