"""The name under which nvidia-ml-py3's users import NVML."""

from xpuify.ops.packages import pynvml
from xpuify.ops.packages.pynvml import *  # noqa: F403

__all__ = list(pynvml.__all__)
