"""The names and headers of CUDA, its libraries and PyTorch's CUDA side, as the catalog lists them."""

import re
from collections.abc import Iterator
from functools import cache

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from xpuify.catalog.cuda_parts import Kind, Part, by_header, by_name, parts
from xpuify.catalog.globs import stem
from xpuify.catalog.terms import Risk
from xpuify.scan.cuda.code import Code
from xpuify.scan.cuda.rule import hit, kernel_rule
from xpuify.scan.cuda.warps import ARCHITECTURE, WARP_INTRINSIC
from xpuify.scan.facts import Hit

DEVICE_CODE = kernel_rule(
    name="cuda-device-code",
    title="CUDA's additions to C++",
    risk=Risk.SAFE,
    rung=1,
    why="Only a CUDA compiler knows its qualifiers, thread indices, shared memory, atomics and intrinsics.",
    fix="Leave it as it is, and compile it with `xpuify build` or `xpuify cc`.",
    example="__device__ void count(int* total) { atomicAdd(total, 1); }\n",
)

SWITCH = kernel_rule(
    name="cuda-build-switch",
    title="Code that is compiled only with CUDA",
    risk=Risk.SAFE,
    rung=1,
    why="A build that finds no CUDA leaves this code out without a word, and the work fails or stays on the CPU.",
    fix="Build with `xpuify build`, under which the project finds a CUDA compiler.",
    example="#ifdef WITH_CUDA\nvoid forward_gpu();\n#endif\n",
)

RUNTIME = kernel_rule(
    name="cuda-runtime-api",
    title="CUDA runtime API",
    risk=Risk.SAFE,
    rung=1,
    why="NVIDIA's runtime finds no device on an Intel GPU. xpuify's runtime serves the same calls through SYCL.",
    fix="Leave it as it is, and compile it with `xpuify build` or `xpuify cc`.",
    example="void wait() { cudaDeviceSynchronize(); }\n",
)

TORCH = kernel_rule(
    name="cuda-torch-cpp-api",
    title="PyTorch's CUDA API in C++",
    risk=Risk.SAFE,
    rung=1,
    why="XPU torch has no CUDA streams or guards, and `is_cuda()` is false for its tensors.",
    fix="Build with `xpuify build`, whose headers point these at XPU. By hand, use `c10::xpu` and `is_xpu()`.",
    example="auto stream = at::cuda::getCurrentCUDAStream();\n",
)

LIBRARY = kernel_rule(
    name="cuda-library",
    title="CUDA library that xpuify supplies",
    risk=Risk.RUNTIME,
    rung=2,
    why="xpuify compiles it or maps it to Intel's libraries, where rounding and speed can differ.",
    fix="Compile it with `xpuify build` or `xpuify cc`, then compare results with `xpuify verify`.",
    example="#include <cub/block/block_scan.cuh>\n",
)

REFUSED_LIBRARY = kernel_rule(
    name="cuda-library-refused",
    title="Library for NVIDIA GPUs only",
    risk=Risk.BLOCKER,
    rung=2,
    why="It ships as NVIDIA binaries or is written for NVIDIA's hardware, so the translator refuses it.",
    fix="Replace the calls with the same operation in torch, or with Intel's library for it.",
    example="#include <cudnn.h>\n",
)

REFUSED_FEATURE = kernel_rule(
    name="cuda-feature-refused",
    title="Feature of NVIDIA's hardware or driver",
    risk=Risk.BLOCKER,
    rung=3,
    why="The translator has nothing to map it to, and refuses it at build time.",
    fix="Rewrite this part without it, or leave it out of the build.",
    example='void load(CUmodule* module) { cuModuleLoad(module, "kernel.cubin"); }\n',
)

_SUPPLIED = {
    Kind.LANGUAGE: DEVICE_CODE,
    Kind.WARP: WARP_INTRINSIC,
    Kind.ARCHITECTURE: ARCHITECTURE,
    Kind.SWITCH: SWITCH,
    Kind.RUNTIME: RUNTIME,
    Kind.TORCH: TORCH,
    Kind.LIBRARY: LIBRARY,
}

_QUALIFIED_NAME = re.compile(rb"(?<![\w$])\w++(?:::\w++){0,16}")
_UNLISTABLE_TORCH = re.compile(rb"\.cuda(?=\(\))|TORCH_LIBRARY_IMPL\(\s*\w+,\s*(?:Autograd|Autocast|Sparse)?CUDA\b")
_SWITCH_END = re.compile(rb"_CUDA\b")
_SWITCH_START = re.compile(rb"\b(?:[A-Z0-9_]*_)?(?:WITH|USE|HAVE|HAS|ENABLE)\Z")
_GRID_SYNC = re.compile(rb"this_grid\(\)\.sync\(|sync\((?:\w+::)?(?:this_)?grid\b|grid\.sync\(")


def find(code: Code) -> Iterator[tuple[Hit, bool]]:
    """Each hit, and whether it would tell, alone, that the file uses CUDA."""
    for span, header in code.includes():
        if part := by_header(header):
            yield _use(span, header, part), True

    read_to = 0
    for _, start, _ in _stems().find_matches_as_indexes(code.text):
        match = _QUALIFIED_NAME.match(code.text, start) if start >= read_to else None
        if match and (known := by_name(match[0].decode())):
            read_to = match.end()
            yield _use(match.span(), match[0].decode(), known[0]), known[1]

    for match in _UNLISTABLE_TORCH.finditer(code.text):
        yield hit(match.span(), TORCH, "Tensor::cuda" if match[0] == b".cuda" else "TORCH_LIBRARY_IMPL"), True
    for match in _SWITCH_END.finditer(code.text):
        if lead := _SWITCH_START.search(code.before(match.start(), 60)):
            yield hit((match.start() - len(lead[0]), match.end()), SWITCH, lead[0] + match[0]), True
    if b"cooperative_groups" in code.text:
        for match in _GRID_SYNC.finditer(code.text):
            note = "Split the kernel in two here, and launch one after the other."
            yield hit(match.span(), REFUSED_FEATURE, "grid-wide synchronisation", note), False


def _use(span: tuple[int, int], name: str, part: Part) -> Hit:
    if part.kind is Kind.FEATURE:
        return hit(span, REFUSED_FEATURE, name, part.instead)
    if part.kind is Kind.LIBRARY:
        return hit(span, REFUSED_LIBRARY if part.instead else LIBRARY, part.name, part.instead)
    return hit(span, _SUPPLIED[part.kind], name)


@cache
def _stems() -> BytesAhoCorasick:
    globs = [glob for part in parts().values() for glob in part.names + part.common_names]
    return BytesAhoCorasick([stem(glob).encode() for glob in globs], matchkind=MatchKind.LeftmostFirst)
