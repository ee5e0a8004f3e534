import os
import subprocess

import pytest


@pytest.fixture
def cc(xpuify, tmp_path):
    """Write `files` into a new folder, and run `xpuify cc` there."""

    def run(*arguments, files=None):
        for name, content in (files or {}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return xpuify("cc", *arguments, cwd=tmp_path)

    return run


@pytest.fixture
def output_of(tmp_path):
    """Run a program that was built in that folder, on the rehearsal device."""

    def run(built, name="a.out", **variables):
        assert built.returncode == 0, built.stderr
        environment = {**os.environ, "XPUIFY_DEVICE": "rehearsal", **variables}
        done = subprocess.run([tmp_path / name], env=environment, capture_output=True, text=True, timeout=280)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
