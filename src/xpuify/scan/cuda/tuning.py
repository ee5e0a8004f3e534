"""Numbers that were chosen for NVIDIA's hardware. They give right results elsewhere, at an unknown speed."""

import re
from collections.abc import Iterator

from xpuify.catalog.terms import Risk
from xpuify.scan.cuda.code import Code
from xpuify.scan.cuda.rule import hit, kernel_rule
from xpuify.scan.facts import Hit

LAUNCH_BOUNDS = kernel_rule(
    name="cuda-launch-bounds",
    title="Launch bounds",
    risk=Risk.SAFE,
    rung=4,
    why="They budget NVIDIA's registers. Intel's register file is another size, so the kernel may spill.",
    fix="Keep them, and look for spills with `xpuify cc --gpu NAME`.",
    example="__global__ void __launch_bounds__(256, 2) scale(float* x);\n",
)

TILE = kernel_rule(
    name="cuda-tile-size",
    title="Block or tile size",
    risk=Risk.SAFE,
    rung=4,
    why="It was chosen for NVIDIA's occupancy and shared memory, and may be slow on an Intel GPU.",
    fix="Keep it until the results match, then measure other sizes on the card.",
    example="constexpr int kTileSize = 64;\n",
)

UNROLL = kernel_rule(
    name="cuda-unroll-count",
    title="Unroll count",
    risk=Risk.SAFE,
    rung=4,
    why="It trades registers for speed as NVIDIA's hardware does, and may cause spills on an Intel GPU.",
    fix="Keep it until the results match, then measure other counts on the card.",
    example="#pragma unroll 4\n",
)

BANK_PADDING = kernel_rule(
    name="cuda-bank-padding",
    title="Padding for 32 memory banks",
    risk=Risk.SAFE,
    rung=4,
    why="It avoids conflicts between NVIDIA's 32 banks of shared memory. Intel's local memory is banked differently.",
    fix="Keep it until the results match, then measure with and without it on the card.",
    example="__shared__ float tile[32][32 + 1];\n",
)

TENSOR_CORE_SHAPE = kernel_rule(
    name="cuda-tensor-core-shape",
    title="Tensor-core shape",
    risk=Risk.RUNTIME,
    rung=3,
    why="Intel's XMX units multiply other shapes, so this one may be emulated: right, but slow.",
    fix="For speed, use `torch.matmul`, `tl.dot` in Triton, or SYCL's `joint_matrix` with a shape that the card has.",
    example="wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;\n",
)

_CONSTANT = re.compile(
    rb"(?:define[ \t]++(?=\w++[ \t])|const(?:expr)?[ \t][\w: \t]{0,40}?\b(?=\w++[ \t]*+=))"
    rb"(\w++)[ \t=(]++\d++[uU]?\b(?!\.)"
)
_NAMED_AFTER = (
    (re.compile(rb"(?i)^k?w?mma_?[mnk]$"), TENSOR_CORE_SHAPE),
    (re.compile(rb"(?i)banks$|^k?skew|(?:smem|shared)\w*pad"), BANK_PADDING),
    (re.compile(rb"(?i)unroll"), UNROLL),
    (re.compile(rb"(?i)tile|block|(?<!warp_)threads|warps(?!ize)|stages|per_?thread|^[BT][MNK]$"), TILE),
)
_SPELLED_OUT = (
    (re.compile(rb"(__launch_bounds__|__maxnreg__)"), LAUNCH_BOUNDS),
    (re.compile(rb"(C10_LAUNCH_BOUNDS)_\d"), LAUNCH_BOUNDS),
    (re.compile(rb"(unroll)(?<=pragma unroll)[ \t(]++\w"), UNROLL),
    (
        re.compile(rb"(__shared__)[^;=]{1,200}\]\s*\[(?:[^\];]{1,60}\+\s*(?:[1248]|\w*(?i:pad)\w*)|17|33|65)\s*\]"),
        BANK_PADDING,
    ),
    (re.compile(rb"(fragment)\s*<[\w\s:]{0,40}(?:matrix_[ab]|accumulator)\b"), TENSOR_CORE_SHAPE),
    (re.compile(rb"(dim3)\s+\w*(?i:block|thread)\w*\s*[({]\s*\d\d"), TILE),
)


def find(code: Code) -> Iterator[Hit]:
    for match in _CONSTANT.finditer(code.text):
        if rule := next((rule for pattern, rule in _NAMED_AFTER if pattern.search(match[1])), None):
            yield hit(match.span(1), rule, match[1])
    for pattern, rule in _SPELLED_OUT:
        for match in pattern.finditer(code.text):
            yield hit(match.span(), rule, match[1])
