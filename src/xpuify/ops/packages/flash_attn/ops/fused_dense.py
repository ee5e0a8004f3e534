"""Linear layers and two-layer networks, on one device. `heuristic` and `save_pre_act` tune NVIDIA's kernels."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from xpuify.ops.errors import ContractError, refuse

from .activations import gelu_fwd, sqrelu_fwd

__all__ = ["FusedDense", "FusedMLP", "fused_dense_func", "fused_mlp_func"]

Result = Tensor | tuple[Tensor, Tensor]

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "gelu_approx": gelu_fwd,
    "relu": functional.relu,
    "sqrelu": sqrelu_fwd,
}


def fused_dense_func(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    return_residual: bool = False,
    process_group: object = None,
    sequence_parallel: bool = True,
) -> Result:
    _refuse_parallel(process_group)
    out = functional.linear(x, weight, bias)
    return (out, x) if return_residual else out


def fused_mlp_func(
    x: Tensor,
    weight1: Tensor,
    weight2: Tensor,
    bias1: Tensor | None = None,
    bias2: Tensor | None = None,
    activation: str = "gelu_approx",
    save_pre_act: bool = True,
    return_residual: bool = False,
    checkpoint_lvl: int = 0,
    heuristic: int | str = 0,
    process_group: object = None,
    sequence_parallel: bool = True,
) -> Result:
    _refuse_parallel(process_group)
    if activation not in _ACTIVATIONS:
        raise ContractError(f"`activation` must be one of {', '.join(_ACTIVATIONS)}, not {activation!r}")

    def rest(hidden: Tensor) -> Tensor:
        return functional.linear(_ACTIVATIONS[activation](hidden), weight2, bias2)

    def whole(x: Tensor) -> Tensor:
        return rest(functional.linear(x, weight1, bias1))

    if not checkpoint_lvl:
        out = whole(x)
    elif checkpoint_lvl == 1:  # The backward pass works out the activation again; at level 2, the first layer too.
        out = checkpoint(rest, functional.linear(x, weight1, bias1), use_reentrant=False)
    else:
        out = checkpoint(whole, x, use_reentrant=False)
    return (out, x) if return_residual else out


class FusedDense(nn.Linear):
    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        return_residual: bool = False,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(in_features, out_features, bias, device, dtype)
        self.return_residual = return_residual

    def forward(self, x: Tensor, process_group: object = None) -> Result:  # type: ignore[override]
        return fused_dense_func(x, self.weight, self.bias, self.return_residual, process_group)


class FusedMLP(nn.Module):
    def __init__(
        self,
        in_features: int,
        hidden_features: int | None = None,
        out_features: int | None = None,
        bias1: bool = True,
        bias2: bool = True,
        activation: str = "gelu_approx",
        return_residual: bool = False,
        checkpoint_lvl: int = 0,
        heuristic: int | str = "auto",
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self.activation, self.return_residual = activation, return_residual
        self.checkpoint_lvl, self.heuristic = checkpoint_lvl, heuristic
        self.fc1 = nn.Linear(in_features, hidden_features or 4 * in_features, bias1, device, dtype)
        self.fc2 = nn.Linear(self.fc1.out_features, out_features or in_features, bias2, device, dtype)

    def forward(self, x: Tensor, process_group: object = None) -> Result:
        first, second = self.fc1, self.fc2
        options = self.activation, self.training, self.return_residual, self.checkpoint_lvl, self.heuristic
        return fused_mlp_func(x, first.weight, second.weight, first.bias, second.bias, *options, process_group)


def _refuse_parallel(process_group: object) -> None:
    refuse("flash-attn", "split layers with torch.distributed.tensor.parallel", process_group=process_group)
