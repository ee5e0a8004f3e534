"""Switches under `torch.backends`, which reach cuDNN and cuBLAS but not oneDNN."""

from collections.abc import Iterator

from tree_sitter import Node

from xpuify.catalog.terms import Handling, Risk
from xpuify.scan.facts import Hit
from xpuify.scan.python.rules import torch_rule
from xpuify.scan.python.site import Site, on_name, replacing
from xpuify.scan.python.spelling import indentation, line_after
from xpuify.scan.python.syntax import field, following, is_plain, literal, text
from xpuify.scan.rule import Rule

TF32 = torch_rule(
    name="tf32",
    title="TF32 switch",
    risk=Risk.VERSION_SENSITIVE,
    why="Eager XPU code obeys only `torch.backends.mkldnn.allow_tf32`, while in torch 2.13 compiled code obeys CUDA's.",
    fix="On XPU, set `torch.backends.mkldnn.allow_tf32` to the same value.",
    example="import torch\ntorch.backends.cuda.matmul.allow_tf32 = True\n",
)
FLAG = torch_rule(
    name="backend-flag",
    title="cuDNN or cuBLAS setting",
    why="It is harmless, but does not reach oneDNN, which runs convolutions and matrix products on XPU.",
    fix="For `deterministic`, set `torch.backends.mkldnn.deterministic` too. The others have no counterpart.",
    example="import torch\ntorch.backends.cudnn.benchmark = True\n",
)
ATTENTION = torch_rule(
    name="attention-backend",
    title="Choice of attention kernel",
    risk=Risk.VERSION_SENSITIVE,
    why="XPU's flash kernel takes no mask, dropout or fp32, and there is no cuDNN one. The rest uses quadratic memory.",
    fix="Allow `SDPBackend.OVERRIDEABLE` and `SDPBackend.MATH` as well, and watch memory on long sequences.",
    example="import torch\ntorch.backends.cuda.enable_flash_sdp(True)\n",
)


@on_name("torch.backends.cudnn", "torch.backends.cuda")
def check_flag(site: Site) -> Iterator[Hit]:
    name = site.name.removeprefix("torch.backends.")
    value = field(site.parent, "right") if site.is_assigned else None
    if name == "cuda.matmul.allow_tf32" and value:
        yield _mirrored(site, TF32, "allow_tf32", value)
    elif name == "cudnn.deterministic" and value:
        yield _mirrored(site, FLAG, "deterministic", value)
    elif "tf32" in name or "fp32_precision" in name:
        yield site.hit(TF32, Handling.NONE, "On XPU, one switch covers both convolutions and matrix products.")
    elif "sdp" in name or "attention" in name:
        call = text(site.parent).replace(" ", "")
        no_fallback = "enable_math=False" in call or call.endswith("enable_math_sdp(False)")
        yield site.hit(ATTENTION, Handling.MANUAL if no_fallback else Handling.NONE)
    elif name in ("cuda.is_built", "cudnn.is_available", "cudnn.version") and not site.in_message:
        yield site.hit(FLAG, Handling.RUN, "It is False or None in an XPU build of torch.", Risk.RUNTIME)
    else:
        yield site.hit(FLAG, Handling.NONE)


@on_name("torch.set_float32_matmul_precision")
def check_precision(site: Site) -> Iterator[Hit]:
    precision = literal(site.call.argument(0, "precision")) if site.call else None
    if precision is None:
        yield site.hit(TF32, Handling.NONE, "Eager XPU code keeps full precision, whatever is passed.")
    else:
        yield _followed_by(site, TF32, "allow_tf32", str(precision != "highest"))


@on_name(*(f"torch.nn.attention.SDPBackend.{kind}_ATTENTION" for kind in ("CUDNN", "EFFICIENT", "FLASH")))
def check_attention(site: Site) -> Iterator[Hit]:
    has_fallback = any(other in text(site.statement) for other in ("MATH", "OVERRIDEABLE", "EFFICIENT"))
    yield site.hit(ATTENTION, Handling.NONE if has_fallback else Handling.MANUAL)


def _mirrored(site: Site, rule: Rule, flag: str, value: Node) -> Hit:
    if not site.spelling.neutral:
        return site.rewritten(rule, replacing(site.node, site.spelling.code(f"torch.backends.mkldnn.{flag}")))
    return _followed_by(site, rule, flag, text(value if is_plain(value) else site.node))


def _followed_by(site: Site, rule: Rule, flag: str, value: str) -> Hit:
    """Set oneDNN's flag in a statement of its own: on other devices that would warn, or change CPU code."""
    statement, spelling = site.statement, site.spelling
    if any(f"mkldnn.{flag}" in text(each) for each, _ in zip(following(statement), range(3), strict=False)):
        return site.hit(rule, Handling.NONE, "The XPU flag is set too.")
    indent = indentation(site.module, statement)
    if indent is None or statement.type != "expression_statement":
        return site.hit(rule)
    code = f"{spelling.torch}.backends.mkldnn.{flag} = {value}"
    if spelling.neutral:
        step = "\t" if "\t" in indent else "    "
        code = f"if {spelling.device_type} == {spelling.quoted('xpu')}:\n{step}{code}"
    return site.rewritten(rule, line_after(site.module, statement, code))
