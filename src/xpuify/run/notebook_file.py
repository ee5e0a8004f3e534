"""A notebook as a program: its code cells in order, each on the line that an assessment gives it."""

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
    for first, text in cells:
        lines += ["\n"] * (first - 1 - len(lines))
        lines += [f"{line}\n" for line in shell.transform_cell(text).removesuffix("\n").split("\n")]
    linecache.cache[path] = (0, None, lines, path)  # Tracebacks and `inspect` show the code, and not its JSON.
    sys.excepthook = traceback.print_exception  # Python's own would read the file.
    return "".join(lines).encode()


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
