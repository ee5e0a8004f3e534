"""A file's tree as the passes see it, and the pieces that they build."""

import ast

STAND_IN = "__xpuify__"  # Each redirected module's name for `xpuify.run.standin`.


class File:
    def __init__(self, tree: ast.Module, kept: set[tuple[int, int]]) -> None:
        self.tree = tree
        self.needs_stand_in = False
        self.redirected: list[tuple[str, str, int]] = []  # Rule, subject and line.
        self._kept = kept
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

    def is_kept(self, node: ast.AST) -> bool:
        """Whether this holds a test that must see the truth: XPU has its own branch, or only CUDA can run this one."""
        inner = (each for each in ast.walk(node) if isinstance(each, ast.expr))
        return bool(self._kept) and any((each.end_lineno, each.end_col_offset) in self._kept for each in inner)

    def stand_in(self, name: str, at: ast.AST) -> ast.expr:
        self.needs_stand_in = True
        module = ast.copy_location(ast.Name(STAND_IN, ast.Load()), at)
        return ast.copy_location(ast.Attribute(module, name, ast.Load()), at)

    def call(self, name: str, *arguments: ast.expr, at: ast.AST) -> ast.expr:
        return ast.copy_location(ast.Call(self.stand_in(name, at), list(arguments), []), at)


class Pass(ast.NodeTransformer):
    def __init__(self, file: File) -> None:
        self.file = file

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        """Without recursion, because generated code has sums of thousands of terms."""
        inner = node
        while isinstance(inner.left, ast.BinOp):
            inner.right, inner = self.visit(inner.right), inner.left
        inner.left, inner.right = self.visit(inner.left), self.visit(inner.right)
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
