"""causal-conv1d from its sdist to a first result, beside nvcc compiling the same files for one architecture.

The figures are seconds of CPU. nvcc is spared setup.py, the link and the run; it must be on the PATH.
"""

import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from packaging.requirements import Requirement

from xpuify.translate.extension import sources
from xpuify.translate.extension.installed import installed_torch

FIRST_RESULT = """
import torch
from causal_conv1d.causal_conv1d_interface import causal_conv1d_fn, causal_conv1d_ref

x, weight = torch.randn(2, 64, 128, device="cuda"), torch.randn(64, 4, device="cuda")
torch.testing.assert_close(causal_conv1d_fn(x, weight), causal_conv1d_ref(x, weight))
"""

# What its setup.py and torch pass, but for the other architectures.
GCC = "g++ -Wsign-compare -DNDEBUG -g -fwrapv -O3 -Wall -fPIC"
NVCC = """nvcc -O3 -Xcompiler -fPIC --expt-relaxed-constexpr --expt-extended-lambda --use_fast_math -lineinfo
    --ptxas-options=-v -D__CUDA_NO_HALF2_OPERATORS__ -gencode arch=compute_80,code=sm_80 --threads 4"""
MACROS = ["TORCH_API_INCLUDE_EXTENSION_H", "TORCH_EXTENSION_NAME=peer", "C10_CUDA_NO_CMAKE_CONFIGURE_FILE"]

OF_THE_PROJECT = ("builds", "launchers", "kernels", "native", "redirect")  # The rest is made once per installation.


def seconds(command, **options):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True, **options)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def with_xpuify(sdist, folder):
    for kind in OF_THE_PROJECT:
        shutil.rmtree(folder / "cache" / kind, ignore_errors=True)
    environment = os.environ | {"XPUIFY_CACHE_DIR": str(folder / "cache")}
    xpuify = [sys.executable, "-m", "xpuify"]
    build = seconds([*xpuify, "build", sdist, "-o", folder], env=environment)
    shutil.unpack_archive(next(folder.glob("*.whl")), folder, "zip")
    (folder / "first.py").write_text(FIRST_RESULT)
    return build, seconds([*xpuify, "run", "--device", "rehearsal", folder / "first.py"], env=environment)


def with_nvcc(sdist, folder):
    torch, root = installed_torch(), sources.copy(sdist, folder / "peer")
    # The nvcc on the PATH may be a wrapper, so it is asked where its headers are.
    plan = subprocess.run(["nvcc", "--dryrun", "-E", "any.cu"], check=True, capture_output=True, text=True).stderr
    includes = [*torch.include_folders, re.search(r'INCLUDES="-I(.*?)"', plan)[1]]
    flags = [f"-std={torch.cpp_standard}", *(f"-D{each}" for each in MACROS), *(f"-I{each}" for each in includes)]
    compilers = {".cpp": GCC.split(), ".cu": NVCC.split()}
    files = [file for file in sorted((root / "csrc").iterdir()) if file.suffix in compilers]
    return sum(seconds([*compilers[file.suffix], *flags, "-c", file], cwd=root) for file in files)


def main():
    sdist = sources.download(Requirement("causal-conv1d==1.7.0"))
    with tempfile.TemporaryDirectory() as folder:
        peer = shutil.which("nvcc") and with_nvcc(sdist, Path(folder))
        print(f"nvcc: {peer:.0f} s" if peer else "nvcc: not on the PATH")
        for state in ("an empty cache", "an installation that has built before"):
            build, run = with_xpuify(sdist, Path(folder))
            ratio = f"; {peer / (build + run):.1f} times as fast (target: 5)" if peer else ""
            print(f"xpuify, with {state}: {build:.0f} s to build and {run:.0f} s to a result{ratio}")


if __name__ == "__main__":
    main()
