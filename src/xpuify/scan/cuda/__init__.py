"""The reader of CUDA, C and C++."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from ahocorasick_rs import BytesAhoCorasick

from xpuify.catalog.cuda_parts import parts
from xpuify.catalog.globs import stem
from xpuify.catalog.terms import Route
from xpuify.scan.cuda import kernels, names, ptx, strings, tuning, warps
from xpuify.scan.cuda.code import Code
from xpuify.scan.cuda.kernels import looks_like_kernel
from xpuify.scan.facts import Fact, Hit
from xpuify.scan.source import Source

__all__ = ["SUFFIXES", "looks_like_kernel", "read"]

SUFFIXES = frozenset(
    {".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".c++", ".h", ".hh", ".hpp", ".hxx", ".inl", ".inc", ".ipp", ".tpp"}
)

# Text that rules look for, beyond the catalog's names and headers.
_OTHER_SIGNS = (
    *(b"__global__", b"<<<", b"<< <", b"threadIdx.", b"blockIdx.", b".cuda()", b"_CUDA", b"TORCH_LIBRARY_IMPL"),
    *(b"asm(", b"asm (", b"asm v", b"asm__", b'"cuda', b'"libcu', b'"libn', b'"nv', b".entry "),
)
_CHOOSES_HIP = re.compile(rb"#[ \t]*(?:el)?if[^\n]{0,200}(?:USE_ROCM|(?:USE|WITH)_HIP|__HIP)")


def read(source: Source) -> Iterable[Fact]:
    named_cuda = bool({".cu", ".cuh"}.intersection(source.path.suffixes))
    if not named_cuda and not _signs().find_matches_as_indexes(source.text):
        return []

    code = Code(source.text)
    named = list(names.find(code))
    hits = [*kernels.find(code), *ptx.find(code), *strings.find(code)]
    if not named_cuda and not _uses_cuda(code, hits + [hit for hit, telling in named if telling]):
        return []
    hits += [*(hit for hit, _ in named), *warps.find(code), *tuning.find(code)]
    return [_with_condition(hit, code) for hit in _first_of_each_line(hits, source)]


@cache
def _signs() -> BytesAhoCorasick:
    """A file with none of these is not read any further."""
    listed = [stem(glob).encode() for part in parts().values() for glob in part.names + part.headers]
    return BytesAhoCorasick([*listed, *_OTHER_SIGNS])


def _uses_cuda(code: Code, telling: list[Hit]) -> bool:
    """AMD's HIP has the same language, so a file that includes it must also name CUDA, or choose between the two."""
    headers = [header for _, header in code.includes()]
    if any(header.startswith("hip/") for header in headers):
        names_cuda = b"cuda" in code.text.lower() or any("cuda" in header for header in headers)
        if not names_cuda and not _CHOOSES_HIP.search(code.text):
            return False
    return bool(telling) or b"threadIdx.x" in code.text or b"blockIdx.x" in code.text


def _first_of_each_line(hits: list[Hit], source: Source) -> Iterable[Hit]:
    """A line such as `cudaMemcpy(a, b, n, cudaMemcpyHostToDevice)` is one finding, not two."""
    firsts: dict[tuple[int, str, str], Hit] = {}
    for hit in sorted(hits, key=lambda hit: hit.start):
        firsts.setdefault((source.line_at(hit.start), hit.rule.name, hit.note), hit)
    return firsts.values()


def _with_condition(hit: Hit, code: Code) -> Hit:
    """What is refused may be easy to leave out of the build."""
    if hit.rule.route is Route.BOUNDARY and (condition := code.condition_at(hit.start)):
        return replace(hit, note=f"{hit.note} It is compiled only under `{condition}`.".lstrip())
    return hit
