"""The few string literals that act, rather than tell: kernel source, device names and libraries loaded by name."""

import re
from collections.abc import Iterator

from xpuify.catalog.terms import Risk
from xpuify.scan.cuda.code import Code
from xpuify.scan.cuda.kernels import looks_like_kernel
from xpuify.scan.cuda.rule import hit, kernel_rule
from xpuify.scan.facts import Hit

SOURCE_IN_STRING = kernel_rule(
    name="cuda-source-in-cpp-string",
    title="Kernel source in a C++ string",
    risk=Risk.BLOCKER,
    rung=2,
    why="NVRTC or NVIDIA's driver compiles it as the program runs, where the translator never sees it.",
    fix="Move the source into a `.cu` file, and launch it with `<<<...>>>`.",
    example='const char* source = "__global__ void scale(float* x) {}";\n',
)

NAMED_AT_RUN_TIME = kernel_rule(
    name="cuda-named-in-cpp-string",
    title="CUDA device or library named in a C++ string",
    risk=Risk.BLOCKER,
    rung=1,
    why="The name is looked up as the program runs, so compiling with xpuify does not redirect it.",
    fix="Take the device from a tensor. Link to CUDA's runtime, and replace its other libraries.",
    example='auto device = torch::Device("cuda:0");\n',
)

_DEVICE = re.compile(rb"cuda(?::\d*)?")
_TAKES_A_DEVICE = re.compile(rb'(?:\bDevice(?:\s+\w+)?|[.>](?:to|device))\s*[({]\s*"\Z')
_LIBRARY = re.compile(rb"lib(?:cuda|cudart|cublas|cudnn|nccl|nvrtc|nvinfer|nvidia-ml)\.so[.\d]*|nv(?:cuda|ml)\.dll")


def find(code: Code) -> Iterator[Hit]:
    for span in code.strings:
        text = code.original[span.start : span.end]
        if looks_like_kernel(text):
            yield hit(span, SOURCE_IN_STRING, "kernel source")
        elif _LIBRARY.fullmatch(text) or (_DEVICE.fullmatch(text) and _TAKES_A_DEVICE.search(code.before(span.start))):
            yield hit(span, NAMED_AT_RUN_TIME, text)
