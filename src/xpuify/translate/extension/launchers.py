"""Less work for a CUDA file's host pass, which only has to launch the kernels.

It would instantiate their bodies just as the device pass does, and then optimise a launch for each instance.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from xpuify import cache
from xpuify.scan.cuda.code import Code

_HEAD = rb"\b[^;{}#]*\)\s*(?:(?:const|noexcept)\s*)*\{"
_KERNEL = re.compile(rb"\b__global__" + _HEAD)
_DEVICE_FUNCTION = re.compile(rb"\b__(?:global|device)__" + _HEAD)
_BRACE_OR_DIRECTIVE = re.compile(rb"[{}]|^[ \t]*#[ \t]*(?!pragma\s+unroll)(\w+)", re.MULTILINE)
# Loops, and the libraries that hide them or that are slow unless they are inlined.
_COMPUTES = re.compile(
    rb"\b(for|goto|while(?!\s*\(\s*(0|false)\s*\))|\w*Tensor|thrust|vector|(unordered_)?map|numeric)\b|std::\w*sort"
)
_SPACES = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))


def host_flags(files: Iterable[Path]) -> list[str]:
    """For clang, given a source file and those of its headers that are the project's own."""
    flags, computes = [], False
    for file in files:
        code = Code(file.read_bytes())
        if (text := without_kernel_bodies(code)) != code.original:
            flags += ["-Xclang=-remap-file", f"-Xclang={file};{_stored(text)}"]
        computes |= host_computes(code)
    return flags + ["-O0"] * (not computes)


def without_kernel_bodies(code: Code) -> bytes:
    """All else stays at its offset."""
    return _blanked(code.original, _bodies(code.text, _KERNEL))


def host_computes(code: Code) -> bool:
    text = re.sub(rb"__host__\s+__device__|__device__\s+__host__", b"", code.text)
    return _COMPUTES.search(_blanked(text, _bodies(text, _DEVICE_FUNCTION))) is not None


def _bodies(text: bytes, head: re.Pattern[bytes]) -> Iterator[tuple[int, int]]:
    for found in head.finditer(text):
        line = text.rfind(b"\n", 0, found.start()) + 1
        is_in_macro = b"#" in text[line : found.start()] or text.endswith((b"\\\n", b"\\\r\n"), 0, line)
        is_in_macro |= text.count(b"(", 0, found.start()) != text.count(b")", 0, found.start())  # It may be quoted.
        if not is_in_macro and found[0].count(b"(") == found[0].count(b")") and (end := _end(text, found.end())):
            yield found.end(), end


def _end(text: bytes, start: int) -> int | None:
    """Where a body closes. None if that depends on the preprocessor, or a directive in it has lasting effects."""
    depth, conditions = 1, list[int]()
    for token in _BRACE_OR_DIRECTIVE.finditer(text, start):
        word = token[1] or token[0]
        if word in (b"{", b"}"):
            depth += 1 if word == b"{" else -1
            if depth == 0:
                return None if conditions else token.start()
        elif word.startswith(b"if"):
            conditions.append(depth)
        elif word not in (b"elif", b"else", b"endif") or conditions[-1:] != [depth]:
            return None
        elif word == b"endif":
            conditions.pop()
    return None


def _blanked(text: bytes, spans: Iterable[tuple[int, int]]) -> bytes:
    result = bytearray(text)
    for start, end in spans:
        result[start:end] = result[start:end].translate(_SPACES)
    return bytes(result)


def _stored(text: bytes) -> Path:
    return cache.entry("launchers", cache.key(text), lambda folder: (folder / "text").write_bytes(text)) / "text"
