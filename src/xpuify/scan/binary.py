"""Files that were compiled for NVIDIA GPUs, or that link to CUDA. None is ever held in memory whole."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from xpuify.catalog.cuda_parts import by_link
from xpuify.catalog.terms import Area, Risk, Route
from xpuify.scan.facts import Hit
from xpuify.scan.rule import Rule
from xpuify.scan.source import Unreadable, as_utf8

LINKED = Rule(
    name="binary-links-cuda",
    title="Compiled code that needs CUDA",
    area=Area.BINARY,
    risk=Risk.BLOCKER,
    tier=5,
    rung=2,
    route=Route.BOUNDARY,
    why="It loads NVIDIA's libraries or holds kernels in NVIDIA's machine code, and xpuify translates only source.",
    fix="Get its source, and rebuild it with `xpuify build` or `xpuify cc`.",
    example="!<arch>\n.nv_fatbin\0",
    example_path="libkernels.a",
)

KERNELS = Rule(
    name="binary-kernels",
    title="Kernels compiled for NVIDIA GPUs",
    area=Area.BINARY,
    risk=Risk.BLOCKER,
    tier=5,
    rung=3,
    route=Route.BOUNDARY,
    why="Only NVIDIA's driver loads a cubin, a fatbin or a PTX module.",
    fix="Compile the kernels' source with `xpuify cc`, and launch them with `<<<...>>>`.",
    example=".version 8.0\n.target sm_80\n",
    example_path="kernels.ptx",
)

ENGINE = Rule(
    name="binary-engine",
    title="TensorRT engine",
    area=Area.BINARY,
    risk=Risk.BLOCKER,
    tier=5,
    rung=2,
    route=Route.BOUNDARY,
    why="It is a model compiled for one kind of NVIDIA GPU, and cannot be converted back.",
    fix="Start from the model that it was built from, and run that with torch on XPU or with OpenVINO.",
    example="ftrt\0\0\0\0",
    example_path="model.engine",
)

_CANDIDATE = re.compile(r"(?i)\.(?:so(?:\.\d+)*|pyd|dll|exe|a|lib|o|cubin|fatbin|ptx|engine|plan|trt)$")
_HEAD_BYTES = 64 << 10
_CHUNK_BYTES = 4 << 20
_LONGEST_MARK = 64

_LFS_POINTER = b"version https://git-lfs"
_PTX = re.compile(rb"\.version\s+\d+\.\d|\.target\s+sm_|\.entry\s")
_EMBEDDED = "embedded kernels"
_KERNEL_SECTIONS = (b".nv_fatb", b"__nv_relfatbin")  # A Windows section's name is cut to eight letters.
_TRANSLATED = b"XPUIFY"  # How the kernels that `xpuify cc` embeds begin.
_DLL = re.compile(rb"(?<=[^a-zA-Z])([a-zA-Z][a-zA-Z_]{2,20}?)(?:64)?(?:_\d+){0,2}\.dll\0\Z")


def is_binary_candidate(name: str) -> bool:
    """Programs have no suffix, so also pass `read_binary` any file that starts as an ELF file does."""
    return bool(_CANDIDATE.search(name))


def read_binary(path: Path) -> Iterable[Hit]:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        if hit := _compiled_for_nvidia(path.suffix.lower(), head):
            return [hit]
        if head.startswith(_LFS_POINTER):
            raise Unreadable("a Git LFS pointer, whose content was not downloaded")
        if head.startswith(b"\x7fELF"):
            needs = _elf_needs(file)
        elif head.startswith((b"MZ", b"!<arch>\n")):
            needs = list(_marks(file))
        else:
            needs = []
    names = list(dict.fromkeys(needs))
    return [Hit(0, 0, LINKED, names[0], note=f"Found in it: {', '.join(names)}.")] if names else []


def _compiled_for_nvidia(suffix: str, head: bytes) -> Hit | None:
    """Other programs also save `.ptx`, `.engine` and `.plan` files, as text or as zip archives."""
    absent = head.startswith(_LFS_POINTER)
    if suffix in (".cubin", ".fatbin") or (suffix == ".ptx" and (absent or _PTX.search(as_utf8(head)))):
        return Hit(0, 0, KERNELS, suffix)
    opaque = head.startswith((b"ptrt", b"ftrt")) or (b"\0" in head and not head.startswith(b"PK"))
    if suffix == ".trt" or (suffix in (".engine", ".plan") and (absent or opaque)):
        return Hit(0, 0, ENGINE, suffix)
    return None


def _elf_needs(file: BinaryIO) -> list[str]:
    """Its headers say what it links to. A library that it merely names may be one that it can do without."""
    from elftools.common.exceptions import ELFError  # Slow to import, and most projects ship no binary.
    from elftools.elf.dynamic import DynamicSegment
    from elftools.elf.elffile import ELFFile

    try:
        elf = ELFFile(file)
        dynamic = [segment for segment in elf.iter_segments() if isinstance(segment, DynamicSegment)]
        needed = [vars(tag)["needed"] for segment in dynamic for tag in segment.iter_tags("DT_NEEDED")]
        section_names = b""
        if elf.num_sections():
            table = elf.get_section(elf.get_shstrndx())
            file.seek(table["sh_offset"])
            section_names = file.read(min(table["sh_size"], _CHUNK_BYTES))
        if b".nv_fatbin\0" in section_names and (kernels := elf.get_section_by_name(".nv_fatbin")):
            file.seek(kernels["sh_offset"])
            if file.read(len(_TRANSLATED)) == _TRANSLATED:
                return []
    except (ELFError, ValueError, OverflowError, AssertionError, OSError) as error:
        raise Unreadable("a damaged ELF file") from error

    # auditwheel adds a hash to the name of each library that it bundles.
    found = [name for name in needed if by_link(re.sub(r"^lib|(?:-[0-9a-f]{8})?\.so.*", "", name))]
    has_kernels = elf["e_machine"] == "EM_CUDA" or any(mark in section_names for mark in _KERNEL_SECTIONS)
    return [*found, _EMBEDDED] if has_kernels else found


def _marks(file: BinaryIO) -> Iterator[str]:
    """What a Windows binary or a static library names anywhere within it."""
    file.seek(0)
    overlap = b""
    while chunk := file.read(_CHUNK_BYTES):
        chunk = overlap + chunk
        overlap = chunk[-_LONGEST_MARK:]
        if any(mark in chunk for mark in _KERNEL_SECTIONS):
            yield _EMBEDDED
        if b"\0cudaMalloc\0" in chunk or b"\0cudaLaunchKernel\0" in chunk:
            yield "calls to CUDA's runtime"
        for suffix in re.finditer(rb"\.dll\0", chunk):
            dll = _DLL.search(chunk, max(0, suffix.start() - _LONGEST_MARK), suffix.end())
            if dll and by_link(dll[1].decode().replace("nvcuda", "cuda")):
                yield dll[0].strip(b"\0").decode()
