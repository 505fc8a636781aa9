"""Measure each text's fluency, or rescore n-best lists with it.

A masked language model gives the pseudo-log-likelihood (PLL), and a causal one the log-likelihood.

examples: bertscore pll texts.txt -m roberta-base
          bertscore pll texts.txt -m gpt2
          bertscore pll nbest.json -m roberta-base --rescore --weight 0.5 -o rescored.json
"""

import json
from argparse import ArgumentParser, Namespace
from functools import partial
from typing import Any

from bertscore.cli.shared import files, options
from bertscore.errors import InputError
from bertscore.options.settings import Settings
from bertscore.storage.writing import write_text
from bertscore.tables import nbest
from bertscore.tables.files.json_tables import values_in
from bertscore.tables.layout import to_json
from bertscore.text_files import TextFile

_SHARED = "model_type dtype device batch_size max_length revision trust_remote_code".split()


def configure(parser: ArgumentParser) -> None:
    add = partial(options.add_flag, parser)
    # fmt: off
    parser.add_argument("input", help="A table, a file of lines, or n-best lists in JSON.")
    add("masking", choices=["original", "within_word_l2r"],
        help="Mask each token alone ('original', the default), or with the rest of its word.")
    add("tokens", action="store_true", help="Also print each token's score.")
    add("rescore", action="store_true",
        help="Read n-best lists in mlm-scoring's format, and add to their scores.")
    add("weight", type=float, help="The weight of the model in rescoring. The default is 1.")
    add("output", "-o", metavar="FILE", help="Write the result to this file.")
    add("long_text", choices=["error", "window"],
        help="For a text over the model's limit: raise an 'error' (a masked model's default), or "
             "use a 'window' (a causal model's).")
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


def _load(arguments: Namespace) -> tuple[Any, dict[str, str]]:
    """The scorer that suits the model, and the masking, if it has one."""
    given = options.given_options(arguments)
    if arguments.model_type is None:
        raise InputError("No model was chosen. Give one, such as -m roberta-base or -m gpt2.")
    settings = Settings(**given)
    from bertscore.likelihood.causal import CausalLMScorer
    from bertscore.likelihood.masked import MaskedLMScorer
    from bertscore.model.loading.layers import outline

    if not outline(settings).is_decoder:
        return MaskedLMScorer(**given), {"masking": arguments.masking or "original"}
    if arguments.masking:
        raise InputError(f"{settings.name!r} is a causal model, and masks nothing. Drop --masking.")
    return CausalLMScorer(**given), {}


def _rescore(arguments: Namespace) -> str:
    file = TextFile(arguments.input, arguments.encoding)
    values = [value for *_, value in values_in(file, nbest.SHAPE)]
    lists: Any = values[0] if len(values) == 1 else values
    nbest.hypotheses(lists)
    weight = 1.0 if arguments.weight is None else arguments.weight
    verbose = options.shows_progress(arguments)
    scorer, masking = _load(arguments)
    return json.dumps(scorer.rescore(lists, weight, verbose=verbose, **masking), indent=1)


def _score(arguments: Namespace) -> str:
    file = files.read(arguments, [arguments.input], None, role=None)
    texts = [text for text, _ in file]
    scorer, masking = _load(arguments)
    verbose = options.shows_progress(arguments)
    from bertscore.likelihood.scorer import Perplexity, total

    scores = scorer.token_scores(texts, verbose=verbose, place=file.place, **masking)
    perplexity = Perplexity.of(texts, scores)
    signature = scorer.signature + (f"|masking:{masking['masking']}" if masking else "")
    name = "pseudo_perplexity" if masking else "perplexity"
    if arguments.json:
        report = {"signature": signature, "count": len(texts)}
        report |= {scorer.measure: list(map(total, scores)), name: perplexity._asdict()}
        if arguments.tokens:
            report["tokens"] = [[token._asdict() for token in tokens] for tokens in scores]
        return to_json(report)
    lines = [
        f"{signature} {name.replace('_', '-')} per token: {perplexity.per_token:.4f} "
        f"per word: {perplexity.per_word:.4f}"
    ]
    for tokens in scores:
        lines.append(f"{total(tokens):.4f}")
        if arguments.tokens:
            lines += [
                f"\t{t.log_probability:.4f}\t{t.span[0]}\t{t.span[1]}\t{t.text!r}" for t in tokens
            ]
    return "\n".join(lines)
