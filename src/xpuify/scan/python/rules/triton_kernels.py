"""Triton kernels, and what in them only NVIDIA's back end can compile."""

from collections.abc import Iterator

from xpuify.catalog.terms import Area, Handling, Risk, Route
from xpuify.catalog.triton_kernels import like
from xpuify.scan.facts import Hit
from xpuify.scan.python.rules import torch_rule
from xpuify.scan.python.site import Site, on_keyword, on_name, on_string
from xpuify.scan.python.syntax import field, text

KERNEL = torch_rule(
    name="triton-kernel",
    title="Triton kernel",
    area=Area.KERNEL,
    risk=Risk.RUNTIME,
    tier=4,
    rung=2,
    why="`triton-xpu`, which XPU torch installs, compiles the same source. Its results and speed are untested.",
    fix="Keep it, and compare its results on XPU with a reference.",
    example="import triton\n@triton.jit\ndef add(x): pass\n",
)
NVIDIA_ONLY = torch_rule(
    name="triton-nvidia-only",
    title="NVIDIA-only feature in Triton",
    area=Area.KERNEL,
    risk=Risk.BLOCKER,
    tier=4,
    rung=3,
    route=Route.SUBSTITUTE,
    why="Intel's back end cannot compile PTX, NVIDIA's own device library, or its copy engine's descriptors.",
    fix="Use `tl.math`, `triton.language.extra.libdevice` and `tl.make_tensor_descriptor`.",
    example="import triton.language as tl\ntl.inline_asm_elementwise('cos.approx.f32 $0, $1;')\n",
)
TUNING = torch_rule(
    name="triton-tuning",
    title="Triton tiles tuned for NVIDIA",
    area=Area.KERNEL,
    risk=Risk.RUNTIME,
    tier=4,
    rung=4,
    why="The kernel runs, but these warps, stages and precisions were chosen on another GPU.",
    fix="Add configurations with more warps and larger tiles, and let `triton.autotune` choose on XPU.",
    example="import triton\nconfig = triton.Config({'BLOCK': 64}, num_warps=4)\n",
)


@on_name("triton.jit")
def check_kernel(site: Site) -> Iterator[Hit]:
    if site.module.enclosing(site.node, "decorator"):
        name = text(field(field(site.statement, "definition"), "name"))
    else:
        name = text(site.call.argument(0, "fn")) if site.call else ""
    similar = like(name) if name else None
    note = f"intel-xpu-backend-for-triton has a like kernel: `{similar}`." if similar else ""
    yield site.hit(KERNEL, Handling.NONE, note)


@on_name("triton.autotune", "triton.Config")
def check_tuning(site: Site) -> Iterator[Hit]:
    yield site.hit(TUNING, Handling.NONE)


@on_name(
    "triton.language.inline_asm_elementwise",
    "triton.language.extra.cuda",
    "triton.language._experimental_descriptor_load",
    "triton.language._experimental_descriptor_store",
    "triton.tools.experimental_descriptor",
    "triton.experimental.gluon.nvidia",
    "triton.experimental.gluon.language.nvidia",
    "triton.backends.nvidia",
    "triton.testing.nvsmi",
    "triton.testing.do_bench_cudagraph",
)
def check_feature(site: Site) -> Iterator[Hit]:
    yield site.at(site.parent if site.call else site.node).hit(NVIDIA_ONLY)


@on_keyword("maxnreg", "num_ctas", "warp_specialize")
def check_option(site: Site) -> Iterator[Hit]:
    if "triton" in site.module.packages and text(field(site.node, "value")) not in ("1", "None", "False"):
        yield site.hit(NVIDIA_ONLY, note="Pass this option on NVIDIA only.")


@on_string("tf32")
def check_precision(site: Site) -> Iterator[Hit]:
    if site.name in ("tf32", "tf32x3") and "triton" in site.module.packages:
        yield site.hit(TUNING, Handling.NONE, "Only Intel GPUs with TF32 matrix engines speed this up.")


@on_keyword("allow_tf32", "num_warps")
def check_launch(site: Site) -> Iterator[Hit]:
    in_config = text(field(site.grandparent, "function")).endswith("Config")
    if "triton" in site.module.packages and not in_config and text(field(site.node, "value")) != "False":
        yield site.hit(TUNING, Handling.NONE)
