"""Measure each text's fluency as pseudo-log-likelihood (PLL), or rescore n-best lists with it.

examples: bertscore pll texts.txt -m roberta-base
          bertscore pll nbest.json -m roberta-base --rescore --weight 0.5 -o rescored.json
"""

import json
from argparse import ArgumentParser, Namespace
from functools import partial
from typing import TYPE_CHECKING, Any

from bertscore.analysis.presenting.layout import to_json
from bertscore.cli.shared import files, options
from bertscore.errors import InputError
from bertscore.storage.writing import write_text
from bertscore.tables import nbest
from bertscore.tables.json_tables import values_in
from bertscore.text_files import TextFile

if TYPE_CHECKING:
    from bertscore.likelihood.scorer import MaskedLMScorer

_SHARED = ("model_type", "dtype", "device", "batch_size", "revision", "trust_remote_code")


def configure(parser: ArgumentParser) -> None:
    add = partial(options.add_flag, parser)
    # fmt: off
    parser.add_argument("input", help="A table, a file of lines, or n-best lists in JSON.")
    add("masking", choices=["original", "within_word_l2r"], default="original",
        help="Mask each token alone ('original', the default), or with the rest of its word.")
    add("tokens", action="store_true", help="Also print each token's score.")
    add("rescore", action="store_true",
        help="Read n-best lists in mlm-scoring's format, and add the PLL to their scores.")
    add("weight", type=float, help="The weight of the PLL in rescoring. The default is 1.")
    add("output", "-o", metavar="FILE", help="Write the result to this file.")
    add("long_text", choices=["error", "window"],
        help="For a text over the model's limit: raise an 'error' (the default), or use 'window'.")
    # fmt: on
    options.add_json(parser)
    files.add_file_flags(parser, reference=None)
    options.add_scorer_flags(parser, only=_SHARED)


def run(arguments: Namespace) -> None:
    if not arguments.rescore and arguments.weight is not None:
        raise InputError("--weight is for n-best lists. To rescore those, pass --rescore.")
    text = _rescore(arguments) if arguments.rescore else _score(arguments)
    if arguments.output:
        write_text(arguments.output, text + "\n")
    else:
        print(text)


def _load(arguments: Namespace) -> "MaskedLMScorer":
    from bertscore.likelihood.scorer import MaskedLMScorer

    return MaskedLMScorer(**options.given_options(arguments))


def _rescore(arguments: Namespace) -> str:
    file = TextFile(arguments.input, arguments.encoding)
    values = [value for *_, value in values_in(file, nbest.SHAPE)]
    lists: Any = values[0] if len(values) == 1 else values
    nbest.hypotheses(lists)
    weight = 1.0 if arguments.weight is None else arguments.weight
    verbose = options.shows_progress(arguments)
    return json.dumps(
        _load(arguments).rescore(lists, weight, arguments.masking, verbose=verbose), indent=1
    )


def _score(arguments: Namespace) -> str:
    file = files.read(arguments, [arguments.input], None, role=None)
    texts = [text for text, _ in file]
    scorer = _load(arguments)
    verbose = options.shows_progress(arguments)
    from bertscore.likelihood.scorer import PseudoPerplexity, total

    scores = scorer.token_scores(texts, arguments.masking, verbose=verbose, place=file.place)
    perplexity = PseudoPerplexity.of(texts, scores)
    signature = f"{scorer.signature}|masking:{arguments.masking}"
    if arguments.json:
        report = {"signature": signature, "count": len(texts), "pll": list(map(total, scores))}
        report["pseudo_perplexity"] = perplexity._asdict()
        if arguments.tokens:
            report["tokens"] = [[token._asdict() for token in tokens] for tokens in scores]
        return to_json(report)
    lines = [
        f"{signature} pseudo-perplexity per token: {perplexity.per_token:.4f} "
        f"per word: {perplexity.per_word:.4f}"
    ]
    for tokens in scores:
        lines.append(f"{total(tokens):.4f}")
        if arguments.tokens:
            lines += [
                f"\t{t.log_probability:.4f}\t{t.span[0]}\t{t.span[1]}\t{t.text!r}" for t in tokens
            ]
    return "\n".join(lines)
