from functools import partial

from torch import Tensor

from xpuify.ops.norm import Norm, norm

from ._dropout_add import DropoutAddNorm, dropout_add_norm

__all__ = ["DropoutAddLayerNorm", "dropout_add_layer_norm", "layer_norm"]

dropout_add_layer_norm = partial(dropout_add_norm, False)


def layer_norm(x: Tensor, weight: Tensor, bias: Tensor | None, epsilon: float) -> Tensor:
    return norm(Norm(x, weight, bias, epsilon))


class DropoutAddLayerNorm(DropoutAddNorm):
    rms = False
