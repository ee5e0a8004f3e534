"""A command that is killed as it writes, or finds no room, compiler or cache, says so and loses nothing."""

import ctypes
import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from xpuify.files import write_output

SCRIPT = "import torch\nx = torch.ones(1).cuda()\n"
# A file is flushed just before it takes its name, so that is the worst moment.
INTERRUPTED = """
import errno, itertools, os, sys
from xpuify.cli import main
how, at, calls = sys.argv[1], int(sys.argv[2]), itertools.count(1)
def fsync(descriptor):
    if next(calls) == at:
        os.kill(os.getpid(), 9) if how == "kill" else None
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
os.fsync = fsync
sys.exit(main(sys.argv[3:]))
"""


def interrupted(how, at, root, *arguments):
    command = [sys.executable, "-P", "-c", INTERRUPTED, how, str(at), *arguments]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    if how == "kill":
        assert done.returncode == -9
    else:
        assert done.returncode in (1, 2) and "No space left on device" in done.stderr and ".tmp" not in done.stderr
        assert "Traceback" not in done.stderr and not list(root.rglob("*.tmp"))


@pytest.mark.parametrize("how", ["kill", "full"])
@pytest.mark.parametrize("at", [1, 3, 4, 5], ids=["first", "in the backup", "first file", "second file"])
def test_a_port_keeps_every_original_and_can_be_finished(xpuify, project, how, at):
    root = project({"a.py": SCRIPT, "b.py": SCRIPT})
    interrupted(how, at, root, "port", ".", "--write")
    for name in "a.py", "b.py":
        assert SCRIPT in [path.read_text() for path in root.rglob(name)]
    assert xpuify("port", root, "--write").returncode == 0
    assert (root / "a.py").read_text() == (root / "b.py").read_text() != SCRIPT


@pytest.mark.parametrize("how", ["kill", "full"])
@pytest.mark.parametrize("command", ["assess -o out", "cc -c k.cpp -o out"])
def test_an_output_is_whole_or_as_it_was(project, how, command):
    root = project({"k.cpp": "int k;\n", "out": "before"})
    interrupted(how, 1, root, *command.split())
    assert (root / "out").read_text() == "before"


def bound_by_permissions():
    """Also root, once it gives up CAP_DAC_OVERRIDE (1) with PR_CAPBSET_DROP (24)."""
    ctypes.CDLL(None).prctl(24, 1)


@pytest.mark.parametrize("command", ["run --device rehearsal a.py", "cc k.cu", "build ."])
@pytest.mark.parametrize(("lacking", "advice"), [("compiler", "g++"), ("cache", "set XPUIFY_CACHE_DIR")])
def test_what_the_machine_lacks_is_named(xpuify, project, tmp_path, command, lacking, advice):
    root = project({"a.py": SCRIPT, "k.cu": "__global__ void k() {}\nint main() {}\n", "setup.py": ""})
    (tmp_path / "home").mkdir(0o500 if lacking == "cache" else 0o700)
    environment = {name: value for name, value in os.environ.items() if name != "CXX"}
    environment |= {
        "XPUIFY_CACHE_DIR": str(tmp_path / "home/cache"),
        "PATH": os.defpath if lacking == "cache" else str(root),
    }
    done = xpuify(*command.split(), cwd=root, env=environment, preexec_fn=bound_by_permissions)
    assert (done.returncode, advice in done.stderr, "Traceback" in done.stderr) == (1, True, False), done.stderr
    assert sorted(path.name for path in root.iterdir()) == ["a.py", "k.cu", "setup.py"]


def test_an_output_that_is_a_mount_point_is_written_in_place(tmp_path, monkeypatch):
    def busy(*_):
        raise OSError(errno.EBUSY, "Device or resource busy")

    (tmp_path / "mounted").write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", busy)
    write_output(tmp_path / "mounted", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


def test_an_output_that_is_a_link_or_a_device_stays_one(tmp_path):
    (tmp_path / "link").symlink_to("target")
    write_output(tmp_path / "link", b"new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "target").read_bytes() == b"new"
    with (tmp_path / "log").open("w+b") as log:
        write_output(Path(f"/dev/fd/{log.fileno()}"), b"report")
        assert log.read() == b"report"
