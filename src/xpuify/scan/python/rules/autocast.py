"""Mixed precision. Most of it fails silently, because autocast keeps one switch for each device type."""

from collections.abc import Iterator

from xpuify.catalog.terms import Handling, Risk
from xpuify.scan.facts import Edit, Hit
from xpuify.scan.python.rules import torch_rule
from xpuify.scan.python.rules.device_string import names_cuda, respelled
from xpuify.scan.python.site import Site, inserting, on_name, replacing
from xpuify.scan.python.syntax import Call, field, last_name, literal, text
from xpuify.scan.source import Style

AUTOCAST = torch_rule(
    name="autocast-device",
    title="Autocast for CUDA",
    why="Without CUDA it warns and switches itself off, so the model runs in fp32.",
    fix="Use `torch.amp.autocast(device.type)`.",
    example="import torch\nwith torch.autocast('cuda'):\n    pass\n",
)
ISLAND = torch_rule(
    name="autocast-island",
    title="fp32 island inside autocast",
    risk=Risk.RUNTIME,
    why="It switches off CUDA's autocast and leaves XPU's on, with no warning: code that needs fp32 runs in half.",
    fix="Use `torch.amp.autocast(x.device.type, enabled=False)`, and cast the inputs with `.float()`.",
    example="import torch\nwith torch.autocast('cuda', enabled=False):\n    pass\n",
)
STATE = torch_rule(
    name="autocast-state",
    title="Autocast state of CUDA",
    risk=Risk.RUNTIME,
    why="With no device named, it looks at CUDA's autocast, which is off while XPU's is on.",
    fix="Pass the device type.",
    example="import torch\nmixed = torch.is_autocast_enabled()\n",
)
SCALER = torch_rule(
    name="grad-scaler",
    title="Gradient scaler for CUDA",
    risk=Risk.RUNTIME,
    why="Without CUDA it switches itself off, and fp16 gradients underflow. Arc A-series cards cannot run it at all.",
    fix="Use `torch.amp.GradScaler(device.type)`; on Arc A-series, bf16 with no scaler.",
    example="import torch\nscaler = torch.cuda.amp.GradScaler()\n",
)

_NO_FLOAT32 = "XPU autocast does not take float32: switch it off here, and cast the inputs with `.float()`."
_WITH_DEVICE = {
    "torch.is_autocast_enabled": ("is_autocast_enabled", 0),
    "torch.set_autocast_enabled": ("set_autocast_enabled", 1),
    "torch.get_autocast_gpu_dtype": ("get_autocast_dtype", 0),
    "torch.set_autocast_gpu_dtype": ("set_autocast_dtype", 1),
}


@on_name("torch.autocast", "torch.amp.autocast", "torch.amp.autocast_mode.autocast")
def check_autocast(site: Site) -> Iterator[Hit]:
    device = site.call.argument(0, "device_type") if site.call else None
    if site.call and literal(device) == "xpu" and _is_float32(site.call, 1):
        yield site.at(site.call.node).hit(ISLAND, note=_NO_FLOAT32)
    if not (site.call and device and names_cuda(string := site.at(device, literal(device) or "?"))):
        return
    site.module.claimed.add(device)
    whole = site.at(site.call.node, "torch.autocast")
    if _is_float32(site.call, 1):
        yield whole.hit(ISLAND, note=_NO_FLOAT32)
    else:
        yield whole.rewritten(ISLAND if _is_off(site.call, 2) else AUTOCAST, *respelled(string))


@on_name("torch.cuda.amp.autocast", "torch.cuda.amp.autocast_mode.autocast")
def check_legacy_autocast(site: Site) -> Iterator[Hit]:
    call, code = site.call, site.spelling.code
    if call is None:
        if site.parent.type in ("assignment", "conditional_expression", "return_statement") and not site.is_assigned:
            parameters = "enabled=True, dtype=torch.float16, cache_enabled=True"
            stand_in = f"(lambda {parameters}: torch.amp.autocast(ACCELERATOR, dtype, enabled, cache_enabled))"
            yield site.rewritten(AUTOCAST, replacing(site.node, code(stand_in)))
        else:
            yield site.hit(AUTOCAST)
        return
    whole = site.at(call.node)
    if _is_float32(call, 1):
        yield whole.hit(ISLAND, note=_NO_FLOAT32)
        return
    # The old call's first argument is `enabled`, and its dtype is always float16, not that of an outer autocast.
    names = ("enabled=", "dtype=", "cache_enabled=")
    edits = [inserting(value.start_byte, name) for value, name in zip(call.positional, names, strict=False)]
    off = _is_off(call, 0)
    first = "ACCELERATOR" if off or call.unpacks or call.argument(1, "dtype") else "ACCELERATOR, dtype=torch.float16"
    renamed = replacing(site.node, code("torch.amp.autocast"))
    yield whole.rewritten(ISLAND if off else AUTOCAST, renamed, _prepended(site, call, code(first)), *edits)


@on_name("torch.cuda.amp.GradScaler", "torch.cuda.amp.grad_scaler.GradScaler")
def check_legacy_scaler(site: Site) -> Iterator[Hit]:
    renamed = replacing(site.node, site.spelling.code("torch.amp.GradScaler"))
    if site.call:
        yield site.rewritten(SCALER, renamed, _prepended(site, site.call, site.spelling.device_type))
    elif site.module.enclosing(site.node, "type") or text(field(site.grandparent, "function")) == "isinstance":
        yield site.rewritten(SCALER, renamed)
    else:
        yield site.hit(SCALER)


@on_name("torch.GradScaler", "torch.amp.GradScaler", "torch.amp.grad_scaler.GradScaler")
def check_scaler(site: Site) -> Iterator[Hit]:
    if site.call and not site.call.unpacks:
        device = site.call.argument(0, "device")
        if device is None:
            yield site.rewritten(SCALER, _prepended(site, site.call, site.spelling.device_type))
        elif names_cuda(string := site.at(device, literal(device) or "?")):
            site.module.claimed.add(device)
            yield site.at(site.call.node).rewritten(SCALER, *respelled(string))


@on_name("torch.distributed.fsdp.sharded_grad_scaler.ShardedGradScaler", "timm.utils.NativeScaler")
def check_wrapped_scaler(site: Site) -> Iterator[Hit]:
    if site.call and site.call.argument(0, "device") is None:
        yield site.hit(SCALER, note="Its `device` is `cuda` unless one is passed.")


@on_name(*(f"torch.cuda.amp{inner}.custom_{way}" for way in ("fwd", "bwd") for inner in ("", ".autocast_mode")))
def check_custom_function(site: Site) -> Iterator[Hit]:
    modern = site.spelling.code(f"torch.amp.{site.name.rpartition('.')[2]}")
    device = f"device_type={site.spelling.device_type}"
    if site.call and not site.call.positional:
        yield site.rewritten(STATE, replacing(site.node, modern), _prepended(site, site.call, device))
    else:
        yield site.rewritten(STATE, replacing(site.node, f"{modern}({device})"))


@on_name(*_WITH_DEVICE)
def check_state(site: Site) -> Iterator[Hit]:
    modern, arguments = _WITH_DEVICE.get(site.name, ("", 0))
    if site.call is None or not modern:
        yield site.hit(STATE, Handling.NONE if site.in_message else Handling.MANUAL)
    elif len(site.call.positional) + len(site.call.keywords) == arguments and not site.call.unpacks:
        renamed = replacing(site.node, site.spelling.code(f"torch.{modern}"))
        yield site.rewritten(STATE, renamed, _prepended(site, site.call, site.spelling.device_type))


def _prepended(site: Site, call: Call, argument: str) -> Edit:
    if call.is_empty:
        return inserting(call.opening, argument)
    first = field(call.node, "arguments").named_children[0]
    gap = site.module.source.slice(call.opening, first.start_byte).replace("\r", "")
    own_line = gap.isspace() and site.module.source.context.style != Style.REDIRECT
    return inserting(first.start_byte, f"{argument},{gap if own_line else ' '}")


def _is_off(call: Call, position: int) -> bool:
    return text(call.argument(position, "enabled")) == "False"


def _is_float32(call: Call, position: int) -> bool:
    dtype = call.argument(position, "dtype")
    return (
        dtype is not None
        and last_name(dtype) in ("float32", "float")
        and text(call.keywords.get("enabled")) != "enabled=False"
    )
