"""Names under `torch.cuda`. The catalog says what each becomes."""

import re
from collections.abc import Iterator

from xpuify.catalog.terms import Handling, Risk, Route
from xpuify.catalog.torch_api import Api, api
from xpuify.scan.facts import Hit
from xpuify.scan.python.rules import torch_rule
from xpuify.scan.python.site import Site, on_name, on_string, replacing
from xpuify.scan.python.syntax import field, text
from xpuify.scan.rule import DECLARED

AVAILABILITY = torch_rule(
    name="device-availability",
    title="Test for a CUDA device",
    why="It answers no on an Intel GPU, so the program refuses to start or quietly runs on the CPU.",
    fix="Use `torch.accelerator.is_available()` and `torch.accelerator.device_count()`.",
    example="import torch\nuse_gpu = torch.cuda.is_available()\n",
)
API = torch_rule(
    name="cuda-api",
    title="Device control",
    why="`torch.cuda` drives NVIDIA GPUs only. `torch.xpu` has the same call.",
    fix="Call it on `torch.accelerator`, or on `torch.get_device_module(device)`.",
    example="import torch\ntorch.cuda.synchronize()\n",
)
torch_rule(
    name="cuda-memory",
    title="Memory management",
    why="Without CUDA most of these do nothing or return 0, and raise no error.",
    fix="Call it on `torch.get_device_module(device)`.",
    example="import torch\ntorch.cuda.empty_cache()\n",
)
torch_rule(
    name="cuda-seed",
    title="Random state",
    why="Without CUDA the seed is dropped, and no error is raised.",
    fix="Call it on `torch.get_device_module(device)`. `torch.manual_seed` seeds every device.",
    example="import torch\ntorch.cuda.manual_seed_all(0)\n",
)
torch_rule(
    name="cuda-stream",
    title="Streams and events",
    why="XPU has both, but no default stream, and its events take only `enable_timing`.",
    fix="Take them from `torch.get_device_module(device)`, or use `torch.Stream` and `torch.Event`.",
    example="import torch\nside = torch.cuda.Stream()\n",
)
torch_rule(
    name="cuda-graph",
    title="CUDA graphs",
    risk=Risk.VERSION_SENSITIVE,
    why="`XPUGraph` captures and replays alike, but a kernel bound to another queue is silently left out.",
    fix="Use `torch.xpu.XPUGraph` and `torch.xpu.graph`, then compare a replay with an eager run.",
    example="import torch\ngraph = torch.cuda.CUDAGraph()\n",
)
torch_rule(
    name="precision-query",
    title="Test for bf16 or TF32",
    risk=Risk.RUNTIME,
    why="Left as it is, it answers no, and the program picks another precision.",
    fix="Ask `torch.get_device_module(device)`, and check the precision that is then chosen.",
    example="import torch\nuse_bf16 = torch.cuda.is_bf16_supported()\n",
)
torch_rule(
    name="cuda-telemetry",
    title="Temperature, power and load",
    risk=Risk.RUNTIME,
    why="The XPU twins need the `pyzes` package, and some need privileges.",
    fix="Install `pyzes`, and call it on `torch.get_device_module(device)`.",
    example="import torch\nload = torch.cuda.utilization()\n",
)
torch_rule(
    name="cuda-tracing",
    title="NVTX and NVIDIA's profiler",
    route=Route.SUBSTITUTE,
    why="These raise without CUDA. Intel's profilers read ITT ranges instead.",
    fix="Use `torch.profiler.itt`, or `torch.profiler.record_function`.",
    example="import torch\ntorch.cuda.nvtx.range_push('step')\n",
)
HANDLE = torch_rule(
    name="cuda-handle",
    title="Raw CUDA handle",
    risk=Risk.BLOCKER,
    rung=2,
    route=Route.BOUNDARY,
    why="It is there to be handed to CUDA code. An XPU stream's `sycl_queue` is a C++ object, not a driver handle.",
    fix="Port the code that receives the handle, and give it `stream.sycl_queue`.",
    example="import torch\nhandle = torch.cuda.current_blas_handle()\n",
)
CUDA_ONLY = torch_rule(
    name="cuda-only-api",
    title="CUDA call with no twin",
    risk=Risk.RUNTIME,
    route=Route.SUBSTITUTE,
    why="`torch.xpu` has nothing like it, so on an Intel GPU it raises or does nothing.",
    fix="Call it only where the device is CUDA, or remove it.",
    example="import torch\nprint(torch.cuda.memory_summary())\n",
)
INDIRECT = torch_rule(
    name="indirect-cuda",
    title="`torch.cuda` passed around, replaced or named in a string",
    risk=Risk.RUNTIME,
    why="What is then called cannot be read from the source.",
    fix="Use `torch.get_device_module(device)`, and check that each name taken from it exists in `torch.xpu`.",
    example="import torch\nbackends = [torch.cuda]\n",
)

_NVIDIA_LIBRARY = re.compile(r"([\w/.-]*/)?(lib(cuda|cudart|cublas|cudnn|nccl|nvidia-ml)\.so[.\d]*|nvcuda\.dll)")


@on_name("torch.cuda")
def check(site: Site) -> Iterator[Hit]:
    site, known = _longest_known(site)
    rule = DECLARED[known.rule] if known else CUDA_ONLY
    if site.name == "torch.cuda" and text(site.grandparent).startswith("getattr(torch, "):
        yield site.hit(INDIRECT, Handling.NONE, "It is only the default, for a device that has no module.")
    elif site.name == "torch.cuda" or site.is_assigned:
        yield site.hit(INDIRECT)
    elif site.module.enclosing(site.node, "type"):
        yield site.hit(rule, Handling.NONE, "It is only an annotation.")
    elif not (known and known.xpu):
        yield site.hit(rule, note=known.note if known else "")
    elif rejected := _rejected_argument(site, known):
        yield site.hit(rule, note=f"The XPU twin does not take {rejected}.")
    else:
        yield site.rewritten(rule, replacing(site.node, _spelled(site, known)), note=known.note)


@on_string("torch.cuda.")
def check_patch_target(site: Site) -> Iterator[Hit]:
    if api(site.name) and not site.in_message:
        yield site.hit(INDIRECT, note="Once the call is ported, this name no longer reaches it.")


@on_string("cuda")
def check_attribute_name(site: Site) -> Iterator[Hit]:
    if site.name == "cuda" and text(site.grandparent).startswith("getattr(torch, "):
        yield site.hit(INDIRECT)


@on_string("libcu", "libnccl", "libnvidia-", "nvcuda.dll")
def check_library_name(site: Site) -> Iterator[Hit]:
    if _NVIDIA_LIBRARY.fullmatch(site.name) and not site.in_message:
        yield site.hit(HANDLE, note="This is one of NVIDIA's own libraries.")


@on_name("cv2.cuda")
def check_opencv(site: Site) -> Iterator[Hit]:
    yield site.hit(CUDA_ONLY, note="OpenCV reaches an Intel GPU through `cv2.UMat` instead.")


def _longest_known(site: Site) -> tuple[Site, Api | None]:
    """Step in from `torch.cuda.graph.default_stream` to the part that the catalog knows."""
    inner = site
    while not api(inner.name) and inner.node.type == "attribute":
        inner = inner.at(field(inner.node, "object"), inner.name.rpartition(".")[0])
    known = api(inner.name)
    return (inner, known) if known else (site, None)


def _rejected_argument(site: Site, known: Api) -> str:
    if site.call is None:
        return ""
    if known.most_positional is not None and len(site.call.positional) > known.most_positional:
        return f"more than {known.most_positional} positional argument"
    return next((f"`{keyword}`" for keyword in site.call.keywords if keyword in known.rejects), "")


def _spelled(site: Site, known: Api) -> str:
    spelling = site.spelling
    if not (spelling.neutral and known.neutral):
        return spelling.either(spelling.code(known.xpu), spelling.code(known.name))
    # `torch.accelerator` takes a device only by position, and only if the call is in sight can that be checked.
    if known.name.endswith("synchronize") and not (site.call and site.call.is_empty):
        return spelling.code("torch.get_device_module(ACCELERATOR).synchronize")
    return spelling.code(known.neutral)
