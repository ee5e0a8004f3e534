"""One file, from its source to a redirected syntax tree in which every node keeps its place in the original."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from importlib.util import decode_source
from itertools import takewhile
from pathlib import Path, PurePosixPath
from types import CodeType
from typing import NamedTuple

from xpuify.catalog.packages import by_import
from xpuify.catalog.terms import Handling, Risk, Route
from xpuify.port.edits import Overlap, applied
from xpuify.run.ledger.journal import Entry
from xpuify.run.redirect import built, cache, cuda_names, device_names, places
from xpuify.run.redirect.syntax import STAND_IN, File
from xpuify.scan import python
from xpuify.scan.facts import Edit, Hit
from xpuify.scan.source import Context, Source, Style, Unreadable

_TESTS = ("device-availability", "is-cuda", "device-test", "cuda-version", "backend-flag")
# The stand-in does better at these than an edit can: it keeps a class's own `cuda` method, and CUDA's properties.
_STOOD_IN = ("cuda-method", "own-cuda-method", "tensor-type", "compute-capability", "device-property")
_NO_TENSOR = re.compile(rb"(\.\w+|model|net|module|agent|batch|trainer)\.$")


class Rewritten(NamedTuple):
    tree: ast.Module | None  # None if nothing changed.
    edited: str  # For TorchScript and Triton. Empty if they can read the file as it is.
    notes: list[Entry]


def compiled(source: bytes, path: str) -> tuple[CodeType | None, str, list[tuple[object, ...]]]:
    """What the cache keeps."""
    tree, edited, notes = rewritten(source, path)
    try:
        code = compile(tree, path, "exec", cache.flags_for(path), dont_inherit=True) if tree else None
    except SyntaxError:  # Python reports it, in its own words.
        return None, "", []
    return code, edited, [tuple(note) for note in notes]


def rewritten(saved: bytes, path: str) -> Rewritten:
    # A compiled module that imports at all was built by `xpuify build`, so its guards may open.
    context = Context(style=Style.REDIRECT, has_kernels=True, extensions=built.modules() | _own_package(path))
    try:
        return _rewritten(Source(PurePosixPath(path), decode_source(saved).encode(), context))
    except (SyntaxError, ValueError):
        return Rewritten(None, "", [])  # Python reports it, in its own words.
    except (Unreadable, Overlap, RecursionError) as error:
        reason = f"is not redirected: {error if isinstance(error, Unreadable) else 'it is too intricate'}"
        return Rewritten(None, "", [Entry("unread", "this file", reason, path, 1)])


def _own_package(path: str) -> set[str]:
    """A CUDA-only package that is being imported has its kernels, or compiles them itself. So its own guards open."""
    folders = takewhile(lambda folder: (folder / "__init__.py").exists(), Path(path).parents)
    name = [Path(), *folders][-1].name
    return {name} if (known := by_import(name)) and known.route == Route.TRANSLATE else set()


def _rewritten(source: Source) -> Rewritten:
    path = str(source.path)
    hits = _hits(source)
    kept = [hit for hit in hits if _is_kept(hit)]
    ported = [hit for hit in hits if _is_edit_wanted(hit) and not _is_better_unedited(hit, source)]
    edits = [_setting_both(edit, hit, source) for hit in ported for edit in hit.edits]
    tree = _parsed(applied(source.text, edits).decode(), path)
    places.restore(tree, source, edits)
    file = File(tree, kept=[places.position(source, hit.end) for hit in kept])
    cuda_names.redirect(file)
    device_names.redirect(file)
    if file.needs_stand_in:
        _import_stand_in(tree)

    edited = _scriptable(source, hits)
    changes = [(hit.rule.name, hit.subject, source.line_at(hit.start)) for hit in ported]
    changes += file.redirected
    notes = [
        *(Entry("redirected", rule, subject, path, line) for rule, subject, line in changes),
        *_notes(hits, source),
    ]
    is_changed = file.is_changed or file.redirected or edits
    return Rewritten(
        ast.fix_missing_locations(tree) if is_changed else None, "" if edited.encode() == source.text else edited, notes
    )


def _scriptable(source: Source, hits: list[Hit]) -> str:
    """The edited text, with `.cuda()` in a form that TorchScript has for XPU."""
    moves = (hit for hit in hits if hit.rule.name == "cuda-method" and source.text.startswith(b"cuda()", hit.start))
    edits = [edit for hit in hits if _is_edit_wanted(hit) for edit in hit.edits]
    edits += [Edit(hit.start, hit.start + len("cuda()"), 'to("xpu")') for hit in moves]
    return applied(source.text, edits).decode().replace("__xpuify_torch__", "torch")


def _notes(hits: list[Hit], source: Source) -> Iterator[Entry]:
    for hit in hits:
        place = str(source.path), source.line_at(hit.start)
        if hit.rule.name == "cuda-method":
            yield Entry("redirected", hit.rule.name, hit.subject, *place)
        elif hit.rule.name == "device-test" and not _is_kept(hit):
            yield Entry("stand-in", "device type", "equal to 'cuda'", *place)
        elif _is_kept(hit) and hit.risk != Risk.SAFE:  # A safe one has an XPU branch beside it.
            yield Entry("left", hit.subject, "stays false, because it guards code that only CUDA can run", *place)


def _is_kept(hit: Hit) -> bool:
    return hit.rule.name in _TESTS and hit.handling == Handling.NONE and bool(hit.note)


def _hits(source: Source) -> list[Hit]:
    try:
        return [fact for fact in python.read(source) if isinstance(fact, Hit)]
    except Unreadable:
        _parsed(source.text.decode(), str(source.path))
        return []  # It is valid Python that the scanner cannot read. The stand-in alone will do.


def _is_edit_wanted(hit: Hit) -> bool:
    is_stood_in = hit.rule.name in _STOOD_IN or hit.subject.endswith("get_device_properties")
    # Variables keep their names, for the program may read back what the shell has set.
    return bool(hit.edits) and not is_stood_in and not hit.rule.name.startswith("variable-")


def _is_better_unedited(hit: Hit, source: Source) -> bool:
    """`len("cuda:")`, and an `is_cuda` that may be no tensor's and so have no `is_xpu`: the stand-in takes either."""
    before = source.text[max(hit.start - 80, 0) : hit.start]
    if hit.rule.name != "is-cuda":
        return before.endswith(b"len(")
    return bool(_NO_TENSOR.search(before) or _defines_is_cuda(source.text))


@lru_cache(maxsize=1)
def _defines_is_cuda(text: bytes) -> bool:
    return bool(re.search(rb"def is_cuda\b|\bis_cuda *(:.*)?=[^=]", text))


def _setting_both(edit: Edit, hit: Hit, source: Source) -> Edit:
    """oneDNN's flag is set as well as CUDA's, and not instead, for the program may read its own back."""
    is_flag = hit.rule.name in ("tf32", "backend-flag") and (edit.start, edit.end) == (hit.start, hit.end)
    is_set = source.text[hit.end : hit.end + 20].lstrip().startswith(b"=")
    return Edit(hit.end, hit.end, f" = {edit.text}") if is_flag and is_set else edit


def _parsed(text: str, path: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # Python has its say on files that it compiles itself.
        return ast.parse(text, path)


def _import_stand_in(tree: ast.Module) -> None:
    """After the docstring and `from __future__`, which must come first."""
    futures = sum(isinstance(each, ast.ImportFrom) and each.module == "__future__" for each in tree.body)
    index = futures + (ast.get_docstring(tree) is not None)
    statement = ast.Import([ast.alias("xpuify.run.standin", STAND_IN)])
    tree.body.insert(index, ast.copy_location(statement, tree.body[index]))
