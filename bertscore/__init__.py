"""BERTScore: how close generated text is in meaning to a reference.

>>> import bertscore
>>> P, R, F1 = bertscore.score(["A downpour shut the road."], ["Rain closed it."], lang="en")
>>> print(f"{F1.mean():.1f}")
0.9

`score` is for a script, and `BERTScorer` keeps its model between calls. `plot_example` draws the
heatmap of one pair, and `compare` makes a results table. Each has its own help.
"""

import lazy_loader

from bertscore.checks import missing_package as _missing_for_checks

# Each name in __init__.pyi is imported on first use, so that --help does not wait for torch.
__getattr__, _, _names = lazy_loader.attach_stub(__name__, __file__)
# Asking for one of these names the missing extra. `import *` and `help` must not ask.
_needs_checks = ("Checker", "Verdicts", "check_answers", "check_support")
if _missing_for_checks():
    _names = [name for name in _names if name not in _needs_checks]
__all__ = [name for name in _names if name != "integrations"]


def __dir__() -> list[str]:
    return list(_names)
