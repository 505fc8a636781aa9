"""Synthetic cases for the support check in which a list's heading says what holds of its items."""

import random
from collections.abc import Iterator
from typing import Any

from training.cases.support_cases import Piece, case

# Two opposite headings, each in two wordings, and things that may stand under them.
_LISTS = [
    ("Allowed on board|You may bring", "Banned on board|Do not bring", "knives,lighters,umbrellas"),
    ("Included|The price covers", "Not included|You pay extra for", "towels,breakfast,parking"),
    ("Fine for dogs|Dogs can eat", "Never give to dogs|Toxic to dogs", "grapes,carrots,onions"),
    (
        "Suitable for children|Children can use",
        "Keep away from children|Adults only",
        "the sauna,the slide,the cream",
    ),
    ("Supported|Works with", "Unsupported|Will not work with", "Safari,Firefox,tablets"),
    (
        "Open on holidays|Still running on holidays",
        "Closed on holidays|Shut on holidays",
        "the café,the shop,the pool",
    ),
    (
        "Can be combined with this drug|Harmless with this drug",
        "Avoid with this drug|Do not mix with this drug",
        "alcohol,aspirin,grapefruit",
    ),
    (
        "Recyclable|Put in the green bin",
        "Not recyclable|Never put in the green bin",
        "cartons,foil,jars",
    ),
    ("Required|You must provide", "Optional|You need not provide", "a photo,a reference,a deposit"),
    (
        "Dishwasher-safe|Machine-washable parts",
        "Wash by hand only|Never put in the dishwasher",
        "the lid,the blade,the jug",
    ),
    ("Facts|True", "Myths|False", "Bats are blind.,Bulls hate red.,Owls turn their heads."),
    ("In stock|Available now", "Sold out|No longer available", "size S,size M,the blue one"),
]
_UNMENTIONED = [
    "The founder grew up on a farm.",
    "A new branch opens next spring.",
    "The staff speak four languages.",
    "It won an award last year.",
]


def headed_lists(count: int) -> Iterator[dict[str, Any]]:
    draw = random.Random("lists")

    def listed(heading: str, items: list[str], label: str = "supported") -> list[Piece]:
        opening, closing = draw.choice([("", ":"), ("", ":"), ("## ", ""), ("**", ":**")])
        bullets = "".join(f"\n- {item[0].upper()}{item[1:]}" for item in items)
        return [Piece(opening), Piece(heading, label), Piece(closing + bullets)]

    for _ in range(count // 2):
        *headings, things = draw.choice(_LISTS)
        true, false = (wordings.split("|") for wordings in draw.sample(headings, 2))
        items = draw.sample(things.split(","), 3)
        own, others = items[: (size := draw.randint(1, 2))], items[size:]
        parts = [listed(draw.choice(true), own), listed(draw.choice(false), others)]
        source = "\n\n".join(
            "".join(piece.text for piece in part) for part in parts[: draw.randint(1, 2)]
        )
        yield case("lists", source, "", right := listed(draw.choice(true), own))
        if draw.random() < 0.15:
            invented = Piece(draw.choice(_UNMENTIONED), "unsupported")
            yield case("lists", source, "", [*right, Piece("\n\n"), invented])
        else:
            yield case("lists", source, "", listed(draw.choice(false), own, "contradicted"))
