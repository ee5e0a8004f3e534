from torch import Tensor
from torch.nn import functional

__all__ = ["gelu_fwd", "sqrelu_fwd", "swiglu"]


def swiglu(x: Tensor, y: Tensor) -> Tensor:
    return functional.silu(x) * y


def gelu_fwd(x: Tensor) -> Tensor:
    return functional.gelu(x, approximate="tanh")


def sqrelu_fwd(x: Tensor) -> Tensor:
    positive = functional.relu(x)
    return positive * positive
