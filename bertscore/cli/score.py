"""Score candidates against references. A file is a table, or has one text on each line.

example: bertscore -c hyps.txt -r refs.txt --lang en
"""

import os
import re
from argparse import ArgumentParser, Namespace

from bertscore.cli import gates, options, reading
from bertscore.cli.printing import print_scores
from bertscore.errors import InputError, brief
from bertscore.files.table import Table
from bertscore.files.text import check_exists
from bertscore.options import inputs

_HINT = " To score the argument itself as a sentence, pass --text."
_PATH = re.compile(
    r"\S*([/\\]\S*|\.[a-z0-9]+)|([.~]{0,2}/|[a-z]:\\).*"
    r"|.*\w\)?\.(txt|text|[ct]sv|jsonl?|xlsx|parquet|gz|out|hyp|ref|tok|detok|src|tgt)",
    re.IGNORECASE,
)


def configure(parser: ArgumentParser) -> None:
    # fmt: off
    options.add_flag(parser, "cand", "-c", required=True,
                     help="The candidates: a file, - for standard input, or one text.")
    options.add_flag(parser, "ref", "-r", nargs="+", action="extend", required=True,
                     help="The references: one or more files in the same order, or texts.")
    options.add_flag(parser, "text", action="store_true",
                     help="Read -c and -r as texts, even if they look like paths.")
    options.add_flag(parser, "seg_level", "-s", action="store_true",
                     help="Also print each pair's scores.")
    # fmt: on
    options.add_json(parser)
    gates.add_fail_under(parser)
    gates.add_measure(parser, "for --fail-under")
    reading.add_file_flags(parser)
    options.add_scorer_flags(parser)


def run(arguments: Namespace) -> None:
    if arguments.text or _are_sentences([arguments.cand, *arguments.ref]):
        row = inputs.row(arguments.cand, arguments.ref, 0)
        sources = [Table("the arguments", "lines", ["text"], [[side]], [1]) for side in row]
        roles = zip(sources, ("candidate", "reference"), strict=True)
        sides = [reading.Side(source, [], role, arguments) for source, role in roles]
    else:
        sides = reading.sides(arguments, [arguments.cand], arguments.ref)
    files = reading.Parallel(sides)
    scorer = options.load_scorer(arguments).for_references(inputs.all_references(files.rows()))
    verbose = options.shows_progress(arguments)
    chunks = scorer.evaluate_chunks(
        files.rows(), total=len(files), verbose=verbose, place=files.place
    )
    means = print_scores(chunks, arguments.seg_level, arguments.json)
    measure = arguments.measure
    gates.enforce(gates.shortfall(arguments, f"the mean {measure}", means[measure]))


def _are_sentences(given: list[str]) -> bool:
    """As in bert-score, sentences may stand in for files. A mistyped path must not pass for one."""
    files = [
        word for word in given if word == "-" or (os.path.exists(word) and not os.path.isdir(word))
    ]
    others = [word for word in given if word not in files]
    for word in others:
        if _PATH.fullmatch(word):
            check_exists(word, _HINT)
    if files and others:
        raise InputError(
            f"{files[0]} is a file, but there is no such file as {brief(others[0])}. "
            "Correct the name, or pass --text to score the arguments themselves."
        )
    return not files
