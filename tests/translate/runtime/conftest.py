import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

DATA = Path(__file__).with_name("data")
BARE = {"PATH": os.defpath, "XPUIFY_DATA_DIR": os.environ["XPUIFY_DATA_DIR"]}


@pytest.fixture(scope="session")
def build(xpuify, tmp_path_factory):
    """Build sources of data/ into a program, once."""

    @cache
    def build(*arguments):
        output = tmp_path_factory.mktemp("built") / "program"
        done = xpuify("cc", *arguments, "-o", output, cwd=DATA)
        assert done.returncode == 0, done.stderr
        return output

    return build


@pytest.fixture
def cache_folder(tmp_path):
    return tmp_path / "a cache"


@pytest.fixture(scope="session")
def cache_after_one_run(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    environment = {"XPUIFY_DEVICE": "rehearsal", "XPUIFY_CACHE_DIR": str(folder), **BARE}
    subprocess.run([build("shift.cu"), "1", "plain"], env=environment, check=True)
    return folder


@pytest.fixture
def warm_cache(cache_after_one_run, cache_folder):
    """Fill the test's cache with shift.cu's kernel."""
    return shutil.copytree(cache_after_one_run, cache_folder)


@pytest.fixture
def start(cache_folder):
    """Start a program on the rehearsal device, with an empty cache and no other variable set."""

    def start(*command, **variables):
        environment = {"XPUIFY_DEVICE": "rehearsal", "XPUIFY_CACHE_DIR": str(cache_folder), **BARE}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, env=environment | variables, text=True, **pipes)

    return start


@pytest.fixture
def run(start):
    def run(*command, **variables):
        process = start(*command, **variables)
        stdout, stderr = process.communicate(timeout=120)
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    return run
