"""The CUDA_HOME that a build sees, and the environment that leads it there."""

import os
import shlex
import sys
import sysconfig
from functools import cache as remember
from pathlib import Path

from xpuify import __version__, cache
from xpuify.translate import toolchain
from xpuify.translate.extension import headers
from xpuify.translate.extension.installed import installed_torch
from xpuify.translate.frontend import settings

CUDA_VERSION = "{}.{}".format(*settings.CUDA_VERSION)
CAPABILITY = (8, 0)
HOST_COMPILER = "XPUIFY_HOST_COMPILER"

_MEMORY_PER_JOB = 2500 * 2**20
_STARTUP = "from xpuify.translate.extension.pretence import begin\n\nbegin()\n"


@remember
def home() -> Path:
    torch = installed_torch()
    sources = (Path(file).read_bytes() for file in (__file__, headers.__file__))
    name = cache.key(__version__, sys.executable, str(torch.root), torch.version, str(toolchain.ROOT), *sources)
    return cache.entry("extension-toolkit", name, _lay_out)


def include_folders() -> list[str]:
    """These must be searched before torch's own."""
    return [str(home() / "overlay"), str(headers.INCLUDE)]


def environment() -> dict[str, str]:
    nvcc, cxx = str(home() / "bin/nvcc"), str(home() / "bin/xpuify-c++")
    path = [str(home() / "bin"), os.environ.get("PATH", os.defpath), sysconfig.get_path("scripts")]
    return {
        **dict.fromkeys(("CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"), str(home())),
        "CUDACXX": nvcc,
        **dict.fromkeys(("MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL"), os.environ.get("MAX_JOBS") or str(_jobs())),
        **dict.fromkeys(("FORCE_CUDA", "TORCH_DONT_CHECK_COMPILER_ABI", "TORCH_NO_COMPILER_WRAPPER"), "1"),
        "PYTORCH_NVCC": shlex.quote(nvcc),
        **dict.fromkeys(("CXX", "CUDAHOSTCXX"), cxx),
        HOST_COMPILER: os.environ.get(HOST_COMPILER) or os.environ.get("CXX") or toolchain.host_compiler(),
        "PATH": os.pathsep.join(path),
        "TORCH_CUDA_ARCH_LIST": "{}.{}".format(*CAPABILITY),
        "CUDAARCHS": "{}{}".format(*CAPABILITY),
    }


def _jobs() -> int:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    container = Path("/sys/fs/cgroup/memory.max")
    if container.exists() and (limit := container.read_text().strip()).isdigit():
        memory = min(memory, int(limit))
    return max(1, min(len(os.sched_getaffinity(0)), memory // _MEMORY_PER_JOB))


def _lay_out(folder: Path) -> None:
    for name in ("bin", "lib64", "python"):
        (folder / name).mkdir()
    for name, role in (("nvcc", "nvcc"), ("xpuify-c++", "c++")):
        command = shlex.join([sys.executable, "-P", "-m", f"{__package__}.compilers", role])
        (folder / "bin" / name).write_text(f'#!/bin/sh\nunset XPUIFY_RUN\nexec {command} "$@"\n')
        (folder / "bin" / name).chmod(0o755)
    for name in ("libcudart.so", "libcudart_static.a", "libcudadevrt.a", "libcuda.so", "libcublas.so", "libcurand.so"):
        (folder / "lib64" / name).write_text("/* For builds that look for it. The compilers link the bridge. */\n")
    (folder / "include").symlink_to(toolchain.INCLUDE)
    (folder / "version.txt").write_text(f"CUDA Version {CUDA_VERSION}.0\n")
    (folder / "python/sitecustomize.py").write_text(_STARTUP)
    headers.write_overlay(installed_torch(), folder / "overlay")
