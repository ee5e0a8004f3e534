"""The installed torch, found without the seconds that importing it takes."""

import re
import runpy
import sysconfig
from dataclasses import dataclass
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

from xpuify.errors import XpuifyError


@dataclass(frozen=True)
class Torch:
    root: Path
    version: str

    @property
    def include(self) -> Path:
        return self.root / "include"

    @property
    def include_folders(self) -> list[str]:
        """All that `torch/extension.h` needs."""
        return [str(self.include), str(self.include / "torch/csrc/api/include"), sysconfig.get_path("include")]

    @property
    def cpp_standard(self) -> str:
        """The one that torch gives a project which names none."""
        source = (self.root / "utils/cpp_extension.py").read_bytes()
        return "c++20" if b"cpp_flag_prefix + 'c++20'" in source else "c++17"

    @property
    def oldest_standard(self) -> int:
        """The year of the oldest C++ that its headers take."""
        check = re.search(rb"__cplusplus < 20(\d\d)", (self.include / "ATen/ATen.h").read_bytes())
        return int(check[1]) if check else 17

    @property
    def lib(self) -> Path:
        return self.root / "lib"

    @property
    def has_xpu(self) -> bool:
        return (self.lib / "libc10_xpu.so").exists()


@cache
def installed_torch() -> Torch:
    spec = PathFinder.find_spec("torch")
    if spec is None or spec.origin is None:
        raise XpuifyError(
            "extensions are built against the installed PyTorch, and there is none; "
            "for an Intel GPU: pip install torch --index-url https://download.pytorch.org/whl/xpu"
        )
    root = Path(spec.origin).parent
    return Torch(root, runpy.run_path(str(root / "version.py"))["__version__"])


def release(version: str) -> str:
    """What decides torch's ABI. The CPU, CUDA and XPU builds of one release share theirs."""
    return str(version).partition("+")[0]
