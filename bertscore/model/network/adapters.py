"""Read some tokens again in a DeBERTa's top layers, through low-rank adapters.

The other tokens keep the states that the network itself gave them. So the network stays as it is
for its other users, and fitting the adapters takes a fifth of the work.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from bertscore.model.network.packed import PackedNetwork


class Frozen(NamedTuple):
    """What the network gave for one sequence. Its first token and those from `start` on adapt."""

    inputs: Tensor  # of the adapted layers: (layers, tokens, width)
    start: int

    @property
    def positions(self) -> Tensor:
        """Those of the tokens that adapt, then the others'."""
        every = torch.arange(self.inputs.shape[1], device=self.inputs.device)
        return torch.cat([every[:1], every[self.start :], every[1 : self.start]])

    @property
    def adapting(self) -> int:
        return self.inputs.shape[1] - self.start + 1


def adapted_layers(adapters: Mapping[str, Tensor]) -> list[int]:
    """Each adapter is two matrices, named as "12.qkv.in" and "12.qkv.out"."""
    return sorted(int(name.partition(".")[0]) for name in adapters if name.endswith("qkv.in"))


def adapted_states(
    network: PackedNetwork, adapters: Mapping[str, Tensor], sequences: Sequence[Frozen]
) -> Tensor:
    """The last layer's vectors of the tokens that adapt, one sequence after another."""

    def with_adapter(name: str, linear: Callable[[Tensor], Tensor]) -> Any:
        if f"{name}.in" not in adapters:
            return linear
        inward, outward = adapters[f"{name}.in"], adapters[f"{name}.out"]
        return lambda x: torch.addmm(linear(x).float(), x @ inward, outward)

    adapted = network.with_linears(with_adapter)
    distances = network.distances(max(sequence.inputs.shape[1] for sequence in sequences))
    assert distances is not None
    rows = [distances.rows(s.positions[: s.adapting], s.positions) for s in sequences]
    reach = distances.row_range
    x = torch.cat([s.inputs[0, s.positions[: s.adapting]] for s in sequences]).float()
    for index, number in enumerate(adapted_layers(adapters)):
        table = network.distance_table(number)
        assert table is not None
        others = torch.cat([s.inputs[index, 1 : s.start] for s in sequences]).float()
        fixed = network.linear(number, "qkv")(others).split([s.start - 1 for s in sequences])
        own = adapted.linear(number, "qkv")(x).split([s.adapting for s in sequences])
        context = [
            _attended(network, *parts, table, reach) for parts in zip(own, fixed, rows, strict=True)
        ]
        x = adapted.after_attention(number, x, torch.cat(context))
    return x


def _attended(
    network: PackedNetwork, own: Tensor, fixed: Tensor, rows: Tensor, table: Tensor, reach: range
) -> Tensor:
    """`own` and `fixed` are queries, keys and values side by side. `rows` index the `table`."""
    heads = network.heads
    q, *own_parts = heads.split(own, 1, len(own))[:, 0]
    _, *fixed_parts = heads.split(fixed.float(), 1, len(fixed))[:, 0]
    k, v = (torch.cat(parts, 1) for parts in zip(own_parts, fixed_parts, strict=True))
    as_keys, as_queries = table[:, :, reach.start : reach.stop]
    index = (rows - reach.start).expand(heads.number, -1, -1)
    by_key = [
        (as_queries @ keys.mT).gather(-2, places)
        for keys, places in zip(
            (own_parts[0], fixed_parts[0]), index.split([len(own), len(fixed)], -1), strict=True
        )
    ]
    scores = (q @ as_keys.mT).gather(-1, index) + torch.cat(by_key, -1)
    weights = F.softmax(torch.baddbmm(scores, q, k.mT, alpha=heads.scale), -1)
    return (weights @ v).transpose(0, 1).flatten(1)
