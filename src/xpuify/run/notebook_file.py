"""A notebook as a program: its code cells in order, each on the line that an assessment gives it."""

import ast
import contextlib
import linecache
import os
import sys
import traceback
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any

from xpuify.errors import InputError, XpuifyError
from xpuify.run import notebook, process
from xpuify.scan.notebook import code_cells
from xpuify.scan.source import Source, Unreadable, as_utf8, for_reading


def opened(path: str, module: ModuleType) -> bytes:
    """Set the process up as Jupyter would, with `module` as the namespace, and return the cells as Python source."""
    try:
        cells = list(code_cells(Source(PurePosixPath(path), for_reading(as_utf8(Path(path).read_bytes())))))
    except Unreadable as error:
        raise InputError(f"cannot run {path}: {error}; open it in Jupyter, and save it again") from None
    os.chdir(Path(path).parent)
    os.environ.setdefault("MPLBACKEND", "agg")  # A plot's window would wait for someone to close it.
    shell = _shell(module)
    if process.redirects():
        notebook.attach(shell)

    lines: list[str] = []
    futures: list[str] = []
    for first, text in cells:
        lines += ["\n"] * (first - 1 - len(lines))
        lines += _without_futures(shell.transform_cell(text), futures)
    if futures:  # Any cell may have one, but a module only at its top, where a notebook as a rule has no code.
        lines[: lines[0].isspace()] = ["; ".join(futures) + "\n"]
    linecache.cache[path] = (0, None, lines, path)  # Tracebacks and `inspect` show the code, and not its JSON.
    sys.excepthook = traceback.print_exception  # Python's own would read the file.
    return "".join(lines).encode()


def _without_futures(cell: str, futures: list[str]) -> list[str]:
    """The cell's lines, with its imports from `__future__` moved to `futures`."""
    lines = [f"{line}\n" for line in cell.removesuffix("\n").split("\n")]
    with contextlib.suppress(SyntaxError):  # Python reports it later.
        for node in ast.parse(cell).body if "__future__" in cell else ():
            if isinstance(node, ast.ImportFrom) and node.module == "__future__":
                span = slice(node.lineno - 1, node.end_lineno)
                futures.append(ast.unparse(node))
                statement = ast.get_source_segment(cell, node) or ""
                kept = "".join(lines[span]).replace(statement, "(" + "\n" * statement.count("\n") + ")", 1)
                lines[span] = kept.splitlines(keepends=True)
    return lines


def _shell(module: ModuleType) -> Any:
    """It serves magics and `!` lines."""
    try:
        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config
    except ModuleNotFoundError:
        raise XpuifyError("a notebook needs IPython; run `pip install ipython`") from None

    shell = InteractiveShell.instance(user_module=module, config=Config(HistoryManager=Config(enabled=False)))
    vars(shell)["enable_gui"] = lambda gui=None: None  # `%matplotlib` asks for one.
    return shell
