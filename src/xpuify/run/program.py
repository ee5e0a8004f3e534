"""Running a process's main program redirected. Python itself compiles that, where no import hook sees it."""

import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType

from xpuify.errors import XpuifyError
from xpuify.run import process
from xpuify.run.redirect import cache, selection
from xpuify.run.settings import Settings

_RUNNER = f"__import__('importlib').import_module('{__name__}')"
SCRIPT_RUNNER = f"{_RUNNER}.run_script()"


def boot() -> None:
    """At interpreter start-up: join the run, by way of a fresh interpreter if the main program needs rewriting."""
    if process.has_joined():
        return
    settings = Settings.inherited()
    if settings.redirect and (arguments := _through_runner(sys.orig_argv, sys.argv)):
        os.execv(sys.executable, [sys.executable, *arguments[1:]])
    try:
        process.join(settings)
    except XpuifyError as error:
        process.stop(error)


def _through_runner(original: list[str], arguments: list[str]) -> list[str] | None:
    """The interpreter's command line, changed to run the same program through this module."""
    program, rest = arguments[0], arguments[1:]
    options = original[: len(original) - len(rest) - bool(program)]
    if program == "-c":
        text = original[len(options)]
        is_own = text.startswith((_RUNNER, "-c")) or not selection.may_matter(os.fsencode(text))
        return None if is_own else [*options, f"{_RUNNER}.run_text({text!r})", *rest]
    if program in ("", "-"):
        is_prompt = sys.flags.interactive or sys.stdin is None or sys.stdin.isatty()
        return None if is_prompt else [*options, "-c", f"{_RUNNER}.run_input({program!r})", *rest]
    if program != "-m" and os.path.isfile(program):  # noqa: PTH113
        source = SourceFileLoader("__main__", program).get_data(program)
        if selection.may_matter(source) and b"\0" not in source:  # An archive's code is imported.
            return [*(each for each in options if each != "--"), "-c", SCRIPT_RUNNER, *arguments]
    return None


def run_script() -> None:
    del sys.argv[0]
    if not sys.flags.safe_path:
        del sys.path[0]
    main = sys.modules["__main__"]
    try:
        load = _prepared(main, sys.argv[0])
    except XpuifyError as error:
        process.stop(error)
    as_main(vars(main), load)


def run_text(text: str) -> None:
    as_main(vars(sys.modules["__main__"]), lambda: _code(os.fsencode(text), "<string>"))


def run_input(name: str) -> None:
    sys.argv[0] = name
    as_main(vars(sys.modules["__main__"]), lambda: _code(sys.stdin.buffer.read(), "<stdin>"))


def run_path(script: str, arguments: Sequence[str] = ()) -> ModuleType:
    """Run a script as `__main__` in this process, which `start` has set up. What it raises reaches the caller."""
    sys.argv[:] = [script, *arguments]
    sys.modules["__main__"] = main = ModuleType("__main__")
    _execute(_prepared(main, script)(), vars(main))
    return main


def _prepared(module: ModuleType, script: str) -> Callable[[], CodeType]:
    """What Python does for a script."""
    path = os.path.join(os.getcwd(), script)  # noqa: PTH109, PTH118
    loader = SourceFileLoader("__main__", path)
    vars(module).update(__file__=path, __cached__=None, __loader__=loader)
    if not sys.flags.safe_path:
        sys.path.insert(0, os.path.dirname(os.path.realpath(path)))  # noqa: PTH120
    if path.endswith(".ipynb"):
        from xpuify.run import notebook_file

        source = notebook_file.opened(path, module)
        return lambda: _code(source, path)
    return lambda: _code(loader.get_data(path), path)


def _code(source: bytes, path: str) -> CodeType:
    redirected = cache.redirected(source, path) if process.redirects() else None
    return redirected or compile(source, path, "exec", cache.flags_for(path), dont_inherit=True)


def _execute(code: CodeType, namespace: dict[str, object]) -> None:
    if awaiting := eval(code, namespace):  # A notebook with an `await` outside its functions.
        import asyncio

        # `asyncio.run` would hold Ctrl-C back until the next `await`.
        asyncio.new_event_loop().run_until_complete(awaiting)


def as_main(namespace: dict[str, object], load: Callable[[], CodeType]) -> None:
    code = None
    try:
        code = load()
        _execute(code, namespace)
    except BaseException as error:
        trace = error.__traceback__
        while trace and trace.tb_frame.f_code is not code:
            trace = trace.tb_next
        if trace or isinstance(error, SyntaxError):
            show = sys.excepthook  # Python still ends the process in its own way, and shows no frame of ours.
            sys.excepthook = lambda kind, raised, _: show(kind, raised.with_traceback(trace), trace)
        raise
