from torch import Tensor, distributed

from xpuify.ops.cross_entropy import CrossEntropy, cross_entropy
from xpuify.ops.errors import refuse

__all__ = ["cross_entropy_loss"]


def cross_entropy_loss(
    logits: Tensor,
    labels: Tensor,
    precomputed_lse: Tensor | None = None,
    label_smoothing: float = 0.0,
    logit_scale: float = 1.0,
    lse_square_scale: float = 0.0,
    ignore_index: int = -100,
    inplace_backward: bool = False,  # Leave to overwrite the logits, which is not taken up.
    process_group: "distributed.ProcessGroup | None" = None,
) -> tuple[Tensor, ...]:
    sharded = process_group is not None and distributed.get_world_size(process_group) > 1
    refuse("cross_entropy_loss", "gather the logits first", process_group=sharded)
    refuse("cross_entropy_loss", "leave it out", precomputed_lse=precomputed_lse)
    return cross_entropy(CrossEntropy(logits, labels, label_smoothing, logit_scale, lse_square_scale, ignore_index))
