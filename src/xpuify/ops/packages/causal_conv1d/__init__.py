"""causal-conv1d, on `xpuify.ops.causal_conv1d`. Any layout, width and mix of options will do."""

from .causal_conv1d_interface import causal_conv1d_fn, causal_conv1d_update

__version__ = "1.7.0"
__all__ = ["__version__", "causal_conv1d_fn", "causal_conv1d_update"]
