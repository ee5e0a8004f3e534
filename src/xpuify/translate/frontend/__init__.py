"""From a CUDA source file to a host object that carries its device code. Nothing is lowered yet, but all is checked."""

from xpuify.translate.frontend.compilation import check, compile_object
from xpuify.translate.frontend.settings import Settings

__all__ = ["Settings", "check", "compile_object"]
