"""NVIDIA's Apex: norms and optimisers as it has them today, and `amp` and `parallel` as it last had them."""

from . import amp, multi_tensor_apply, normalization, optimizers, parallel

__all__ = ["amp", "multi_tensor_apply", "normalization", "optimizers", "parallel"]
