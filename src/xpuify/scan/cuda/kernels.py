"""Kernels and their launches."""

import re
from collections.abc import Iterator

from xpuify.catalog.terms import Risk
from xpuify.scan.cuda.code import Code
from xpuify.scan.cuda.rule import hit, kernel_rule
from xpuify.scan.facts import Hit

KERNEL = kernel_rule(
    name="cuda-kernel",
    title="CUDA kernel",
    risk=Risk.RUNTIME,
    rung=1,
    why="nvcc compiles it for NVIDIA GPUs only. xpuify translates the same source to SPIR-V.",
    fix="Compile it with `xpuify build` or `xpuify cc`. If torch has the same operation, call that instead.",
    example="__global__ void scale(float* x) { x[threadIdx.x] *= 2; }\n",
)

LAUNCH = kernel_rule(
    name="cuda-kernel-launch",
    title="Launch of a CUDA kernel",
    risk=Risk.SAFE,
    rung=1,
    why="Only a CUDA compiler reads `<<<...>>>`. xpuify turns it into a launch on a SYCL queue.",
    fix="Leave it as it is, and compile it with `xpuify build` or `xpuify cc`.",
    example="void run(float* x) { scale<<<1, 256>>>(x); }\n",
)

_GLOBAL = re.compile(rb"__global__\b(?<!\w__global__)")
_CALL_OR_END = re.compile(rb"\b([\w#]++)\s*+(?:<[^;{}()]*>\s*+)?\(|[;{}]|\n[ \t]*#|\n[ \t\r]*\n[ \t\r]*\n")
_ATTRIBUTE = re.compile(
    rb"__\w+__|__declspec|\w*(?:LAUNCH_BOUNDS|launch_bounds)\w*|sizeof|decltype|(?:std::)?m(?:in|ax)"
)
# Formatters that do not know CUDA write `<< <` and `>> >`.
_LAUNCH = re.compile(rb"<<(?<!<<<) ?<(?!<)[^;]{1,1000}?>> ?>(?=[\s\\]*\()")
_TEMPLATE_ARGUMENTS = re.compile(rb"<[^<>;]*>")
_WORD = re.compile(rb"[A-Za-z_][\w:#]*")
_KERNEL_IN_TEXT = re.compile(
    rb"""__global__\s+(?:static\s+|inline\s+|__launch_bounds__\s*\([^\n]{0,100}\)\s+)*void\s+[^\s(]{1,100}\s*\(
       | __device__\s[^;(){}\n]{1,100}\([^;{}]{0,400}\)\s*(?:const\s*)?\{
       | (?:threadIdx|blockIdx)\.[xyz]\b[^;\n]{0,200};
       | \.visible\s+\.entry\s""",
    re.VERBOSE,
)
_REACH = 600  # Bytes of template arguments and attributes that may stand between a kernel's name and its mark.


def looks_like_kernel(text: bytes) -> bool:
    """Whether the contents of a string are CUDA or PTX source, rather than prose that mentions some."""
    return (b"__" in text or b"Idx." in text or b".entry" in text) and bool(_KERNEL_IN_TEXT.search(text))


def find(code: Code) -> Iterator[Hit]:
    for mark in _GLOBAL.finditer(code.text):
        yield _kernel(code, mark)
    for launch in _LAUNCH.finditer(code.text):
        start, name = _launched(code, launch.start())
        if not name.endswith(b"operator"):
            yield hit((start, launch.end()), LAUNCH, name)


def _kernel(code: Code, mark: re.Match[bytes]) -> Hit:
    """Its name is the first thing after `__global__` that is called and is no attribute."""
    for call in _CALL_OR_END.finditer(code.text, mark.end(), mark.end() + _REACH):
        if not call[1]:
            break
        if not _ATTRIBUTE.fullmatch(call[1]):
            return hit((mark.start(), call.end(1)), KERNEL, call[1])
    return hit(mark.span(), KERNEL, mark[0])


def _launched(code: Code, chevrons: int) -> tuple[int, bytes]:
    """The start and the text of the last name before the launch, template arguments aside."""
    lead, nested = code.before(chevrons, _REACH), 1
    offset = chevrons - len(lead)
    while nested and lead.rstrip(b" \t\r\n\\)").endswith(b">"):
        lead, nested = _TEMPLATE_ARGUMENTS.subn(lambda match: b" " * len(match[0]), lead)
    last = next(reversed([*_WORD.finditer(lead)]), None)
    return (offset + last.start(), last[0]) if last else (chevrons, b"<<<...>>>")
