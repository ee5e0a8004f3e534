"""Running unmodified CUDA PyTorch code on an Intel GPU, or on the rehearsal device.

`launch` starts a program, and `process` sets up each of its Python processes. There, `redirect` rewrites modules as
they load, towards XPU or towards the `standin` for CUDA, and the `ledger` says what ran where.
Importing this package does not import torch.
"""

from xpuify.run.process import start
from xpuify.run.settings import Settings

__all__ = ["Settings", "start"]
