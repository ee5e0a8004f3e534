"""Strings such as "cuda" and f"cuda:{rank}", wherever they act as devices."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from xpuify.catalog.packages import by_import
from xpuify.catalog.substitutes import substitutes
from xpuify.catalog.terms import Handling, Risk, Route
from xpuify.scan.facts import Edit, Hit
from xpuify.scan.python.roles import Meaning, Role, receiving_call, role, uses_of, value_of
from xpuify.scan.python.rules import torch_rule
from xpuify.scan.python.site import Site, inserting, on_string, replacing
from xpuify.scan.python.spelling import BUILT_ON_TORCH
from xpuify.scan.python.syntax import content, field, last_name, text

DEVICE_STRING = torch_rule(
    name="device-string",
    title="CUDA named as the device",
    why="A tensor cannot be put on `cuda` where there is no NVIDIA GPU.",
    fix="Take the name from `torch.accelerator.current_accelerator()`.",
    example="import torch\nx = torch.zeros(3, device='cuda:0')\n",
)
DEVICE_TEST = torch_rule(
    name="device-test",
    title="Branch on the device's name",
    risk=Risk.RUNTIME,
    why="It is false for `xpu`, so an Intel GPU takes the branch that was written for the CPU.",
    fix="Compare with the accelerator's type, unless the branch calls a CUDA kernel.",
    example="import torch\ndef half(x):\n    return x.half() if x.device.type == 'cuda' else x\n",
)

DEVICE = Meaning(
    names=re.compile(r"(?i)device|map_location|accelerator|(?<![a-z])(dev|devs)(?![a-z])"),
    functions=re.compile(
        r"(?i)to|cuda|to_empty|\w*autocast\w*|GradScaler|Generator|load|pin_memory|(?!(?-i:Device)$)\w*device\w*"
    ),
    peers=re.compile(r"""["'](cpu|mps)["']|cuda\.is_available"""),
)
_IMPLEMENTATION = re.compile(r"(?<![a-z])impl(ementation)?\b")
_SHAPE = re.compile(r"cuda(:(\d*|%[ds]|\{[^{}]*\})|\{[^{}]*\})?")
_PATTERN = re.compile(r"\bcuda\b[^|\s]{0,24}\|cpu\b|\bcpu\|\(?(\?:)?cuda\b|\bcuda[(?:]{1,4}[(\[]?(\\+d|0-9\])")
_OTHER_LIBRARIES = {"tvm", "taichi", "paddle", "jax", "mxnet", "open3d", "mitsuba", "lightgbm", "catboost", "gpt4all"}


@on_string("cuda")
def check(site: Site) -> Iterator[Hit]:
    if not names_cuda(site) or site.in_message:
        return
    module, node = site.module, site.node
    value = value_of(module, node)
    destination = module.ancestors(value)[0]
    found = role(module, node, DEVICE)
    if found == Role.UNSURE and ":" in site.name and destination.type != "pair":
        found = Role.SURE
    if found == Role.UNRELATED:
        return

    rule = DEVICE_TEST if _decides(site, value) else DEVICE_STRING
    if destination.type == "pair" and field(destination, "key") == value:
        yield site.hit(rule, note="This table is looked up by device: give it an `xpu` entry.")
    elif library := _other_library(site, value):
        yield site.hit(rule, note=f"It goes to {library}, which does not take torch's XPU device.")
    elif module.literal_type(node):
        yield site.rewritten(rule, _widened(site, ", "))
    elif _is_enum_member(site):
        yield site.hit(rule, note="Give this enumeration a member for `xpu`.")
    elif found == Role.UNSURE and _IMPLEMENTATION.search(text(destination)):
        yield site.hit(rule, Handling.NONE, "It names a kernel's implementation, not a device.")
    elif found == Role.UNSURE:
        yield site.hit(rule, note="The source does not show whether this is a torch device.")
    elif destination.type == "case_pattern":
        yield site.rewritten(rule, _widened(site, " | "))
    else:
        yield site.rewritten(rule, *(_either_type(site) or respelled(site)))


@on_string("cuda")
def check_pattern(site: Site) -> Iterator[Hit]:
    """A regular expression that offers `cuda` as a choice beside `cpu`, or that takes its index."""
    if _PATTERN.search(site.name) and "xpu" not in site.name and not site.in_message:
        yield site.at(site.node, "cuda").hit(DEVICE_TEST, note="This pattern does not match `xpu`: add that to it.")


@on_string("cuda out of memory")
def check_error_text(site: Site) -> Iterator[Hit]:
    if site.parent.type == "comparison_operator" and re.search(r"\bin (str\(|\w+\.args)", text(site.parent)):
        yield site.hit(DEVICE_TEST, note="XPU words this error differently: catch `torch.OutOfMemoryError`.")


def _is_enum_member(site: Site) -> bool:
    owner = site.module.enclosing(site.node, "class_definition", "function_definition")
    return owner is not None and "Enum" in text(owner.child_by_field_name("superclasses"))


def _either_type(site: Site) -> list[Edit]:
    """`x.device.type in ("cuda", "xpu")` needs no constant, so it suits TorchScript too."""
    parts = site.parent.children
    is_type_test = site.parent.type == "comparison_operator" and len(parts) == 3 and text(parts[0]).endswith(".type")
    if not (site.spelling.neutral and is_type_test and site.name == "cuda" and parts[1].type in ("==", "!=")):
        return []
    test = "in" if parts[1].type == "==" else "not in"
    both = f"({text(site.node)}, {text(site.node).replace('cuda', 'xpu')})"
    return [Edit(parts[0].end_byte, site.node.end_byte, f" {test} {both}")]


def _decides(site: Site, value: Node) -> bool:
    """Whether the string chooses what runs, as in a comparison or an operator's registration."""
    call = receiving_call(site.module, value)
    if call and last_name(call.node) in ("startswith", "custom_op", "register_kernel", "impl"):
        return True
    return site.module.ancestors(value)[0].type in ("comparison_operator", "case_pattern")


def names_cuda(site: Site) -> bool:
    return bool(_SHAPE.fullmatch(site.name)) and "b" not in text(site.node.children[0]).lower()


def respelled(site: Site) -> list[Edit]:
    """The edits that make a string which starts with "cuda" name the ported device."""
    node, device_type = site.node, site.spelling.device_type
    start, _ = content(node)
    word = Edit(start, start + len("cuda"), f"{{{device_type}}}")
    if not site.spelling.neutral:
        return [word._replace(text="xpu")]
    if site.name == "cuda":
        return [replacing(node, device_type)]
    if "f" in text(node.children[0]).lower():
        return [word]
    if "{" in site.name:  # A template for `str.format`, whose braces an f-string would take for its own.
        return [replacing(node, f"({device_type} + {text(node).replace('cuda', '', 1)})")]
    return [Edit(node.start_byte, start, "f" + text(node.children[-1])), word]


def _widened(site: Site, separator: str) -> Edit:
    """Patterns and `Literal` take no variable, so they list both devices."""
    xpu = text(site.node).replace("cuda", "xpu", 1)
    return inserting(site.node.end_byte, separator + xpu) if site.spelling.neutral else replacing(site.node, xpu)


def _other_library(site: Site, value: Node) -> str:
    """The library other than torch that receives the value, at once or through a variable."""
    module = site.module
    if not any(map(_has_own_devices, module.packages)):
        return ""
    if not module.packages & BUILT_ON_TORCH:
        return min(filter(_has_own_devices, module.packages))
    outer = module.ancestors(value)[0]
    variable = outer.child_by_field_name("left") or outer.child_by_field_name("name")
    uses = uses_of(module, variable) if variable and outer.type != "keyword_argument" else []
    arguments = (use.parent if use.parent and use.parent.type == "attribute" else use for use in uses)
    calls = (receiving_call(module, each) for each in (value, *arguments))
    libraries = (module.resolve(call.function).partition(".")[0] for call in calls if call)
    return next(filter(_has_own_devices, libraries), "")


def _has_own_devices(library: str) -> bool:
    package = by_import(library)
    if package is None or package.name in substitutes():
        return library in _OTHER_LIBRARIES
    return package.route not in (Route.NATIVE, Route.TRANSLATE)
