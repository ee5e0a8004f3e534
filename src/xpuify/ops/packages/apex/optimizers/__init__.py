from .fused_adam import FusedAdam
from .fused_lamb import FusedLAMB

__all__ = ["FusedAdam", "FusedLAMB"]
