"""The code that is tuned to the hardware: the packed pass, int8, oneDNN and the GPU's kernels.

The rest of the library uses only the names below.
"""

from bertscore.model.fast.dtypes import Prepacking, check_device, choose_dtype, in_dtype
from bertscore.model.fast.linear import FloatLinear
from bertscore.model.fast.packed import PackedNetwork
from bertscore.model.fast.sizes import batch_limits, chunk_bytes, match_tokens, padded_shape

__all__ = [
    "FloatLinear",
    "PackedNetwork",
    "Prepacking",
    "batch_limits",
    "check_device",
    "choose_dtype",
    "chunk_bytes",
    "in_dtype",
    "match_tokens",
    "padded_shape",
]
