"""Pick from each pool of candidates the one that is closest to the others, and print it.

examples:
  bertscore select sample1.txt sample2.txt sample3.txt --lang en
  bertscore select nbest.txt --pool_size 10 --lang en
  bertscore select samples.jsonl --pool prompt_id --lang en
"""

from argparse import ArgumentParser, Namespace

from bertscore.analysis.presenting.layout import one_line, to_json
from bertscore.cli.shared import files, options
from bertscore.cli.shared.options import add_flag
from bertscore.errors import InputError
from bertscore.options.validation import whole_number
from bertscore.storage.writing import write_text
from bertscore.tables.cells import group_members


def configure(parser: ArgumentParser) -> None:
    # fmt: off
    parser.add_argument("inputs", nargs="+", metavar="FILE",
                        help="Several files, whose n-th texts are one pool. One file is one pool, "
                        "unless its cells are lists, or --pool or --pool_size divides it.")
    add_flag(parser, "pool", metavar="COL", help="The column that names each row's pool.")
    add_flag(parser, "pool_size", type=int, metavar="N", help="Each N rows in a row are one pool.")
    add_flag(parser, "output", "-o", metavar="FILE", help="Write the chosen texts to this file.")
    # fmt: on
    options.add_json(parser)
    files.add_file_flags(parser, reference=None, many=True)
    options.add_scorer_flags(parser, without=["store", "multi_ref"])


def run(arguments: Namespace) -> None:
    pools = _pools(arguments)
    names, texts = list(pools), list(pools.values())
    scorer = options.load_scorer(arguments)
    from bertscore.analysis.selection import select_from_pools

    verbose = options.shows_progress(arguments)
    choices = select_from_pools(texts, scorer, verbose, lambda number: f"pool {names[number]}")
    lines = [
        to_json({"pool": name, "index": index, "text": pool[index]})
        if arguments.json
        else one_line(pool[index])
        for name, pool, index in zip(names, texts, choices, strict=True)
    ]
    if arguments.output:
        write_text(arguments.output, "\n".join([*lines, ""]))
    else:
        print("\n".join(lines))


def _pools(arguments: Namespace) -> dict[object, list[str]]:
    """By the pool's label, or its number from 1."""
    rows = files.read(arguments, arguments.inputs, None, role="pool", columns=[arguments.pool])
    by_row = [
        [text for side in sides for text in side]
        for sides in zip(*rows.systems.values(), strict=True)
    ]
    labels: list[object] = list(range(1, len(by_row) + 1))
    if arguments.pool and arguments.pool_size:
        raise InputError("Give either --pool or --pool_size, and not both.")
    if arguments.pool:
        labels = list(rows.labels(arguments.pool))
    elif arguments.pool_size is not None:
        size = whole_number("pool_size", arguments.pool_size, 1)
        if len(by_row) % size:
            raise InputError(
                f"There are {len(by_row)} rows, which --pool_size {size} does not divide."
            )
        labels = [row // size + 1 for row in range(len(by_row))]
    elif all(len(texts) == 1 for texts in by_row):
        labels = [1] * len(by_row)
    members = group_members(labels, len(by_row))
    return {name: [text for row in own for text in by_row[row]] for name, own in members.items()}
