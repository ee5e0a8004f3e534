"""Build an unmodified PyTorch CUDA extension into a wheel for Intel GPUs.

This runs the project's own build code (setup.py, CMake), in a copy, with xpuify in nvcc's place.

examples:
  xpuify build .
  xpuify build causal-conv1d==1.7.0 --install
"""

import argparse
import sys
from pathlib import Path

from xpuify.errors import XpuifyError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="DIR|SDIST|NAME==VERSION", help="the project")
    parser.add_argument("-o", "--output", metavar="DIR", type=Path, default=Path("dist"), help="default: dist")
    parser.add_argument("--install", action="store_true", help="install the wheel, without its dependencies")
    parser.add_argument(
        "--allow-missing", action="store_true", help="leave out kernels that are refused; they raise when called"
    )


def main(options: argparse.Namespace) -> int:
    try:
        from xpuify.translate.extension import project, wheels
    except ModuleNotFoundError as error:
        raise XpuifyError(f"{error.name} is not installed; run `pip install 'xpuify[translate]'`") from None

    wheel = project.build(options.target, options.output, _tell, options.allow_missing)
    print(wheel)
    if options.install:
        wheels.install(wheel)
        _tell("Installed. Start programs that use it with `xpuify run`.")
    return 0


def _tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
