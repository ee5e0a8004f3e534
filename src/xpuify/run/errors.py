"""What a run raises inside the program, at the line that is at fault."""

from xpuify.errors import XpuifyError


class CudaOnlyError(XpuifyError, RuntimeError):
    """A call that has no meaning on an Intel GPU."""


class FallbackError(BaseException):
    """Under --strict: work that would leave the GPU, or take a slower way. `except Exception` must not hide it."""
