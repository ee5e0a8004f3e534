"""The safety net, for names that arrive at run time: there, "cuda" and "xpu" are two spellings of one device.

It is woven into the calling code, so torch's own functions stay as they are: wrappers around those would slow every
caller, and break torch.compile, TorchScript and the tensor subclasses that know them by identity.
"""

import ast
import re
import sys
from collections.abc import Sequence

from xpuify.run.redirect.hoisting import hoist
from xpuify.run.redirect.syntax import STAND_IN, File, Pass, last_name
from xpuify.run.redirect.variables import Variables, may_hold_device
from xpuify.run.standin import names

_TAKES_DEVICE = re.compile(r"to|cuda|xpu|type|to_empty|device|Generator|autocast|GradScaler|register_kernel")
_TAKES_BACKEND = re.compile(r"init_process_group|new_group|init_distributed\w*")
_TAKES_DISPATCH_KEY = ("impl", "Library")
_ONLY_SHOWS = ("format", "print", "dict", "Namespace", "SimpleNamespace")
_SEARCHES_TEXT = re.compile(r"(starts|ends)with|replace|remove(pre|suf)fix|[lr]?strip|r?(split|partition|find)|count")
_ASSERTS = re.compile(r"assert(Not)?Equals?")


def redirect(file: File) -> None:
    variables = Variables(file)
    _Tests(file, variables).visit(file.tree)
    _Arguments(file, variables).visit(file.tree)
    if variables.are_all_in_sight:
        hoist(file.tree)


class _Net(Pass):
    def __init__(self, file: File, variables: Variables) -> None:
        super().__init__(file)
        self.variables = variables

    def converted(self, value: ast.expr, follow: bool = True) -> ast.expr:
        return value if self.variables.is_settled(value, follow) else self.file.call("device", value, at=value)


class _Arguments(_Net):
    """A name takes XPU's spelling on its way into torch, or into a library."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        callee, origin = last_name(node.func), self.file.resolve(node.func)
        if origin.rpartition(".")[0] == STAND_IN:
            return node
        self._widen_choices(node, callee)
        is_own = isinstance(node.func, ast.Name) and callee in self.variables.functions and not origin
        if not is_own and callee not in _ONLY_SHOWS:
            self._convert_positional(node, callee, origin)
            self._convert_keywords(node, callee)
        return node

    def _convert_positional(self, node: ast.Call, callee: str, origin: str) -> None:
        package = origin.partition(".")[0]
        is_torch = package in ("torch", STAND_IN)
        is_library = bool(package) and package not in sys.stdlib_module_names
        takes_device = bool(_TAKES_DEVICE.fullmatch(callee)) and (is_torch or isinstance(node.func, ast.Attribute))
        is_device_call = is_torch and bool(re.search(r"\.(xpu|cuda|accelerator)\.|device|autocast", origin))
        takes_first = takes_device or is_device_call or bool(_TAKES_BACKEND.fullmatch(callee))

        for index, argument in enumerate(node.args):
            if isinstance(argument, ast.Starred):
                if takes_device:
                    argument.value = self.file.call("devices", argument.value, at=argument)
            elif callee in _TAKES_DISPATCH_KEY and isinstance(argument, ast.Constant):
                if argument.value in ("CUDA", "AutogradCUDA", "AutocastCUDA", "cuda"):
                    self.file.redirected.append(("dispatch-key", str(argument.value), argument.lineno))
                    argument.value = str(argument.value).replace("CUDA", "XPU").replace("cuda", "xpu")
            elif (index == 0 and takes_first) or (is_library and may_hold_device(last_name(argument))):
                node.args[index] = self.converted(argument)

    def _convert_keywords(self, node: ast.Call, callee: str) -> None:
        for keyword in node.keywords:
            if keyword.arg is None:
                keyword.value = self.file.call("options", keyword.value, at=keyword.value)
            elif may_hold_device(keyword.arg) or (keyword.arg == "backend" and _TAKES_BACKEND.fullmatch(callee)):
                keyword.value = self.converted(keyword.value)

    def _widen_choices(self, node: ast.Call, callee: str) -> None:
        """The user still types `--device cuda`."""
        for keyword in node.keywords:
            if keyword.arg == "choices" and callee == "add_argument":
                keyword.value = self.file.call("both_spellings", keyword.value, at=keyword.value)
        if callee == "Choice" and node.args and self.variables.is_name(node.args[0]):
            node.args[0] = self.file.call("both_spellings", node.args[0], at=node)


class _Tests(_Net):
    """Comparisons, look-ups and searches give one answer, whichever spelling each side has."""

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        (left, *_, right), operator = [node.left, *node.comparators], node.ops[0]
        if len(node.ops) > 1 or self.file.is_kept(node):
            return self.generic_visit(node)
        if isinstance(operator, ast.Eq | ast.NotEq) and _is_type(left) and _is_text(right):
            return self._by_membership(node, [right], negated=isinstance(operator, ast.NotEq))
        items = right.elts if isinstance(right, ast.List | ast.Tuple | ast.Set) else [node]
        if isinstance(operator, ast.In | ast.NotIn) and _is_type(left) and all(map(_is_text, items)):
            return self._by_membership(node, items, negated=isinstance(operator, ast.NotIn))

        has_name = self.variables.is_name(left) or self.variables.is_name(right)
        two_devices = last_name(left) != last_name(right) and all(may_hold_device(last_name(e)) for e in (left, right))
        is_look_up = self._is_look_up(right, left)
        self.generic_visit(node)
        if isinstance(operator, ast.Eq | ast.NotEq) and (has_name or two_devices):
            node.left, node.comparators = self.converted(node.left, False), [self.converted(node.comparators[0], False)]
        elif isinstance(operator, ast.In | ast.NotIn) and is_look_up:
            node.comparators = [self._either(node.comparators[0])]
        return node

    def _by_membership(self, node: ast.Compare, items: Sequence[ast.expr], negated: bool) -> ast.AST:
        """The usual test, `x.device.type == "cuda"`, needs no call."""
        given = tuple(item.value for item in items if isinstance(item, ast.Constant))
        self.generic_visit(node)
        if (widened := names.both_spellings(given)) != given:
            node.ops = [ast.NotIn() if negated else ast.In()]
            node.comparators = [ast.copy_location(ast.Constant(widened), node.comparators[0])]
            self.file.is_changed = True
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if last_name(node.value) == "Literal":
            return self.visit_annotation(node)
        return self._look_up(node) if isinstance(node.ctx, ast.Load) else self.generic_visit(node)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        node.value = self.visit(node.value)
        if isinstance(node.target, ast.Subscript):
            self._look_up(node.target)
        return node

    def _look_up(self, node: ast.Subscript) -> ast.AST:
        wanted = self._is_look_up(node.value, node.slice)
        is_text = self.variables.is_name(node.value) or may_hold_device(last_name(node.value))
        self.generic_visit(node)
        if is_text and isinstance(node.slice, ast.Slice):
            node.value = self.file.call("as_cuda", node.value, at=node.value)
        if wanted:
            node.value = self._either(node.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if not (isinstance(method := node.func, ast.Attribute) and node.args):
            return self.generic_visit(node)
        is_look_up = method.attr in ("get", "pop", "index") and self._is_look_up(method.value, node.args[0])
        is_search = _SEARCHES_TEXT.fullmatch(method.attr) and self.variables.is_name(node.args[0], follow=False)
        is_assertion = _ASSERTS.fullmatch(method.attr) and any(map(self.variables.is_name, node.args[:2]))
        self.generic_visit(node)
        if is_assertion and not any(isinstance(each, ast.Starred) for each in node.args):
            node.args[:2] = [self.converted(each, follow=False) for each in node.args[:2]]
        elif is_look_up:
            method.value = self._either(method.value)
        elif is_search and not self.file.is_kept(node):
            method.value = self.file.call("spelled_like", method.value, node.args[0], at=method.value)
        return node

    def visit_Match(self, node: ast.Match) -> ast.AST:
        patterns = (each for case in node.cases for each in ast.walk(case.pattern) if isinstance(each, ast.MatchValue))
        values = [each.value for each in patterns if self.variables.is_name(each.value, follow=False)]
        self.generic_visit(node)
        if values and not any(map(self.file.is_kept, values)):
            node.subject = self.converted(node.subject, follow=False)
            for value in (each for each in values if isinstance(each, ast.Constant)):
                value.value = names.ON_XPU.get(str(value.value), value.value)
        return node

    def visit_annotation(self, annotation: ast.expr) -> ast.expr:
        """`Literal["xpu"]` takes "cuda" as well, for the libraries that check settings against it."""
        for node in ast.walk(annotation):
            if isinstance(node, ast.Subscript) and last_name(node.value) == "Literal":
                items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
                given = [item.value for item in items if isinstance(item, ast.Constant)]
                if twins := names.both_spellings(given)[len(given) :]:
                    node.slice = ast.copy_location(ast.Tuple([*items, *map(ast.Constant, twins)], ast.Load()), node)
                    self.file.is_changed = True
        return annotation

    def _is_look_up(self, table: ast.expr, key: ast.expr) -> bool:
        if isinstance(key, ast.Slice | ast.Starred | ast.Tuple | ast.List) or self.file.is_kept(key):
            return False
        if isinstance(key, ast.Constant) or self.file.resolve(key).startswith("torch."):
            return self.variables.is_name(key) or (_is_text(key) and "CUDA out of" in ast.unparse(key))
        return self.variables.is_name(key) or self.variables.is_name(table) or may_hold_device(last_name(key))

    def _either(self, table: ast.expr) -> ast.expr:
        return self.file.call("EitherSpelling", table, at=table)


def _is_type(node: ast.expr) -> bool:
    return isinstance(node, ast.Attribute | ast.Call) and last_name(node) == "type"


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)
