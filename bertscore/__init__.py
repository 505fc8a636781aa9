"""BERTScore: how close generated text is in meaning to a reference.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that
`bertscore --help` does not wait for torch.
"""

import lazy_loader

from bertscore.checks import missing_package as _missing_for_checks

__getattr__, _, _names = lazy_loader.attach_stub(__name__, __file__)
# Asking for one of these names the missing extra. `import *` and `help` must not ask.
_needs_checks = ("Checker", "Verdicts", "check_answers", "check_support")
if _missing_for_checks():
    _names = [name for name in _names if name not in _needs_checks]
__all__ = [name for name in _names if name != "integrations"]


def __dir__() -> list[str]:
    return list(_names)
