import torch
from torch.optim.optimizer import ParamsT

from xpuify.ops.errors import refuse

from ._moments import MomentOptimizer

__all__ = ["FusedAdam"]

FOREVER = 1e30  # After so many steps, the bias corrections are exactly 1.


class FusedAdam(MomentOptimizer):
    def __init__(
        self,
        params: ParamsT,
        lr: float = 1e-3,
        bias_correction: bool = True,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        adam_w_mode: bool = True,
        weight_decay: float = 0.0,
        amsgrad: bool = False,
        set_grad_none: bool = True,
        capturable: bool = False,
        master_weights: bool = False,
    ) -> None:
        advice = "use torch.optim.AdamW(fused=True), on float32 weights under autocast"
        refuse("FusedAdam", advice, amsgrad=amsgrad, capturable=capturable, master_weights=master_weights)
        defaults = {"lr": lr, "bias_correction": bias_correction, "betas": betas, "eps": eps}
        super().__init__(params, defaults | {"weight_decay": weight_decay})
        self.adam_w_mode, self.set_grad_none = adam_w_mode, set_grad_none

    def _update(self) -> None:
        kernel = torch._fused_adamw_ if self.adam_w_mode else torch._fused_adam_
        for group in self.param_groups:
            beta1, beta2 = group["betas"]
            options = {name: group[name] for name in ("lr", "weight_decay", "eps")}
            for batch in self._batches(group):
                step = batch.means[0].new_full((), group["step"] if group["bias_correction"] else FOREVER)
                steps = [step] * len(batch.parameters)
                kernel(*batch, [], steps, beta1=beta1, beta2=beta2, amsgrad=False, maximize=False, **options)
