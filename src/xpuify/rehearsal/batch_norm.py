"""The steps of nn.SyncBatchNorm, which have no CPU kernels."""

import torch
from torch import Tensor

from xpuify.rehearsal.kernels import kernel


def _wide(values: Tensor) -> Tensor:
    return values.to(torch.promote_types(values.dtype, torch.float32))


def _other_axes(values: Tensor) -> list[int]:
    return [0, *range(2, values.dim())]


def _per_channel(statistic: Tensor, values: Tensor) -> Tensor:
    return statistic.reshape(-1, *[1] * (values.dim() - 2))


@kernel("batch_norm_stats")
def statistics(values: Tensor, eps: float) -> tuple[Tensor, Tensor]:
    variance, mean = torch.var_mean(_wide(values), _other_axes(values), correction=0)
    return mean, (variance + eps).rsqrt()


@kernel("batch_norm_gather_stats_with_counts")
def combine(
    values: Tensor,
    means: Tensor,
    inverse_stds: Tensor,
    running_mean: Tensor | None,
    running_variance: Tensor | None,
    momentum: float,
    eps: float,
    counts: Tensor,
) -> tuple[Tensor, Tensor]:
    counts = _wide(counts)[:, None]
    total = counts.sum()
    mean = (means * counts).sum(0) / total
    variances = torch.where(counts > 0, inverse_stds**-2 - eps, 0)
    variance = ((variances + (means - mean).square()) * counts).sum(0) / total
    for running, latest in (running_mean, mean), (running_variance, variance * total / (total - 1)):
        if running is not None:
            running.copy_(running * (1 - momentum) + latest * momentum)
    return mean, (variance + eps).rsqrt()


@kernel("batch_norm_elemt")
def normalize(
    values: Tensor, weight: Tensor | None, bias: Tensor | None, mean: Tensor, inverse_std: Tensor, eps: float
) -> Tensor:
    scale = inverse_std if weight is None else inverse_std * weight
    result = (values - _per_channel(mean, values)) * _per_channel(scale, values)
    return (result if bias is None else result + _per_channel(bias, values)).to(values.dtype)


@kernel("batch_norm_backward_reduce")
def reduce_gradient(
    gradient: Tensor, values: Tensor, mean: Tensor, inverse_std: Tensor, weight: Tensor | None, *wanted: bool
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    total = _wide(gradient).sum(_other_axes(values))
    centred_total = (gradient * (values - _per_channel(mean, values))).sum(_other_axes(values))
    dtype = total.dtype if weight is None else weight.dtype
    return total, centred_total, (centred_total * inverse_std).to(dtype), total.to(dtype, copy=True)


@kernel("batch_norm_backward_elemt")
def spread_gradient(
    gradient: Tensor,
    values: Tensor,
    mean: Tensor,
    inverse_std: Tensor,
    weight: Tensor | None,
    total: Tensor,
    centred_total: Tensor,
    counts: Tensor,
) -> Tensor:
    count = counts.sum()
    slope = _per_channel(centred_total / count * inverse_std.square(), values)
    result = gradient - _per_channel(total / count, values) - (values - _per_channel(mean, values)) * slope
    scale = inverse_std if weight is None else inverse_std * weight
    return (result * _per_channel(scale, values)).to(values.dtype)
