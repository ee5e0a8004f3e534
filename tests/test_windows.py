"""`assess` and `port` use nothing that Windows lacks: no fork, no POSIX module, and no UTF-8 by default."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from xpuify.cli import main

LIKE_WINDOWS = """
import multiprocessing, os, sys
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pty", "pwd", "resource", "termios", "torch"]))
for name in "fork getuid geteuid killpg mkfifo sched_getaffinity setsid fchmod uname".split():
    delattr(os, name)
multiprocessing.set_start_method("spawn")
from xpuify.cli import main
sys.exit(main(sys.argv[1:]))
"""


def like_windows(command, root):
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252", "PYTHONWARNDEFAULTENCODING": "1"}
    arguments = [sys.executable, "-P", "-W", "error::EncodingWarning", "-c", LIKE_WINDOWS, *command.split()]
    done = subprocess.run(arguments, cwd=root, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


@pytest.mark.parametrize(
    "command",
    ["assess", "assess --format html", "assess --format sarif", "port .", "explain flash-attn", "explain translate"],
)
def test_the_result_is_the_same(xpuify, project, command):
    demo = Path(__file__).parents[1] / "examples/demo"
    files = {str(path.relative_to(demo)): path.read_bytes() for path in demo.rglob("*") if path.is_file()}
    enough_for_workers = {f"数据{n}.py": "import torch\ntorch.cuda.init()\n" + "#" * 140_000 for n in range(32)}
    root = project(files | (enough_for_workers if command == "assess" else {}))
    assert like_windows(command, root) == xpuify(*command.split(), cwd=root).stdout


@pytest.mark.parametrize("command", ["run", "cc", "build", "verify", "tune", "doctor"])
def test_the_rest_asks_for_linux(monkeypatch, capsys, command):
    monkeypatch.setattr(sys, "platform", "win32")
    assert (main([command, "x"]), "WSL2" in capsys.readouterr().err) == (1, True)


def test_files_are_written_and_a_model_is_sized(project):
    model = {"model_type": "gpt2", "n_embd": 768, "n_head": 12, "n_layer": 12, "n_positions": 1024, "vocab_size": 50257}
    root = project({"数据.py": "import torch\ntorch.ones(1).cuda()\n", "config.json": json.dumps(model)})
    for command in "port . --write", "assess -o report.md", "fit . --gpu b70":
        like_windows(command, root)
    assert "ACCELERATOR" in (root / "数据.py").read_text() and (root / "report.md").exists()
