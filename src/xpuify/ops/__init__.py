"""Native operations that keep the contracts of CUDA-only kernels.

One module holds one operation: its contract, a plain reference, and the implementations among which `dispatch`
chooses. `kernels` has the portable Triton, and `packages` presents it all under the CUDA packages' own names.
Importing this package does not import torch.
"""

from xpuify.ops.listeners import Call, listen

__all__ = ["Call", "listen"]
