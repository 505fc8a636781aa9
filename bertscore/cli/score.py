"""Score candidates against references, one text to a line.

example: bertscore -c hyps.txt -r refs.txt --lang en
"""

import os
import re
from argparse import ArgumentParser, Namespace

from bertscore.cli import options
from bertscore.cli.printing import print_scores
from bertscore.errors import InputError, brief
from bertscore.files.parallel import ParallelFiles
from bertscore.files.text import check_exists

_HINT = " To score the argument itself as a sentence, pass --text."


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-c", "--cand", required=True, help="a file, - for standard input, or a text"
    )
    parser.add_argument(
        "-r", "--ref", nargs="+", action="extend", required=True, help="one or more files, or texts"
    )
    parser.add_argument(
        "--text", action="store_true", help="read -c and -r as texts, never as paths"
    )
    options.add_flag(
        parser, "seg_level", "-s", action="store_true", help="print every pair's scores"
    )
    options.add_json(parser)
    options.add_encoding(parser)
    options.add_scorer_flags(parser)


def run(arguments: Namespace) -> None:
    given = [arguments.cand, *arguments.ref]
    is_text = arguments.text or _are_sentences(given)
    lines = [tuple(given)] if is_text else ParallelFiles(given, arguments.encoding)
    scorer = options.load_scorer(arguments)

    scorer = scorer.for_references(reference for line in lines for reference in line[1:])
    chunks = scorer.evaluate_chunks(
        ((line[0], line[1:]) for line in lines),
        total=len(lines),
        verbose=options.shows_progress(arguments),
        place=lambda row: f"line {row + 1}",
    )
    print_scores(chunks, arguments.seg_level, arguments.json)


def _are_sentences(given: list[str]) -> bool:
    """As in bert-score, sentences may stand in for files. A mistyped path must not pass for one."""
    files = [
        word for word in given if word == "-" or (os.path.exists(word) and not os.path.isdir(word))
    ]
    others = [word for word in given if word not in files]
    for word in others:
        if not re.search(r"\s", word) and re.search(r"[/\\]|\.[A-Za-z0-9]+$", word):
            check_exists(word, _HINT)
    if files and others:
        raise InputError(
            f"{files[0]} is a file, but there is no such file as {brief(others[0])}. "
            "Correct the name, or pass --text to score the arguments themselves."
        )
    return not files
