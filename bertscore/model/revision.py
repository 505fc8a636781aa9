"""Name a model that has no commit on the hub by what it holds."""

import json
from collections.abc import Iterable

from torch import Tensor

from bertscore.digests import digest
from bertscore.model.families import LAYOUTS, Config


def revision_of(config: Config, weights: Iterable[tuple[str, Tensor]]) -> str:
    """The same however the model was loaded, and so whatever the order of its weights."""
    settings = {key: value for key, value in config.items() if not key.startswith("_")}
    settings["id2label"] = {str(n): label for n, label in (config.get("id2label") or {}).items()}
    layout = LAYOUTS.get(config["model_type"])
    prefix = f"{layout.prefix}." if layout else ""
    by_name = {name.removeprefix(prefix): weight.detach() for name, weight in weights}
    has_classifier = any(name.startswith("classifier.") for name in by_name)
    # A pooler that nothing reads may be missing from the file, and is then filled at random.
    names = sorted(name for name in by_name if has_classifier or not name.startswith("pooler."))
    values = (by_name[name].float().cpu().contiguous().numpy() for name in names)
    text = json.dumps(settings | {"dtype": "float32"}, sort_keys=True, default=str)
    return "local-" + digest([text], names, values)
