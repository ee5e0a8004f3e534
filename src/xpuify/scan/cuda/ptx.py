"""PTX in `asm` statements."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from xpuify.catalog.cuda_parts import by_opcode
from xpuify.catalog.terms import Risk
from xpuify.scan.cuda.code import Code
from xpuify.scan.cuda.rule import hit, kernel_rule
from xpuify.scan.facts import Hit

PTX = kernel_rule(
    name="cuda-inline-ptx",
    title="Inline PTX",
    risk=Risk.RUNTIME,
    rung=3,
    why="It is NVIDIA's assembly language. xpuify lowers it, but approximate math rounds differently on Intel GPUs.",
    fix="Compile it with `xpuify build` or `xpuify cc`, or write the same step in C++.",
    example='__device__ void power(float& x) { asm("ex2.approx.f32 %0, %0;" : "+f"(x)); }\n',
)

REFUSED_PTX = kernel_rule(
    name="cuda-inline-ptx-refused",
    title="PTX for tensor cores, TMA or clusters",
    risk=Risk.BLOCKER,
    rung=3,
    why="It drives units that Intel GPUs do not have, in NVIDIA's register layout, so the translator refuses it.",
    fix="Rewrite the kernel in Triton or SYCL-TLA, or call the same operation in torch.",
    example='__device__ void fence() { asm volatile("wgmma.fence.sync.aligned;"); }\n',
)

# From `asm` to the end of its template, which is where the operands start.
_ASM = re.compile(rb"asm(?:(?<!\wasm)|(?<=__asm)(?:__)?)\b[\w\s\\]{0,100}\((?:[^;:()]++|\([^;()]*+\))*+")
_ESCAPE = re.compile(rb"\\[nt]")
_OPCODE = re.compile(rb"(?<![\w.%$])[a-z][a-z0-9]*+(?:\.[\w:]++)++")
# Other assembly languages have dots too, but not these types and words. ARM's vector opcodes start with a "v".
_ONLY_IN_PTX = re.compile(
    r"^[^v].*\.(?:[bsuf](?:8|16|32|64)(?:x2)?|bf16(?:x2)?|pred)\b"
    r"|^(?:bar|barrier|membar|cp|griddepcontrol)\.|^fence\.\w\w|\.(?:global|shared|sync)\b"
)


def find(code: Code) -> Iterator[Hit]:
    """One hit a statement, named after its first refused opcode, or else its first."""
    for statement in _ASM.finditer(code.text):
        first, last = (bisect_left(code.strings, (offset,)) for offset in (statement.start(), statement.end() + 1))
        pieces = [code.original[start:end] for start, end in code.strings[first:last]]
        text = _ESCAPE.sub(b" ", b" ".join(pieces).replace(b". ", b"."))  # An opcode may span literals.
        opcodes = [opcode.decode() for opcode in _OPCODE.findall(text)]
        span = statement.start(), code.strings[last - 1].end if pieces else statement.end()
        if refused := next(((opcode, part) for opcode in opcodes if (part := by_opcode(opcode))), None):
            yield hit(span, REFUSED_PTX, refused[0], refused[1].instead)
        elif opcode := next(filter(_ONLY_IN_PTX.search, opcodes), None):
            yield hit(span, PTX, opcode)
