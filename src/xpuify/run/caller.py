"""The module that calls `xpuify.enable()`. It was compiled before the call, so no hook has seen it."""

import ast
import sys
from pathlib import Path
from types import FrameType

from xpuify.errors import InputError
from xpuify.run import ledger, notebook, program
from xpuify.run.redirect import cache, selection
from xpuify.run.redirect.syntax import STAND_IN


def redirect(frame: FrameType) -> None:
    """A script that has CUDA code of its own carries on in a redirected copy of its remaining statements."""
    ipython = sys.modules.get("IPython")
    if shell := ipython and ipython.get_ipython():
        notebook.attach(shell)
        return
    path = frame.f_code.co_filename
    if STAND_IN in frame.f_globals or path in cache.served or not Path(path).is_file():
        return
    source = Path(path).read_bytes()
    if not selection.may_matter(source):
        return

    from xpuify.run.redirect.rewrite import rewritten

    tree, scriptable, notes = rewritten(source, path)
    if tree is None:
        return
    index = next(
        index for index, each in enumerate(tree.body) if (each.end_lineno or 0) >= frame.f_lineno and not _is_ours(each)
    )
    is_script = frame.f_code.co_name == "<module>" and frame.f_globals["__name__"] == "__main__"
    if not (is_script and isinstance(tree.body[index], ast.Expr)):
        if lines := [note.line for note in notes if note.kind == "redirected" and note.subject != "cuda-method"]:
            raise InputError(
                f"{path}:{min(lines)} uses CUDA, and was compiled before xpuify.enable() ran. Make that call a "
                "top-level statement of the main script, or start the script with `xpuify run`."
            )
        return

    cache.scriptable_sources[path] = scriptable
    ledger.add(notes)
    # Definitions and imports from before the call stay as they were.
    tree.body[: index + 1] = filter(_is_ours, tree.body[: index + 1])
    program.as_main(frame.f_globals, lambda: compile(tree, path, "exec", dont_inherit=True))
    raise SystemExit


def _is_ours(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.ImportFrom):
        return statement.module == "__future__"
    return isinstance(statement, ast.Import) and statement.names[0].asname == STAND_IN
