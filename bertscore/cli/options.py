"""The flags that commands share."""

import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from bertscore.options import settings

if TYPE_CHECKING:
    from bertscore.scorer import BERTScorer

# Each flag's short form, and its arguments for argparse. One left unset keeps the API's default.
_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "lang": ("", {"help": "language code, such as en, zh or en-sci: picks the model and baseline"}),
    "model": ("-m", {"dest": "model_type", "help": "a model's name on the hub, or its folder"}),
    "num_layers": ("-l", {"type": int, "help": "the layer to use (default: the model's best)"}),
    "preset": ("", {"choices": settings.PRESETS, "help": "a named, measured set of options"}),
    "idf": ("", {"action": "store_true", "help": "weigh tokens by IDF over all the references"}),
    "rescale_with_baseline": ("", {"action": "store_true", "help": "put unrelated texts near 0"}),
    "baseline_path": ("", {"help": "your own baseline file, for --rescale_with_baseline"}),
    "use_fast_tokenizer": ("", {"action": "store_true", "help": "no space before a RoBERTa text"}),
    "long_text": ("", {"choices": settings.LONG_TEXT, "help": "for a text over the model's limit"}),
    "multi_ref": ("", {"choices": settings.MULTI_REF, "help": "how to combine several references"}),
    "dtype": ("", {"choices": settings.DTYPES, "help": "the arithmetic (default: float32)"}),
    "device": ("", {"help": "cpu, cuda, cuda:1, mps (default: the best one found)"}),
    "batch_size": ("-b", {"type": int, "help": "the most texts in one pass through the model"}),
    "cache_mb": ("", {"type": float, "help": "megabytes of vectors kept for reuse"}),
    "nthreads": ("", {"type": int, "help": "accepted for bert-score's sake; has no effect"}),
    "revision": ("", {"help": "a branch, tag or commit on the hub"}),
    "trust_remote_code": ("", {"action": "store_true", "help": "let the model run its own code"}),
}
NOT_PER_LAYER = ("num_layers", "preset", "rescale_with_baseline", "baseline_path")


def add_flag(parser: Any, name: str, short: str = "", **how: Any) -> None:
    """Spelt with underscores, as in bert-score and the API, or with hyphens."""
    spellings = dict.fromkeys(filter(None, [short, f"--{name}", f"--{name.replace('_', '-')}"]))
    parser.add_argument(*spellings, **how)


def add_scorer_flags(
    parser: ArgumentParser, without: tuple[str, ...] = (), only: tuple[str, ...] = tuple(_FLAGS)
) -> None:
    group = parser.add_argument_group("model and scoring")
    for name in only:
        if name not in without:
            add_flag(group, name, _FLAGS[name][0], default=None, **_FLAGS[name][1])
    parser.add_argument("-v", "--verbose", action="store_true", help="show progress even in a log")


def add_encoding(parser: ArgumentParser) -> None:
    parser.add_argument("--encoding", help="of input that is not UTF-8 or UTF-16, such as cp1252")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, help="of the random sampling (default: 0)")


def given_options(arguments: Namespace) -> dict[str, Any]:
    names = (how.get("dest", name) for name, (_, how) in _FLAGS.items())
    return {n: value for n in names if (value := getattr(arguments, n, None)) is not None}


def load_scorer(arguments: Namespace, **fixed: Any) -> "BERTScorer":
    options = given_options(arguments) | fixed
    # A mistake should not wait seconds for torch to load.
    settings.resolve(**{k: v for k, v in options.items() if k not in ("batch_size", "nthreads")})
    from bertscore.scorer import BERTScorer

    return BERTScorer(**options)


def shows_progress(arguments: Namespace) -> bool:
    return bool(arguments.verbose or sys.stderr.isatty())
