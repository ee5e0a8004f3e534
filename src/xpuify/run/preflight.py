"""What can be checked before the program starts, without paying for an import of torch."""

import importlib.util
import runpy
import sys
from pathlib import Path

from xpuify.catalog.torch_api import MINIMUM_TORCH
from xpuify.errors import XpuifyError
from xpuify.run.settings import Settings

INSTALL = "pip install torch --index-url https://download.pytorch.org/whl/xpu"
REHEARSE = "To try the program without one, pass --device rehearsal."
_INTEL = "0x8086"


def check(settings: Settings) -> None:
    if sys.platform != "linux":
        raise XpuifyError("it needs Linux; on Windows, run it under WSL, or change the source with `xpuify port`")
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        install = "pip install torch" if settings.rehearses else INSTALL
        raise XpuifyError(f"PyTorch is not installed in {sys.prefix}; install it with: {install}")
    if settings.rehearses:
        return

    if not has_intel_gpu(Path("/")):
        raise XpuifyError(f"no Intel GPU was found; `xpuify doctor` says why. {REHEARSE}")
    build = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
    version = build["__version__"]
    if not build.get("xpu"):
        raise XpuifyError(f"torch {version} cannot use an Intel GPU; install its XPU build: {INSTALL}. {REHEARSE}")
    if _release(version) < _release(MINIMUM_TORCH):
        raise XpuifyError(f"it needs torch {MINIMUM_TORCH} or later, and this is {version}; run: {INSTALL} --upgrade")


def has_intel_gpu(root: Path) -> bool:
    """Whether there may be one. WSL shows no vendors, and a container may have /dev/dri but no /sys."""
    vendors = [path.read_text().strip() for path in root.glob("sys/class/drm/renderD*/device/vendor")]
    return _INTEL in vendors or (root / "dev/dxg").exists() or (not vendors and any(root.glob("dev/dri/renderD*")))


def _release(version: str) -> list[int]:
    return [int(part) for part in version.split(".")[:2]]
