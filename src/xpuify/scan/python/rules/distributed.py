"""Several GPUs and several processes."""

import re
from collections.abc import Iterator

from xpuify.catalog.terms import Handling, Risk, Route
from xpuify.scan.facts import Hit
from xpuify.scan.python.roles import Meaning, Role, role
from xpuify.scan.python.rules import torch_rule
from xpuify.scan.python.site import Site, on_attribute, on_name, on_string, replacing
from xpuify.scan.python.syntax import literal, text

NCCL = torch_rule(
    name="nccl-backend",
    title="NCCL as the back end",
    rung=2,
    why="NCCL needs NVIDIA GPUs. Its counterpart is `xccl`, which comes with XPU torch on Linux.",
    fix="Use `torch.distributed.get_default_backend_for_device(device)`.",
    example="import torch\ntorch.distributed.init_process_group('nccl')\n",
)
DATA_PARALLEL = torch_rule(
    name="data-parallel",
    title="`nn.DataParallel`",
    risk=Risk.RUNTIME,
    route=Route.SUBSTITUTE,
    why="It constructs, then fails in `forward`, because its scatter is CUDA-only.",
    fix="Use `DistributedDataParallel` under `torchrun`; with one GPU, the bare model.",
    example="import torch\nmodel = torch.nn.DataParallel(torch.nn.Linear(2, 2))\n",
)
FORK = torch_rule(
    name="forked-workers",
    title="The GPU across processes",
    risk=Risk.RUNTIME,
    why="A forked process cannot use XPU, and XPU tensors cannot be shared between processes.",
    fix="Start workers that use the GPU with `spawn`, and pass them CPU tensors.",
    example="import torch\ntorch.multiprocessing.set_start_method('fork')\n",
)

_BACKEND = Meaning(
    names=re.compile(r"(?i)backend|(?<![a-z])(dist|ddp|comm)"),
    functions=re.compile(r"init_process_group|new_group|init_distributed\w*|\w*[Bb]ackend\w*"),
    peers=re.compile(r"""["'](gloo|mpi)["']"""),
)


@on_string("nccl")
def check_backend_name(site: Site) -> Iterator[Hit]:
    if site.in_message:
        return
    if re.fullmatch(r"(cpu:\w+,)?cuda:nccl(,cpu:\w+)?", site.name):
        spelling = site.spelling
        pair = f"{{{spelling.device_type}}}:{{{spelling.backend}}}" if spelling.neutral else "xpu:xccl"
        new = "f" * spelling.neutral + spelling.quoted(site.name.replace("cuda:nccl", pair))
        yield site.rewritten(NCCL, replacing(site.node, new))
    elif site.name in ("nccl", "NCCL") and (found := role(site.module, site.node, _BACKEND)) != Role.UNRELATED:
        fixed = site.module.enclosing(site.node, "type", "case_pattern")
        sure = found == Role.SURE and not fixed and (site.name == "nccl" or site.parent.type != "comparison_operator")
        yield site.rewritten(NCCL, replacing(site.node, site.spelling.backend)) if sure else site.hit(NCCL)


@on_name("torch.distributed.Backend.NCCL")
def check_backend_constant(site: Site) -> Iterator[Hit]:
    yield site.rewritten(NCCL, replacing(site.node, site.spelling.backend))


@on_name("torch.distributed.is_nccl_available")
def check_backend_probe(site: Site) -> Iterator[Hit]:
    if site.call:
        probe = f"{site.spelling.torch}.distributed.is_backend_available({site.spelling.backend})"
        yield site.rewritten(NCCL, replacing(site.call.node, probe))


@on_name("torch.distributed.ProcessGroupNCCL")
def check_process_group(site: Site) -> Iterator[Hit]:
    yield site.hit(NCCL, note="Its counterpart, `ProcessGroupXCCL`, has other options.")


@on_name("torch.nn.DataParallel", "torch.nn.parallel.DataParallel", "torch.nn.parallel.data_parallel")
def check_data_parallel(site: Site) -> Iterator[Hit]:
    if site.call or site.grandparent.type == "class_definition":
        yield site.hit(DATA_PARALLEL)


@on_attribute("share_memory", "share_memory_")
def check_sharing(site: Site) -> Iterator[Hit]:
    if site.call and re.search(r"cuda|\.to\(", text(site.node)):
        yield site.hit(FORK)


@on_name("torch.multiprocessing.set_start_method", "torch.multiprocessing.get_context")
def check_fork(site: Site) -> Iterator[Hit]:
    if site.call and literal(site.call.argument(0, "method")) == "fork":
        yield site.hit(FORK, Handling.NONE, "CUDA has the same limit on fork.")
