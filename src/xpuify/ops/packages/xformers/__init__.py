"""xformers' memory-efficient attention, on `xpuify.ops.attention`, and the small operations often used with it."""

from . import ops

__version__ = "0.0.32.post2"
__all__ = ["__version__", "ops"]
