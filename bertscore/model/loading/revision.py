"""Name a model that has no commit on the hub by what it holds."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from torch import Tensor

from bertscore.digests import digest
from bertscore.model.families import LAYOUTS, Config


class Revision(NamedTuple):
    name: str  # the start of a commit on the hub, or a digest of the config and the weights
    weights: str | None = None  # a digest of the weights alone, where there is no commit


def revision_of(config: Config, weights: Iterable[tuple[str, Tensor]]) -> Revision:
    """The same however the model was loaded, and so whatever the order of its weights."""
    settings = {key: value for key, value in config.items() if not key.startswith("_")}
    settings["id2label"] = {str(n): label for n, label in (config.get("id2label") or {}).items()}
    layout = LAYOUTS.get(config["model_type"])
    prefix = f"{layout.prefix}." if layout else ""
    by_name = {name.removeprefix(prefix): weight.detach() for name, weight in weights}
    has_classifier = any(name.startswith("classifier.") for name in by_name)
    # A pooler that nothing reads may be missing from the file, and is then filled at random.
    names = sorted(name for name in by_name if has_classifier or not name.startswith("pooler."))
    of_weights = digest(names, (by_name[n].float().cpu().contiguous().numpy() for n in names))
    text = json.dumps(settings | {"dtype": "float32"}, sort_keys=True, default=str)
    return Revision("local-" + digest([text, of_weights]), of_weights)
