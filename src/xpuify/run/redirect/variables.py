"""What a file shows of its own values: which are the names of devices, and which surely are not CUDA's."""

import ast
import re
from collections import defaultdict

from xpuify.run.redirect.syntax import File, last_name

_NAME = re.compile(r"(cuda|xpu)(:.*)?|[nx]ccl|torch\.(cuda|xpu)\.\w+Tensor")
_DEVICE = re.compile(r"(?i)device|map_location|(?<![a-z])devs?(?![a-z])")
_NUMBER = re.compile(r"(?i)(id|idx|index|count|num|rank|mesh|size)s?$|^(n|num)_")
_SETTINGS = re.compile(r"(?i)self|cls|arg|opt|cfg|conf|flag|param|setting")
_FACTORY = re.compile(r"torch\.(tensor|(zeros|ones|empty|full|rand|randn|randint)(_like)?|arange|eye|cat|stack)")
_TENSOR_ATTRIBUTES = ("shape", "ndim", "dim", "numel", "view", "reshape", "contiguous", "unsqueeze", "data_ptr")
_SET_VARIABLES_UNSEEN = ("exec", "globals", "locals", "vars")


def may_hold_device(name: str) -> bool:
    return bool(_DEVICE.search(name)) and not _NUMBER.search(name)


class Variables:
    """A variable is judged by all that the file assigns to its name, in any scope."""

    def __init__(self, file: File) -> None:
        self.functions: set[str] = set()
        self._file = file
        self._tensors: set[str] = set()
        self.are_all_in_sight = True
        self._values: defaultdict[str, list[ast.expr | None]] = defaultdict(list)  # None where it cannot be seen.
        assigned: dict[ast.AST, ast.expr | None] = {}
        for node in ast.walk(file.tree):
            match node:
                case ast.Assign(targets=targets, value=value):
                    assigned |= dict.fromkeys(targets, value)
                case ast.AnnAssign(target=target, value=value) | ast.NamedExpr(target=target, value=value):
                    assigned[target] = value
                case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()) | ast.arg():
                    self._values[last_name(node)].append(assigned.get(node))
                case ast.Name(id=name) | ast.alias(name=name) if name in ("*", *_SET_VARIABLES_UNSEEN):
                    self.are_all_in_sight = False
                case ast.alias(name=name, asname=alias):
                    self._values[alias or name].append(None)
                case ast.Attribute(value=ast.Name(id=name), attr=attribute) if attribute in _TENSOR_ATTRIBUTES:
                    self._tensors.add(name)
                case ast.BinOp(left=left, right=right):
                    self._tensors.update(each.id for each in (left, right) if isinstance(each, ast.Name))
                case ast.MatchAs(name=str(name)):
                    self._values[name].append(None)
                case ast.FunctionDef(name=name):
                    self.functions.add(name)
                    self._values[f"{name}()"] += [each.value for each in ast.walk(node) if isinstance(each, ast.Return)]

    def is_settled(self, node: ast.expr | None, follow: bool = True) -> bool:
        """Whether this is surely no CUDA name, so that it needs no look at run time."""
        match node:
            case ast.Constant(value=value):
                return not (isinstance(value, str) and re.search("cuda|nccl|NCCL", value))
            case ast.JoinedStr(values=[ast.Constant(value=str(start)), *_]):
                return start.startswith(("xpu", "cpu"))
            case ast.IfExp(body=first, orelse=second):
                return self.is_settled(first, follow) and self.is_settled(second, follow)
            case ast.Attribute(value=ast.Name(id=owner), attr="device") if not _SETTINGS.search(owner):
                made = (value.func for value in self._values.get(owner, ()) if isinstance(value, ast.Call))
                return owner in self._tensors or any(_FACTORY.fullmatch(self._file.resolve(each)) for each in made)
            case ast.Attribute(attr=name):
                return name == "dtype" or (self._file.resolve(node).startswith("torch.") and "Tensor" not in name)
            case ast.Call(func=function):
                return self._file.resolve(function) in ("torch.device", "torch.xpu.current_device")
            case ast.Name(id=name) if follow and self.are_all_in_sight and name in self._values:
                return all(self.is_settled(value, follow=False) for value in self._values[name])
        return False

    def is_name(self, node: ast.expr | None, follow: bool = True) -> bool:
        """Whether this shows itself to be a device's name as a string, or a collection or table of some."""
        match node:
            case ast.Constant(value=str(value)) | ast.JoinedStr(values=[ast.Constant(value=str(value)), *_]):
                return bool(_NAME.fullmatch(value))
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items) | ast.BoolOp(values=items):
                return any(self.is_name(item, follow) for item in items)
            case ast.Dict(keys=keys):
                return any(self.is_name(key, follow) for key in keys)
            case ast.IfExp(body=first, orelse=second):
                return self.is_name(first, follow) or self.is_name(second, follow)
            case ast.Attribute(attr="type", value=device) | ast.Call(func=ast.Name(id="str"), args=[device]):
                return may_hold_device(last_name(device)) or self._is_device(device, follow)
            case ast.Call(func=ast.Name(id="dict"), keywords=keywords):
                return any(keyword.arg == "cuda" for keyword in keywords)
            case ast.Call(func=ast.Name(id="set" | "frozenset" | "tuple" | "list"), args=[items]):
                return self.is_name(items, follow)
            case ast.Call(func=ast.Attribute(attr="get_backend" | "type"), args=[]):
                return True
            case ast.Name() | ast.Attribute() | ast.Call() if follow:
                values = self._values.get(last_name(node) + "()" * isinstance(node, ast.Call), ())
                return any(self.is_name(value, follow=False) for value in values)
        return False

    def _is_device(self, node: ast.expr, follow: bool) -> bool:
        values = self._values.get(last_name(node), ()) if follow else ()
        return any(value is not None and last_name(value) == "device" for value in values)
