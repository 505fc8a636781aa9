"""`check_answers`, `check_support` and the preset `long_answer`. They need the extra `checks`.

Importing this package only registers its preset and its commands.
"""

from importlib.util import find_spec

from bertscore.errors import missing_extra
from bertscore.registry import COMMANDS, PRESETS, Command, Preset

_MODULES = ("sentencex", "text_to_num", "pint", "latex2sympy2_extended")
_GROUP = "checks of a language model's output (they need the extra 'checks')"

PRESETS["long_answer"] = Preset(
    f"{__name__}.long_answer", "LongAnswer", "is for answers of some paragraphs", True
)
COMMANDS["answers"] = Command(
    f"{__name__}.commands.answers", _GROUP, "Check whether each answer to a question is right."
)
COMMANDS["support"] = Command(
    f"{__name__}.commands.support", _GROUP, "Check whether a source supports each sentence."
)


def missing_package() -> str | None:
    """The first of the extra's that is not installed. None is imported."""
    return next((module for module in _MODULES if find_spec(module) is None), None)


def require_extra() -> None:
    if package := missing_package():
        raise missing_extra(package, "checks")
