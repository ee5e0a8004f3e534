import os
import zipfile

import pytest


@pytest.fixture
def tiny(project):
    """A project whose one file needs none of torch's headers, so it builds in seconds."""
    return lambda source, setup, **more: project({"setup.py": setup, "tiny.cu": source, **more})


@pytest.fixture(scope="session")
def unpacked():
    """The environment in which a build's wheel is importable."""

    def unpacked(build):
        assert build.returncode == 0, build.stderr
        wheel = build.stdout.strip()
        zipfile.ZipFile(wheel).extractall(f"{wheel}.site")
        return os.environ | {"PYTHONPATH": os.pathsep.join([f"{wheel}.site", os.environ.get("PYTHONPATH", "")])}

    return unpacked
