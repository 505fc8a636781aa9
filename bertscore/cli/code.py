"""Score the programs in a table with CodeBERTScore.

example: bertscore code rows.jsonl --lang python --source instruction
"""

from argparse import ArgumentParser, Namespace

from bertscore.cli.shared import files, options
from bertscore.cli.shared.printing import print_scores
from bertscore.options.inputs import each_pair


def configure(parser: ArgumentParser) -> None:
    files.add_input(parser)
    options.add_json(parser)
    parser.add_argument(
        "--lang",
        dest="language",
        default="python",
        help="The programming language, which picks the model. The default is python.",
    )
    parser.add_argument(
        "--source",
        metavar="COL",
        help="The column of instructions, which the model reads as context.",
    )
    options.add_flag(parser, "keep_punc", action="store_true", help="Score punctuation too.")
    options.add_flag(
        parser, "seg_level", "-s", action="store_true", help="Also print each row's scores."
    )
    options.add_scorer_flags(parser, without=("lang", "preset", "use_fast_tokenizer", "clean"))


def run(arguments: Namespace) -> None:
    rows = files.read_input(arguments, arguments.source)
    sources = rows.cells(arguments.source).texts(arguments.source) if arguments.source else None
    from bertscore.code import code_scorer, in_context

    given = options.given_options(arguments)
    scorer = code_scorer(arguments.language, not arguments.keep_punc, bool(sources), given)
    pairs = in_context(list(each_pair(rows)), sources) if sources else rows
    result = scorer.evaluate(pairs, **options.running(arguments, rows.place))
    print_scores([result], arguments.seg_level, arguments.json)
