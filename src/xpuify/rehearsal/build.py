"""Compiling the shim against the installed torch, once."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from xpuify import cache
from xpuify.catalog.fallbacks import release_of, releases
from xpuify.errors import XpuifyError

SOURCES = Path(__file__).parent / "native"
FLAGS = ["-std=c++20", "-O1", "-DNDEBUG", "-shared", "-fPIC", "-fvisibility=hidden"]


def import_torch() -> None:
    """Import torch, or say why the rehearsal device cannot work with it."""
    if sys.platform != "linux":
        raise XpuifyError("the rehearsal device needs Linux; on Windows, run it under WSL")
    install = f"pip install 'torch=={releases()[-1]}.*'"
    try:
        import torch
    except ImportError as error:
        raise XpuifyError(f"the rehearsal device needs PyTorch ({error}); install it with: {install}") from None

    if release_of(torch.__version__) not in releases():
        raise XpuifyError(
            f"the rehearsal device works with torch {releases()[0]} to {releases()[-1]}, and this is "
            f"{torch.__version__}; in another environment, run: {install}"
        )
    if torch._C._has_xpu:
        raise XpuifyError(
            "this build of torch has a real XPU back end, which the rehearsal device cannot replace; "
            "run on the card, or rehearse in an environment with a CPU or CUDA build of torch"
        )


def library() -> Path:
    import torch

    sources = [path.read_bytes() for path in sorted(SOURCES.iterdir())]
    name = cache.key(torch.__version__, torch.version.git_version, str(torch.version.cuda), *FLAGS, *sources)
    return cache.entry("rehearsal", name, _compile) / "shim.so"


def _compile(folder: Path) -> None:
    import torch

    compiler = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    if not shutil.which(compiler[0]):
        raise XpuifyError(
            f"the rehearsal device is built on first use, and the C++ compiler {compiler[0]!r} was not found; "
            "install one (apt install g++, or dnf install gcc-c++), or name it in CXX"
        )
    root = Path(torch.__file__).parent
    command = [*compiler, *FLAGS, f"-isystem{root / 'include'}", str(SOURCES / "shim.cpp")]
    command += [f"-L{root / 'lib'}", "-lc10", "-ltorch_cpu", "-o", str(folder / "shim.so")]
    build = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if build.returncode:
        log = folder.with_suffix(".log")
        log.write_text(f"{shlex.join(command)}\n{build.stdout}{build.stderr}", encoding="utf-8")
        raise XpuifyError(
            f"{compiler[0]} could not build the rehearsal device for torch {torch.__version__}; it takes a C++20 "
            f"compiler (GCC 12 or newer), which CXX can name. The compiler's output is in {log}"
        )
