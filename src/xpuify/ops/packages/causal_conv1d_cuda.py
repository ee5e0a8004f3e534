"""causal-conv1d's compiled module, which older releases of mamba-ssm, and the many copies of them, call directly.

Its arguments grew from release to release, so their number tells which is meant.
"""

from typing import Any

from torch import Tensor

from xpuify.ops.errors import UnsupportedError
from xpuify.ops.packages.causal_conv1d.cpp_functions import causal_conv1d_bwd_function, causal_conv1d_fwd_function

__all__ = ["causal_conv1d_bwd", "causal_conv1d_fwd"]


def causal_conv1d_fwd(x: Tensor, weight: Tensor, bias: Tensor | None, *rest: Any) -> Tensor:
    match rest:
        case [silu]:
            return causal_conv1d_fwd_function(x, weight, bias, None, None, None, silu)
        case [seq_idx, silu]:
            return causal_conv1d_fwd_function(x, weight, bias, seq_idx, None, None, silu)
        case [_, _, _, _]:
            return causal_conv1d_fwd_function(x, weight, bias, *rest)
    raise _unknown("fwd", 3 + len(rest))


def causal_conv1d_bwd(x: Tensor, weight: Tensor, bias: Tensor | None, dout: Tensor, *rest: Any) -> list[Tensor | None]:
    match rest:
        case [dx, silu]:
            return causal_conv1d_bwd(x, weight, bias, dout, None, dx, silu)
        case [seq_idx, dx, silu]:
            return list(causal_conv1d_bwd_function(x, weight, bias, dout, seq_idx, None, None, dx, False, silu)[:3])
        case [_, _, _, _, _, _]:
            return list(causal_conv1d_bwd_function(x, weight, bias, dout, *rest))
    raise _unknown("bwd", 4 + len(rest))


def _unknown(direction: str, count: int) -> UnsupportedError:
    return UnsupportedError(
        f"xpuify's causal_conv1d_{direction} has no form with {count} arguments; "
        f"call causal_conv1d.cpp_functions.causal_conv1d_{direction}_function"
    )
