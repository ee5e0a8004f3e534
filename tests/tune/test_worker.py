import os

import pytest

from xpuify.tune import worker
from xpuify.tune.findings import Finding

# Another process must find this by name, which it cannot in a test module.
SUBJECT = """
import os, time
from dataclasses import dataclass

@dataclass
class Fragile:
    finding: object
    default: str = ""
    axes = {"width": ["8", "16", "32"]}

    def open(self, gpu):
        return self

    def prepare(self, choice):
        if choice == "width=16":
            os.abort()
        return lambda: 0.5 if choice == "width=32" else 1

    def conclude(self, finding, outcome):
        pass

def hang(mark):
    time.sleep(300)
"""


@pytest.fixture
def fragile(tmp_path, monkeypatch):
    (tmp_path / "fragile.py").write_text(SUBJECT)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return __import__("fragile")


def test_a_variant_that_crashes_costs_only_itself(fragile, tmp_path):
    def tuned(default):
        return worker.Worker(tmp_path).tune(fragile.Fragile(Finding("kernel", "k", "", "", 1, 1), default), "b70", 60)

    outcome = tuned("").outcome
    assert (outcome.winner, outcome.rejected) == ("width=32", {"width=16": "it crashed (signal 6)"})
    assert tuned("width=16").left_alone == "it crashed (signal 6)"


def test_a_trial_that_hangs_is_ended(fragile, tmp_path):
    with pytest.raises(worker.Crashed, match="did not finish"):
        worker.Worker(tmp_path).call(fragile.hang, patience=0.1)
