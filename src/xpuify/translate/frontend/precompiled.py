"""Headers that clang parses once. Parsing them is most of the time that a usual file takes."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from xpuify import cache
from xpuify.translate import toolchain

_EMPTY_HEADER = str(toolchain.INCLUDE / "xpuify/precompiled.h")
# The headers of which it is known what macros they read.
_KNOWN = re.compile(r"(cuda_runtime|torch/\w+|ATen/ATen|c10/.*)\.h|cub/.*")
_CONFIGURES = re.compile(r"[_a-z]|(AT|C10|CCCL|CUDA|CUB|THRUST|TORCH|USE|PY|Py|PYBIND11|FMT|GLOG)_|NDEBUG")
_CONFIGURES_NOTHING = re.compile(r"TORCH_EXTENSION_NAME|AT_PARALLEL_OPENMP|USE_CUDA|CUDA_HAS_FP16|\w+_EXPORTS")
_AFTER_PARSING = re.compile(r"-([Og].*|W(?!p,).*|w|pthread|Xclang=.*|f(PIC|wrapv|(no-)?(fast-math|strict-aliasing)))")


def may_configure(macro: str) -> bool:
    """Whether torch's or CUB's headers might read this macro. A project's own have other prefixes."""
    return bool(_CONFIGURES.match(macro)) and not _CONFIGURES_NOTHING.fullmatch(macro)


def flags(clang: Sequence[str], preprocessor: Sequence[str], headers: Sequence[str]) -> list[str]:
    """What brings in `headers` ready parsed, with exactly these settings; nothing if they do not compile."""
    folder = _made([*clang, *preprocessor], headers)
    return _loading(folder) if folder else []


def library_flags(clang: Sequence[str], preprocessor: Sequence[str], headers: Sequence[str]) -> list[str]:
    """The same, but of torch or CUB in the -isystem folders, one copy serves all projects that configure it alike."""
    system = [flag for flag in preprocessor if flag.startswith("-isystem")]
    folders = [Path(flag.removeprefix("-isystem")) for flag in system]
    if not all(_KNOWN.fullmatch(name) and any((folder / name).is_file() for folder in folders) for name in headers):
        return flags(clang, [flag for flag in preprocessor if not flag.startswith("-include")], headers)

    macros = {flag[2:].partition("=")[0]: flag for flag in preprocessor if flag.startswith(("-D", "-U"))}
    settings = [flag for name, flag in sorted(macros.items()) if may_configure(name)]
    language = [flag for flag in clang if not _AFTER_PARSING.fullmatch(flag)]
    folder = _made([*language, "-O2", "-fPIC", *settings, *system], headers)
    if folder is None or _is_shadowed(_inputs(folder), preprocessor):
        return []
    return [*_loading(folder), "-Xclang", "-fno-validate-pch"]  # clang would insist on the flags that were left out.


def _loading(folder: Path) -> list[str]:
    return ["-Xclang", "-include-pch", "-Xclang", str(folder / "headers.pch")]


def _made(command: list[str], headers: Sequence[str]) -> Path | None:
    def make(folder: Path) -> None:
        sources = [*(f"-include{each}" for each in headers), _EMPTY_HEADER]
        emit = ["-S", "-Xclang", "-emit-pch", "-fpch-instantiate-templates", "-w", "-MD", "-MF", f"{folder}/inputs"]
        subprocess.run([*command, *emit, *sources, "-o", folder / "headers.pch"], check=True, capture_output=True)
        inputs = (folder / "inputs").read_text().replace("\\\n", " ").replace("\\ ", "\0").split()[1:]
        (folder / "inputs").write_text("\n".join(each.replace("\0", " ") for each in inputs))
        (folder / "state").write_text(_state(folder))

    is_relative = any(re.match(r"-(I|isystem)[^/]", each) for each in command)
    name = cache.key(toolchain.fingerprint(), str(Path.cwd()) if is_relative else "", *command, *headers)
    try:
        folder = cache.entry("headers", name, make)
        if (state := _state(folder)) != (folder / "state").read_text():  # A header has changed since.
            folder = cache.entry("headers", cache.key(name, state), make)
    except subprocess.CalledProcessError:
        return None  # The compilation proper will say what is wrong.
    return folder


def _inputs(folder: Path) -> list[str]:
    return (folder / "inputs").read_text().splitlines()


def _state(folder: Path) -> str:
    times = [os.path.exists(file) and os.stat(file).st_mtime_ns for file in _inputs(folder)]  # noqa: PTH110, PTH116
    return cache.key(str(times))


def _is_shadowed(inputs: list[str], preprocessor: Sequence[str]) -> bool:
    """Whether a project's -I folders hold its own copy of one of the headers, such as another pybind11 or CUB."""
    system = [flag.removeprefix("-isystem") for flag in preprocessor if flag.startswith("-isystem")]
    own = {Path(flag[2:]).resolve() for flag in preprocessor if flag.startswith("-I")}
    names = {file[len(folder) + 1 :] for folder in system for file in inputs if file.startswith(f"{folder}/")}
    for folder in own - {Path(each).resolve() for each in system}:
        entries = {entry.name for entry in folder.glob("*")}
        if any(name.partition("/")[0] in entries and (folder / name).is_file() for name in names):
            return True
    return False
