"""Score candidates against references. A file is a table, or has one text on each line.

example: bertscore score -c hyps.txt -r refs.txt --lang en
"""

import os
import re
from argparse import ArgumentParser, Namespace
from typing import Any

from bertscore.cli.shared import files, gates, options
from bertscore.cli.shared.metrics import add_controls, control_means
from bertscore.cli.shared.printing import print_scores
from bertscore.errors import InputError, brief, warn
from bertscore.options import inputs
from bertscore.options.labels import pooling_caution
from bertscore.text_files import check_exists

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
    add_controls(parser)
    options.add_json(parser)
    gates.add_fail_under(parser)
    gates.add_measure(parser, "for --fail-under")
    files.add_question(parser, "for --preset long_answer. Beside texts, it is the question itself")
    options.add_lang_column(parser)
    files.add_file_flags(parser)
    options.add_scorer_flags(parser)


def run(arguments: Namespace) -> None:
    if arguments.text or _are_sentences([arguments.cand, *arguments.ref]):
        if arguments.lang_column:
            raise InputError("--lang_column needs tables. For texts, pass --lang.")
        rows: Any = [inputs.row(arguments.cand, arguments.ref)]
        questions, place = arguments.question, "the arguments".format
        if not any(text.strip() for text in (arguments.cand, *arguments.ref)):
            raise InputError("The arguments have no text. Give -c and -r a text or a file each.")
    else:
        rows = files.read(
            arguments,
            [arguments.cand],
            arguments.ref,
            columns=[arguments.question, arguments.lang_column],
        )
        questions = files.questions(rows, arguments.question)
        place = rows.place
    scorer: Any = options.load_scorers(arguments, rows)
    how = options.running(arguments, place)
    controls = control_means(arguments, scorer, rows, questions, place)
    if questions is None and not arguments.lang_column:
        scorer = scorer.for_references(row.references for row in rows)
        chunks = scorer.evaluate_chunks(rows, total=len(rows), **how)
    else:
        chunks = [scorer.evaluate(rows, questions=questions, **how)]
        if chunks[0].languages:
            warn(pooling_caution(chunks[0].languages))
    means = print_scores(chunks, arguments.seg_level, arguments.json, controls)
    measure = arguments.measure
    gates.enforce(gates.shortfall(arguments, f"the mean {measure}", means[measure], rows))


def _are_sentences(given: list[str]) -> bool:
    """As in bert-score, sentences may stand in for files. A mistyped path must not pass for one."""
    paths = [
        word for word in given if word == "-" or (os.path.exists(word) and not os.path.isdir(word))
    ]
    others = [word for word in given if word not in paths]
    for word in others:
        if _PATH.fullmatch(word):
            check_exists(word, _HINT)
    if paths and others:
        raise InputError(
            f"{paths[0]} is a file, but there is no such file as {brief(others[0])}. "
            "Correct the name, or pass --text to score the arguments themselves."
        )
    return not paths
