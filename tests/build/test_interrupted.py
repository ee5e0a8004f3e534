"""A build that is stopped midway spoils neither the project nor the next build."""

import os
import signal
import subprocess
import sys
import time

import pytest

# It stands for compilers at work: it stays until it is told to go, and then writes in the copy.
SETUP = """
import os, pathlib, sys, time
signals = pathlib.Path(os.environ["SIGNALS"])
if (signals / "started").exists():
    sys.exit(f"the second build found {sorted(os.listdir())}")
(signals / "started").touch()
for _ in range(6000):
    if (signals / "go").exists():
        break
    time.sleep(0.05)
pathlib.Path("late.o").touch()
"""


@pytest.mark.parametrize("how", ["kill", "ctrl-c"])
def test_the_next_build_starts_clean(project, tmp_path, how):
    root = project({"setup.py": SETUP})

    def start():
        return subprocess.Popen(
            [sys.executable, "-m", "xpuify", "build", root, "-o", tmp_path / "dist"],
            env=os.environ | {"SIGNALS": str(tmp_path)},
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    first = start()
    while not (tmp_path / "started").exists():
        assert first.poll() is None, first.stderr.read()
        time.sleep(0.05)
    first.kill() if how == "kill" else os.killpg(first.pid, signal.SIGINT)
    assert "Traceback" not in first.communicate()[1]
    assert first.returncode == (-9 if how == "kill" else 130)

    second = start()
    if how == "kill":  # The back end is still running.
        assert any(line.startswith("Waiting for another build") for line in second.stderr)
        (tmp_path / "go").touch()
    assert "the second build found ['setup.py']" in second.communicate()[1]
    assert [path.name for path in root.iterdir()] == ["setup.py"] and not (tmp_path / "dist").exists()
