"""Names for `op`, which picks among NVIDIA kernels that all compute the same."""

__all__ = ["BwOp", "FwOp"]


class FwOp:
    NAME = "flashF"


class BwOp:
    NAME = "flashB"
