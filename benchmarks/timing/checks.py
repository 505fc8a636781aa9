"""The checks' speed beside an earlier release, and the long-answer preset's beside the default."""

import numpy as np

from benchmarks.timing import duel
from training import rated
from training.cases import answer_cases, support_data

PARTS = ["support", "answers", "long", "growth"]

parser = rated.parser(__doc__)
parser.add_argument("--release", required=True, help="a checkout of the release to compare with")
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--texts", type=int, default=30, help="for check_support")
arguments = parser.parse_args()
print(duel.machine())


def job(function: str, warm_up: list, timed: list, **options: str) -> dict:
    return {
        "kind": "check",
        "function": function,
        "options": options,
        "warm_up": [warm_up],
        "calls": [timed],
    }


def beside_the_release(name: str, work: dict) -> None:
    ours, earlier = (
        duel.run("bertscore", work | {"path": path}) for path in ("", arguments.release)
    )
    count = ours.values.shape[1]
    print(
        f"{name}: {count / ours.seconds:.2f} against {count / earlier.seconds:.2f} a second, "
        f"{earlier.seconds / ours.seconds:.2f} times; peak {ours.peak_mb:.0f} against "
        f"{earlier.peak_mb:.0f} MB",
        flush=True,
    )


if "support" in arguments.only:
    rows = support_data.retrieval(arguments.data, "report")
    rows = rated.sample(rows, arguments.texts + 2)
    sides = [support_data.arguments(part)[:2] for part in (rows[:2], rows[2:])]
    beside_the_release("check_support", job("check_support", *sides))
if "answers" in arguments.only:
    rows = rated.sample(answer_cases.natural_questions(arguments.data, "report"), 220)
    sides = [
        [*rated.sides(part), [row["question"] for row in part]] for part in (rows[:20], rows[20:])
    ]
    beside_the_release("check_answers", job("check_answers", *sides))
if "long" in arguments.only:
    pairs = rated.sample(rated.read(arguments.data, "long_answers"), 34)
    warm_up, timed = (
        [[pair[side] for pair in part] for side in ("first", "reference")]
        for part in (pairs[:4], pairs[4:])
    )
    preset, default = (
        duel.run("bertscore", {"options": options, "warm_up": [warm_up], "calls": [timed]})
        for options in ({"preset": "long_answer"}, {"lang": "en"})
    )
    print(
        f"long_answer: {30 / preset.seconds:.1f} a second, "
        f"{default.seconds / preset.seconds:.1f} times the default"
    )
if "growth" in arguments.only:
    words = np.array(
        sorted(
            {w for case in rated.read(rated.CASES, "contrasts") for w in case["reference"].split()}
        )
    )

    def rows_of(count: int, sentences: int) -> list[list[str]]:
        drawn = np.random.default_rng(0).choice(words, (count, sentences, 10))
        sources = [
            " ".join(f"The {' '.join(line).replace('.', '')}." for line in row) for row in drawn
        ]
        return [["The moon closed." for source in sources], sources]

    for count, sentences in [(1, 200), (1, 800), (100, 1), (400, 1)]:
        result = duel.run(
            "bertscore",
            job("check_support", rows_of(30, 4), rows_of(count, sentences), lang="en"),
        )
        print(
            f"{count} rows, sources of {sentences} sentences: {result.seconds:.1f} "
            f"s, peak {result.peak_mb:.0f} MB"
        )
