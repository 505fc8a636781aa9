"""Our release, and those of the packages that a result depends on."""

from functools import cache
from importlib.metadata import version

__version__ = "4.0.0"


@cache
def installed(package: str) -> str:
    """Its version, without importing it."""
    return version(package)


def is_transformers_4() -> bool:
    return installed("transformers").startswith("4.")
