from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePosixPath

import pytest

from xpuify.scan import dependencies, launch
from xpuify.scan.facts import Hit
from xpuify.scan.source import Context, Source


@dataclass
class Scanned:
    source: Source
    facts: list

    @property
    def hits(self):
        return [fact for fact in self.facts if isinstance(fact, Hit)]

    @property
    def found(self):
        """Each hit as "rule handling text"."""
        hits = sorted(self.hits, key=lambda hit: hit.start)
        return [f"{hit.rule.name} {hit.handling} {self.source.slice(hit.start, hit.end)}" for hit in hits]

    @property
    def ported(self):
        edits = sorted(edit for fact in self.facts for edit in getattr(fact, "edits", ()))
        assert all(first.end <= second.start for first, second in pairwise(edits))
        text, ending = self.source.text, "\r\n" if b"\r\n" in self.source.text else "\n"
        for edit in reversed(edits):
            text = text[: edit.start] + edit.text.replace("\n", ending).encode() + text[edit.end :]
        return text.decode()


@pytest.fixture(scope="session")
def scan():
    """Read a text with every launch and dependency reader that claims its path."""

    def read(path, text, **context):
        source = Source(PurePosixPath(path), text.encode(), Context(**context))
        readers = [each.reader_for(source.path, source.text.partition(b"\n")[0]) for each in (launch, dependencies)]
        return Scanned(source, [fact for reader in readers if reader for fact in reader(source)])

    return read


@pytest.fixture(scope="session")
def check_port(scan):
    """The port is as expected, a second one changes nothing, and CRLF line ends make no difference."""

    def check(path, before, after, **context):
        for ending in ("\n", "\r\n"):
            expected = after.replace("\n", ending)
            assert scan(path, before.replace("\n", ending), **context).ported == expected
            assert scan(path, expected, **context).ported == expected

    return check
