"""A second device without a GPU: its tensors report the `meta` device, and compute on the CPU.

It takes an accelerator's code paths, refuses to mix devices, and counts the transfers that would
make the host wait. It says nothing of kernels or of speed.
"""

import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_flatten, tree_map

DEVICE = torch.device("meta")
aten = torch.ops.aten
# Their results' values or shapes depend on the data, so the host has to wait for them.
_WAITS = (aten._local_scalar_dense, aten.nonzero, aten.masked_select, aten.equal)


class Remote(torch.Tensor):
    @staticmethod
    def __new__(cls, values):
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset()}
        tensor = torch.Tensor._make_wrapper_subclass(
            cls, values.shape, dtype=values.dtype, device=DEVICE, **layout
        )
        tensor.on_host = values
        return tensor

    __torch_function__ = torch._C._disabled_torch_function_impl

    @classmethod
    def __torch_dispatch__(cls, operation, types, arguments=(), options=None):
        raise RuntimeError(f"{operation} ran on the second device, outside its `with` block.")

    def __repr__(self):
        return f"Remote({self.on_host!r})"


class SecondDevice(TorchDispatchMode):
    def __init__(self, multiplies=True):
        """Unless it `multiplies`, a linear layer gives only its bias, which is enough to count."""
        super().__init__()
        self._multiplies = multiplies
        self.operations = 0
        self.waits = 0  # downloads, and uploads that block

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        options = dict(options or {})
        tensors = [t for t in tree_flatten((arguments, options))[0] if isinstance(t, torch.Tensor)]
        is_remote = any(isinstance(tensor, Remote) for tensor in tensors)
        target = options.get("device")
        goes_there = is_remote if target is None else torch.device(target) == DEVICE
        if not (is_remote or goes_there) or any(
            type(t) is torch.Tensor and t.is_meta for t in tensors
        ):
            return operation(*arguments, **options)
        self.operations += 1
        if operation.overloadpacket is aten._to_copy:
            is_upload = goes_there and not is_remote
            self.waits += not goes_there or (is_upload and not options.get("non_blocking"))
        elif operation.overloadpacket in _WAITS:
            self.waits += 1
        elif any(not isinstance(tensor, Remote) and tensor.ndim for tensor in tensors):
            raise RuntimeError(f"{operation} was given tensors on two devices.")
        on_host = tree_map(
            lambda t: t.on_host if isinstance(t, Remote) else t, (arguments, options)
        )
        if operation.overloadpacket is aten.addmm and not self._multiplies:
            bias, x, _ = on_host[0]
            return Remote(bias.repeat(len(x), 1))
        result = operation(*on_host[0], **on_host[1] | ({"device": "cpu"} if target else {}))
        if not goes_there:
            return result
        result = tree_map(lambda t: Remote(t) if isinstance(t, torch.Tensor) else t, result)
        return return_and_correct_aliasing(operation, arguments, options, result)
