"""What the code around a network needs to know of it, without loading it."""

from typing import NamedTuple

from bertscore.errors import InputError
from bertscore.options.settings import Settings

# Where neither the tokenizer nor the config has a limit (XLNet), attention's memory sets one.
FALLBACK_LENGTH = 4096
_NO_LIMIT = 1_000_000  # tokenizers say "none" with a huge number


class ModelSpec(NamedTuple):
    """Its fields are fit for JSON."""

    family: str
    depth: int  # layers of the whole encoder, loaded or not
    width: int
    vocabulary: int | None
    labels: list[str]  # of a classifier, in the order of its logits
    positions: int  # that it has embeddings for, or 0
    usual_length: int  # for a model without positions, whose tokenizer sets no limit
    only_relative: bool  # It can read past its positions, as DeBERTa can.
    ignores_padding: bool
    is_packed: bool
    tokenizer_class: str | None  # that its config names
    is_decoder: bool = False  # A token sees only those before it.

    def max_length(self, declared: int | None) -> int:
        """The most tokens in one pass, special ones included. `declared` is the tokenizer's."""
        if declared and declared < _NO_LIMIT:
            return int(
                declared if self.only_relative else min(declared, self.positions or declared)
            )
        return self.positions or self.usual_length


def checked_depth(settings: Settings, depth: int) -> int:
    if (layer := settings.num_layers or 0) > depth:
        raise InputError(f"num_layers={layer} must be between 0 and {depth} for {settings.name!r}.")
    return depth
