"""The presets and the commands, to which an optional part of the library can add its own.

Each names its module, which is imported on first use.
"""

from typing import NamedTuple


class Preset(NamedTuple):
    module: str
    metric: str  # its subclass of `Metric`
    use: str  # what follows its name in the help
    takes_questions: bool = False


class Command(NamedTuple):
    module: str  # with the functions `configure` and `run`
    group: str  # its heading in the help
    job: str


PRESETS = {
    "light": Preset("bertscore.metric.variants.light", "Light", "is about ten times as fast"),
    "robust": Preset(
        "bertscore.metric.variants.robust", "Robust", "also notices negations and changed facts"
    ),
}

_COMMANDS = {
    "main commands": {
        "score": "Score candidates against references. This is the default command.",
        "compare": "Make the results table: systems and subsets, with intervals and significance.",
        "show": "Show why one pair got its score, in the terminal, as a heatmap or as a page.",
        "table": "Score the rows of a CSV, TSV, JSON, Parquet or xlsx file.",
    },
    "other uses": {
        "select": "Pick the best of each pool of candidates, with or without a reference.",
        "code": "Score programs with CodeBERTScore.",
        "pll": "Measure fluency without a reference, as a (pseudo-)log-likelihood.",
    },
    "for a new model or domain": {
        "correlate": "Measure how well the scores agree with human ratings.",
        "tune": "Find the best layer of a new model.",
        "baseline": "Build a rescaling baseline for a new model, language or domain.",
    },
}
COMMANDS = {
    name: Command(f"bertscore.cli.{name}", group, job)
    for group, jobs in _COMMANDS.items()
    for name, job in jobs.items()
}


def questions_ignored() -> str:
    """The error for questions that are given to a metric with no use for them."""
    takers = " or ".join(repr(name) for name, own in PRESETS.items() if own.takes_questions)
    return f"This scorer would ignore the questions. Leave them out, or use preset={takers}."
