"""The `nvcc` and `c++` that a build calls. They add our headers when compiling, and the bridge when linking."""

import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from xpuify import cache
from xpuify.errors import XpuifyError
from xpuify.translate import curand, toolchain
from xpuify.translate.extension import bridge, host, jobs, journal, standards, toolkit, umbrellas
from xpuify.translate.extension.installed import installed_torch
from xpuify.translate.extension.objects import Kept
from xpuify.translate.extension.pretence import COMPILE_IN

_SOURCES = (".cu", ".cpp", ".cc", ".cxx", ".c++", ".c")
_FORCED = ("-include", "--pre-include")
_TRANSLATOR = ("driver", "frontend", "include", "ir", "lower", "ptx", "extension/include")

# The bridge stands for these. What it lacks of them is refused by name, once the wheel is made, if it is really used.
_CUDA_LIBRARY = re.compile(
    r"(-l|/.*/lib)(c10_cuda|torch_cuda\w*|cuda|cudart(_static)?|cudadevrt|nccl|nvrtc|nvToolsExt"
    r"|cu(blas|blasLt|dnn|fft|rand|solver|sparse|tensor))(\.so|\.a)?"
)


def main(role: str, arguments: list[str]) -> int:
    if role == "nvcc":
        program = [sys.executable, "-P", "-m", "xpuify", "cc"]
        program += ["--allow-refused"] if os.environ.get(journal.ALLOW_MISSING) else []
    else:
        program = shlex.split(os.environ.get(toolkit.HOST_COMPILER, "")) or [toolchain.host_compiler()]
    arguments = list(_expanded(arguments))
    sources = [word for word in arguments if word.endswith(_SOURCES) and not word.startswith("-")]
    if sources:
        arguments = [*_include_flags(role), *arguments]
    if {"-c", "-dc"} & set(arguments) and "-o" in arguments and len(sources) == 1:
        return _compile(role, program, arguments, Path(sources[0]))
    if {"-shared", "--shared"} & set(arguments) or any(map(_CUDA_LIBRARY.fullmatch, arguments)):
        arguments = _with_bridge(role, arguments)
    return subprocess.run([*program, *arguments]).returncode


def _expanded(arguments: list[str]) -> Iterator[str]:
    """CMake keeps include folders and libraries in files, which it names after an @ or --options-file."""
    words = iter(arguments)
    for word in words:
        given = [word, next(words, "")] if word == "--options-file" else [word]
        file = Path(given[-1].removeprefix("@"))
        is_options = word.startswith(("@", "--options-file")) and file.is_file()
        yield from shlex.split(file.read_text()) if is_options else given


def _include_flags(role: str) -> list[str]:
    """As system folders, these keep this order whatever the build adds."""
    folders = toolkit.include_folders() + installed_torch().include_folders
    if role == "c++":  # NVIDIA's toolkit has CUB, Thrust and libcu++ in its one include folder.
        folders += [str(toolchain.INCLUDE), str(toolchain.cccl_headers())]
    return [f"-isystem{folder}" for folder in folders]


def _with_bridge(role: str, arguments: list[str]) -> list[str]:
    kept = [word for word in arguments if not _CUDA_LIBRARY.fullmatch(word)]
    if "-dlink" in arguments:
        return kept
    libraries = [bridge.library()]
    inputs = [Path(word) for word in kept if word.endswith((".o", ".a")) and Path(word).is_file()]
    if any(bridge.calls_blas(file.read_bytes()) for file in inputs):
        libraries.append(bridge.blas_library())
    if any(curand.is_called_by(file.read_bytes()) for file in inputs):
        kept.append(str(curand.archive()))
    # Torch's inline functions mean something else here, so the extension must call its own copies, not libtorch's.
    options = ["-Bsymbolic-functions"]
    if not journal.workspace():  # What is not a wheel stays on this machine, so it may name the cache.
        options += [f"-rpath={library.parent}" for library in libraries]
    flags = [word for option in options for word in ("-Xlinker", option)]
    return [*kept, *flags, *["-Wl,--as-needed"] * (role == "c++"), *map(str, libraries)]


def _compile(role: str, program: list[str], arguments: list[str], source: Path) -> int:
    if folder := os.environ.get(COMPILE_IN):
        os.chdir(folder)
    if role == "c++" and _last_optimisation(arguments) in ("-O2", "-O3"):
        # Python's own flags ask for debug information, which doubles the time and makes a wheel fifty times larger.
        arguments = [word for word in arguments if word != "-g"]

    output = Path(_value(arguments, "-o"))
    kept = None
    if workspace := journal.workspace():
        arguments = ["-MD" if word == "-MMD" else word for word in arguments]  # A project's -isystem folders count too.
        if "-MF" not in arguments:
            arguments = [*arguments, "-MD", "-MF", f"{output}.d"]
        translator = toolchain.fingerprint(*_TRANSLATOR)
        name = cache.key(str(Path.cwd()), str(toolkit.home()), translator, *program, *arguments)
        kept = Kept(workspace / "objects" / name, output, Path(_value(arguments, "-MF")))
        if (messages := kept.restore()) is not None:
            sys.stderr.write(messages)
            journal.record(journal.Compiled(str(source.absolute()), "unchanged", 0, messages))
            return 0

    arguments, note = _with_usable_standard(arguments, source)
    with jobs.turn():
        start = time.monotonic()
        status, messages = _run(role, program, arguments, source)
    messages = note + messages
    sys.stderr.write(messages)
    if kept and not status:
        kept.store(messages)
    outcome: journal.Outcome = "failed" if status else "compiled"
    journal.record(journal.Compiled(str(source.absolute()), outcome, time.monotonic() - start, messages))
    return status


def _with_usable_standard(arguments: list[str], source: Path) -> tuple[list[str], str]:
    year = installed_torch().oldest_standard
    raised = standards.at_least(year, arguments)
    if raised == arguments or not (source.is_file() and umbrellas.includes_a_library(source, _own_folders(arguments))):
        return arguments, ""
    return raised, f"warning: xpuify: the project asks for an older C++ than torch takes, and gets C++{year}\n"


def _run(role: str, program: list[str], arguments: list[str], source: Path) -> tuple[int, str]:
    """The compiler's status and messages. Shortcuts come first, and an error is believed only without them."""

    def attempt(*more: str) -> tuple[int, str]:
        done = subprocess.run([*program, *arguments, *more], stderr=subprocess.PIPE, text=True, errors="replace")
        return done.returncode, done.stderr

    if source.suffix == ".c" or not source.is_file() or any(word.startswith(_FORCED) for word in arguments):
        return attempt()
    folders = _own_folders(arguments)
    macros = [word[2:].partition("=")[0] for word in arguments if word.startswith("-D")]
    headers = umbrellas.choose(source, folders, macros)
    if headers and role == "nvcc":
        from xpuify.translate.extension import launchers

        flags = launchers.host_flags(umbrellas.own_files(source, folders))
        escaped = (shlex.quote(flag).replace(",", "\\,") for flag in flags)
        status, messages = attempt(*_each("--precompile", headers), *_each("-Xcompiler", escaped))
        if "did not compile" not in messages or "file not found" in messages:
            return status, messages
        return attempt(*_each("--precompile", umbrellas.choose(source, folders, macros, may_add=False)))
    if headers and host.compiled_by_clang(arguments, source, Path(_value(arguments, "-o")), headers):
        return 0, ""
    return attempt()


def _each(option: str, values: Iterable[str]) -> list[str]:
    return [f"{option}={value}" for value in values]


def _own_folders(arguments: list[str]) -> list[Path]:
    libraries = {Path(folder).resolve() for folder in (*installed_torch().include_folders, str(toolchain.INCLUDE))}
    named = [Path(word[2:] or following) for word, following in pairwise([*arguments, ""]) if word.startswith("-I")]
    return [folder for folder in named if folder.resolve() not in libraries]


def _last_optimisation(arguments: list[str]) -> str:
    return next((word for word in reversed(arguments) if word.startswith("-O")), "-O0")


def _value(arguments: list[str], option: str) -> str:
    return arguments[arguments.index(option) + 1]


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1], sys.argv[2:]))
    except XpuifyError as error:
        sys.exit(f"xpuify: error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
