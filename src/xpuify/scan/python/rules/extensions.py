"""The project's own CUDA extension: where it is declared, built, imported and held as text."""

import re
from collections.abc import Iterator

from xpuify.catalog.terms import Area, Handling, Risk, Route
from xpuify.scan import cuda
from xpuify.scan.facts import Extension, Fact, Hit, moved, unedited
from xpuify.scan.python.roles import uses_of
from xpuify.scan.python.rules import torch_rule
from xpuify.scan.python.site import Site, on_name, on_string
from xpuify.scan.python.syntax import Call, content, descendants, field, literal, text
from xpuify.scan.source import Source

EXTENSION = torch_rule(
    name="cuda-extension",
    title="The project's own CUDA extension",
    area=Area.BUILD,
    risk=Risk.BLOCKER,
    tier=5,
    rung=2,
    route=Route.TRANSLATE,
    why="It is compiled by nvcc, for NVIDIA GPUs alone.",
    fix="Build it with `xpuify build`, or replace its operations with native ones.",
    example="from torch.utils.cpp_extension import CUDAExtension\nCUDAExtension('fast', ['fast.cu'])\n",
)
TOOLKIT = torch_rule(
    name="cuda-toolkit-probe",
    title="NVIDIA's compiler in a build script",
    area=Area.BUILD,
    risk=Risk.RUNTIME,
    tier=5,
    rung=2,
    route=Route.TRANSLATE,
    why="The script looks for the CUDA toolkit, or passes flags for NVIDIA architectures.",
    fix="Run it through `xpuify build`, which answers for the toolkit.",
    example="flags = ['-gencode', 'arch=compute_80,code=sm_80']\n",
)
KERNEL_TEXT = torch_rule(
    name="kernel-in-string",
    title="CUDA source held in a string",
    area=Area.KERNEL,
    risk=Risk.BLOCKER,
    tier=5,
    rung=2,
    route=Route.TRANSLATE,
    why="It is compiled at run time by nvcc or NVRTC.",
    fix="Move it into a torch extension for `xpuify build`, or rewrite it in Triton.",
    example="source = '__global__ void fill(float* x) { x[threadIdx.x] = 1; }'\n",
)

_CPP = "torch.utils.cpp_extension"
_NVCC = re.compile(r"(-gencode[= ])?arch=compute_\S+|-gencode|--?(arch|gpu-architecture)=(sm|compute)_\S+|nvcc|.*/nvcc")


@on_name(f"{_CPP}.CUDAExtension")
def check_declaration(site: Site) -> Iterator[Fact]:
    yield site.hit(EXTENSION, Handling.BUILD)
    # Many scripts pick the class first, as in `extension = CUDAExtension if CUDA_HOME else CppExtension`.
    choice = None if site.call else site.module.enclosing(site.node, "assignment")
    uses = [site.at(use) for use in uses_of(site.module, field(choice, "left"))] if choice else [site]
    for name in [literal(use.call.argument(0, "name")) for use in uses if use.call] or [None]:
        yield Extension(site.node.start_byte, site.node.end_byte, name or "", False, *site.module.guard(site.node))


@on_name(f"{_CPP}.load", f"{_CPP}.load_inline", f"{_CPP}._jit_compile")
def check_load(site: Site) -> Iterator[Fact]:
    if site.call and _compiles_cuda(site, site.call):
        yield site.hit(EXTENSION, Handling.BUILD)
        name = literal(site.call.argument(0, "name")) or ""
        yield Extension(site.node.start_byte, site.node.end_byte, name, True, *site.module.guard(site.node))


def _compiles_cuda(site: Site, call: Call) -> bool:
    variables = descendants(field(call.node, "arguments"), "identifier")
    values = (value for variable in variables for value in site.module.assignments(text(variable)))
    arguments = " ".join(map(text, [call.node, *values]))
    if re.search(r"\.cu\b|cuda_(sources|cflags)|with_cuda=(?!False)", arguments):
        return True
    if site.name.endswith("load_inline"):
        return len(call.positional) > 2
    names_its_files = re.search(r"\.(c|cc|cpp|cxx)\b", arguments)
    return site.module.source.context.has_kernels and not names_its_files


@on_name(f"{_CPP}.CUDA_HOME", f"{_CPP}._get_cuda_arch_flags")
def check_toolkit(site: Site) -> Iterator[Hit]:
    yield site.hit(TOOLKIT, Handling.BUILD)


@on_string("nvcc", "-gencode", "=compute_", "=sm_")
def check_compiler_flag(site: Site) -> Iterator[Hit]:
    if _NVCC.fullmatch(site.name) and not site.in_message:
        yield site.hit(TOOLKIT, Handling.BUILD)


@on_string("__global__", "__device__")
def check_kernel_text(site: Site) -> Iterator[Fact]:
    source = site.module.source
    start, end = content(site.node)
    kernel = source.text[start:end]
    if site.in_message or not cuda.looks_like_kernel(kernel):
        return
    # torch's own compiler is translated; CuPy's and PyCUDA's are not.
    if b"load_inline" in source.text:
        inner = cuda.read(Source(source.path.with_suffix(".cu"), kernel, source.context))
        yield from (unedited(moved(fact, lambda offset: start + offset)) for fact in inner)
    else:
        for match in re.finditer(rb"__(global|device)__", kernel):
            yield Hit(start + match.start(), start + match.end(), KERNEL_TEXT, match[0].decode())
