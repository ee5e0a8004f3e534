"""The words that mean the same in every build system: nvcc and its flags, CUDA's variables and its libraries."""

import re
from collections.abc import Iterable, Iterator

from xpuify.catalog.cuda_parts import Part, by_link, parts
from xpuify.catalog.terms import Area, Handling, Risk, Route
from xpuify.scan.facts import Hit
from xpuify.scan.rule import Rule
from xpuify.scan.source import Source

TOOLKIT = Rule(
    name="build-cuda-toolkit",
    title="Build step that needs the CUDA toolkit",
    area=Area.BUILD,
    risk=Risk.SAFE,
    tier=5,
    rung=1,
    route=Route.TRANSLATE,
    why="Without nvcc the build stops, or leaves its GPU code out without a word.",
    fix='Build with `xpuify build`, or name xpuify as the compiler, as in `make NVCC="xpuify cc"`.',
    example="enable_language(CUDA)\n",
    example_path="CMakeLists.txt",
)

ARCHITECTURES = Rule(
    name="build-cuda-architectures",
    title="List of NVIDIA architectures to compile for",
    area=Area.BUILD,
    risk=Risk.SAFE,
    tier=5,
    rung=4,
    route=Route.TRANSLATE,
    why="It names no Intel GPU. xpuify makes SPIR-V, which the driver compiles for whichever card is there.",
    fix="Leave it as it is: `xpuify cc` accepts these flags.",
    example="FLAGS = -gencode arch=compute_80,code=sm_80\n",
    example_path="Makefile",
)

LIBRARY = Rule(
    name="build-cuda-library",
    title="Link to a CUDA library that xpuify supplies",
    area=Area.BUILD,
    risk=Risk.SAFE,
    tier=5,
    rung=2,
    route=Route.TRANSLATE,
    why="NVIDIA's build of it finds no device on an Intel GPU.",
    fix="Link with `xpuify cc` or `xpuify build`, which put their own library in its place.",
    example="LIBS = -lcudart -lcublas\n",
    example_path="Makefile",
)

REFUSED = Rule(
    name="build-nvidia-only",
    title="Build step for an NVIDIA-only library or binary",
    area=Area.BUILD,
    risk=Risk.BLOCKER,
    tier=5,
    rung=2,
    route=Route.BOUNDARY,
    why="xpuify has nothing to put in its place, so this step fails.",
    fix="Turn off the option that asks for it, or replace the code that uses it.",
    example="find_package(CUDNN REQUIRED)\n",
    example_path="CMakeLists.txt",
)

_SIGN = re.compile(
    rb"cuda|nvcc|\.cu|cu(?:dnn|blas|tlass|fft|rand|sparse|solver|tensor)|nccl|tensorrt|nv[a-z]|sm_\d|-gencode"
)
_WORD = re.compile(
    rb"""(?<![\w-])(?:
        (?P<architecture>(?:sm|compute)_\d\d\w*|--?(?:gencode|generate-code|gpu-architecture)\b|\w*CUDA_ARCH\w*)
      | (?P<module>--?(?:cubin|ptx|fatbin)\b|(?i:cuda_(?:compile_)?(?:ptx|cubin|fatbin)(?:_compilation)?)\b(?=\(|\s+ON))
      | (?:-l|CUDA::)(?P<linked>[\w-]+) | lib(?P<file>[\w-]+)\.(?:so|a)\b
      | (?P<toolkit>nvcc\b|cuda_(?:add|include|select|compile|wrap)\w*|CUDAToolkit\w*|(?<=/local/)cuda|(?<=/opt/)cuda)
      | (?P<variable>(?:-D)?[A-Z][A-Z0-9_]*+\b)
    ) | (?P<source>\.cu\b(?!\.))""",
    re.VERBOSE,
)
_OF_THE_TOOLKIT = re.compile(
    r"(?:^|_|-D)(?:CUDA(?!_VISIBLE|_DEVICE|_LAUNCH|_ALLOC|_MODULE)(?:CXX|FLAGS|HOSTCXX)?|NVCC[A-Z]*)(?:_|$)"
    r"|(?:^|-D|USE_|WITH_|ENABLE_)(?:CUDNN|CUBLAS|NCCL|TENSORRT)$"
)
_LOCATES_A_LIBRARY = re.compile(
    r"([A-Z]+)_(?:\w+_)?(?:LIBRAR(?:Y|IES)|LIBS?|INCLUDE(?:_DIRS?)?|ROOT(?:_DIR)?|HOME|DIR|PATH)"
)
_SPACES = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def may_use_cuda(source: Source) -> bool:
    return bool(_SIGN.search(source.text.lower()))


def blanked(match: re.Match[bytes]) -> bytes:
    return match[0].translate(_SPACES)


def find(code: bytes) -> Iterator[Hit]:
    for match in _WORD.finditer(code):
        kind = str(match.lastgroup)
        span, word = match.span(), match[kind].decode()
        if kind == "architecture":
            yield Hit(*span, ARCHITECTURES, word, Handling.BUILD)
        elif kind == "module":
            yield Hit(*span, REFUSED, word, note=parts()["module loading"].instead)
        elif kind in ("linked", "file"):
            yield from library(span, by_link(word))
        elif kind != "variable" or _OF_THE_TOOLKIT.search(word):
            yield toolkit(span, word)
        elif located := _LOCATES_A_LIBRARY.fullmatch(word.removeprefix("-D")):
            yield from library(span, named(located[1]))


def toolkit(span: tuple[int, int], subject: str) -> Hit:
    return Hit(*span, TOOLKIT, subject, Handling.BUILD)


def named(name: str) -> Part | None:
    """A library by the name that it links under or is known by, such as `nvinfer` or `TensorRT`."""
    known = (part for part in parts().values() if part.headers and part.name.lower() == name.lower())
    return by_link(name) or next(known, None)


def library(span: tuple[int, int], part: Part | None) -> Iterator[Hit]:
    if part and part.instead:
        yield Hit(*span, REFUSED, part.name, note=part.instead)
    elif part:
        yield Hit(*span, LIBRARY, part.name, Handling.BUILD)


def first_of_each_line(hits: Iterable[Hit], source: Source) -> list[Hit]:
    """One finding for each rule and line, but one for each library, and only one for a list of `.cu` files."""
    firsts: dict[tuple[int, str, str], Hit] = {}
    listed_to = -1
    for hit in sorted(hits, key=lambda hit: hit.start):
        line = source.line_at(hit.start)
        if hit.subject != ".cu" or line > listed_to + 1:
            firsts.setdefault((line, hit.rule.name, hit.subject if hit.rule in (LIBRARY, REFUSED) else ""), hit)
        if hit.subject == ".cu":
            listed_to = line
    return list(firsts.values())
