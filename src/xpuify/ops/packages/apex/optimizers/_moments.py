"""What Apex's Adam and LAMB share. Their state has Apex's form, so checkpoints pass both ways."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor

from xpuify.ops.errors import UnsupportedError


class Batch(NamedTuple):
    """Lists of float32 tensors on one device."""

    parameters: list[Tensor]
    gradients: list[Tensor]
    means: list[Tensor]
    squares: list[Tensor]


class MomentOptimizer(torch.optim.Optimizer):
    set_grad_none = True

    def zero_grad(self, set_to_none: bool | None = None) -> None:
        super().zero_grad(self.set_grad_none if set_to_none is None else set_to_none)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = None if closure is None else closure()
        for group in self.param_groups:
            group["step"] = group.get("step", 0) + 1
        with torch.no_grad():
            self._update()
        return loss

    def _update(self) -> None:
        raise NotImplementedError

    def _batches(self, group: dict[str, Any]) -> Iterator[Batch]:
        """Dense float32 parameters together, and each other one alone, on a copy that is then written back."""
        together: dict[torch.device, list[list[Tensor]]] = {}
        for parameter in group["params"]:
            if parameter.grad is None:
                continue
            if parameter.grad.is_sparse or parameter.element_size() > 4:
                raise UnsupportedError(f"{type(self).__name__} takes dense gradients of 16 or 32 bits")
            state = self.state[parameter]
            for name in ("exp_avg", "exp_avg_sq"):  # Loading a checkpoint casts them to the parameter's dtype.
                state[name] = _laid_out(state[name] if name in state else torch.zeros_like(parameter), parameter)
            wide = _laid_out(parameter, parameter)
            entry = [wide, _laid_out(parameter.grad, parameter), state["exp_avg"], state["exp_avg_sq"]]
            if wide is parameter:
                together.setdefault(parameter.device, []).append(entry)
            else:
                yield Batch(*([tensor] for tensor in entry))
                parameter.copy_(wide)
        for entries in together.values():
            yield Batch(*map(list, zip(*entries, strict=True)))


def _laid_out(tensor: Tensor, parameter: Tensor) -> Tensor:
    """In float32, dense, and in the parameter's order: the fused kernels pair elements by their place in memory."""
    usual = tensor.is_contiguous() and parameter.is_contiguous()
    if usual or tensor.stride() == torch.empty_like(parameter, device="meta").stride():
        return tensor.float()
    return torch.empty_like(parameter, dtype=torch.float32).copy_(tensor)
