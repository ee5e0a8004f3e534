"""Runs the tests that need the device, each set in a process that has it."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).parent


def test_on_two_b70s(run_pytest):
    result = run_pytest("--xpuify=rehearsal", "--xpuify-devices=2", "-q", HERE / "on_device")
    assert result.returncode == 0, result.stdout + result.stderr


def test_on_an_a770(run_pytest):
    result = run_pytest("--xpuify=rehearsal", "--xpuify-gpu=a770", "-q", HERE / "data" / "on_a770.py")
    assert result.returncode == 0, result.stdout + result.stderr


def test_on_two_ranks(python, tmp_path):
    def run(rank):
        return python(HERE / "data" / "two_ranks.py", rank, tmp_path / "store", env={"GLOO_SOCKET_IFNAME": "lo"})

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(run, range(2)))
    assert [result.returncode for result in results] == [0, 0], "".join(result.stderr for result in results)
