"""FlashAttention on texts of different lengths, with no padding and no mask.

torch has it from release 2.10 on, in half precision, for NVIDIA's Ampere and later. It is used
only once it has given the plain routine's result on the user's machine.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from bertscore.model.devices import is_out_of_memory, send
from bertscore.model.ragged import Ids

_TRIAL_LENGTHS = [67, 1, 5, 130]
_TOLERANCE = 0.03  # several roundings of bfloat16. Attention across two texts is off by about 1.


def kernel() -> Callable[..., Tensor]:
    from torch.nn.attention.varlen import varlen_attn

    return varlen_attn  # type: ignore[return-value]


class VarlenAttention:
    """It scales by the root of the heads' width, as BERT does."""

    def __init__(self, lengths: Ids, device: torch.device) -> None:
        self._offsets = send(np.append(0, lengths.cumsum()), device).int()
        self._longest = int(lengths.max())
        self._kernel = kernel()

    def __call__(self, qkv: Tensor, heads: int) -> Tensor:
        """From (tokens, 3 * width) to (tokens, width)."""
        q, k, v = qkv.view(len(qkv), 3, heads, -1).unbind(1)
        offsets, longest = self._offsets, self._longest
        return self._kernel(q, k, v, offsets, offsets, longest, longest).flatten(1)


@cache
def works(device: torch.device, dtype: torch.dtype, heads: int, width: int) -> bool:
    """Whether it runs here for such a model, and gives the right result."""
    if dtype not in (torch.float16, torch.bfloat16):
        return False
    seeded = torch.Generator().manual_seed(0)
    qkv = torch.randn(sum(_TRIAL_LENGTHS), 3 * width, generator=seeded).to(dtype)
    try:
        found = VarlenAttention(np.array(_TRIAL_LENGTHS), device)(qkv.to(device), heads).cpu()
    except Exception as error:  # It is missing, or refuses this device or shape, in many ways.
        if isinstance(error, RuntimeError) and is_out_of_memory(error):
            raise
        return False
    by_text = qkv.float().view(len(qkv), 3, heads, -1).permute(1, 2, 0, 3).split(_TRIAL_LENGTHS, 2)
    expected = torch.cat([F.scaled_dot_product_attention(*text) for text in by_text], 1)
    expected = expected.transpose(0, 1).flatten(1)
    return found.shape == expected.shape and found.float().allclose(expected, 0.01, _TOLERANCE)
