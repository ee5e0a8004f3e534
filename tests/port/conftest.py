from pathlib import PurePosixPath

import pytest

from xpuify.port.edits import applied
from xpuify.scan import python
from xpuify.scan.facts import Hit
from xpuify.scan.source import Context, Source, Style


@pytest.fixture(scope="session")
def rewrite():
    """One Python file's text, ported."""

    def port(code, style=Style.NEUTRAL, **context):
        source = Source(PurePosixPath("model.py"), code.encode(), Context(style=style, **context))
        edits = [edit for fact in python.read(source) if isinstance(fact, Hit) for edit in fact.edits]
        return applied(source.text, edits).decode()

    return port
