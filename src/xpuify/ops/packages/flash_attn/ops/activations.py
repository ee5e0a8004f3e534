from torch import Tensor
from torch.nn import functional

__all__ = ["swiglu"]


def swiglu(x: Tensor, y: Tensor) -> Tensor:
    return functional.silu(x) * y
