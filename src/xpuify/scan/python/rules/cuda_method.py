"""`.cuda()`, `.is_cuda`, and the other CUDA attributes of tensors and streams."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from xpuify.catalog.terms import Handling, Risk
from xpuify.scan.facts import Edit, Hit
from xpuify.scan.python.module import Module
from xpuify.scan.python.rules import torch_rule
from xpuify.scan.python.rules.cuda_namespace import HANDLE
from xpuify.scan.python.site import Site, inserting, on_attribute, on_definition, on_name, replacing
from xpuify.scan.python.syntax import Call, field, holds, is_plain, last_name, text

CUDA_METHOD = torch_rule(
    name="cuda-method",
    title="Move to CUDA",
    why="`.cuda()` raises where there is no NVIDIA GPU.",
    fix="Use `.to(device)`.",
    example="import torch\nmodel = torch.nn.Linear(2, 2).cuda()\n",
)
IS_CUDA = torch_rule(
    name="is-cuda",
    title="Test for a CUDA tensor",
    risk=Risk.RUNTIME,
    why="`is_cuda` is False for an XPU tensor, so the code takes its CPU branch or fails an assertion.",
    fix="Test `x.is_cuda or x.is_xpu`, unless the branch calls a CUDA kernel.",
    example="import torch\ndef on_gpu(x):\n    return x.is_cuda\n",
)
OWN_METHOD = torch_rule(
    name="own-cuda-method",
    title="A class's own `cuda` method",
    risk=Risk.RUNTIME,
    why="Ported callers call `to`, so what this method does besides is left out.",
    fix="Give the class a `to(device)` method that does the same, and call that.",
    example="import torch\nclass Batch:\n    def cuda(self):\n        self.ready = True\n",
)

_OTHER_FRAMEWORKS = {"paddle", "jittor", "megengine", "oneflow", "mindspore", "tvm", "open3d"}
_SETTINGS = re.compile(r"_*(self|args?|opts?|options|cfg|conf|config|flags|h?params|settings)", re.IGNORECASE)
_NEVER_NONE = ("device", "get_device", "current_device", "current_device_index", "get_rank", "int")
_TIGHTER_THAN_OR = ("not_operator", "comparison_operator", "binary_operator", "unary_operator", "attribute")


@on_attribute("cuda")
def check_move(site: Site) -> Iterator[Hit]:
    if (call := site.call) is None:
        return
    site = site.at(field(site.node, "attribute"), ".cuda()")
    if others := _OTHER_FRAMEWORKS & site.module.packages:
        if "torch" in site.module.packages:
            yield site.hit(CUDA_METHOD, note=f"The object may belong to {min(others)}, not to torch.")
    elif text(field(site.module.enclosing(site.node, "function_definition") or call.node, "name")) == "cuda":
        yield site.hit(CUDA_METHOD, Handling.NONE, "It runs only when this class's own `cuda` is called.")
    elif _has_own_method(site, field(call.function, "object")):
        yield site.hit(CUDA_METHOD, note="This object has a `cuda` method of its own.")
    elif _is_storage(site, field(call.function, "object")):
        index = "".join(f", {text(each)}" for each in call.positional[:1])
        device = site.spelling.code(f"torch.device(ACCELERATOR{index})")
        moved = Edit(site.node.start_byte, call.node.end_byte, f"to(device={device})")
        is_simple = not (call.keywords or call.unpacks or call.positional[1:] or "(" in index or "cuda" in index)
        yield site.rewritten(CUDA_METHOD, moved) if is_simple else site.hit(CUDA_METHOD, note="This is a storage.")
    elif not site.spelling.neutral:
        yield site.rewritten(CUDA_METHOD, replacing(site.node, "xpu"))
    elif (edits := _arguments_of_to(site, call)) is None:
        yield site.hit(CUDA_METHOD, note="Its device may be None, which `.to` would ignore.")
    else:
        yield site.rewritten(CUDA_METHOD, replacing(site.node, "to"), *edits)


def _is_storage(site: Site, receiver: Node) -> bool:
    """A storage, such as `map_location` is given, has no `xpu`, and its `to` takes only a `device=`."""
    outer = site.module.enclosing(receiver, "keyword_argument", "block")
    is_mapped = outer is not None and text(outer).startswith("map_location")
    return is_mapped or last_name(receiver).endswith("storage")


@on_name("torch.Tensor.cuda", "torch.nn.Module.cuda")
def check_unbound(site: Site) -> Iterator[Hit]:
    yield site.hit(CUDA_METHOD)


def _arguments_of_to(site: Site, call: Call) -> list[Edit] | None:
    default = site.spelling.device_type
    device = call.argument(0, "device")
    if call.unpacks:
        return None
    edits = [inserting(flag.start_byte, "non_blocking=") for flag in call.positional[1:2]]
    if device is None:
        return [inserting(call.opening, default if call.is_empty else f"{default}, ")]
    if device.type == "none":
        return [replacing(device, default), *edits]
    if _is_never_none(site, device):
        return edits
    # `.cuda(None)` means the current GPU, but `.to(None)` moves nothing.
    choice = inserting(device.start_byte, f"{default} if {text(device)} is None else ")
    return [choice, *edits] if is_plain(device) else None


def _is_never_none(site: Site, device: Node) -> bool:
    if device.type in ("integer", "string", "binary_operator"):
        return True
    if device.type == "call" or (device.type == "attribute" and last_name(field(device, "object")) not in ("self", "")):
        owner = last_name(field(field(device, "function"), "object"))
        if last_name(device) in _NEVER_NONE and not _SETTINGS.fullmatch(owner):
            return True
    scope = site.module.enclosing(device, "function_definition") or site.module.root
    values = [field(each, "right") for each in site.module.assignments(text(device)) if holds(scope, each)]
    is_parameter = text(device) in re.findall(r"\w+", text(scope.child_by_field_name("parameters")))
    if values and not is_parameter and all(each.type == "call" and _is_never_none(site, each) for each in values):
        return True
    tested = re.compile(rf"(?<![\w.]){re.escape(text(device))} (is not None|>=? -?\d)")
    branches = (outer for outer in site.ancestors if outer.type in ("if_statement", "elif_clause"))
    conditions = (text(field(outer, "condition")) for outer in branches if holds(field(outer, "consequence"), device))
    return any(tested.search(each) and not re.search(r"\bor\b|(?<!is )\bnot\b", each) for each in conditions)


def _has_own_method(site: Site, receiver: Node) -> bool:
    module = site.module
    if not module.says("def cuda("):
        return False
    owners = module.remembered(_classes_with_cuda)
    if text(receiver) in ("self", "super()") and any(outer in owners for outer in module.ancestors(receiver)):
        return True
    names = module.remembered(_names_of_classes_with_cuda)
    return (receiver.type == "call" and last_name(receiver) in names) or module.remembered(
        _is_given_one, text(receiver)
    )


def _classes_with_cuda(module: Module) -> set[Node]:
    methods = (module.ancestors(name)[0] for name in module.occurrences("cuda"))
    owners = (module.enclosing(each, "class_definition") for each in methods if each.type == "function_definition")
    return set(filter(None, owners))


def _names_of_classes_with_cuda(module: Module) -> set[str]:
    return {text(field(owner, "name")) for owner in module.remembered(_classes_with_cuda)}


def _is_given_one(module: Module, variable: str) -> bool:
    values = (field(each, "right") for each in module.assignments(variable))
    names = module.remembered(_names_of_classes_with_cuda)
    return any(value.type == "call" and last_name(value) in names for value in values)


@on_definition("cuda")
def check_definition(site: Site) -> Iterator[Hit]:
    owner = site.module.enclosing(site.node, "class_definition")
    if owner and "property" not in text(site.grandparent.children[0]) and not re.search(r"def (to|xpu)\(", text(owner)):
        yield site.at(site.node, f"{text(field(owner, 'name'))}.cuda").hit(OWN_METHOD)


@on_attribute("is_cuda")
def check_test(site: Site) -> Iterator[Hit]:
    tensor = field(site.node, "object")
    if site.call or site.is_assigned or _SETTINGS.fullmatch(last_name(tensor)):
        return
    name = site.at(field(site.node, "attribute"), ".is_cuda")
    quoted = site.spelling.quoted
    values = " ".join(text(each) for each in site.module.assignments(text(tensor)))
    if site.module.says("def is_cuda(self") or re.search(r"pack\w*_sequence|storage\(", values):
        yield name.hit(IS_CUDA, note="This may be no tensor, and then it has no `is_xpu`.")
        return
    if not site.spelling.neutral:
        yield name.rewritten(IS_CUDA, replacing(name.node, "is_xpu"))
        return
    if is_plain(tensor):
        test = f"is_cuda or {text(tensor)}.is_xpu"
    else:
        test = f"device.type in ({quoted('cuda')}, {quoted('xpu')})"
    if site.parent.type in _TIGHTER_THAN_OR or text(site.parent.child_by_field_name("operator")) == "and":
        yield name.rewritten(IS_CUDA, inserting(site.node.start_byte, "("), replacing(name.node, f"{test})"))
    else:
        yield name.rewritten(IS_CUDA, replacing(name.node, test))


@on_attribute("cuda_stream", "cuda_event", "ipc_handle", "_share_cuda_", "__cuda_array_interface__")
def check_handle(site: Site) -> Iterator[Hit]:
    if not site.is_assigned and text(field(site.node, "object")) != "self":
        yield site.at(field(site.node, "attribute"), f".{site.name}").hit(HANDLE)
