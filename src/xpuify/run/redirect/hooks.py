"""The places where Python and its tools turn source into code."""

import runpy
from collections.abc import Iterable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any

from xpuify.rehearsal.imports import when_imported
from xpuify.run.redirect import cache, selection


def install(leave: Iterable[str]) -> None:
    selection.left_alone.update(leave)
    _hook_imports()
    _hook_run_path()
    when_imported("_pytest.assertion.rewrite", _hook_pytest)
    when_imported("torch._sources", _hook_torchscript)
    for name in "triton.runtime.jit", "triton.runtime.interpreter":
        when_imported(name, _hook_triton)


def _wanted_source(module: str, path: str) -> bytes | None:
    if selection.is_exempt(module, path):
        return None
    try:
        source = Path(path).read_bytes()
    except OSError:
        return None  # Whoever wants the file says so in the usual words.
    return source if selection.is_wanted(module, path, source) else None


def _code_of(module: str, path: str) -> CodeType | None:
    source = _wanted_source(module, path)
    return cache.redirected(source, path) if source else None


def _hook_imports() -> None:
    """The loader and not a finder, so as to serve editable installs, torch.hub and `spec_from_file_location` too."""
    get_code = SourceFileLoader.get_code

    def redirecting(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        return _code_of(fullname, str(loader.get_filename(fullname))) or get_code(loader, fullname)

    SourceFileLoader.get_code = redirecting  # type: ignore[method-assign, assignment]


def _hook_run_path() -> None:
    """This is how a spawned process runs its parent's script again."""
    from_file = vars(runpy)["_get_code_from_file"]

    def redirecting(*arguments: Any) -> Any:
        found = from_file(*arguments)
        code = found[0] if isinstance(found, tuple) else found  # Its shape differs among releases of Python.
        code = _code_of("__main__", code.co_filename) or code
        return (code, *found[1:]) if isinstance(found, tuple) else code

    vars(runpy)["_get_code_from_file"] = redirecting


def _hook_pytest(pytest: ModuleType) -> None:
    """pytest compiles test modules itself, to rewrite their assertions, and keeps them in `__pycache__`."""
    execute = pytest.AssertionRewritingHook.exec_module

    def redirecting(hook: Any, module: ModuleType) -> None:
        path = str(module.__file__)
        source = _wanted_source(module.__name__, path)
        if source is None:
            execute(hook, module)
            return
        # Not sooner: xpuify is a pytest plugin, so this very import may come through here.
        from xpuify.run.redirect.rewrite import rewritten

        result = rewritten(source, path)
        if result:
            cache.serve(path, result.edited, result.notes)
        if result is None or result.tree is None:
            execute(hook, module)
            return
        pytest.rewrite_asserts(result.tree, source, path, hook.config)
        exec(compile(result.tree, path, "exec", dont_inherit=True), vars(module))

    pytest.AssertionRewritingHook.exec_module = redirecting


def _hook_torchscript(sources: ModuleType) -> None:
    """It compiles source, which it must therefore get edited. Tracebacks still read the file itself."""
    read = sources.get_source_lines_and_file

    def redirecting(*arguments: Any, **options: Any) -> tuple[list[str], int, str]:
        lines, first, path = read(*arguments, **options)
        return cache.edited_lines(path, first, lines), first, path

    vars(sources)["get_source_lines_and_file"] = redirecting


def _hook_triton(reader: ModuleType) -> None:
    """So does Triton, through `inspect`."""
    inspect = reader.inspect

    def getsourcelines(function: Any) -> tuple[list[str], int]:
        lines, first = inspect.getsourcelines(function)
        return cache.edited_lines(inspect.getfile(inspect.unwrap(function)), first, lines), first

    vars(reader)["inspect"] = SimpleNamespace(**vars(inspect) | {"getsourcelines": getsourcelines})
