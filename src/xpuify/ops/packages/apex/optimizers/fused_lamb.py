from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

from xpuify.ops.errors import refuse

from ._moments import Batch, MomentOptimizer

__all__ = ["FusedLAMB"]


class FusedLAMB(MomentOptimizer):
    def __init__(
        self,
        params: ParamsT,
        lr: float = 1e-3,
        bias_correction: bool = True,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-6,
        weight_decay: float = 0.01,
        amsgrad: bool = False,
        adam_w_mode: bool = True,
        grad_averaging: bool = True,
        set_grad_none: bool = True,
        max_grad_norm: float = 1.0,
        use_nvlamb: bool = False,
    ) -> None:
        refuse("FusedLAMB", "nor can Apex's", amsgrad=amsgrad)
        defaults = {"lr": lr, "bias_correction": bias_correction, "betas": betas, "eps": eps}
        defaults |= {"weight_decay": weight_decay, "grad_averaging": grad_averaging, "max_grad_norm": max_grad_norm}
        super().__init__(params, defaults)
        self.adam_w_mode, self.set_grad_none, self.use_nvlamb = adam_w_mode, set_grad_none, use_nvlamb

    def _update(self) -> None:
        gradients = [each.grad for group in self.param_groups for each in group["params"] if each.grad is not None]
        if not gradients:
            return
        norms = [norm.to(gradients[0].device) for norm in torch._foreach_norm(gradients, 2, dtype=torch.float32)]
        excess = (torch.linalg.vector_norm(torch.stack(norms)) / self.defaults["max_grad_norm"]).clamp(min=1)
        for group in self.param_groups:
            for batch in self._batches(group):
                self._move(batch, group, excess.to(batch.means[0].device))

    def _move(self, batch: Batch, group: dict[str, Any], excess: Tensor) -> None:
        parameters, _, means, squares = batch
        (beta1, beta2), decay = group["betas"], group["weight_decay"]
        gradients = torch._foreach_div(batch.gradients, excess)
        if not self.adam_w_mode:
            torch._foreach_add_(gradients, parameters, alpha=decay)
        torch._foreach_mul_(means, beta1)
        torch._foreach_add_(means, gradients, alpha=1 - beta1 if group["grad_averaging"] else 1)
        torch._foreach_mul_(squares, beta2)
        torch._foreach_addcmul_(squares, gradients, gradients, 1 - beta2)

        first, second = (1 - beta ** group["step"] if group["bias_correction"] else 1 for beta in (beta1, beta2))
        spreads = torch._foreach_div(squares, second)
        torch._foreach_sqrt_(spreads)
        torch._foreach_add_(spreads, group["eps"])
        updates = torch._foreach_div(means, first)
        torch._foreach_div_(updates, spreads)
        if self.adam_w_mode:
            torch._foreach_add_(updates, parameters, alpha=decay)
        if decay or self.use_nvlamb:
            sizes, lengths = (torch.stack(torch._foreach_norm(tensors)) for tensors in (parameters, updates))
            trust = (sizes / lengths).where((sizes != 0) & (lengths != 0), 1)
            torch._foreach_mul_(updates, trust.unbind())
        torch._foreach_add_(parameters, updates, alpha=-float(group["lr"]))
