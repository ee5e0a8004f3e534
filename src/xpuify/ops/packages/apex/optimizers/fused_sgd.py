import torch
from torch.optim.optimizer import ParamsT

from xpuify.ops.errors import refuse

__all__ = ["FusedSGD"]


class FusedSGD(torch.optim.SGD):
    def __init__(
        self,
        params: ParamsT,
        lr: float = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        wd_after_momentum: bool = False,
        materialize_master_grads: bool = True,
        set_grad_none: bool = False,
    ) -> None:
        unscaled_late = not materialize_master_grads
        refuse("FusedSGD", "leave it out", wd_after_momentum=wd_after_momentum, materialize_master_grads=unscaled_late)
        super().__init__(params, lr, momentum, dampening, weight_decay, nesterov)
        self.set_grad_none = set_grad_none

    def zero_grad(self, set_to_none: bool | None = None) -> None:
        super().zero_grad(self.set_grad_none if set_to_none is None else set_to_none)
