"""`assess` and `port` on a large library, beside `ast.parse` of the same files, and at ten times the size."""

import importlib.util
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 3
PARSE = "import ast, pathlib, sys\nfor path in pathlib.Path(sys.argv[1]).rglob('*.py'): ast.parse(path.read_bytes())"


def measure(*arguments: object) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU with any workers', and the largest process's peak memory in MB."""
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    library = Path(importlib.util.find_spec("transformers").origin).parent
    with tempfile.TemporaryDirectory() as scratch:
        for copy in range(10):
            shutil.copytree(library, f"{scratch}/{copy}/transformers", ignore=shutil.ignore_patterns("*.pyc"))
        one = f"{scratch}/0"
        commands = {
            "ast.parse": ("-c", PARSE, one),
            "assess": ("-m", "xpuify", "assess", one),
            "port": ("-m", "xpuify", "port", one),
            "assess, small": ("-m", "xpuify", "assess", Path(__file__).parents[1] / "examples/demo"),
        }
        rounds = [{name: measure(*command) for name, command in commands.items()} for _ in range(ROUNDS)]
        figures = {
            name: [*map(statistics.median, zip(*(each[name] for each in rounds), strict=True))] for name in commands
        }
        figures["assess, 10x"] = [*measure("-m", "xpuify", "assess", scratch)]

    for name, (clock, cpu, memory) in figures.items():
        print(f"{name:14} {clock:6.2f} s  {cpu:6.2f} s of CPU  {memory:5.0f} MB")
    for slow, fast, target in [
        ("ast.parse", "assess", "at least 2"),
        ("port", "assess", "at most 1.5"),
        ("assess, 10x", "assess", "at most 12, under 500 MB"),
    ]:
        clock, cpu, _ = (a / b for a, b in zip(figures[slow], figures[fast], strict=True))
        print(f"{slow} / {fast}: {clock:.2f}, by CPU time {cpu:.2f} (target: {target})")


if __name__ == "__main__":
    main()
