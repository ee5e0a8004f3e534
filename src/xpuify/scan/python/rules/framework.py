"""What depends on CUDA without being under `torch.cuda`."""

from collections.abc import Iterator

from xpuify.catalog.terms import Handling, Risk, Route
from xpuify.scan.facts import Hit
from xpuify.scan.python.rules import torch_rule
from xpuify.scan.python.site import Site, on_attribute, on_keyword, on_name, on_string, replacing
from xpuify.scan.python.syntax import field, text

COMPILE = torch_rule(
    name="torch-compile",
    title="`torch.compile`",
    risk=Risk.VERSION_SENSITIVE,
    why="It works on XPU through `triton-xpu` and a C++ compiler. In torch 2.13, `reduce-overhead` gains no graphs.",
    fix="Keep it, and compare its results with an eager run.",
    example="import torch\nfast = torch.compile(torch.sin)\n",
)
PINNED = torch_rule(
    name="pin-memory",
    title="Pinned memory",
    why="It works on XPU, and matters more: a `non_blocking` copy from memory that is not pinned can race there.",
    fix="Keep it.",
    example="from torch.utils.data import DataLoader\nloader = DataLoader([], pin_memory=True)\n",
)
PROFILER = torch_rule(
    name="profiler-activity",
    title="Profiling of CUDA",
    why="The profile has no device times unless it asks for the XPU activity.",
    fix="Use `ProfilerActivity.XPU`, and sort by `device_time_total`.",
    example="from torch.profiler import ProfilerActivity\nactivities = [ProfilerActivity.CUDA]\n",
)
FLASH_OPTION = torch_rule(
    name="flash-attention-option",
    title="CUDA attention asked of a library",
    risk=Risk.VERSION_SENSITIVE,
    rung=2,
    route=Route.SUBSTITUTE,
    why="On XPU, transformers 5 loads a kernel from the hub in its place, which needs the `kernels` package.",
    fix='Install `kernels`, or pass `attn_implementation="sdpa"`.',
    example="model = load('gpt2', attn_implementation='flash_attention_2')\n",
)
PROVIDER = torch_rule(
    name="onnx-provider",
    title="NVIDIA execution provider",
    risk=Risk.RUNTIME,
    rung=2,
    route=Route.SUBSTITUTE,
    why="ONNX Runtime falls back to the CPU when a provider is missing.",
    fix='Install `onnxruntime-openvino`, and use `("OpenVINOExecutionProvider", {"device_type": "GPU"})`.',
    example="providers = ['CUDAExecutionProvider']\n",
)


@on_attribute("enable_xformers_memory_efficient_attention")
def check_xformers_option(site: Site) -> Iterator[Hit]:
    if site.call:
        note = "diffusers refuses xformers without CUDA: remove the call, since its default attention is as good."
        yield site.at(field(site.node, "attribute")).hit(FLASH_OPTION, note=note)


@on_name("torch.compile")
def check_compile(site: Site) -> Iterator[Hit]:
    yield site.hit(COMPILE, Handling.NONE)


@on_keyword("pin_memory")
def check_pinned_argument(site: Site) -> Iterator[Hit]:
    if text(field(site.node, "value")) != "False":
        yield site.hit(PINNED, Handling.NONE)


@on_attribute("pin_memory")
def check_pinned_tensor(site: Site) -> Iterator[Hit]:
    if site.call:
        yield site.at(field(site.node, "attribute")).hit(PINNED, Handling.NONE)


@on_string("pin_memory")
def check_pinned_option(site: Site) -> Iterator[Hit]:
    if site.name == "pin_memory" and site.parent.type == "pair" and text(field(site.parent, "value")) == "True":
        yield site.hit(PINNED, Handling.NONE)


@on_name("torch.profiler.ProfilerActivity.CUDA", "torch.autograd.ProfilerActivity.CUDA")
def check_activity(site: Site) -> Iterator[Hit]:
    xpu = f"{text(field(site.node, 'object'))}.XPU"
    yield site.rewritten(PROFILER, replacing(site.node, site.spelling.either(xpu, text(site.node))))


@on_keyword("use_cuda")
def check_legacy_profiler(site: Site) -> Iterator[Hit]:
    if site.module.resolve(field(site.grandparent, "function")).endswith("profiler.profile"):
        if text(field(site.node, "value")) == "True":
            yield site.rewritten(PROFILER, replacing(site.node, f"use_device={site.spelling.device_type}"))
        else:
            yield site.hit(PROFILER, note="Pass `use_device` instead.")


@on_string("cuda_time", "cuda_memory_usage")
def check_sort_key(site: Site) -> Iterator[Hit]:
    is_key = site.name.removeprefix("self_") in ("cuda_time", "cuda_time_total", "cuda_memory_usage")
    if is_key and site.parent.type == "keyword_argument":
        yield site.hit(PROFILER, Handling.NONE, "torch reads this key as the time or memory of any device.")


@on_string("flash_attention_2", "flash_attention_3")
def check_flash_option(site: Site) -> Iterator[Hit]:
    if site.name in ("flash_attention_2", "flash_attention_3") and site.parent.type != "comparison_operator":
        yield site.hit(FLASH_OPTION, Handling.NONE)


@on_string("cudaexecutionprovider", "tensorrtexecutionprovider")
def check_provider(site: Site) -> Iterator[Hit]:
    if site.name in ("CUDAExecutionProvider", "TensorrtExecutionProvider"):
        is_probe = site.parent.type == "comparison_operator"
        yield site.hit(PROVIDER, Handling.NONE, "It only asks.") if is_probe else site.hit(PROVIDER)
