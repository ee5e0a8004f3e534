"""The two files that the runtime reads: a program's device image, and one lowered kernel.

Both start with lines of words that describe them, so that the C++ side needs no parser beyond `>>`.
"""

import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from xpuify.errors import InputError

_IMAGE, _KERNEL = struct.Struct("<8sQQ"), struct.Struct("<8sIII")
_IMAGE_MAGIC, _KERNEL_MAGIC = b"XPUIFY01", b"XPUIFYK1"


@dataclass
class Image:
    manifest: list[list[str]] = field(default_factory=list)
    blobs: bytearray = field(default_factory=bytearray)

    def add(self, *words: object, blob: bytes | None = None) -> None:
        place = [] if blob is None else [len(self.blobs), len(blob)]
        self.manifest.append([str(word) for word in [*words, *place]])
        self.blobs += blob or b""

    def entry(self, kind: str) -> list[str] | None:
        return next((words[1:] for words in self.manifest if words[0] == kind), None)

    def add_code(self, text: str) -> None:
        self.add("code", blob=zlib.compress(text.encode(), 1))

    def code(self) -> str:
        """The device code, as unoptimised LLVM IR for NVPTX."""
        start, length = map(int, self.entry("code") or ())
        return zlib.decompress(self.blobs[start : start + length]).decode()

    def __bytes__(self) -> bytes:
        manifest = _lines(self.manifest)
        total = _IMAGE.size + len(manifest) + len(self.blobs)
        return _IMAGE.pack(_IMAGE_MAGIC, total, len(manifest)) + manifest + self.blobs

    @classmethod
    def read(cls, data: bytes) -> "Image":
        for image in cls.all_in(data):
            return image
        raise InputError("this is not a device image of xpuify's; rebuild the program with `xpuify cc`")

    @classmethod
    def all_in(cls, data: bytes) -> Iterator["Image"]:
        """The images in an object file, an archive or a program."""
        start = data.find(_IMAGE_MAGIC)
        while 0 <= start <= len(data) - _IMAGE.size:
            _, total, length = _IMAGE.unpack_from(data, start)
            body = start + _IMAGE.size
            whole = data.startswith(b"id ", body) and start + total <= len(data)
            if whole:
                lines = data[body : body + length].decode().splitlines()
                yield cls([line.split() for line in lines], bytearray(data[body + length : start + total]))
            start = data.find(_IMAGE_MAGIC, start + total if whole else body)


@dataclass
class LoweredKernel:
    metadata: list[list[str]]
    spirv: bytes

    def entry(self, kind: str) -> list[str]:
        return next(words[1:] for words in self.metadata if words[0] == kind)

    def __bytes__(self) -> bytes:
        metadata = _lines(self.metadata)
        body = metadata + self.spirv
        return _KERNEL.pack(_KERNEL_MAGIC, zlib.crc32(body), len(metadata), len(self.spirv)) + body

    @classmethod
    def read(cls, data: bytes) -> "LoweredKernel":
        end = _KERNEL.size + _KERNEL.unpack_from(data)[2]
        return cls([line.split() for line in data[_KERNEL.size : end].decode().splitlines()], data[end:])


def _lines(lines: Iterable[Iterable[str]]) -> bytes:
    return "".join(" ".join(words) + "\n" for words in lines).encode()
