import os

import pytest

from xpuify import tunings
from xpuify.tune import worker
from xpuify.tune.findings import Finding

# Another process must find this by name, which it cannot in a test module.
SUBJECT = """
import os, time
from dataclasses import dataclass
from xpuify.tunings import Tuning

@dataclass
class Fragile:
    finding: object
    default: str = ""
    axes = {"width": ["8", "16", "32"]}
    untuned = Tuning("kernel", "A card", "driver 1", "k", "1", "1 block", "1.00")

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


@pytest.mark.parametrize(("stored", "winner"), [("width=32", "width=32"), ("width=64", "")])
def test_a_search_with_no_time_keeps_the_stored_winner_if_it_is_still_on_offer(fragile, stored, winner):
    tunings.update([fragile.Fragile.untuned._replace(choice=stored)])
    finding = worker.tune(fragile.Fragile(Finding("kernel", "k", "", "", 1, 1)), "b70", 0, {}, lambda choice: None)
    assert (finding.outcome.winner, finding.outcome.finished) == (winner, False)
