"""One file: the readers that suit it, and their facts placed by line."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

from xpuify.scan import binary, buildfiles, cuda, dependencies, launch, notebook, python
from xpuify.scan.facts import Cell, Fact, Hit, ProviderUse
from xpuify.scan.findings import Finding, Inventory, Placed, Skipped
from xpuify.scan.secrets import masked
from xpuify.scan.source import Context, Source, Unreadable, as_utf8, for_reading, is_utf16
from xpuify.scan.walk import File

LARGEST_SOURCE = 16 << 20
LARGEST_NOTEBOOK = 64 << 20  # Most of a notebook is its outputs, which are not parsed.
LONGEST_SNIPPET = 160

Reader = Callable[[Source], Iterable[Fact]]

_IGNORE = re.compile(r"xpuify: *ignore(?:\[([^\]]*)\])?")


def readers_for(path: PurePosixPath, head: bytes) -> list[Reader]:
    suffix = path.suffix.lower()
    if suffix in (".py", ".pyw") or re.match(rb"#!.*\b(python[\d.]*|uv run)\b", head):
        return [python.read]
    if suffix == ".ipynb":
        return [notebook.read]
    if suffix in cuda.SUFFIXES:
        return [cuda.read]
    claims = (buildfiles.reader_for(path.name), launch.reader_for(path, head), dependencies.reader_for(path, head))
    return [reader for reader in claims if reader]


def scan_file(location: Path, file: File, context: Context, into: Inventory) -> None:
    path = PurePosixPath(file.path)
    source, facts = Source(path, b"", context), list[Fact]()
    try:
        head = b"" if path.suffix else _head(location)
        if binary.is_binary_candidate(path.name) or head.startswith(b"\x7fELF"):
            facts += binary.read_binary(location)
        elif readers := readers_for(path, head):
            source = Source(path, _text(location, file.size), context)
            for reader in readers:
                facts.extend(reader(source))
        else:
            return
        into.files.append(file.path)
    except Unreadable as error:
        into.skipped.append(Skipped(file.path, str(error)))
    except RecursionError:
        into.skipped.append(Skipped(file.path, "it is nested too deeply"))
    except OSError as error:
        into.skipped.append(Skipped(file.path, f"cannot be read: {error.strerror}"))
    _place(source, facts, into)


def _head(location: Path) -> bytes:
    with location.open("rb") as file:
        return as_utf8(file.read(256).ljust(256)).partition(b"\n")[0].rstrip()


def _text(location: Path, size: int) -> bytes:
    limit = LARGEST_NOTEBOOK if location.suffix == ".ipynb" else LARGEST_SOURCE
    if size > limit:
        raise Unreadable(f"larger than {limit >> 20} MiB")
    text = as_utf8(saved := location.read_bytes())
    if is_utf16(saved) and len(saved) % 2:
        raise Unreadable("it starts as UTF-16, but is cut short or goes on in another encoding")
    if b"\0" in text:
        raise Unreadable("not text: it is binary, or UTF-16 with no byte-order mark")
    return for_reading(text)


def _place(source: Source, facts: list[Fact], into: Inventory) -> None:
    path = str(source.path)
    if any(fact.edits for fact in facts if isinstance(fact, Hit | ProviderUse)):
        into.digests[path] = source.digest
    cells = [fact for fact in facts if isinstance(fact, Cell)]
    offset, line, seen = 0, 1, set()
    for fact in sorted(facts, key=lambda fact: fact.start):
        if isinstance(fact, Hit):
            cell = next((cell.number for cell in cells if cell.start <= fact.start <= cell.end), None)
            key = (source.line_at(fact.start), fact.rule.name, fact.subject, fact.handling, fact.edits)
            if key not in seen and (finding := _finding(source, fact, cell)):
                seen.add(key)
                into.findings.append(finding)
        elif not isinstance(fact, Cell):
            # Most files have only imports, at their top: counting up to those spares an index of every line.
            offset, line = fact.start, line + source.text.count(b"\n", offset, fact.start)
            into.facts[type(fact)].append(Placed(path, line, fact))


def _finding(source: Source, hit: Hit, cell: int | None) -> Finding | None:
    first, last = source.line_at(hit.start), source.line_at(max(hit.start, hit.end - 1))
    line = source.line(first, around=hit.start)
    for marked in _IGNORE.finditer(f"{line}\n{source.line(last, around=hit.end)}"):
        if marked[1] is None or hit.rule.name in map(str.strip, marked[1].split(",")):
            return None
    snippet = masked(_unquoted(line.strip()) if cell else line.strip())
    snippet = snippet if len(snippet) <= LONGEST_SNIPPET else f"{snippet[: LONGEST_SNIPPET - 1]}…"
    risk, route = hit.risk or hit.rule.risk, hit.route or hit.rule.route
    note = masked(hit.note)
    subject = masked(hit.subject.encode(errors="replace").decode())
    return Finding(
        str(source.path), first, last, hit.rule, subject, risk, route, hit.handling, snippet, note, cell, hit.edits
    )


def _unquoted(line: str) -> str:
    """A notebook's line of JSON, as the code that it holds."""
    return re.sub(r'^"\s*|(\\n)?",?$', "", line).replace('\\"', '"')
