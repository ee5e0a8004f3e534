import os
from pathlib import Path

import pytest

from xpuify import tunings

DATA = Path(__file__).with_name("data")


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    """Each test has an empty store of its own."""
    monkeypatch.setenv("XPUIFY_DATA_DIR", str(tmp_path / "user's data"))
    monkeypatch.setenv("XPUIFY_DEVICE", "rehearsal")
    tunings.tell.cache_clear()
    return Path(os.environ["XPUIFY_DATA_DIR"], "tunings-1.tsv")


@pytest.fixture(scope="session")
def mixed(xpuify, tmp_path_factory):
    program = tmp_path_factory.mktemp("built") / "mixed"
    done = xpuify("cc", DATA / "mixed.cu", "-o", program)
    assert done.returncode == 0, done.stderr
    return program
