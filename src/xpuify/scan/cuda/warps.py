"""Code that counts on NVIDIA's warps and generations."""

import re
from collections.abc import Iterator

from xpuify.catalog.terms import Risk
from xpuify.scan.cuda.code import Code
from xpuify.scan.cuda.rule import hit, kernel_rule
from xpuify.scan.facts import Hit

WARP_INTRINSIC = kernel_rule(
    name="cuda-warp-intrinsic",
    title="Warp shuffle or vote",
    risk=Risk.RUNTIME,
    rung=3,
    why="Intel's driver picks a sub-group of 8, 16 or 32 lanes, and a shuffle written for 32 is then silently wrong.",
    fix="Compile it with xpuify, which requires 32 lanes for such a kernel. In SYCL, set `reqd_sub_group_size(32)`.",
    example="__device__ float next(float x, unsigned mask) { return __shfl_down_sync(mask, x, 1); }\n",
)

MASK = kernel_rule(
    name="cuda-warp-mask",
    title="Lane mask of 32 bits",
    risk=Risk.RUNTIME,
    rung=3,
    why="It names 32 lanes. SYCL's group operations take no mask, and expect every lane to join in.",
    fix="Compile it with xpuify, which honours masks. In SYCL, make every lane of the sub-group reach the call.",
    example="#define FULL_MASK 0xffffffff\n",
)

WIDTH = kernel_rule(
    name="cuda-warp-size",
    title="Hard-coded warp size",
    risk=Risk.RUNTIME,
    rung=3,
    why="Every Intel GPU has sub-groups of 32 lanes, but a kernel gets them only by requiring them.",
    fix="Compile it with xpuify, which requires 32 lanes wherever a kernel uses warp operations.",
    example="__device__ int lane() { return threadIdx.x % 32; }\n",
)

LOCK_STEP = kernel_rule(
    name="cuda-warp-lock-step",
    title="Reduction that counts on a warp running in lock-step",
    risk=Risk.RUNTIME,
    rung=3,
    why="Threads exchange values through `volatile` memory with no barrier, which is a race in a narrower sub-group.",
    fix="Put `__syncwarp()` between the steps, or use shuffles. NVIDIA's GPUs have needed that too since Volta.",
    example="__device__ void add(volatile float* sums, int i) { sums[i] += sums[i + 16]; }\n",
)

ARCHITECTURE = kernel_rule(
    name="cuda-architecture-test",
    title="Test of NVIDIA's compute capability",
    risk=Risk.VERSION_SENSITIVE,
    rung=3,
    why="An Intel GPU has no compute capability, so the branch is chosen by the one that xpuify reports.",
    fix="Check that the chosen branch holds nothing that the translator refuses.",
    example="#if __CUDA_ARCH__ >= 800\n#endif\n",
)

_MASKS = re.compile(
    rb"""_sync\(\s*+(?P<argument>0[xX][0-9a-fA-F]++|~0|-1)[uUlL]*+\s*,
       | (?:mask|Mask|MASK)\w{0,40}+[ \t]*+[=({]?\s*+(?P<constant>0[xX][fF]{8})[uU]?\b""",
    re.VERBOSE,
)
_WIDTH_CONSTANT = re.compile(
    rb"(?:warp|Warp|WARP)(?:_?(?:size|Size|SIZE|width|Width|WIDTH|threads|Threads|THREADS))?[ \t]*+[=({]?\s*+32[uU]?\b"
)
_LANE_ARITHMETIC = re.compile(rb"(?:[%/]\s*+32|&\s*+(?:31|0[xX]1[fF])|>>\s*+5)[uU]?\b(?!\.)")
_OF_A_THREAD = re.compile(
    rb"(?i)(?:thread\w*(?:\.[xyz]|\(\))?|blockDim\.[xyz]|\bt(?:id)?x|\btid|lane\w*)(?:\s*\+\s*31)?[\s)]*\Z"
    rb"|(?:lane|warp|\bwid)\w*\s*=[^;=]*\Z"
)
_HALVING_LOOP = re.compile(rb"=\s*+16\s*+;[^;\n]{1,40};\s*+\w+\s*+(?:>>=\s*1|/=\s*2)[^;]{0,200}?__shfl")
_LOCK_STEP = re.compile(rb"\]\s*\+?=[^;\n]{1,100}?\[\s*\w+(?:\.x)?\s*\+\s*16\s*\][^;\n]{0,20};(?!\s*__sync)")
_CAPABILITY = re.compile(rb"(?:\.|->)major\b")


def find(code: Code) -> Iterator[Hit]:
    for match in _MASKS.finditer(code.text):
        literal = "argument" if match["argument"] else "constant"
        yield hit(match.span(literal), MASK, match[literal].lower())
    for match in _WIDTH_CONSTANT.finditer(code.text):
        yield hit(match.span(), WIDTH, "a constant of 32")
    for match in _LANE_ARITHMETIC.finditer(code.text):
        if _OF_A_THREAD.search(code.before(match.start(), 80)):
            yield hit(match.span(), WIDTH, "lane arithmetic")
    for match in _HALVING_LOOP.finditer(code.text):
        yield hit((match.start(), match.start() + 1), WIDTH, "a shuffle loop from 16")
    for match in _LOCK_STEP.finditer(code.text):
        if b"volatile" in code.before(match.start(), 1000):
            yield hit(match.span(), LOCK_STEP, "volatile")
    for match in _CAPABILITY.finditer(code.text):
        if b"prop" in code.before(match.start(), 40).lower():
            yield hit(match.span(), ARCHITECTURE, "cudaDeviceProp::major")
