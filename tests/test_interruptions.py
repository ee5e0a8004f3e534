"""A command that is killed as it writes, or finds no room, loses nothing."""

import subprocess
import sys

import pytest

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
