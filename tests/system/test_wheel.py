"""The base package, as a user gets it: from a wheel or a git URL, outside the checkout, with no torch."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def call(*command, **options):
    return subprocess.run([*map(str, command)], capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, f"git+file://{ROOT}", check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_has_every_file_of_the_package(wheel):
    tracked = call("git", "ls-tree", "-r", "--name-only", "HEAD:src", cwd=ROOT, check=True).stdout.splitlines()
    assert set(tracked) - {"xpuify/run/boot/xpuify.pth"} <= set(zipfile.ZipFile(wheel).namelist())


def test_it_assesses_and_ports_and_names_what_other_commands_lack(wheel, tmp_path):
    call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv", check=True)
    call(sys.executable, "-m", "pip", "--python", tmp_path / "venv", "install", "--no-compile", wheel, check=True)
    demo = shutil.copytree(ROOT / "examples/demo", tmp_path / "demo")
    environment = {**os.environ, "XPUIFY_DEVICE": "rehearsal", "XPUIFY_CACHE_DIR": str(tmp_path / "cache")}

    def xpuify(line):
        return call(tmp_path / "venv/bin/xpuify", *line.split(), cwd=demo, env=environment)

    assert xpuify("assess").stdout.startswith("Migration result: ")
    assert "<html" in xpuify("assess --format html").stdout
    assert "+++ b/train.py" in xpuify("port .").stdout
    lacking = {
        "run train.py": "pip install torch",
        "cc csrc/snake.cu": "xpuify[translate]",
        "build .": "xpuify[translate]",
        "assess --compile": "xpuify[translate]",
        "install": "xpuify[install]",
        "verify record -o reference train.py": "xpuify[verify]",
        "tune train.py": "xpuify[tune]",
    }
    for line, advice in lacking.items():
        done = xpuify(line)
        assert done.returncode == 1 and advice in done.stderr and "Traceback" not in done.stderr, (line, done.stderr)
