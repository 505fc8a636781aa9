"""Show why one pair got its score.

example: bertscore show -c "It rained" -r "Rain fell" -f why.html
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from bertscore.cli.shared import options
from bertscore.options import inputs


def configure(parser: ArgumentParser) -> None:
    # fmt: off
    parser.add_argument("-c", "--cand", required=True, help="The candidate's text.")
    parser.add_argument("-r", "--ref", nargs="+", action="extend", required=True,
                        help="The reference's text. Of several, the closest is shown.")
    parser.add_argument("--question", help="The question's text, for --preset long_answer.")
    parser.add_argument("-f", "--file",
                        help="Save a heatmap (.png, .svg or .pdf) or a page (.html).")
    parser.add_argument("--level", choices=["token", "word", "sentence"],
                        help="The unit to show. By default words, or in a heatmap what fits.")
    parser.add_argument("--vmin", type=float, help="The similarity with a heatmap's palest colour.")
    parser.add_argument("--vmax", type=float, help="The similarity with its darkest colour.")
    # fmt: on
    options.add_scorer_flags(parser, without=["store"])


def run(arguments: Namespace) -> None:
    row = inputs.row(arguments.cand, arguments.ref)
    is_page = Path(arguments.file or "").suffix.lower() in (".html", ".htm")
    if arguments.file and not is_page:
        from bertscore.explain.figures import check_format

        check_format(arguments.file)
    needs_lang = arguments.rescale_with_baseline is True or not arguments.model_type
    scorer = options.load_scorer(arguments, lang=arguments.lang or ("en" if needs_lang else None))
    alignment = scorer.for_references([row.references]).align(
        row.candidate, row.references, questions=arguments.question
    )
    level = {"level": arguments.level} if arguments.level else {}
    if not arguments.file:
        print(alignment.to_text(color=_wants_color(), **level))
        return
    if is_page:
        alignment.to_html(arguments.file, **level)
    else:
        alignment.plot(arguments.file, vmin=arguments.vmin, vmax=arguments.vmax, **level)
    print(f"Saved {arguments.file}")


def _wants_color() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    is_terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    return is_terminal or bool(os.environ.get("FORCE_COLOR"))
