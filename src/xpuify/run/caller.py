"""The module that calls `xpuify.enable()`. It was compiled before the call, so no hook has seen it."""

import ast
import inspect
import os
import sys
from pathlib import Path
from types import FrameType

from xpuify.errors import InputError
from xpuify.run import notebook, program
from xpuify.run.redirect import cache, selection
from xpuify.run.redirect.syntax import STAND_IN

_WORK_UNCHANGED = ("cuda-method", "cuda-import")


def redirect(frame: FrameType) -> None:
    """A script with CUDA code of its own carries on in a redirected copy of its later statements, and ends there."""
    ipython = sys.modules.get("IPython")
    if shell := ipython and ipython.get_ipython():
        notebook.attach(shell)
        return
    path = frame.f_code.co_filename
    source = _source(path)
    if path in cache.edited_sources or not selection.may_matter(source):
        return

    from xpuify.run.redirect.rewrite import rewritten

    tree, edited, notes = rewritten(source, path)
    if tree is None:
        return
    later = _after_the_call(tree, frame)
    first_line = later[0].lineno if later else sys.maxsize
    needed = (note.line for note in notes if note.kind == "redirected" and note.subject not in _WORK_UNCHANGED)
    if missed := [line for line in needed if line < first_line]:
        raise InputError(
            f"{path}:{min(missed)} uses CUDA, and was compiled before xpuify.enable() ran. Make that call at the top "
            "of the main script, or start the script with `xpuify run`."
        )
    if later:
        cache.serve(path, edited, notes)
        rest = ast.Module([*filter(_is_preamble, tree.body), *later], [])
        program.as_main(frame.f_globals, lambda: compile(rest, path, "exec", dont_inherit=True))
        raise SystemExit


def _source(path: str) -> bytes:
    if path == "<string>" and sys.argv[:1] == ["-c"]:
        return os.fsencode(sys.orig_argv[-len(sys.argv)])
    return Path(path).read_bytes() if Path(path).is_file() else b""


def _after_the_call(tree: ast.Module, frame: FrameType) -> list[ast.stmt]:
    """The script's remaining statements, if the call is a statement of its own at the top level."""
    call = inspect.getframeinfo(frame, context=0).positions
    if call and frame.f_code.co_name == "<module>" and frame.f_globals["__name__"] == "__main__":
        for index, statement in enumerate(tree.body):
            end = statement.end_lineno, statement.end_col_offset
            if isinstance(statement, ast.Expr) and end == (call.end_lineno, call.end_col_offset):
                return tree.body[index + 1 :]
    return []


def _is_preamble(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.ImportFrom):
        return statement.module == "__future__"
    return isinstance(statement, ast.Import) and statement.names[0].asname == STAND_IN
