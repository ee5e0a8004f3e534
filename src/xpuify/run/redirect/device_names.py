"""The safety net, for names that arrive at run time: there, "cuda" and "xpu" are two spellings of one device.

It is woven into the calling code, so torch's own functions stay as they are: wrappers around those would slow every
caller, and break torch.compile, TorchScript and the tensor subclasses that know them by identity.
"""

import ast
import re
import sys
from collections import defaultdict

from xpuify.run.redirect.syntax import STAND_IN, File, Pass, last_name

_NAME = re.compile(r"(cuda|xpu)(:.*)?|[nx]ccl|torch\.(cuda|xpu)\.\w+Tensor")
_HOLDS_DEVICE = re.compile(r"(?i)device|map_location|(?<![a-z])devs?(?![a-z])")
_TAKES_DEVICE = re.compile(r"to|cuda|xpu|type|to_empty|device|Generator|autocast|GradScaler|set_default_\w+")
_TAKES_BACKEND = re.compile(r"init_process_group|new_group|init_distributed\w*")
_ONLY_SHOWS = ("format", "print", "dict", "Namespace", "SimpleNamespace")
_SEQUENCES = (ast.List, ast.Tuple, ast.Set)


def redirect(file: File) -> None:
    _DeviceNames(file).visit(file.tree)


class _Variables:
    """What a file's variables hold, judged by all that it assigns to each name, in any scope."""

    def __init__(self, file: File) -> None:
        self.file = file
        self.functions: set[str] = set()
        self.values: defaultdict[str, list[ast.expr | None]] = defaultdict(list)  # None where it cannot be seen.
        seen: dict[ast.AST, ast.expr | None] = {}
        for node in ast.walk(file.tree):
            match node:
                case ast.Assign(targets=targets, value=value):
                    seen |= dict.fromkeys(targets, value)
                case ast.AnnAssign(target=target, value=value) | ast.NamedExpr(target=target, value=value):
                    seen[target] = value
                case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()) | ast.arg():
                    self.values[last_name(node)].append(seen.get(node))
                case ast.alias(name=name, asname=alias):
                    self.values[alias or name].append(None)
                case ast.FunctionDef(name=name):
                    self.functions.add(name)

    def is_settled(self, node: ast.expr | None, follow: bool = True) -> bool:
        """Whether this is surely no CUDA name, so that it needs no look at run time."""
        match node:
            case ast.Constant(value=value):
                return not (isinstance(value, str) and re.search("cuda|nccl|NCCL", value))
            case ast.JoinedStr(values=[ast.Constant(value=str(start)), *_]):
                return start.startswith(("xpu", "cpu"))
            case ast.IfExp(body=first, orelse=second):
                return self.is_settled(first, follow) and self.is_settled(second, follow)
            case ast.Attribute(attr="dtype") | ast.Attribute(attr="type", value=ast.Attribute(attr="device")):
                return True
            case ast.Attribute():
                return self.file.resolve(node).startswith("torch.") and "Tensor" not in node.attr
            case ast.Call(func=function):
                return self.file.resolve(function) in ("torch.device", "torch.xpu.current_device")
            case ast.Name(id=name) if follow and name in self.values:
                return all(self.is_settled(value, follow=False) for value in self.values[name])
        return False

    def is_name(self, node: ast.expr | None, follow: bool = True) -> bool:
        """Whether this shows itself to be a device's name as a string, or a collection or table of some."""
        match node:
            case ast.Constant(value=str(value)) | ast.JoinedStr(values=[ast.Constant(value=str(value)), *_]):
                return bool(_NAME.fullmatch(value))
            case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                return any(self.is_name(item, follow) for item in items)
            case ast.Dict(keys=keys):
                return any(self.is_name(key, follow) for key in keys)
            case ast.IfExp(body=first, orelse=second) | ast.BoolOp(values=[first, *_, second]):
                return self.is_name(first, follow) or self.is_name(second, follow)
            case ast.Attribute(attr="type", value=device) | ast.Call(func=ast.Name(id="str"), args=[device]):
                return _holds_device(device)
            case ast.Call(func=ast.Name(id="dict"), keywords=keywords):
                return any(keyword.arg == "cuda" for keyword in keywords)
            case ast.Call(func=ast.Name(id="set" | "frozenset" | "tuple" | "list"), args=[items]):
                return self.is_name(items, follow)
            case ast.Name() | ast.Attribute() if follow:
                return any(self.is_name(value, follow=False) for value in self.values.get(last_name(node), ()))
        return False


def _holds_device(node: ast.AST) -> bool:
    return bool(_HOLDS_DEVICE.search(last_name(node)))


class _DeviceNames(Pass):
    def __init__(self, file: File) -> None:
        super().__init__(file)
        self.variables = _Variables(file)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        callee, origin = last_name(node.func), self.file.resolve(node.func)
        match node:
            case ast.Call(func=ast.Attribute(attr="get", value=table) as method, args=[key, *_]):
                if self._is_look_up(table, key):
                    self.generic_visit(node)
                    method.value = self._either(method.value)
                    return node
            case ast.Call(func=ast.Attribute(attr="startswith" | "endswith") as method, args=[prefix]):
                if self.variables.is_name(prefix) and not self.file.is_kept(node):
                    self.generic_visit(node)
                    return self.file.call(callee, method.value, node.args[0], at=node)

        self.generic_visit(node)
        for keyword in node.keywords:
            if keyword.arg == "choices" and self.variables.is_name(keyword.value):
                keyword.value = self.file.call("both_spellings", keyword.value, at=keyword.value)
        if callee == "Choice" and node.args and self.variables.is_name(node.args[0]):
            node.args[0] = self.file.call("both_spellings", node.args[0], at=node)
        is_own = isinstance(node.func, ast.Name) and callee in self.variables.functions and not origin
        if not is_own and callee not in _ONLY_SHOWS:
            self._convert_arguments(node, callee, origin)
        return node

    def _convert_arguments(self, node: ast.Call, callee: str, origin: str) -> None:
        package = origin.partition(".")[0]
        is_torch = package == "torch" or origin.startswith((f"{STAND_IN}.torch", f"{STAND_IN}.cuda"))
        is_library = bool(package) and package not in (STAND_IN, *sys.stdlib_module_names)
        takes_backend = bool(_TAKES_BACKEND.fullmatch(callee))
        takes_device = bool(_TAKES_DEVICE.fullmatch(callee)) and (is_torch or isinstance(node.func, ast.Attribute))
        takes_first = takes_backend or takes_device or (is_torch and bool(re.search(r"\.(xpu|cuda)\.|device", origin)))

        for index, argument in enumerate(node.args):
            if isinstance(argument, ast.Starred):
                argument.value = (
                    self.file.call("devices", argument.value, at=argument) if takes_device else argument.value
                )
            elif (index == 0 and takes_first) or ((is_library or is_torch) and _holds_device(argument)):
                node.args[index] = self._converted(argument)
        for keyword in node.keywords:
            if keyword.arg is None:
                keyword.value = self.file.call("options", keyword.value, at=keyword.value)
            elif _HOLDS_DEVICE.search(keyword.arg) or (takes_backend and keyword.arg == "backend"):
                keyword.value = self._converted(keyword.value)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        left, right = node.left, node.comparators[0]
        is_name = self.variables.is_name
        both_devices = _holds_device(left) and _holds_device(right) and last_name(left) != last_name(right)
        wanted = (
            len(node.ops) == 1 and (is_name(left) or is_name(right) or both_devices) and not self.file.is_kept(node)
        )
        is_look_up = len(node.ops) == 1 and self._is_look_up(right, left) and not self.file.is_kept(node)
        self.generic_visit(node)
        if wanted and isinstance(node.ops[0], ast.Eq | ast.NotEq):
            node.left, node.comparators = self._converted(node.left), [self._converted(node.comparators[0])]
        elif (wanted or is_look_up) and isinstance(node.ops[0], ast.In | ast.NotIn):
            is_plain = isinstance(right, _SEQUENCES) and all(map(self.variables.is_settled, [left, *right.elts]))
            node.comparators = [node.comparators[0] if is_plain else self._either(node.comparators[0])]
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if last_name(node.value) == "Literal":
            return _widened(node)
        is_look_up = isinstance(node.ctx, ast.Load) and self._is_look_up(node.value, node.slice)
        self.generic_visit(node)
        if is_look_up:
            node.value = self._either(node.value)
        return node

    def visit_Match(self, node: ast.Match) -> ast.AST:
        patterns = (each for case in node.cases for each in ast.walk(case.pattern) if isinstance(each, ast.MatchValue))
        names = [each.value for each in patterns if self.variables.is_name(each.value, follow=False)]
        self.generic_visit(node)
        if names and not any(map(self.file.is_kept, names)):
            node.subject = self._converted(node.subject)
            for name in (each for each in names if isinstance(each, ast.Constant)):
                name.value = str(name.value).replace("cuda", "xpu").replace("nccl", "xccl")
        return node

    def _is_look_up(self, table: ast.expr, key: ast.expr) -> bool:
        if isinstance(key, ast.Slice | ast.Starred | ast.Tuple | ast.List):
            return False
        if isinstance(key, ast.Constant):
            return self.variables.is_name(key) and not self.file.is_kept(key)
        return self.variables.is_name(key) or self.variables.is_name(table) or _holds_device(key)

    def _either(self, table: ast.expr) -> ast.expr:
        return self.file.call("either_spelling", table, at=table)

    def _converted(self, value: ast.expr) -> ast.expr:
        return value if self.variables.is_settled(value) else self.file.call("device", value, at=value)


def _widened(literal: ast.Subscript) -> ast.Subscript:
    """`Literal["xpu"]` takes "cuda" as well, for the libraries that check settings against it."""
    items = literal.slice.elts if isinstance(literal.slice, ast.Tuple) else [literal.slice]
    values = [item.value for item in items if isinstance(item, ast.Constant)]
    if "xpu" in values and "cuda" not in values:
        literal.slice = ast.copy_location(ast.Tuple([*items, ast.Constant("cuda")], ast.Load()), literal.slice)
    return literal
