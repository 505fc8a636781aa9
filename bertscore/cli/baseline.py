"""Build a rescaling baseline from random pairs of a corpus, one text to a line.

example: bertscore baseline corpus.txt -m my-model -o baseline.csv
"""

from argparse import ArgumentParser, Namespace

from bertscore.analysis.ratings.sampling import sample_texts
from bertscore.cli.shared import files, options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "corpus", help="A file of unrelated texts, like yours in language and length."
    )
    parser.add_argument(
        "-o", "--output", required=True, help="The CSV file to write, for use as --baseline_path."
    )
    parser.add_argument(
        "--pairs", type=int, default=10_000, help="The most pairs to score. The default is 10000."
    )
    options.add_seed(parser)
    files.add_file_flags(parser, reference=None)
    options.add_scorer_flags(parser, without=(*options.NOT_PER_LAYER, "multi_ref"))


def run(arguments: Namespace) -> None:
    sampling = {"pairs": arguments.pairs, "seed": arguments.seed}
    corpus = files.read(arguments, [arguments.corpus], None, role=None)
    texts = sample_texts((text for text, _ in corpus), **sampling)
    scorer = options.load_scorer(arguments, all_layers=True)
    from bertscore.analysis.ratings.calibration import build_baseline

    verbose = options.shows_progress(arguments)
    result = build_baseline(texts, scorer, arguments.output, verbose=verbose, **sampling)
    print(f"Saved {arguments.output}: layers 0 to {len(result) - 1}, from {len(texts)} pairs")
