"""Telling an import that only looks for a module from one that needs it."""

import ast
import linecache
import sys
import traceback
from types import FrameType

_MACHINERY = ("importlib", "_frozen_importlib", "xpuify")


def is_probing() -> bool:
    """Whether the search under way comes from `find_spec`, or from an import whose failure is caught on the spot."""
    for frame, line in traceback.walk_stack(sys._getframe()):
        module = frame.f_globals.get("__name__") or ""
        if module == "importlib.util":
            return True
        if module.partition(".")[0] not in _MACHINERY:
            return any(_catches(node, line) for node in ast.walk(_tree(frame)))
    return False


def _tree(frame: FrameType) -> ast.AST:
    try:
        return ast.parse("".join(linecache.getlines(frame.f_code.co_filename, frame.f_globals)))
    except SyntaxError:  # A notebook's cell may hold magics.
        return ast.Pass()


def _catches(node: ast.AST, line: int) -> bool:
    if not isinstance(node, ast.Try | ast.With) or not node.body[0].lineno <= line <= (node.body[-1].end_lineno or 0):
        return False
    if isinstance(node, ast.With):
        return any("suppress(" in ast.unparse(item) for item in node.items)
    return any(_goes_on(handler) for handler in node.handlers)


def _goes_on(handler: ast.ExceptHandler) -> bool:
    kinds = ast.unparse(handler.type) if handler.type else "Exception"
    applies = any(kind in kinds for kind in ("ImportError", "ModuleNotFoundError", "Exception"))
    return applies and not isinstance(handler.body[-1], ast.Raise)
