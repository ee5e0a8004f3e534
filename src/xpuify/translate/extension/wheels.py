"""Checking the wheel that a project's build made, and preparing it to be imported."""

import ast
import io
import json
import re
import subprocess
import sys
import tokenize
import zipfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerNeedSection
from elftools.elf.sections import SymbolTableSection
from wheel.wheelfile import WheelFile

from xpuify import __version__
from xpuify.catalog import cuda_parts
from xpuify.errors import XpuifyError
from xpuify.files import write_atomically
from xpuify.translate.extension import bridge
from xpuify.translate.extension.installed import installed_torch
from xpuify.translate.image import Image

MARKER = "xpuify-build.json"
BUILD_TAG = "1xpuify"  # So that the file never replaces, or is taken for, the project's CUDA wheel.

_NVCC_MAGIC = (0xBA55ED50).to_bytes(4, "little")
_CUDA_SYMBOL = re.compile(r"(cu[A-Z]|cu(da|blas|dnn|fft|rand|solver|sparse|tensor)[A-Z]|nccl|nvrtc|.*torch_.*cuda)")
_TORCH_CUDA_SYMBOL = re.compile(r"_ZN\w*?(2at|3c10)4cuda")

_LOADER = '''"""Loads the extension that xpuify built."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

{activation}
spec = spec_from_file_location(__name__, Path(__file__).with_name({library!r}))
sys.modules[__name__] = module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])
'''


def finish(built: Path, output: Path) -> Path:
    """Write the checked and prepared wheel into the folder `output`."""
    with zipfile.ZipFile(built) as archive:
        members = {member.filename: member for member in archive.infolist() if not member.is_dir()}
        files = {name: archive.read(name) for name in members}
    project, version, *tags = built.name.split("-")
    libraries = {name: data for name, data in files.items() if data.startswith(b"\x7fELF")}
    blas = any(bridge.BLAS_NAME.encode() in data for data in libraries.values())
    _check(project, libraries, [bridge.library(), *([bridge.blas_library()] if blas else [])])

    versions = {"torch": installed_torch().version, "xpuify": __version__}
    activation = (
        f'__import__("importlib").import_module("{__package__}.loading")'
        f".activate({project!r}, torch={versions['torch']!r}, xpuify={__version__!r}, blas={blas})"
    )
    _activate_before(libraries, files, activation)
    info = next(name.removesuffix("/WHEEL") for name in files if name.endswith(".dist-info/WHEEL"))
    files[f"{info}/{MARKER}"] = json.dumps({"format": 1, **versions}).encode()
    description = re.sub(rb"(?m)^Build: .*\n", b"", files[f"{info}/WHEEL"])
    files[f"{info}/WHEEL"] = description.rstrip() + f"\nBuild: {BUILD_TAG}\n".encode()
    del files[f"{info}/RECORD"]

    draft = built.with_name("-".join([project, version, BUILD_TAG, *tags[-3:]]))
    with WheelFile(draft, "w") as wheel:
        for name, data in files.items():
            wheel.writestr(members.get(name, name), data)
    output.mkdir(parents=True, exist_ok=True)
    write_atomically(output / draft.name, draft.read_bytes())
    return output / draft.name


def _check(project: str, libraries: dict[str, bytes], ours: list[Path]) -> None:
    defined: set[str] = set()
    needed: set[str] = set()
    for name, data in libraries.items():
        elf = ELFFile(io.BytesIO(data))
        if (device_code := elf.get_section_by_name(".nv_fatbin")) and device_code.data().startswith(_NVCC_MAGIC):
            raise XpuifyError(
                f"{name} was compiled by NVIDIA's nvcc, and the build only packed it; "
                "remove it from the project, or set the project's switch for building from source"
            )
        if elf.get_section_by_name(".dynamic") and any(Image.all_in(data)) and not _calls_bridge(elf):
            raise XpuifyError(
                f"{name} is not linked to the bridge to torch, so its kernels would not run on torch's queue; "
                "have the project link it with the compiler that $CXX names"
            )
        _read_symbols(elf, defined, needed)
    if not any(any(Image.all_in(data)) for data in libraries.values()):
        raise XpuifyError(
            f"the build of {project} compiled no CUDA, so its wheel would leave the GPU idle; set the project's switch "
            "for building its kernels. If it compiles them on first use, install it with pip and use `xpuify run`"
        )
    for library in ours:
        _read_symbols(ELFFile(io.BytesIO(library.read_bytes())), defined, set())
    missing = sorted(name for name in needed - defined if _CUDA_SYMBOL.match(name) or _TORCH_CUDA_SYMBOL.match(name))
    if missing:
        names = subprocess.run(["c++filt", "-p", *missing], capture_output=True, text=True, check=True).stdout
        lines = (f"  {name}: {_route(name)}" for name in names.splitlines())
        raise XpuifyError("\n".join([f"{project} calls what has no translation for Intel GPUs:", *lines]))


def _calls_bridge(elf: ELFFile) -> bool:
    """The runtime's symbols have versions only when the bridge is what the linker found them in."""
    versions = elf.get_section_by_name(".gnu.version_r")
    if not isinstance(versions, GNUVerNeedSection):
        return False
    return any(library.name == bridge.NAME for library, _ in versions.iter_versions())


def _read_symbols(elf: ELFFile, defined: set[str], needed: set[str]) -> None:
    table = elf.get_section_by_name(".dynsym")
    for symbol in table.iter_symbols() if isinstance(table, SymbolTableSection) else ():
        if symbol["st_shndx"] != "SHN_UNDEF":
            defined.add(symbol.name)
        elif symbol["st_info"]["bind"] != "STB_WEAK":
            needed.add(symbol.name)


def _route(name: str) -> str:
    found = cuda_parts.by_name(name)
    return (found and found[0].instead) or "use torch's own operators for this part"


def _activate_before(libraries: Iterable[str], files: dict[str, bytes], activation: str) -> None:
    """A library for another torch fails to load with an unreadable symbol, so Python must check first."""
    packages = set()
    for library in map(PurePosixPath, libraries):
        enclosing = (f"{folder}/__init__.py" for folder in reversed(library.parents))
        if package := next((name for name in enclosing if name in files), None):
            packages.add(package)
        elif f"PyInit_{(module := library.name.partition('.')[0])}".encode() in files[str(library)]:
            hidden = library.with_name(f"{module}.xpuify.so")  # Python would prefer the library to its loader.
            files[str(hidden)] = files.pop(str(library))
            loader = _LOADER.format(activation=activation, library=hidden.name)
            files[str(library.with_name(f"{module}.py"))] = loader.encode()
    for package in packages:
        files[package] = starting_with(activation, files[package])


def starting_with(statement: str, source: bytes) -> bytes:
    """The module, with `statement` as early as Python allows."""
    encoding = tokenize.detect_encoding(io.BytesIO(source).readline)[0]
    lines = io.StringIO(source.decode(encoding), newline=None).readlines()
    module = ast.parse(source)
    leading = module.body[: ast.get_docstring(module) is not None]
    leading += [node for node in module.body if isinstance(node, ast.ImportFrom) and node.module == "__future__"]
    comments = next((index for index, line in enumerate(lines) if not line.startswith("#")), len(lines))
    place = max([comments, *(node.end_lineno or 0 for node in leading)])
    before = "".join(lines[:place]).removesuffix("\n")
    return "".join([before, "\n" * bool(place), statement, "\n", *lines[place:]]).encode(encoding)


def install(wheel: Path) -> None:
    """The wheel alone: its requirements name CUDA packages, and could make pip replace an XPU torch."""
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index", "--force-reinstall"]
    done = subprocess.run([*command, str(wheel)], capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise XpuifyError(f"{wheel} is built, but pip did not install it:\n{done.stderr.strip()}")
