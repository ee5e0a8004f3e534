"""The operations, under the names and signatures of CUDA-only packages.

After `install()`, `import flash_attn` loads the folder of that name here. These modules import their siblings
relatively, so `xpuify.ops.packages.flash_attn` works as well, with no hook.
"""

from xpuify.ops.packages._finder import install

__all__ = ["install"]
