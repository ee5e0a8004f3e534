"""Runs the contract suite on the rehearsal device, which needs a process of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

SUITES = sorted((Path(__file__).parent / "contract").glob("check_*.py"))


@pytest.mark.parametrize("suite", SUITES, ids=lambda path: path.stem)
def test_in_rehearsal(suite):
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", str(suite)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
