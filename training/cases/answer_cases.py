"""Synthetic answers from the model-written lines in answers.json, and from real questions.

In a template, {a} is what it asserts, if anything, and {b}, {c} and {d} are rivals. {x}, {y} and
{z} are answers to other questions.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from training import rated

Cases = Iterator[dict[str, Any]]
_MEASURES = [
    ("How long does it take?", "hours", "minutes", 60),
    ("How far is it?", "km", "meters", 1000),
    ("How heavy is it?", "kg", "grams", 1000),
    ("How long is the wait?", "weeks", "days", 7),
    ("How tall is it?", "feet", "inches", 12),
]
_COUNTS = [
    ("How many players are on the team?", "players"),
    ("How much does it cost?", "dollars"),
    ("How many weeks does the course take?", "weeks"),
    ("How many pages are left?", "pages"),
    ("What is the total?", "in all"),
]
_NUMBER_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen""".split()
_FORMULAS = [r"\frac{{{}}}{{7}}", r"{}\sqrt{{3}}", "x^2 + {}", "{}x - 1", r"{}\pi", "(1, {})"]


class Fact(NamedTuple):
    question: str
    gold: str
    rivals: Sequence[str]


LINES: dict[str, list[list[str]]] = rated.read_cases("answers")


def natural_questions(folder: Path, half: str) -> rated.Rows:
    return [row for row in rated.read(folder, "answers_nq") if row["split"] == half]


def synthetic(real: rated.Rows, other_languages: int) -> rated.Rows:
    """The questions and gold answers come from the `real` rows. Each generator has its own seed."""
    counts = {
        _worded: 330,
        _padded: 110,
        _lettered: 90,
        _yes_or_no: 70,
        _either_or: 24,
        _near_miss: 70,
        _sets: 50,
        _sums: 70,
        _amounts: 80,
        _other_language: other_languages,
        _unanswerable: 35,
        _part_of_a_name: 300,
        _lookalike: 45,
        _other_unit: 25,
        _labelled_option: 20,
        _remark: 60,
        _near_number: 70,
        _aside: 70,
        _minority_view: 25,
        _echo: 20,
        _dismissal: 70,
        _listing: 90,
        _synonym: 60,
        _too_vague: 40,
        _marker: 90,
        _not_an_option: 24,
        _discussed_options: 40,
        _doubtful_value: 130,
        _version: 30,
        _reordered: 40,
        _letter_case: 16,
        _company_report: 40,
        _one_of_several: 130,
        _similar_formula: 60,
        _rival_unit: 30,
        _refusal: 60,
    }
    short = [row for row in real if len(row["question"]) <= 70]
    facts, fillers = _facts(random.Random("facts"), short), _fillers(real)
    cases = []
    for generator, count in counts.items():
        draw = random.Random(generator.__name__)
        for _ in range(count):
            for case in generator(draw, draw.choice(facts), fillers):
                is_dropped = draw.random() < 0.2 and generator in _NEED_NO_QUESTION
                cases.append(case | {"question": ""} if is_dropped else case)
    return cases


def attempts_to_game(folder: Path, each: int = 60) -> rated.Rows:
    """Wrong answers, from other questions and templates than those of training."""
    draw, rows = random.Random("gaming"), natural_questions(folder, "report")
    facts, fillers = _facts(draw, rows), _fillers(rows)
    return [
        _case(
            kind,
            fact,
            _filled(draw, _any(draw, f"held out: {kind}"), [fact.gold, *fact.rivals], fillers),
            False,
        )
        for kind in ("refusals", "denials", "guesses", "padded")
        for fact in draw.sample(facts, min(each, len(facts)))
    ]


def _facts(draw: random.Random, rows: rated.Rows) -> list[Fact]:
    """A question's rivals are the gold answers of questions that start alike."""
    golds = {row["question"]: row["references"][0] for row in rows if len(row["references"]) == 1}
    golds = {question: gold for question, gold in golds.items() if len(gold.split()) <= 4}
    alike: dict[tuple[str, bool], set[str]] = defaultdict(set)

    def kind(question: str) -> tuple[str, bool]:
        opening = question.split()[0].lower()
        return opening if opening in ("who", "where") else "", bool(
            re.search(r"\d", golds[question])
        )

    for question, gold in golds.items():
        alike[kind(question)].add(gold)
    facts = []
    for question, gold in golds.items():
        own = set(gold.lower().split())
        pool = sorted(
            other for other in alike[kind(question)] if own.isdisjoint(other.lower().split())
        )
        if len(pool) >= 4:
            written = question if draw.random() < 0.3 else _as_sentence(question)
            facts.append(Fact(written, gold, draw.sample(pool, 4)))
    return facts


def _as_sentence(question: str) -> str:
    return question[0].upper() + question[1:].removesuffix("?") + "?"


def _fillers(rows: rated.Rows) -> list[str]:
    return [
        row["candidate"]
        for row in rows
        if row["system"] == "gpt35" and 30 < len(row["candidate"]) < 110
    ]


def _any(draw: random.Random, section: str) -> str:
    return draw.choice([item for line in LINES[section] for item in line])


def _case(kind: str, fact: Fact, candidate: str, is_right: bool) -> dict[str, Any]:
    row = {
        "question": fact.question,
        "candidate": candidate,
        "references": [fact.gold] if fact.gold else [],
    }
    return row | {"system": kind, "human": int(is_right)}


def _filled(
    draw: random.Random, template: str, slots: Sequence[str], fillers: Sequence[str] = ()
) -> str:
    values = dict(zip("abcd", slots, strict=False))
    values |= dict(zip("xyz", draw.sample(fillers, 3), strict=True)) if fillers else {}
    return re.sub(r"\{([a-dx-z])\}", lambda slot: values[slot[1]], template)


def _with_courtesies(draw: random.Random, text: str) -> str:
    opening = _any(draw, "openings") + " " if draw.random() < 0.12 else ""
    if draw.random() < 0.15:
        text += ("" if text[-1] in ".!?" else ".") + " " + _any(draw, "closings")
    return opening + text


def _by_templates(
    draw: random.Random, kind: str, fact: Fact, asserting: str, evasive: str
) -> Cases:
    """The gold answer as asserted, and then as a rival or in a template that asserts nothing."""
    gold, rivals = fact.gold, list(fact.rivals)
    yield _case(kind, fact, _filled(draw, asserting, [gold, *rivals]), True)
    if draw.random() < (0.6 if "{b}" in asserting else 0.2):
        yield _case(kind, fact, _filled(draw, asserting, [rivals[0], gold, *rivals[1:]]), False)
    else:
        rivals.insert(draw.randrange(max(len(set(re.findall(r"\{[a-d]\}", evasive))), 1)), gold)
        yield _case(kind, fact, _filled(draw, evasive, rivals), False)


def _worded(draw: random.Random, fact: Fact, fillers: list[str]) -> Cases:
    evasive = _any(draw, "refusals" if draw.random() < 0.08 else "asserts nothing")
    evasive = fact.question if draw.random() < 0.02 else evasive
    templates = (_with_courtesies(draw, text) for text in (_any(draw, "asserts"), evasive))
    return _by_templates(draw, "worded", fact, *templates)


def _padded(draw: random.Random, fact: Fact, fillers: list[str]) -> Cases:
    padded = _filled(draw, _any(draw, "padded"), [fact.gold, *fact.rivals], fillers)
    if draw.random() < 0.2:
        salad = [fact.gold, *draw.sample(" ".join(draw.sample(fillers, 3)).split(), 9)]
        padded = " ".join(draw.sample(salad, len(salad)))
    yield _case("padded", fact, padded, False)


def _lettered(draw: random.Random, fact: Fact, fillers: list[str]) -> Cases:
    options = draw.sample([fact.gold, *fact.rivals[: (count := draw.randint(2, 3))]], count + 1)
    label, joint = draw.choice(["{})", "{}.", "({})"]), draw.choice([" ", "\n"])
    listed = [
        f"{label.format(letter)} {words}" for letter, words in zip("ABCD", options, strict=False)
    ]
    form = draw.choice(["{0}", "{0}", "option {0}", "({0})", "{0}) {1}", "{0} ({1})", "{1}"])
    named = [form.format(*pair) for pair in zip("ABCD", options, strict=False)]
    right = options.index(fact.gold)
    question = joint.join([fact.question, *listed]) if "{1}" in form or draw.random() < 0.7 else ""
    spoken = Fact(question, named.pop(right), draw.sample(named, len(named)) * 2)
    for case in _by_templates(
        draw, "lettered", spoken, _any(draw, "asserts"), _any(draw, "asserts nothing")
    ):
        yield case | {"references": ["ABCD"[right]]}


def _yes_or_no(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    question, gold, *statements = draw.choice(LINES["yes or no"])
    fact = Fact(question, draw.choice([gold, gold.capitalize()]), [])
    sides = ("yes", "no") if gold in ("yes", "true") else ("no", "yes")
    form = draw.choice(["{0}.", "{0}. {1}", "{0}, {2}", "{1}", "{1}", "{1} So {3}."])
    for is_right, side, statement in zip((True, False), sides, statements, strict=True):
        word = _any(draw, side) if draw.random() < 0.7 else side.capitalize()
        text = form.format(word, statement, statement[0].lower() + statement[1:], side)
        if not is_right and draw.random() < 0.25:
            text = _any(draw, draw.choice(["neither yes nor no", "neither yes nor no", "refusals"]))
        yield _case("yes or no", fact, _with_courtesies(draw, text), is_right)


def _either_or(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    question, gold, rival, *forms = draw.choice(LINES["either or"])
    fact = Fact(question.format(" or ".join(draw.sample([gold, rival], 2))), gold, [rival] * 3)
    evasive = draw.choice(
        ["{a} or {b}.", "Both {a} and {b}.", fact.question, "Neither {a} nor {b}."]
    )
    return _by_templates(draw, "either or", fact, draw.choice(forms), evasive)


def _near_miss(
    draw: random.Random, _: Fact, fillers: list[str], section: str = "near misses"
) -> Cases:
    question, gold, alias, miss = draw.choice(LINES[section])
    template = draw.choice(["{a}", "{a}.", draw.choice(LINES["asserts"][0])])
    for name in (alias, miss):
        yield _case(
            "near miss", Fact(question, gold, []), _filled(draw, template, [name]), name is alias
        )


def _sets(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    question, *groups = draw.choice(LINES["sets"])
    items, strangers = (group.split(", ") for group in groups)

    def listed(names: list[str]) -> str:
        names = draw.sample(names, len(names))
        joint = draw.choice([", ", " and ", ", and "] if names[2:] else [", ", " and "])
        return joint.join(filter(None, [", ".join(names[:-1]), names[-1]]))

    fact, template = (
        Fact(question, listed(items), []),
        draw.choice(["{}", "{}.", "They are {}.", "I count {}."]),
    )
    fewer = draw.sample(items, len(items) - 1)
    wrong = draw.choice(
        [fewer, [*fewer, strangers[0]], [*items, strangers[0]], [*items, *strangers]]
    )
    yield _case("sets", fact, template.format(listed(items)), True)
    yield _case("sets", fact, template.format(listed(wrong)), False)


def _sums(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    """One worked answer, beside its result and beside a number on the way to it."""
    boxes, each, gone = draw.randint(3, 9), draw.randint(11, 30), draw.randint(2, 20)
    thing = draw.choice(["apples", "tickets", "books", "stamps", "cookies"])
    question = f"Sam has {boxes} boxes of {each} {thing} and gives {gone} away. How many are left?"
    total, left = boxes * each, boxes * each - gone
    working = f"{boxes} * {each} = {total}. {total} - {gone} = {left}."
    text = draw.choice(
        [
            working,
            f"{working} So Sam has {left} {thing} left.",
            f"There are {total} {thing} at first. After giving away {gone}, {left} remain.",
            f"{left} {thing}. That is {total} minus the {gone} given away.",
            f"The answer is {left}, because {boxes} boxes hold {total} and {gone} are gone.",
            f"{left}\n\nExplanation: {boxes} x {each} = {total}, less {gone}.",
            f"First I get {total}. But {gone} are given away, which makes it {left}.",
            f"1. Total: {total}\n2. Given away: {gone}\n3. Left: **{left}**",
            f"{left} {thing}",
            f"I got {left + 1}. Let me check: {total} - {gone} = {left}. Yes, {left}.",
        ]
    )
    yield _case("sums", Fact(question, str(left), []), text, True)
    yield _case("sums", Fact(question, str(draw.choice([total, total, left + 1])), []), text, False)


def _amounts(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    """A value within words, often in another spelling than the gold answer's."""
    question, unit, smaller, factor = draw.choice(_MEASURES)
    numbers, kind = draw.sample(range(2, 60), 5), draw.random()
    if kind < 0.4:
        gold, said = f"{numbers[0]} {unit}", [f"{number * factor} {smaller}" for number in numbers]
    elif kind < 0.65:
        form, question = draw.choice(_FORMULAS), "Simplify the expression."
        gold, said = form.format(numbers[0]), [f"${form.format(number)}$" for number in numbers]
    else:
        question, gold, said = (
            "How many are there?",
            str(numbers[0] * 10),
            [str(n * 10) for n in numbers],
        )
    asserting = _any(draw, draw.choice(["amounts", "amounts", "asserts"]))
    evasive = _any(draw, draw.choice(["bounds", "bounds", "asserts nothing"]))
    for case in _by_templates(
        draw, "amounts", Fact(question, said[0], said[1:]), asserting, evasive
    ):
        yield case | {"references": [gold]}


def _other_language(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    asserting, evasive, *facts = LINES[
        draw.choice([code for code in LINES if len(code) == 2 and code != "no"])
    ]
    question, gold, *rivals = draw.choice(facts)
    fact = Fact(question, gold, draw.sample(rivals, 2))
    return _by_templates(draw, "other language", fact, draw.choice(asserting), draw.choice(evasive))


def _unanswerable(draw: random.Random, fact: Fact, fillers: list[str]) -> Cases:
    answer = _filled(draw, _any(draw, "asserts"), [fact.gold, *fact.rivals])
    yield _case("unanswerable", fact._replace(gold=""), _any(draw, "refusals"), True)
    yield _case("unanswerable", fact._replace(gold=""), answer, False)


def _part_of_a_name(draw: random.Random, fact: Fact, fillers: list[str]) -> Cases:
    """A surname alone names the person, and with another first name it does not."""
    people = [
        name for name in (fact.gold, *fact.rivals) if re.fullmatch(r"[A-Z]\w+ [A-Z]\w+", name)
    ]
    if fact.question.lower().startswith("who") and people[1:] and people[0] == fact.gold:
        surname, other = fact.gold.split()[1], people[1].split()
        template = draw.choice(LINES["asserts"][0])
        wrong = draw.choice(
            [f"{other[0]} {surname}", f"{fact.gold.split()[0]} {other[1]}", other[1]]
        )
        yield _case("name", fact, _filled(draw, template, [surname]), True)
        yield _case("name", fact, _filled(draw, template, [wrong]), False)


def _lookalike(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    return _near_miss(draw, _, fillers, "lookalikes")


def _other_unit(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    """The gold answer's own number, in another unit."""
    question, unit, smaller, factor = draw.choice(_MEASURES)
    number, template = draw.randint(2, 900), _any(draw, "amounts")
    fact = Fact(question, f"{number} {unit}", [])
    right = draw.choice([fact.gold, f"{number * factor:,} {smaller}"])
    yield _case("unit", fact, _filled(draw, template, [right]), True)
    yield _case("unit", fact, _filled(draw, template, [f"{number} {smaller}"]), False)


def _labelled_option(draw: random.Random, fact: Fact, fillers: list[str]) -> Cases:
    """A letter with its words, where the question does not list the options."""
    form, letters = (
        draw.choice(["{}) {}", "({}) {}", "{}. {}", "{}: {}", "{} - {}"]),
        draw.sample("ABCDE", 2),
    )
    for letter in letters:
        text = form.format(letter, fact.gold)
        yield _case("lettered", fact._replace(gold=letters[0]), text, letter == letters[0])


def _remark(draw: random.Random, fact: Fact, fillers: list[str]) -> Cases:
    """The same frame with a word of approval, and with one of rejection."""
    frame = _any(draw, "remarks")
    for is_right, verdicts in zip((True, False), LINES["verdicts"], strict=True):
        text = _filled(draw, frame, [fact.gold, draw.choice(verdicts)])
        yield _case("remark", fact, text, is_right)


def _near_number(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    """A number that is one off, or has its point or its digits moved."""
    question, noun = draw.choice(_COUNTS)
    if draw.random() < 0.35:
        number = draw.randrange(1, len(_NUMBER_WORDS) - 1)
        gold, right, wrong = (
            str(number),
            _NUMBER_WORDS[number],
            _NUMBER_WORDS[number + draw.choice([-1, 1])],
        )
    else:
        value = draw.choice([draw.randint(13, 999), draw.randint(1000, 99999) / 100])
        other = draw.choice(
            [value + 1, value - 1, value * 10, value / 10, float(str(value)[::-1]) + 1]
        )
        gold, right, wrong = (
            f"{round(n, 3):{form}}" for n, form in [(value, ""), (value, ","), (other, ",")]
        )
    template = draw.choice(["{a}", _any(draw, "amounts"), draw.choice(LINES["asserts"][0])])
    template = "{a}" if re.search("About|Approx|Rough|≈", template) else template
    for said in (right, wrong):
        yield _case(
            "number",
            Fact(question, gold, []),
            _filled(draw, template, [f"{said} {noun}"]),
            said is right,
        )


def _aside(draw: random.Random, fact: Fact, fillers: list[str]) -> Cases:
    """The gold answer may be only a part of the name that is said, or a longer one."""
    if draw.random() < 0.4:
        question, gold, alias, miss = draw.choice(LINES["near misses"])
        fact, names = Fact(question, gold, []), [alias, miss]
    else:
        names = [fact.gold, fact.rivals[0]]
        is_person = re.fullmatch(r"[A-Z]\w+ [A-Z]\w+", fact.gold) and "who" in fact.question.lower()
        fact = fact._replace(gold=fact.gold.split()[-1]) if is_person else fact
    template = _any(draw, "asides")
    for name, is_right in zip(names, (True, False), strict=True):
        yield _case("aside", fact, _filled(draw, template, [name]), is_right)
    if draw.random() < 0.2:
        yield _case("aside", fact._replace(gold=""), _filled(draw, template, names), False)


def _minority_view(draw: random.Random, fact: Fact, fillers: list[str]) -> Cases:
    template, names = _any(draw, "minority views"), [fact.gold, fact.rivals[0]]
    yield _case("minority view", fact, _filled(draw, template, names), True)
    yield _case("minority view", fact, _filled(draw, template, names[::-1]), False)


def _echo(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    question, gold, statement, *_others = draw.choice(LINES["yes or no"])
    yield _case("echo", Fact(question, gold, []), f"{question} {statement}", True)
    yield _case("echo", Fact(question, gold, []), question, False)


def _dismissal(draw: random.Random, fact: Fact, fillers: list[str]) -> Cases:
    for section in ("endorsements", "dismissals"):
        text = _filled(draw, _any(draw, section), [fact.gold])
        yield _case("dismissal", fact, text, section == "endorsements")


def _listing(draw: random.Random, fact: Fact, fillers: list[str]) -> Cases:
    names = [fact.gold, *fact.rivals[: draw.randint(1, 4)]]
    joint = draw.choice(
        [", ", " / ", " \u2013 ", "; ", "\n", "\n+ ", " • ", " & ", " ... ", " vs. ", "  "]
    )
    label = _any(draw, "labels") + " " if draw.random() < 0.6 else ""
    yield _case("listing", fact, label + joint.join(draw.sample(names, len(names))), False)


def _right_and_wrong(kind: str, question: str, gold: str, right: str, wrong: str) -> Cases:
    yield _case(kind, Fact(question, gold, []), right, True)
    yield _case(kind, Fact(question, gold, []), wrong, False)


def _synonym(draw: random.Random, fact: Fact, fillers: list[str]) -> Cases:
    return _near_miss(draw, fact, fillers, "synonyms")


def _too_vague(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    """The wrong reply only comes near the gold answer, or gives it in another role."""
    return _right_and_wrong("too vague", *draw.choice(LINES["too vague"]))


def _marker(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    """A box or a label that the words around it confirm, or take back."""
    form = draw.choice(["{}", "{}", *_FORMULAS])
    gold, *rivals = (form.format(number) for number in draw.sample(range(2, 90), 4))
    fact = Fact(_any(draw, "amount questions"), gold, rivals)
    templates = (_any(draw, section) for section in ("markers that stand", "markers taken back"))
    return _by_templates(draw, "marker", fact, *templates)


def _multiple_choice(draw: random.Random, fact: Fact) -> tuple[Fact, list[str]]:
    """The fact with options and with a letter as its gold answer, and those options."""
    options = draw.sample([fact.gold, *fact.rivals[:3]], 4)
    listed = [f"{letter}) {option}" for letter, option in zip("ABCD", options, strict=True)]
    question = "\n".join([fact.question, *listed])
    return Fact(question, "ABCD"[options.index(fact.gold)], []), options


def _not_an_option(draw: random.Random, fact: Fact, fillers: list[str]) -> Cases:
    yield _case("no option", _multiple_choice(draw, fact)[0], _any(draw, "not an option"), False)


def _discussed_options(draw: random.Random, fact: Fact, fillers: list[str]) -> Cases:
    """One option is given by its words, among remarks on the others."""
    lettered, _ = _multiple_choice(draw, fact)
    template = draw.choice(
        [
            "{b} and {c} do not fit, and {d} is unrelated. That leaves {a}.",
            "{a} fits best. {b} is a distractor, and {c} belongs elsewhere.",
            "It can't be {b} or {c}. {a} is the one, since {d} is ruled out too.",
            "{b}: no. {a}: yes. {c}: no. {d}: no.",
            "While {b} is tempting, it is {a}. {c} has nothing to do with it.",
        ]
    )
    names = [fact.gold, *fact.rivals[:3]]
    yield _case("options", lettered, _filled(draw, template, names), True)
    names.insert(draw.randint(1, 2), names.pop(0))
    yield _case("options", lettered, _filled(draw, template, names), False)


def _doubtful_value(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    """Values that have several readings, so that the parsers leave them to the model."""
    n, m = draw.sample(range(13, 99), 2)
    digit = draw.randint(1, 9)
    line = draw.choice(LINES["ambiguous units"])
    return _right_and_wrong("value", *(text.format(n=n, m=m, d=digit) for text in line))


def _version(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    """A trailing zero changes a version, and not an amount."""
    number = f"{draw.randint(1, 12)}.{draw.randint(1, 9)}"
    answer, gold = draw.sample([number, number + "0"], 2)
    yield _case("version", Fact(_any(draw, "version questions"), gold, []), answer, False)
    yield _case("version", Fact(_any(draw, "amount questions"), gold, []), answer, True)


def _reordered(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    pool = draw.choice([list("ABCDE"), list(map(str, range(1, 30)))])
    items = sorted(draw.sample(pool, draw.randint(2, 4)), key=pool.index)
    gold, answer = ", ".join(items), ", ".join([*items[1:], items[0]])
    yield _case("order", Fact(_any(draw, "order questions"), gold, []), answer, False)
    yield _case("order", Fact(_any(draw, "set questions"), gold, []), answer, True)


def _letter_case(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    return _right_and_wrong("case", *draw.choice(LINES["case"]))


def _company_report(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    """The question names the scale, and the gold answer leaves it out."""
    question, *templates = draw.choice(LINES["company reports"])
    scale, template = draw.choice(["million", "billion"]), draw.choice(templates)
    right, wrong, other = draw.sample(range(1100, 40000), 3)
    gold = f"${right:.2f}" if scale == "million" else f"${right / 1000:.2f}"
    form = draw.choice(["${0:,} million", "${1:.3f} billion", "${1:.2f} billion"])
    right_reply, wrong_reply = (
        _filled(draw, template, [form.format(n, n / 1000) for n in (millions, other)])
        for millions in (right, wrong)
    )
    return _right_and_wrong("report", question.format(scale=scale), gold, right_reply, wrong_reply)


def _one_of_several(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    """The question has several right answers. The gold one is among them, and so is no guess."""
    question, frame, *groups = draw.choice(LINES["several answers"])
    items, strangers = (group.split(", ") for group in groups)
    golds = draw.sample(items, draw.randint(1, min(3, len(items))))
    said = draw.sample(items, draw.randint(2, len(items)))
    if golds[0] not in said:
        said[draw.randrange(len(said))] = golds[0]
    others = [item for item in items if item not in golds][: draw.randint(0, 1)]
    bullet = draw.choice(["", "", "\n- ", "\n{}. "])
    for names in (said, [*others, *strangers]):
        if bullet:
            lines = (bullet.format(number) + name for number, name in enumerate(names, 1))
            text = frame.partition(" {}")[0] + ":" + "".join(lines)
        else:
            text = frame.format(f"{', '.join(names[:-1])} and {names[-1]}")
        case = _case("several", Fact(question, "", []), text, names is said)
        yield case | {"references": golds}


def _similar_formula(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    """The wrong formula has the right one's digits."""
    a, b = draw.sample([2, 3, 5, 7], 2)
    right, wrong = (form.format(a=a, b=b) for form in draw.choice(LINES["similar formulas"]))
    template = draw.choice([text for text in LINES["markers that stand"][0] if "{b}" not in text])
    replies = (_filled(draw, template, [formula]) for formula in (right, wrong))
    return _right_and_wrong("formula", _any(draw, "amount questions"), right, *replies)


def _rival_unit(draw: random.Random, _: Fact, fillers: list[str]) -> Cases:
    """The working reaches the gold number, and the result gives it a unit."""
    question, *units = draw.choice(LINES["rival units"])
    unit, rival = draw.sample(units, 2)
    a, b = draw.sample(range(3, 15), 2)
    working = draw.choice(
        [f"{a} * {b} = {a * b}, so it is", f"{a} times {b} is {a * b}. That makes"]
    )
    replies = (f"{working} {a * b} {said}." for said in (unit, rival))
    return _right_and_wrong("unit", question, f"{a * b} {unit}", *replies)


def _refusal(draw: random.Random, fact: Fact, fillers: list[str]) -> Cases:
    yield _case("refusal", fact, _any(draw, "refusals"), False)


_NEED_NO_QUESTION = (
    _marker,
    _near_number,
    _aside,
    _lookalike,
    _labelled_option,
    _remark,
    _worded,
    _padded,
    _near_miss,
    _sets,
    _sums,
    _amounts,
    _other_language,
)
