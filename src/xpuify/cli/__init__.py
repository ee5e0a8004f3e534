"""The `xpuify` command. Each subcommand is a module of this package, imported only when it is called.

A module's docstring is its help. It offers `configure(parser)` and `main(options) -> int`, or, if its arguments
are another program's, `pass_through(arguments) -> int` in place of `main`. Shell completion reads `configure`.
"""

import argparse
import gc
import importlib
import os
import sys
from collections.abc import Container, Sequence
from types import ModuleType

from xpuify import __version__
from xpuify.errors import XpuifyError

COMMANDS = {
    "assess": "report what stands between a project and an Intel GPU",
    "explain": "give the route for one API, package or rule, and the reason",
    "port": "make the source run on Intel, and still run on NVIDIA",
    "install": "install a CUDA project's dependencies, each by its route",
    "run": "run unmodified CUDA PyTorch code",
    "cc": "stand in for nvcc",
    "build": "build an unmodified PyTorch CUDA extension into a wheel",
    "verify": "record reference results, or compare a port with them",
    "tune": "choose each busy kernel's fastest variant, by measurement",
    "doctor": "check that this machine is ready",
    "fit": "size a model for a card",
    "cache": "show or clear the cache",
    "completion": "print the script that completes these commands in a shell",
}

_NEED_LINUX = ("run", "cc", "build", "verify", "tune", "doctor")
_HOW_TO_INSTALL = {
    "torch": "torch",
    "llvmlite": "'xpuify[translate]'",
    **dict.fromkeys(["cloudpickle", "numpy", "safetensors"], "'xpuify[verify]'"),
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if "_ARGCOMPLETE" in os.environ:
        _module("completion").complete()
    command = overview().parse_args(arguments[:1] or ["--help"]).command
    if command in _NEED_LINUX and sys.platform != "linux":
        return _fail(command, "it needs Linux; on Windows, run it under WSL2", 1)
    try:
        return _call(command, list(arguments[1:]))
    except XpuifyError as error:
        return _fail(command, str(error), error.exit_status)
    except ModuleNotFoundError as error:
        if (name := str(error.name).partition(".")[0]) not in _HOW_TO_INSTALL:
            raise
        return _fail(command, f"{name} is not installed; run `pip install {_HOW_TO_INSTALL[name]}`", 1)
    except BrokenPipeError:
        sys.stdout = None  # The reader has gone, as `head` does, so a last flush would fail too.
        return 141
    except OSError as error:
        return _fail(command, f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except KeyboardInterrupt:
        return 130


def _module(command: str) -> ModuleType:
    gc.disable()  # Importing makes many objects, and no garbage to look for among them.
    try:
        return importlib.import_module(f"{__name__}.{command}")
    finally:
        gc.freeze()
        gc.enable()


def _call(command: str, arguments: list[str]) -> int:
    module = _module(command)
    if hasattr(module, "pass_through"):
        return int(module.pass_through(arguments))
    parser = argparse.ArgumentParser(
        prog=f"xpuify {command}", description=module.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    module.configure(parser)
    return int(module.main(parser.parse_args(arguments)))


def overview(detailed: Container[str] = ()) -> argparse.ArgumentParser:
    """The parser of the commands' names, and of the options of those that are `detailed`."""
    parser = argparse.ArgumentParser(
        prog="xpuify",
        description="Find what stands between a CUDA project and an Intel GPU, and get it running there.",
        epilog="Start with `xpuify assess`. `xpuify COMMAND --help` has examples.",
    )
    parser.add_argument("--version", action="version", version=f"xpuify {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if name in detailed and hasattr(_module(name), "configure"):
            _module(name).configure(command)
    return parser


def _fail(command: str, message: str, status: int) -> int:
    print(f"xpuify {command}: {message}", file=sys.stderr)
    return status
