"""Let code that was written for `bert_score` run on this library."""

import importlib
import sys
from pathlib import Path

# A real folder on sys.path reaches spawned workers; an alias in sys.modules would not.
_FOLDER = Path(__file__).resolve().parent / "_path"


def use_as_bert_score() -> None:
    """From here on, `import bert_score` gives this library. Call it before any such import."""
    loaded = sys.modules.get("bert_score")
    origin = getattr(loaded, "__file__", None) or ""
    if loaded is not None and _FOLDER not in Path(origin).resolve().parents:
        raise RuntimeError(
            f"The real bert_score package was already imported (from {origin}), and code that "
            "holds it would go on using it. Call bertscore.use_as_bert_score() first, at the top "
            "of your program."
        )
    sys.path[:] = [str(_FOLDER), *(entry for entry in sys.path if entry != str(_FOLDER))]
    importlib.invalidate_caches()
