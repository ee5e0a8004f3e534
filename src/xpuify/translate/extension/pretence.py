"""What a project's build is told, in each Python that it starts: torch has CUDA, and no wheel is there to download."""

import os
import sys
from types import ModuleType, SimpleNamespace
from typing import Any

from xpuify.rehearsal.imports import when_imported
from xpuify.translate.extension import jobs, toolkit

COMPILE_IN = "XPUIFY_COMPILE_IN"


def begin() -> None:
    when_imported("torch", _give_torch_cuda)
    when_imported("torch.utils.cpp_extension", _always_use_ninja)
    when_imported("urllib.request", _find_no_wheels)


def _give_torch_cuda(torch: ModuleType) -> None:
    major, minor = toolkit.CAPABILITY
    gpu = SimpleNamespace(name="xpuify", major=major, minor=minor, total_memory=2**34, multi_processor_count=32)
    answers = {
        "_is_compiled": True,
        "is_available": True,
        "is_bf16_supported": True,
        "device_count": 1,
        "current_device": 0,
        "get_arch_list": [f"sm_{major}{minor}"],
        "get_device_capability": (major, minor),
        "get_device_name": gpu.name,
        "get_device_properties": gpu,
    }
    for name, answer in answers.items():
        setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
    torch.backends.cuda.is_built = lambda: True
    torch.version.cuda = toolkit.CUDA_VERSION
    # A project with an XPU build of its own would otherwise choose that, and need Intel's compiler.
    torch.xpu.is_available = torch.xpu._is_compiled = lambda: False


def _always_use_ninja(cpp_extension: ModuleType) -> None:
    """Without it, files compile one at a time. Projects turn it off because it runs in another folder."""
    build = cpp_extension.BuildExtension.build_extensions

    def build_extensions(self: Any) -> None:
        if not self.use_ninja and cpp_extension.is_ninja_available():
            self.use_ninja = True
            os.environ[COMPILE_IN] = os.getcwd()  # noqa: PTH109
        if self.use_ninja:
            jobs.share_between_extensions(self)
        build(self)

    cpp_extension.BuildExtension.build_extensions = build_extensions


def _find_no_wheels(request: ModuleType) -> None:
    """Many projects first look for a wheel that nvcc built, and compile only if the server has none."""
    open_url = request.OpenerDirector.open

    def open_unless_wheel(self: object, target: Any, *arguments: object, **options: object) -> object:
        url = getattr(target, "full_url", target)
        if url.partition("?")[0].endswith(".whl"):
            print("xpuify: not downloading a wheel that was built for NVIDIA", file=sys.stderr)
            raise request.HTTPError(url, 404, "Not Found", {}, None)
        return open_url(self, target, *arguments, **options)

    request.OpenerDirector.open = open_unless_wheel
