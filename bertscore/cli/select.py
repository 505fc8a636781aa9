"""Pick from each pool of candidates the one that is closest to the others, or to a reference.

examples:
  bertscore select sample1.txt sample2.txt sample3.txt --lang en
  bertscore select nbest.txt --pool_size 10 --lang en
  bertscore select samples.jsonl --pool prompt_id --lang en
  bertscore select sample1.txt sample2.txt -r refs.txt --lang en
"""

from argparse import ArgumentParser, Namespace

from bertscore.cli.shared import files, options
from bertscore.cli.shared.options import add_flag
from bertscore.errors import InputError
from bertscore.options.validation import whole_number
from bertscore.storage.writing import write_text
from bertscore.tables.cells import group_members
from bertscore.tables.layout import one_line, to_json
from bertscore.tables.pairing import drop_spacing
from bertscore.tables.table import is_empty


def configure(parser: ArgumentParser) -> None:
    # fmt: off
    parser.add_argument("inputs", nargs="+", metavar="FILE",
                        help="Several files, whose n-th texts are one pool. One file is one pool, "
                        "unless its cells are lists, or --pool or --pool_size divides it.")
    add_flag(parser, "ref", "-r", nargs="+", action="extend", metavar="FILE",
             help="Files of references, with a row for each of the inputs' rows.")
    add_flag(parser, "pool", metavar="COL", help="The column that names each row's pool.")
    add_flag(parser, "pool_size", type=int, metavar="N", help="Each N rows in a row are one pool.")
    add_flag(parser, "output", "-o", metavar="FILE", help="Write the chosen texts to this file.")
    # fmt: on
    options.add_json(parser)
    files.add_file_flags(parser, many=True)
    options.add_scorer_flags(parser, without=["store"])


def run(arguments: Namespace) -> None:
    pools, references = _pools(arguments)
    names, texts = list(pools), list(pools.values())
    scorer = options.load_scorer(arguments)
    from bertscore.analysis.selection import select_from_pools

    verbose = options.shows_progress(arguments)
    choices = select_from_pools(
        texts, scorer, verbose, lambda number: f"pool {names[number]}", references
    )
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


def _pools(arguments: Namespace) -> tuple[dict[object, list[str]], list[tuple[str, ...]] | None]:
    """Each pool by its label or its number from 1, and its references if there are any."""
    rows = files.read(
        arguments, arguments.inputs, arguments.ref, role="pool", columns=[arguments.pool]
    )
    if arguments.pool and rows.first.is_sheet:
        drop_spacing([*rows.systems.values(), *rows.reference_sides], arguments.pool)
    by_row = [
        [text for side in sides for text in side]
        for sides in zip(*rows.systems.values(), strict=True)
    ]
    # Blank rows at the end are candidates only where they fill the last pool.
    filled = max((row for row, texts in enumerate(by_row, 1) if not is_empty(texts)), default=1)
    if not arguments.pool:
        del by_row[filled + -filled % (arguments.pool_size or 1) :]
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
    pools = {name: [text for row in own for text in by_row[row]] for name, own in members.items()}
    if not rows.reference_sides:
        return pools, None
    references = list(rows.references())
    for name, own in members.items():
        if len({references[row] for row in own}) > 1:
            raise InputError(
                f"The rows of pool {name} have different references. Give them the same."
            )
    return pools, [references[own[0]] for own in members.values()]
