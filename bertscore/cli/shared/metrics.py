"""The flags for what stands beside a system's BERTScore: other metrics, and the controls."""

import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from bertscore.cli.shared import options
from bertscore.cli.shared.options import add_flag
from bertscore.options.inputs import Place, Row

if TYPE_CHECKING:
    from bertscore.analysis.other_metrics.metric import LibraryMetric


def add_metric_flags(parser: ArgumentParser) -> None:
    add_flag(parser, "stem", action="store_true", help="Stem English words for ROUGE.")
    about = "One of sacrebleu's tokenizers, such as intl. The default suits the language."
    add_flag(parser, "bleu_tokenizer", metavar="NAME", help=about)


def built_in_metric(arguments: Namespace, name: str, by_sentence: bool = False) -> "LibraryMetric":
    from bertscore.analysis.other_metrics.choosing import built_in

    return built_in(name, arguments.stem, arguments.bleu_tokenizer, by_sentence)


def add_controls(parser: ArgumentParser) -> None:
    about = (
        "Also score other rows' references ('chance'), or each against its row's others ('human')."
    )
    add_flag(
        parser, "controls", nargs="+", action="extend", choices=["chance", "human"], help=about
    )


def control_means(
    arguments: Namespace, scorer: Any, rows: Iterable[Any], questions: Any, place: Place
) -> dict[str, dict[str, float]]:
    """Each control's precision, recall and F1, for a command that scores one system."""
    if not arguments.controls:
        return {}
    from bertscore.analysis.comparison import run_comparison
    from bertscore.analysis.given import MEASURES

    candidates, references = zip(*(Row(*row)[:2] for row in rows), strict=True)
    how: dict[str, Any] = {"questions": questions, "resamples": 100}
    how |= options.running(arguments, place)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The command gives those about its texts itself.
        comparison = run_comparison(
            {"": candidates}, references, scorer, controls=arguments.controls, **how
        )
    return {
        label: {name: float(values[name].mean()) for name in MEASURES}
        for label, values in comparison.systems.controls.items()
    }
