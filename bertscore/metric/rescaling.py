"""Stretch raw scores so that unrelated sentences score about 0."""

from collections.abc import Sequence

import torch
from torch import Tensor

from bertscore.errors import InputError
from bertscore.options import catalog
from bertscore.options.settings import Settings
from bertscore.storage.baselines import Baseline, read_baseline

_REMEDY = "With rescale_with_baseline='references', the baseline comes from your own references."


def find_baseline(settings: Settings) -> Baseline:
    """The user's file, or else the built-in table. Needs no model, so it can fail early."""
    if settings.baseline_path is not None:
        table = read_baseline(settings.baseline_path)
    elif settings.lang is None:
        raise InputError(
            f"Rescaling needs lang (such as 'en') or baseline_path to find a baseline. {_REMEDY}"
        )
    elif not (table := catalog.built_in_baseline(settings.lang, settings.known_name)):
        raise InputError(
            f"There is no baseline for {settings.known_name!r} in the language {settings.lang!r}. "
            f"{'' if settings.copy_of else catalog.copy_hint(settings.name)}{_REMEDY}"
        )
    if not settings.all_layers and settings.num_layers is not None:
        at_layers(table, [settings.num_layers], settings)
    return table


def at_layers(table: Baseline, layers: Sequence[int], settings: Settings) -> Tensor:
    """Precision, recall and F1 of the baseline: (3, layers)."""
    if absent := [layer for layer in layers if layer not in table]:
        where = settings.baseline_path or f"of {settings.name!r}"
        raise InputError(
            f"The baseline {where} has layers {min(table)} to {max(table)}, but not {absent[0]}. "
            f"Keep num_layers in that range. {_REMEDY}"
        )
    return torch.tensor([table[layer] for layer in layers], dtype=torch.float32, device="cpu").T


def rescale(raw: Tensor, baseline: Tensor | None) -> Tensor:
    """`baseline` has the shape of the leading axes of `raw`."""
    if baseline is None:
        return raw
    floor = baseline.reshape(baseline.shape + (1,) * (raw.ndim - baseline.ndim))
    return (raw - floor) / (1 - floor)
