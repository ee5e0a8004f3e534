"""Looking at a device's name once before a loop, and not at each operation in it."""

import ast
from collections.abc import Iterator

from xpuify.run.redirect.syntax import STAND_IN
from xpuify.run.redirect.variables import may_hold_device

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, ast.GeneratorExp)


def hoist(tree: ast.Module) -> None:
    nodes = list(ast.walk(tree))
    shared = {name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
    deleted = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del)}
    for scope in nodes:
        if isinstance(scope, ast.Module | ast.FunctionDef):
            parameters = () if isinstance(scope, ast.Module) else ast.walk(scope.args)
            bound = {each.arg for each in parameters if isinstance(each, ast.arg)}
            _in_block(scope.body, bound, shared | deleted)


def _in_block(block: list[ast.stmt], bound: set[str], unsteady: set[str]) -> None:
    """`bound` holds the variables that surely have a value here."""
    statements: list[ast.stmt] = []
    for statement in block:
        if isinstance(statement, ast.Assign):
            bound = bound | {target.id for target in statement.targets if isinstance(target, ast.Name)}
        elif isinstance(statement, ast.If | ast.With):
            _in_block(statement.body, bound, unsteady)
        elif isinstance(statement, ast.For | ast.While):
            statements += _out_of(statement, bound - unsteady)
        statements.append(statement)
    block[:] = statements


def _out_of(loop: ast.stmt, steady: set[str]) -> Iterator[ast.stmt]:
    stored = {node.id for node in ast.walk(loop) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    hoister = _Hoister(set(filter(may_hold_device, steady - stored)))
    hoister.visit(loop)
    for name, call in hoister.calls.items():
        yield ast.copy_location(ast.Assign([ast.Name(name, ast.Store())], call), loop)


class _Hoister(ast.NodeTransformer):
    def __init__(self, steady: set[str]) -> None:
        self.steady = steady
        self.calls: dict[str, ast.Call] = {}

    def visit(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.Call(ast.Attribute(ast.Name(owner), "device"), [ast.Name(name)]) if owner == STAND_IN:
                if name in self.steady:
                    self.calls[f"{STAND_IN}{name}__"] = node
                    return ast.copy_location(ast.Name(f"{STAND_IN}{name}__", ast.Load()), node)
        return node if isinstance(node, _SCOPES) else self.generic_visit(node)
