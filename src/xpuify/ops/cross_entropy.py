"""Cross-entropy over a large vocabulary, without a float32 copy of the logits."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from xpuify.ops.autograd import Differentiation, Outputs
from xpuify.ops.dispatch import Operation, accumulator, expect_one_device, expect_shape
from xpuify.ops.errors import ContractError

BLOCK_ELEMENTS = 1 << 24


class CrossEntropy(NamedTuple):
    """The outputs are each row's loss, with its z-loss (z_weight lse^2) included, and the z-loss alone.

    Both are in float32 at least, and zero where the label is `ignore_index`. The second takes no gradient.
    """

    logits: Tensor  # (rows, classes)
    labels: Tensor  # (rows,)
    smoothing: float = 0.0
    logit_scale: float = 1.0
    z_weight: float = 0.0
    ignore_index: int = -100


def cross_entropy(c: CrossEntropy) -> Outputs:
    if c.logits.dim() != 2:
        raise ContractError(f"`logits` must be (rows, classes), not {tuple(c.logits.shape)}")
    expect_shape("labels", c.labels, c.logits.shape[0])
    expect_one_device(c.logits, c.labels)
    return CROSS_ENTROPY(c)


def reference(c: CrossEntropy) -> Outputs:
    logits = c.logits * c.logit_scale
    z_loss = c.z_weight * logits.logsumexp(1).square() * (c.labels != c.ignore_index)
    loss = functional.cross_entropy(
        logits, c.labels.long(), ignore_index=c.ignore_index, reduction="none", label_smoothing=c.smoothing
    )
    return loss + z_loss, z_loss.detach()


def allocate(c: CrossEntropy) -> Outputs:
    return tuple(c.logits.new_empty(c.logits.shape[0], dtype=accumulator(c.logits.dtype)) for _ in range(2))


def _blocks(c: CrossEntropy) -> Iterator[tuple[slice, Tensor, Tensor, Tensor]]:
    """Some rows, with their scaled logits, which of them count, and their labels."""
    height = max(BLOCK_ELEMENTS // max(c.logits.shape[1], 1), 1)
    for first in range(0, len(c.logits), height):
        rows = slice(first, first + height)
        counted = c.labels[rows] != c.ignore_index
        logits = c.logits[rows].to(accumulator(c.logits.dtype)) * c.logit_scale
        yield rows, logits, counted, c.labels[rows].where(counted, 0).long()[:, None]


def _forward(c: CrossEntropy) -> Outputs:
    loss, z_loss = allocate(c)
    for rows, logits, counted, labels in _blocks(c):
        lse, target = logits.logsumexp(1), logits.gather(1, labels)[:, 0]
        if c.smoothing:
            target = target.lerp(logits.mean(1), c.smoothing)
        z_loss[rows] = (c.z_weight * lse.square()).where(counted, 0)
        loss[rows] = (lse - target).where(counted, 0) + z_loss[rows]
    return loss, z_loss


def _backward(c: CrossEntropy, _: Sequence[Tensor], gradient: Tensor, wanted: Collection[str]) -> dict[str, Tensor]:
    dlogits = torch.empty_like(c.logits)
    for rows, logits, counted, labels in _blocks(c):
        lse = logits.logsumexp(1, keepdim=True)
        slope = logits.sub_(lse).exp_().mul_(1 + 2 * c.z_weight * lse).sub_(c.smoothing / logits.shape[1])
        slope.scatter_add_(1, labels, torch.full_like(lse, c.smoothing - 1))
        dlogits[rows] = slope.mul_(gradient[rows, None] * c.logit_scale).masked_fill_(~counted[:, None], 0)
    return {"logits": dlogits}


CROSS_ENTROPY = Operation("cross_entropy", reference, Differentiation("cross_entropy", CrossEntropy, allocate))
CROSS_ENTROPY.register("blockwise", _forward, backward=_backward)
