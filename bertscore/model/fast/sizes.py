"""How large a chunk and a batch should be on each kind of device."""

import torch

from bertscore.model.batching import bucket_size
from bertscore.model.fast import attention
from bertscore.model.spec import ModelSpec

# A CPU multiplies at full rate from a few hundred rows on, and larger activations only fall out
# of its caches. So a batch has about this many numbers: its tokens times the model's width.
_CPU_BATCH_VALUES, _CPU_MATCH_VALUES = 768 * 1024, 2048 * 1024
_FEWEST_TOKENS, _MOST_CPU_TOKENS = 768, 16_384
_ACCELERATOR_TOKENS = 65_536
# On a CPU, padding costs as much as real tokens do; elsewhere, more batches cost more.
_CPU_FILL, _ACCELERATOR_FILL = 0.8, 0.5
_LEAST_CHUNK_BYTES, _MOST_CHUNK_BYTES = 96 * 2**20, 2**30
_SHARE_OF_FREE_MEMORY = 16  # Two chunks are under way at once, beside the weights and the cache.


def chunk_bytes(device: torch.device) -> int:
    """How many bytes of vectors to hold at once."""
    if device.type == "cpu":
        return _LEAST_CHUNK_BYTES
    if device.type == "mps":  # It shares its memory with all else.
        return _MOST_CHUNK_BYTES // 4
    if device.type != "cuda":
        return _MOST_CHUNK_BYTES
    free, _ = torch.cuda.mem_get_info(device)
    return min(max(free // _SHARE_OF_FREE_MEMORY, _LEAST_CHUNK_BYTES), _MOST_CHUNK_BYTES)


def batch_limits(spec: ModelSpec, device: torch.device, room: int) -> tuple[int, float]:
    """The `budget` and the `min_fill` of the `Batches` for a forward pass.

    On an accelerator, its widest activations (four times the width) take `room` bytes at most.
    """
    budget, min_fill = min(room // (16 * spec.width), _ACCELERATOR_TOKENS), _ACCELERATOR_FILL
    if device.type == "cpu":
        budget, min_fill = _cpu_tokens(_CPU_BATCH_VALUES, spec.width), _CPU_FILL
    if spec.is_packed:  # Its linear layers never see padding.
        return budget, 0.0
    return budget, min_fill if spec.ignores_padding else 1.0  # ConvBERT's convolutions do not


def match_tokens(width: int, device: torch.device) -> int:
    """How many tokens to match at once, on each side."""
    return _cpu_tokens(_CPU_MATCH_VALUES, width) if device.type == "cpu" else _ACCELERATOR_TOKENS


def padded_shape(spec: ModelSpec, device: torch.device, rows: int, width: int) -> tuple[int, int]:
    """An accelerator is shown only a few shapes."""
    if not (spec.ignores_padding and attention.pads_attention(device)):
        return rows, width
    rows = bucket_size(rows) if spec.is_packed and rows > 8 else rows
    return rows, max(width, min(bucket_size(width), spec.max_length(None)))


def _cpu_tokens(values: int, width: int) -> int:
    return min(max(values // width, _FEWEST_TOKENS), _MOST_CPU_TOKENS)
