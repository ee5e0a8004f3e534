"""`torch.utils.cpp_extension.load` and `load_inline`, with our compilers."""

import functools
import inspect
import os
import sys
import threading
from types import ModuleType
from typing import Any
from unittest import mock

from xpuify.translate.extension import toolkit

_building = threading.RLock()  # A build changes the whole process's environment while it lasts.


def adapt(cpp_extension: ModuleType) -> None:
    """Make the imported `torch.utils.cpp_extension` build CUDA sources for XPU. Other sources build as before."""
    compile_and_load = cpp_extension._jit_compile
    if hasattr(compile_and_load, "__wrapped__"):
        return

    @functools.wraps(compile_and_load)
    def compile_for_xpu(*arguments: Any, **options: Any) -> Any:
        given = inspect.signature(compile_and_load).bind(*arguments, **options).arguments
        with_cuda = given["with_cuda"]
        if not (any(map(cpp_extension._is_cuda_file, given["sources"])) if with_cuda is None else with_cuda):
            return compile_and_load(*arguments, **options)

        from xpuify.translate.extension.loading import load_bridge

        load_bridge()
        with (
            _building,
            mock.patch.dict(os.environ, toolkit.environment()),
            mock.patch.object(cpp_extension, "CUDA_HOME", str(toolkit.home())),
            # Torch has ninja follow a CUDA file's headers only if it was built with CUDA itself.
            mock.patch.object(sys.modules["torch"].version, "cuda", toolkit.CUDA_VERSION),
        ):
            return compile_and_load(*arguments, **options)

    cpp_extension._jit_compile = compile_for_xpu  # type: ignore[attr-defined]
    cpp_extension.CUDA_HOME = str(toolkit.home())  # type: ignore[attr-defined]
