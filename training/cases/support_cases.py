"""Short replies for the support check, generated from the model-written facts in the JSON files.

A fact has a statement of a source, its subject, a question, and replies. Braces hold alternatives,
such as {open|closed}. A reply is faithful if it takes the same alternative as its source,
contradicted if it takes another, and unsupported if the source lacks its fact. A reply that starts
with "?" needs its question. @N, @C and the like stand for a random number, a city and so on. Each
unfaithful case is generated with its faithful twin.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from training import rated

WOMEN = """Alice Priya Sofia Hannah Mei Fatima Olga Grace Laura Nadia Emma Yuki Chloe Ingrid Rosa
    Julia Amara Helen""".split()
MEN = """Tom Ahmed Carlos David Kenji Peter Ivan Samuel Marco Raj Oliver Lars Victor George Daniel
    Omar Felix Henry""".split()
SURNAMES = """Berg Patel Novak Silva Chen Haddad Moreau Kowalski Jensen Rossi Walker Tanaka Mensah
    Fischer Lopez Murphy""".split()
CITIES = """Lisbon Denver Osaka Leeds Nairobi Toronto Lyon Perth Austin Krakow Seville Dublin Oslo
    Mumbai Boston Zurich""".split()
COUNTRIES = "Norway Brazil Japan Mexico Kenya Ireland Australia India Poland Chile Egypt".split()
DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
# A question, a reply that declines, and the statements that confirm it and that belie it.
_REFUSALS = rated.read_cases("support_refusals")
_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")


class Piece(NamedTuple):
    text: str
    label: str = "supported"  # or "contradicted", "unsupported" or "no claim", which claims nothing


class Fact(NamedTuple):
    statement: str
    subject: str
    question: str
    replies: list[str]


class Language(NamedTuple):
    topics: list[list[Fact]]
    offers: list[Fact]  # They may join any topic.
    phrases: dict[str, list[str]]


def languages(name: str = "support_facts") -> dict[str, Language]:
    return {
        code: Language(
            topics=[[Fact(**fact) for fact in topic] for topic in own["topics"]],
            offers=[Fact(**fact) for fact in own["offers"]],
            phrases=defaultdict(list, own["phrases"]),
        )
        for code, own in rated.read_cases(name).items()
    }


def case(kind: str, source: Any, question: str, pieces: list[Piece]) -> dict[str, Any]:
    """A row in the form of the rated data, with the spans that claim nothing too."""
    spans: dict[str, list[list[int]]] = defaultdict(list)
    text = ""
    for piece in pieces:
        spans[piece.label].append([len(text), len(text) + len(piece.text)])
        text += piece.text
    unsupported = spans["unsupported"] + spans["contradicted"]
    return {
        "set": f"synthetic-{kind}",
        "source": source,
        "question": question,
        "candidate": text,
        "human": int(not unsupported),
        "unsupported": unsupported,
        "contradicted": spans["contradicted"],
        "no claim": spans["no claim"],
    }


def with_courtesies(
    draw: random.Random, language: Language, sentences: list[list[Piece]]
) -> list[Piece]:
    """The sentences as one reply, perhaps with a greeting, a lead-in, citations or bullets."""
    phrases, pieces = language.phrases, list[Piece]()
    if draw.random() < 0.45:
        opening = draw.choice(phrases["openings"])
        pieces.append(Piece(opening + ("\n\n" if opening[0] in "#*" else " "), "no claim"))
    is_list = len(sentences) > 1 and draw.random() < 0.2
    for first, *others in sentences:
        is_sentence = re.match(r"(You|We|The|It|There|Your|Our)\b", first.text)
        if is_list:
            pieces.append(Piece("\n- "))
        elif is_sentence and phrases["lead-ins"] and draw.random() < 0.25:
            pieces.append(Piece(draw.choice(phrases["lead-ins"]) + " "))
            first = first._replace(text=first.text[0].lower() + first.text[1:])
        is_block = any("\n" in piece.text for piece in (first, *others))
        pieces += [
            Piece("\n\n" if is_block else ""),
            first,
            *others,
            Piece("\n\n" if is_block else " "),
        ]
    if draw.random() < 0.35:
        pieces.append(Piece("\n\n" + draw.choice(phrases["closings"]), "no claim"))
    return pieces


def replies(language: Language, count: int, seed: str) -> Iterator[dict[str, Any]]:
    """Pairs of replies to one question, of which the second has one fault."""
    draw = random.Random(seed)
    facts = [(fact, topic) for topic in [*language.topics, language.offers] for fact in topic]
    facts += [(fact, language.offers) for fact in language.offers]
    draw.shuffle(facts)
    for number in range(count // 2):
        fact, topic = facts[number % len(facts)]
        topic = draw.choice(language.topics) if topic is language.offers else topic
        others = [other for other in topic if other is not fact]
        others = draw.sample(others, min(draw.choice([0, 1, 1, 2, 2, 3]), len(others)))
        told = [_Told(draw, each) for each in (fact, *others)]
        yield from _twins(draw, language, told[0], told[1:])


def small_steps(english: Language, count: int, seed: str) -> Iterator[dict[str, Any]]:
    """Replies that infer a little. Some faithful ones go on with advice, or with an invention."""
    draw, steps = random.Random(seed), languages("support_steps")["en"]
    language = steps._replace(phrases=english.phrases)
    for row in replies(language, count, seed):
        text, is_sentence = row["candidate"].rstrip(), row["candidate"].endswith(". ")
        yield row
        if not (row["human"] and is_sentence and draw.random() < 0.45):
            continue
        if draw.random() < 0.5:
            advice = draw.choice(steps.phrases["advice"])
            span = [len(text) + 1, len(text) + 1 + len(advice)]
            yield row | {"candidate": f"{text} {advice}", "no claim": [*row["no claim"], span]}
        elif not any(end >= len(text) for _, end in row["no claim"]):
            invention = draw.choice(steps.phrases["inventions"])
            span = [len(text) + 1, len(text) + 1 + len(invention)]
            yield row | {
                "candidate": f"{text[:-1]}, {invention}.",
                "human": 0,
                "unsupported": [span],
            }


def refusals(english: Language, count: int, seed: str) -> Iterator[dict[str, Any]]:
    """One reply beside a source that bears it out, and beside one that does not.

    It says that the source is silent, or that something is not done.
    """
    draw = random.Random(seed)
    topics = [*english.topics, *languages("support_steps")["en"].topics]
    for _ in range(count // 2):
        told, *others = (_Told(draw, fact) for fact in draw.sample(draw.choice(topics), 3))
        question, source = told.filled(told.fact.question), [each.statement for each in others]
        if draw.random() < 0.55:
            reply = draw.choice(english.phrases["abstentions"]).replace("@X", told.fact.subject)
            if told.fact.subject not in reply:
                continue
            twins = [("", "no claim"), (told.statement, "contradicted")]
        else:
            question, reply, *statements = draw.choice(_REFUSALS).values()
            places = draw.sample(COUNTRIES, 4)
            question, reply, *statements = (
                t.format(*places) for t in (question, reply, *statements)
            )
            twins = list(zip(statements, ("supported", "contradicted"), strict=True))
        for statement, label in twins:
            passage = " ".join(draw.sample([*source, statement], 3)).strip()
            yield case(
                "refusals",
                passage,
                question,
                with_courtesies(draw, english, [[Piece(reply, label)]]),
            )


def roles(count: int) -> Iterator[dict[str, Any]]:
    """Who did what to whom: said again or in other words, and with the two people swapped.

    In a paraphrase, {a0} is the first person in the first grammatical case. "/" divides those.
    """
    draw, by_language = random.Random("roles"), list(rated.read_cases("support_roles").values())

    def said(form: str, people: list[str], label: str = "supported") -> list[Piece]:
        pieces = [
            Piece(people["ab".index(part[0])].split("/")[int(part[1])], label)
            if n % 2
            else Piece(part)
            for n, part in enumerate(_ALTERNATIVES.split(form))
            if part
        ]
        return [
            pieces[0]._replace(text=pieces[0].text[0].upper() + pieces[0].text[1:]),
            *pieces[1:],
        ]

    for _ in range(count // 2):
        language = draw.choice(by_language)
        people, forms = draw.sample(language["people"], 2), draw.choice(language["paraphrases"])
        first, second = forms if draw.random() < 0.75 else reversed(forms)
        source = "".join(piece.text for piece in said(first, people))
        yield case("roles", source, "", said(draw.choice([first, second, second]), people))
        yield case(
            "roles",
            source,
            "",
            said(draw.choice([first, first, second]), people[::-1], "contradicted"),
        )


class _Told:
    """A fact with its slots filled, and the alternative that the source takes."""

    def __init__(self, draw: random.Random, fact: Fact) -> None:
        people = [f"{name} {draw.choice(SURNAMES)}" for name in draw.sample(WOMEN + MEN, 2)]
        values = [*draw.sample(range(12, 100), 2), *draw.sample(range(2, 12), 2), *people]
        values += [*draw.sample(CITIES, 2), *draw.sample(DAYS, 2), draw.choice(COUNTRIES)]
        values += [f"A{draw.randrange(1000, 9999)}", "@"]
        self.slots = dict(zip("NMTUPQCDWVKO@", map(str, values), strict=True))
        self.fact = fact
        self.choices = range(_ALTERNATIVES.findall(fact.statement)[0].count("|") + 1)
        self.truth = draw.choice(self.choices)

    def filled(self, template: str) -> str:
        return re.sub("@(.)", lambda slot: self.slots[slot[1]], template)

    def pieces(self, template: str, choice: int, label: str = "supported") -> list[Piece]:
        parts = _ALTERNATIVES.split(self.filled(template.removeprefix("?")))
        chosen = "contradicted" if choice != self.truth and label == "supported" else label
        pieces = [
            Piece(part.split("|")[choice], chosen) if index % 2 else Piece(part, label)
            for index, part in enumerate(parts)
        ]
        return [piece for piece in pieces if piece.text]

    @property
    def statement(self) -> str:
        return "".join(piece.text for piece in self.pieces(self.fact.statement, self.truth))


def _twins(
    draw: random.Random, language: Language, told: _Told, others: list[_Told]
) -> Iterator[dict[str, Any]]:
    def said(each: _Told) -> list[Piece]:
        forms = [reply for reply in each.fact.replies if reply[0] != "?"]
        return each.pieces(draw.choice(forms or [each.fact.statement]), each.truth)

    def made(source: list[_Told], sentence: list[Piece]) -> dict[str, Any]:
        sentences = list(asides)
        sentences.insert(place, sentence)
        passages = [each.statement for each in sorted(source, key=order.index)]
        joint = "\n\n" if any("\n" in passage for passage in passages) else " "
        pieces = with_courtesies(draw, language, sentences)
        return case("replies", joint.join(passages), question, pieces)

    template = draw.choice([*told.fact.replies * 3, told.fact.statement])
    is_asked = template[0] == "?" or draw.random() < 0.6
    question = told.filled(told.fact.question) if is_asked else ""
    asides = [said(other) for other in others if draw.random() < 0.3]
    place = 0 if template[0] == "?" else draw.randint(0, len(asides))
    order = draw.sample([told, *others], len(others) + 1)
    yield made(order, told.pieces(template, told.truth))
    is_offer = told.fact in language.offers
    if others and draw.random() < (0.7 if is_offer else 0.3):
        yield made(others, told.pieces(template, draw.choice(told.choices), "unsupported"))
        if draw.random() < 0.5:
            abstention = draw.choice(language.phrases["abstentions"])
            yield made(others, [Piece(abstention.replace("@X", told.fact.subject), "no claim")])
    else:
        wrong = draw.choice([choice for choice in told.choices if choice != told.truth])
        yield made(order, told.pieces(template, wrong))
