"""A file's tree as the passes see it, and the pieces that they build."""

import ast
from bisect import bisect_right
from typing import Any

STAND_IN = "__xpuify__"  # Each redirected module's name for `xpuify.run.standin`.


class File:
    def __init__(self, tree: ast.Module, kept: list[tuple[int, int]]) -> None:
        self.tree = tree
        self.is_changed = self.needs_stand_in = False
        self.redirected: list[tuple[str, str, int]] = []  # Rule, subject and line.
        self._kept = sorted(kept)  # Where each ends: the line and the column.
        self._imported = {"torch": "torch", "__xpuify_torch__": "torch"}  # A star import may bring torch.
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    top = alias.name.partition(".")[0]
                    self._imported[alias.asname or top] = alias.name if alias.asname else top
            elif isinstance(node, ast.ImportFrom):
                package = "." * node.level + (node.module or "")
                self._imported |= {alias.asname or alias.name: f"{package}.{alias.name}" for alias in node.names}

    def resolve(self, node: ast.AST) -> str:
        """The dotted name that an expression stands for, or "" if it does not start at an import."""
        if isinstance(node, ast.Attribute):
            owner = self.resolve(node.value)
            return owner and f"{owner}.{node.attr}"
        if isinstance(node, ast.Name) and node.id == STAND_IN:
            return STAND_IN
        return self._imported.get(node.id, "") if isinstance(node, ast.Name) else ""

    def is_kept(self, node: ast.expr) -> bool:
        """Whether this holds a test that must see the truth: XPU has its own branch, or only CUDA can run this one."""
        start, end = (node.lineno, node.col_offset), (node.end_lineno or 0, node.end_col_offset or 0)
        return bisect_right(self._kept, start) < bisect_right(self._kept, end)

    def stand_in(self, dotted: str, at: ast.AST) -> ast.expr:
        self.is_changed = self.needs_stand_in = True
        node: ast.expr = ast.copy_location(ast.Name(STAND_IN, ast.Load()), at)
        for name in dotted.split("."):
            node = ast.copy_location(ast.Attribute(node, name, ast.Load()), at)
        return node

    def call(self, name: str, *arguments: ast.expr, at: ast.AST) -> ast.expr:
        return ast.copy_location(ast.Call(self.stand_in(name, at), list(arguments), []), at)


class Pass(ast.NodeTransformer):
    def __init__(self, file: File) -> None:
        self.file = file

    def visit(self, node: ast.AST) -> Any:
        # Dataclasses, TorchScript and torch.library read annotations, often as text.
        field = "returns" if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else "annotation"
        annotation = getattr(node, field, None)
        if annotation is None:
            return super().visit(node)
        setattr(node, field, None)
        super().visit(node)
        setattr(node, field, self.visit_annotation(annotation))
        return node

    def visit_annotation(self, annotation: ast.expr) -> ast.expr:
        return annotation

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        return node


def last_name(node: ast.AST) -> str:
    """What an expression is called: `c` for `a.b.c`, `a["c"]`, `a.get("c")` and `a.c()`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.arg(arg=name):
            return name
        case ast.Subscript(slice=ast.Constant(value=str(key))):
            return key
        case ast.Call(func=ast.Attribute(attr="get" | "pop" | "getenv"), args=[ast.Constant(value=str(key)), *_]):
            return key
        case ast.Subscript(value=inner) | ast.Call(func=inner) | ast.Starred(value=inner):
            return last_name(inner)
    return ""
