"""Synthetic cases for the support check, on tables, records, pronouns and numbers."""

import random
import re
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
    with_courtesies,
)

Cases = Iterator[dict[str, Any]]

_THINGS = [
    ("Plan", ["Basic", "Plus", "Pro", "Team", "Starter"]),
    ("Model", ["X1", "Aero", "Nova", "Terra", "Z5"]),
    ("Room", ["Standard", "Deluxe", "Suite", "Loft"]),
    ("Name", ["Villa Rosa", "The Anchor", "Blue Door", "Casa Verde", "Maple Inn"]),
    ("Product", ["Kettle", "Lamp", "Blender", "Monitor", "Backpack"]),
]
# A key, its values (or the form of a number), and ways to say that a thing @ has the value #.
_FIELDS = [
    ("price", "$#", ["@ costs #.", "The price of @ is #.", "You'll pay # for @."]),
    ("storage", "# GB", ["@ comes with # of storage.", "You get # with @."]),
    ("weight", "# kg", ["@ weighs #.", "The weight of @ is #."]),
    ("max_users", "#", ["@ allows up to # users.", "Up to # people can use @."]),
    ("stock", "#", ["We have # units of @ left.", "There are # in stock for @."]),
    ("deliveryDays", "#", ["@ is delivered in # days.", "Delivery of @ takes # days."]),
    ("discount", "#%", ["@ is # off.", "There's a # discount on @."]),
    ("reviews", "#", ["@ has # reviews.", "# people have reviewed @."]),
    ("city", CITIES, ["@ is in #.", "You'll find @ in #."]),
    ("colour", ["red", "black", "silver", "green"], ["@ is #.", "@ comes in #."]),
    (
        "status",
        ["shipped", "pending", "cancelled", "delivered"],
        ["@ is #.", "The status of @ is #."],
    ),
    ("owner", WOMEN + MEN, ["@ belongs to #.", "# owns @."]),
]
# A key, and ways to say that it is true and that it is false.
_FLAGS = [
    ("in_stock", "@ {is|is not} in stock.", "@ is {available|sold out}."),
    ("wifi", "@ {has|has no} Wi-Fi.", "Wi-Fi {is|isn't} available at @."),
    ("petsAllowed", "Pets {are|are not} allowed at @.", "You {can|can't} bring a pet to @."),
    ("cancellable", "@ {can|cannot} be cancelled.", "@ is {cancellable|non-cancellable}."),
    ("free_shipping", "@ {ships|does not ship} for free.", "Shipping {is|isn't} free for @."),
    (
        "breakfast_included",
        "@ {includes|doesn't include} breakfast.",
        "@ comes {with|without} breakfast.",
    ),
    ("is_active", "@ is {active|inactive}.", "@ {is|is no longer} active."),
    ("paid", "@ {has been|has not been} paid.", "@ is {paid|still unpaid}."),
    ("verified", "@ {is|isn't} verified.", "We {have|haven't} verified @."),
    ("autoRenew", "@ {will|won't} renew automatically.", "Auto-renewal is {on|off} for @."),
    ("waterproof", "@ {is|is not} waterproof.", "{Yes, @ is|No, @ isn't} waterproof."),
    ("takeaway", "@ {offers|does not offer} takeaway.", "There is {a|no} takeaway service at @."),
    ("warranty", "@ {has a|has no} warranty.", "@ {is|is not} under warranty."),
    ("requires_login", "@ {requires|doesn't require} a login.", "You {must|needn't} log in for @."),
    ("sold_out", "@ {is|is not} sold out.", "@ is {no longer|still} available."),
    ("transferable", "@ {is|is not} transferable.", "You {may|may not} transfer @."),
    ("balcony", "@ {has a|doesn't have a} balcony.", "There's {a|no} balcony at @."),
]
_SERIES = ["Revenue", "Costs", "Profit", "Visitors", "Exports", "Orders", "Staff", "Returns"]
_PERIODS = [
    [str(year) for year in range(2015, 2022)],
    ["Q1", "Q2", "Q3", "Q4"],
    ["January", "February", "March", "April"],
    CITIES[:5],
]
_DEEDS = re.split(
    r",\s+",
    """wrote the report, joined the board, won the award, moved to Berlin, designed the logo,
    resigned in May, signed the contract, opened a second shop, led the project, bought the house,
    called the police, approved the budget, studied law, gave the speech, found the error,
    retired last year""",
)
_MEASURES = [
    "The project cost $#.",
    "The city has # residents.",
    "They sold # copies.",
    "The fund raised €#.",
]
_UNITS = [
    ["MB", "Mb", "GB", "kB"],
    ["MW", "mW", "kW"],
    ["GB", "Gb", "TB"],
    ["km", "miles", "m"],
    ["kg", "g", "lb"],
    ["ml", "l", "mg"],
    ["minutes", "hours", "seconds"],
]
_WORDS = "two three four five six seven eight nine ten eleven twelve".split()


def structures(language: Language, count: int, seed: str) -> Cases:
    draw = random.Random(seed)
    makers = [_things] * 6 + [_series] * 3 + [_pronouns] * 2 + [_numbers] * 2
    for number in range(count // 2):
        maker = makers[number % len(makers)]
        source, *twins = maker(draw)
        for sentences in twins:
            yield case(maker.__name__[1:], source, "", with_courtesies(draw, language, sentences))


def _twins(template: str, right: str, wrong: str, label: str = "contradicted") -> list[list[Piece]]:
    before, _, after = template.partition("#")
    return [
        [piece for piece in (Piece(before), value, Piece(after)) if piece.text]
        for value in (Piece(right), Piece(wrong, label))
    ]


def _table(draw: random.Random, rows: list[list[str]]) -> str:
    edge = draw.choice(["|", ""])
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"{edge} {' | '.join(cells)} {edge}".strip() for cells in lines)


def _things(draw: random.Random) -> list[Any]:
    """A record, a list of them, a nested list or a table, and a reply on one of its cells."""
    title, names = draw.choice(_THINGS)
    names = draw.sample(names, draw.choice([1, 1, 2, 3]))
    fields = draw.sample(_FIELDS, draw.randint(1, 2))
    flags = draw.sample(_FLAGS, draw.randint(1, 3 if len(names) == 1 else 1))
    values = {
        key: draw.sample(kind, 4)
        if isinstance(kind, list)
        else [kind.replace("#", str(number)) for number in draw.sample(range(2, 200), 4)]
        for key, kind, _ in fields
    }
    keys = draw.sample([key for key, *_ in fields + flags], len(fields + flags))
    records = [
        {title.lower(): name}
        | {key: values[key][row] if key in values else draw.random() < 0.5 for key in keys}
        for row, name in enumerate(names)
    ]
    row = draw.randrange(len(names))
    subject = "it" if len(names) == 1 and draw.random() < 0.4 else names[row]

    def sentence(form: str, right: str, wrong: str, label: str = "contradicted") -> list[Any]:
        form, right, wrong = (text.replace("@", subject) for text in (form, right, wrong))
        return _twins(form[0].upper() + form[1:], right, wrong, label)

    def on_flag(flag: tuple[str, ...], truth: bool, label: str) -> list[Any]:
        before, yes, no, after = re.split("[{|}]", draw.choice(flag[1:]))
        return sentence(f"{before}#{after}", *((yes, no) if truth else (no, yes)), label)

    key, _, forms = draw.choice(fields)
    other = values[key][draw.choice([n for n in range(max(len(names), 2)) if n != row])]
    on_field = sentence(draw.choice(forms), values[key][row], other)
    on_truth = on_flag(flags[0], bool(records[row][flags[0][0]]), "contradicted")
    (right, wrong), (aside, _) = draw.sample([on_field, on_truth], 2)
    if draw.random() < 0.15:
        absent = draw.choice([flag for flag in _FLAGS if flag not in flags and "s" in flag[0]])
        wrong = [
            p._replace(label="unsupported") for p in on_flag(absent, draw.random() < 0.5, "")[0]
        ]
    elif draw.random() < 0.12:
        form = _table(draw, [[title, key.capitalize()], [names[row], "#"]])
        right, wrong = _twins(form, values[key][row], other)
    asides = [aside] if draw.random() < 0.4 else []
    return [_laid_out(draw, records), [*asides, right], [*asides, wrong]]


def _laid_out(draw: random.Random, records: list[dict[str, Any]]) -> Any:
    truths = draw.choice([("No", "Yes"), ("no", "yes"), ("false", "true")])
    rows = [[truths[v] if isinstance(v, bool) else v for v in r.values()] for r in records]
    header = [key.replace("_", " ").capitalize() for key in records[0]]
    form = draw.random()
    if form < (0.75 if len(records) == 1 else 0.3):
        return records[0] if len(records) == 1 else {"results": records}
    if form < 0.8:
        return _table(draw, [header, *rows])
    if form < 0.9:
        return _table(draw, [list(column) for column in zip(header, *rows, strict=True)])
    items = [
        f"{name}:" + "".join(f"\n- {k}: {v}" for k, v in zip(header[1:], cells, strict=True))
        for name, *cells in rows
    ]
    return "\n\n".join(items)


def _series(draw: random.Random) -> list[Any]:
    """Figures by period. The wrong one is mostly that of the cell beside it."""
    periods = draw.choice(_PERIODS)
    periods = periods[(first := draw.randrange(3)) : first + draw.randint(2, 3)]
    names = draw.sample(_SERIES, draw.randint(1, 2))
    form = draw.choice(["#", "#", "$#", "#%", "-#%", "# million"])
    cells = [
        [form.replace("#", str(n)) for n in draw.sample(range(2, 99), len(periods))] for _ in names
    ]
    row, (column, beside) = draw.randrange(len(names)), draw.sample(range(len(periods)), 2)
    rows = [["Metric", *periods], *([name, *cells[n]] for n, name in enumerate(names))]
    name, period, right, wrong = names[row], periods[column], cells[row][column], cells[row][beside]
    if draw.random() < 0.1:  # bars without a line under the header, in the reply too
        lines = "\n".join(" | ".join(line[1:]) for line in (rows[0], rows[row + 1]))
        twins = _twins(lines.replace(right, "#", 1), right, form.replace("#", "100"))
        return [lines, *([twin] for twin in twins)]
    if draw.random() < 0.3:
        rows = [list(line) for line in zip(*rows, strict=True)]
    template = draw.choice(
        [
            f"{name} in {period} came to #.",
            f"In {period}, {name.lower()} stood at #.",
            f"The figure for {name.lower()} was # in {period}.",
            f"{period} {name.lower()}: #",
        ]
    )
    return [_table(draw, rows), *([twin] for twin in _twins(template, right, wrong))]


def _pronouns(draw: random.Random) -> list[Any]:
    """Two people. The reply gives the second deed, by a pronoun, to the right or the wrong one."""
    names, pronoun = draw.choice([(WOMEN, "She"), (MEN, "He")])
    surname = draw.random() < 0.4
    one, other = (f"{n} {draw.choice(SURNAMES)}" if surname else n for n in draw.sample(names, 2))
    first, second, third = draw.sample(_DEEDS, 3)
    facts = [f"{one} {first}.", f"{other} {second}.", f"{one} {third}."]
    source = " ".join(facts if draw.random() < 0.5 else draw.sample(facts, 3))
    opening, then = [Piece(facts[0])], draw.choice(["", "", "also "])
    right = [Piece(f"{pronoun} {then}{third}.")]
    wrong = [Piece(f"{pronoun} {then}{second}", "contradicted"), Piece(".")]
    return [source, [opening, right], [opening, wrong]]


def _numbers(draw: random.Random) -> list[Any]:
    """One value in two spellings, beside another value or another unit."""
    number, other = draw.sample(range(11, 99), 2)
    template, kind = draw.choice(_MEASURES), draw.random()
    if kind < 0.5:
        word, zeros = draw.choice([("million", 5), ("million", 5), ("billion", 8), ("thousand", 2)])
        other = draw.choice([other, number * 10])
        forms = [[f"{n / 10:g} {word}", f"{n * 10**zeros:,}"] for n in (number, other)]
    elif kind < 0.65:
        template = draw.choice(["The team has # members.", "It takes # days.", "We own # vans."])
        forms = [[str(n + 2), _WORDS[n]] for n in draw.sample(range(len(_WORDS)), 2)]
    else:
        template = draw.choice(["The maximum is #.", "It is rated at #.", "Each one takes #."])
        forms = [[f"{number} {unit}"] * 2 for unit in draw.sample(draw.choice(_UNITS), 2)]
    side = draw.randrange(2)
    twins = _twins(template, forms[0][1 - side], forms[1][1 - side])
    return [template.replace("#", forms[0][side]), *([twin] for twin in twins)]
