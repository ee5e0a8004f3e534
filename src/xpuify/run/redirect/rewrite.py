"""One file, from its source to a redirected syntax tree in which every node keeps its place in the original."""

import ast
import re
import warnings
from importlib.util import decode_source
from pathlib import PurePosixPath
from types import CodeType
from typing import NamedTuple

from xpuify.catalog.terms import Handling
from xpuify.port.edits import Overlap, applied
from xpuify.run.ledger import Entry
from xpuify.run.redirect import cuda_names, device_names, places
from xpuify.run.redirect.syntax import STAND_IN, File
from xpuify.scan import python
from xpuify.scan.facts import Hit
from xpuify.scan.source import Context, Source, Style, Unreadable

# A compiled module that imports at all was built by `xpuify build`, so its guards may open.
_CONTEXT = Context(style=Style.REDIRECT, has_kernels=True)
_TESTS = ("device-availability", "is-cuda", "device-test", "cuda-version", "backend-flag")
# The stand-in does better at these than an edit can: it keeps a class's own `cuda` method, and CUDA's properties.
_STOOD_IN = ("cuda-method", "own-cuda-method", "tensor-type", "compute-capability", "device-property")


class Rewritten(NamedTuple):
    tree: ast.Module | None  # None if nothing changed.
    scriptable: str
    notes: list[Entry]


def compiled(source: bytes, path: str) -> tuple[CodeType | None, str, list[tuple[object, ...]]]:
    """What the cache keeps."""
    tree, scriptable, notes = rewritten(source, path)
    try:
        code = tree and compile(tree, path, "exec", dont_inherit=True)
    except SyntaxError:
        return None, "", []
    return code, scriptable, [tuple(note) for note in notes]


def rewritten(saved: bytes, path: str) -> Rewritten:
    try:
        return _rewritten(Source(PurePosixPath(path), decode_source(saved).encode(), _CONTEXT))
    except (SyntaxError, ValueError):
        return Rewritten(None, "", [])  # Python reports it, in its own words.
    except (Unreadable, Overlap, RecursionError) as error:
        reason = f"is not redirected: {error if isinstance(error, Unreadable) else 'it is too intricate'}"
        return Rewritten(None, "", [Entry("unread", "this file", reason, path, 1)])


def _rewritten(source: Source) -> Rewritten:
    path = str(source.path)
    hits = _hits(source)
    ported = [hit for hit in hits if hit.edits and _is_edit_wanted(hit, source)]
    kept = [hit for hit in hits if hit.rule.name in _TESTS and hit.handling == Handling.NONE and hit.note]
    edits = [edit for hit in ported for edit in hit.edits]
    text = applied(source.text, edits).decode()

    tree = _parsed(text, path)
    places.restore(tree, source.text, edits)
    file = File(tree, kept={places.position(source.text, hit.end) for hit in kept})
    cuda_names.redirect(file)
    device_names.redirect(file)

    notes = [Entry("redirected", rule, subject, path, line) for rule, subject, line in file.redirected]
    for hit in hits:
        place = path, source.line_at(hit.start)
        if hit in ported or hit.rule.name == "cuda-method":
            notes.append(Entry("redirected", hit.rule.name, hit.subject, *place))
        if hit.rule.name == "device-test" and hit not in kept:
            notes.append(Entry("stand-in", "device type", "compares equal to 'cuda'", *place))
        if hit in kept and "XPU has" not in hit.note:
            notes.append(
                Entry("left", hit.subject, "stays false, because it guards code that only CUDA can run", *place)
            )
    if file.needs_stand_in:
        _import_stand_in(tree)
    changed = file.needs_stand_in or file.redirected or edits
    return Rewritten(ast.fix_missing_locations(tree) if changed else None, _scriptable(text, source), notes)


def _hits(source: Source) -> list[Hit]:
    try:
        return [fact for fact in python.read(source) if isinstance(fact, Hit)]
    except Unreadable:
        _parsed(source.text.decode(), str(source.path))
        return []  # It is valid Python that the scanner cannot read. The stand-in alone will do.


def _is_edit_wanted(hit: Hit, source: Source) -> bool:
    if hit.rule.name == "is-cuda":
        return not re.search(rb"def is_cuda\b|\bis_cuda *(:.*)?=[^=]", source.text)
    is_stood_in = hit.rule.name in _STOOD_IN or hit.subject.endswith("get_device_properties")
    return not is_stood_in and not hit.rule.name.startswith("variable-")


def _parsed(text: str, path: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # Python has its say on files that it compiles itself.
        return ast.parse(text, path)


def _import_stand_in(tree: ast.Module) -> None:
    """After the docstring and `from __future__`, which must come first."""
    futures = sum(isinstance(each, ast.ImportFrom) and each.module == "__future__" for each in tree.body)
    index = futures + (ast.get_docstring(tree) is not None)
    statement = ast.Import([ast.alias("xpuify.run.standin", STAND_IN)])
    tree.body.insert(index, ast.copy_location(statement, tree.body[index]))


def _scriptable(text: str, source: Source) -> str:
    """The edits alone, with `.cuda()` spelled as TorchScript can run it. Empty if that is the source as it stands."""
    text = text.replace("__xpuify_torch__", "torch").replace(".cuda()", ".to('xpu')")
    return "" if text.encode() == source.text else text
