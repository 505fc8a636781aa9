"""The packages that the extra `checks` installs."""

from importlib.util import find_spec

_CHECKS_MODULES = ("sentencex", "text_to_num", "pint", "latex2sympy2_extended")


def missing_for_checks() -> str | None:
    """The first of them that is not installed. None is imported."""
    return next((module for module in _CHECKS_MODULES if find_spec(module) is None), None)
