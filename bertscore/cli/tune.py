"""Find the layer whose F1 agrees best with human ratings, in one pass over the data.

example: bertscore tune rated.jsonl -m my-model --by lang_pair
"""

from argparse import ArgumentParser, Namespace

from bertscore.cli.shared import files, options, ratings
from bertscore.options.inputs import each_pair
from bertscore.tables.layout import format_table, to_json


def configure(parser: ArgumentParser) -> None:
    ratings.add_flags(parser)
    options.add_scorer_flags(parser, without=options.NOT_PER_LAYER)


def run(arguments: Namespace) -> None:
    rows = files.read_input(arguments, arguments.human, arguments.by)
    human = rows.cells(arguments.human).numbers(arguments.human)
    groups = rows.cells(arguments.by).labels(arguments.by)
    from bertscore.analysis.ratings.correlation import check_ratings

    check_ratings(human, by=groups)
    scorer = options.load_scorer(arguments, all_layers=True)
    from bertscore.analysis.ratings.calibration import layer_agreement

    verbose = options.shows_progress(arguments)
    result = layer_agreement(scorer, list(each_pair(rows)), human, groups, rows.place, verbose)
    best = int(result["f1"].argmax())
    if arguments.json:
        layers = result.reset_index().to_dict("records")
        pearson = result.loc[best, "f1"]
        print(to_json({**result.attrs, "best_layer": best, "pearson": pearson, "layers": layers}))
        return
    lines = [[str(layer), *(f"{r:.4f}" for r in values)] for layer, *values in result.itertuples()]
    print(format_table([["layer", "r of P", "r of R", "r of F1"], *lines]))
    print(f"\nBest layer: {best}. Use it with --num_layers {best}.")
    if ties := result.attrs["ties"]:
        print(f"These ratings cannot tell it from layer {', '.join(map(str, ties))}, which tie.")
