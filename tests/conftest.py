import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# No test may see the user's own tunings. Tests that store some name a folder of their own.
os.environ["XPUIFY_DATA_DIR"] = str(Path(__file__).with_name("no-user-data"))


@pytest.fixture(scope="session")
def xpuify():
    """Run the command as a user does."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "xpuify", *map(str, arguments)]
        return subprocess.run(command, **{"capture_output": True, "text": True, **options})

    return run


@pytest.fixture
def project(tmp_path):
    """Write `{path: text or bytes}` into a new folder, and return the folder."""

    def write(files):
        root = tmp_path / "project"
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return root

    return write
