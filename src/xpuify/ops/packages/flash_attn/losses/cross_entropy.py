from torch import Tensor, distributed, nn

from xpuify.ops.errors import UnsupportedError

from ..ops.triton.cross_entropy import cross_entropy_loss

__all__ = ["CrossEntropyLoss", "cross_entropy_loss"]


class CrossEntropyLoss(nn.Module):
    def __init__(
        self,
        ignore_index: int = -100,
        reduction: str = "mean",
        label_smoothing: float = 0.0,
        logit_scale: float = 1.0,
        lse_square_scale: float = 0.0,
        inplace_backward: bool = False,
        process_group: "distributed.ProcessGroup | None" = None,
        return_z_loss: bool = False,
    ) -> None:
        super().__init__()
        if reduction not in ("mean", "sum", "none"):
            raise UnsupportedError(f"`reduction` must be 'mean', 'sum' or 'none', not {reduction!r}")
        self.ignore_index, self.reduction, self.label_smoothing = ignore_index, reduction, label_smoothing
        self.logit_scale, self.lse_square_scale, self.return_z_loss = logit_scale, lse_square_scale, return_z_loss
        self.inplace_backward, self.process_group = inplace_backward, process_group

    def forward(
        self, input: Tensor, target: Tensor, precomputed_lse: Tensor | None = None
    ) -> Tensor | tuple[Tensor, ...]:
        options = self.label_smoothing, self.logit_scale, self.lse_square_scale, self.ignore_index
        losses = cross_entropy_loss(input, target, precomputed_lse, *options, self.inplace_backward, self.process_group)
        if self.reduction != "none":
            count = (target != self.ignore_index).sum() if self.reduction == "mean" else 1
            losses = tuple(loss.sum() / count for loss in losses)
        return losses if self.return_z_loss else losses[0]
