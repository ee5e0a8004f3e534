"""The Python environment and the compiler, judged without importing torch."""

import os
import shlex
import shutil
from collections.abc import Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from xpuify.catalog.torch_api import MINIMUM_TORCH, XPU_INDEX
from xpuify.machine.check import Check, Status

_RETIRED = ("intel-extension-for-pytorch", "ipex-llm", "oneccl-bind-pt")


def installed(path: list[str]) -> dict[str, Distribution]:
    """By normalised name. Of two with one name, the first on the path is the one that an import finds."""
    named = ((each.name, each) for each in reversed(list(distributions(path=path))))
    return {canonicalize_name(name): each for name, each in named if name}  # A killed installer leaves nameless ones.


def is_xpu_build(torch: Distribution) -> bool:
    return Path(str(torch.locate_file("torch/lib/libtorch_xpu.so"))).exists() or torch.version.endswith("+xpu")


def check(packages: dict[str, Distribution], *, rehearsal: bool) -> Iterator[Check]:
    yield _check_torch(packages.get("torch"), rehearsal)
    if "torch" in packages and is_xpu_build(packages["torch"]):
        yield from _check_companions(packages)
    if retired := [name for name in _RETIRED if name in packages]:
        detail = f"{', '.join(retired)}: retired, and tied to an old torch."
        yield Check("IPEX", Status.WARN, detail, f"Run `pip uninstall {' '.join(retired)}`; torch itself has XPU.")
    yield _check_compiler(rehearsal)


def _check_torch(torch: Distribution | None, rehearsal: bool) -> Check:
    install = (
        "pip install --upgrade torch" if rehearsal else f"pip install --force-reinstall torch --index-url {XPU_INDEX}"
    )
    if torch is None:
        problem = "It is not installed."
    elif Version(torch.version) < Version(f"{MINIMUM_TORCH}.dev0"):
        problem = f"{torch.version} is older than {MINIMUM_TORCH}."
    elif not (rehearsal or is_xpu_build(torch)):
        problem = f"{torch.version} is not an XPU build."
    else:
        return Check("PyTorch", Status.PASS, torch.version)
    return Check("PyTorch", Status.FAIL, problem, f"Run `{install}`.")


def _check_companions(packages: dict[str, Distribution]) -> Iterator[Check]:
    """What torch's own metadata pins. Another release of the SYCL runtime has another ABI."""
    pins = (Requirement(line) for line in packages["torch"].requires or ())
    for pin in (each for each in pins if canonicalize_name(each.name) == "intel-sycl-rt"):
        runtime = packages.get("intel-sycl-rt")
        if runtime and runtime.version in pin.specifier:
            yield Check("SYCL runtime", Status.PASS, runtime.version)
        else:
            detail = f"torch needs intel-sycl-rt{pin.specifier}, and finds {runtime.version if runtime else 'none'}."
            yield Check("SYCL runtime", Status.FAIL, detail, f"Run `pip install 'intel-sycl-rt{pin.specifier}'`.")
    if "triton" in packages:
        fix = f"Run `pip uninstall triton`, then `pip install --force-reinstall triton-xpu --index-url {XPU_INDEX}`."
        yield Check("Triton", Status.WARN, "NVIDIA's triton is installed, and shares its files with Intel's.", fix)
    if "oneapi" in os.environ.get("LD_LIBRARY_PATH", "").lower():
        detail = "LD_LIBRARY_PATH holds a oneAPI installation, whose SYCL may be loaded in place of torch's."
        yield Check("oneAPI", Status.WARN, detail, "Use a shell that has not sourced setvars.sh.")


def _check_compiler(is_needed: bool) -> Check:
    name = shlex.split(os.environ.get("CXX") or "c++")[0]
    if found := shutil.which(name):
        return Check("C++ compiler", Status.PASS, found)
    detail = f"{name} is missing. `cc`, `build`, `torch.compile` and the rehearsal device need it."
    return Check("C++ compiler", Status.FAIL if is_needed else Status.WARN, detail, "Run `sudo apt install g++`.")
