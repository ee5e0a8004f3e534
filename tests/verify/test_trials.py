"""Planted faults and faithful ports on the rehearsal device. Each group shares a process, to import torch once."""

import json
import subprocess
import sys
from pathlib import Path

DATA = Path(__file__).parent / "data"


def trials(group, folder, environment):
    done = subprocess.run([sys.executable, DATA / "trials.py", group, folder], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads((folder / "results.json").read_text())


def test_each_planted_fault_is_traced_to_its_operation(tmp_path, one_thread):
    results = trials("faults", tmp_path, one_thread)

    assert {name: each["found"] for name, each in results.items()} == {
        name: each["expected"] for name, each in results.items()
    }
    faults = {name: each for name, each in results.items() if each["expected"]}
    assert len(faults) >= 30
    assert all(each["judged"] > 0.9 for name, each in results.items() if name not in faults)

    # The rest lie in the script's own loop, or change no result of the operation that they are in.
    not_alone = {"the script", "Net.head", "optimizer"}
    alone = {name for name, each in faults.items() if each["found"][0] == "value" and each["found"][1] not in not_alone}
    assert {name for name in alone | {"weight-decay-coupled", "nan"} if not results[name]["reproducer"]} == set()
    assert "`causal` is not given, and True in the reference" in results["mask-aligned-top-left"]["message"]


def test_recordings_from_an_nvidia_gpu_raise_no_alarm(tmp_path, one_thread):
    """They are also the stored samples of format 1, which every later release must read and agree with."""
    results = trials("ports", tmp_path, one_thread)

    assert {name: each["message"] for name, each in results.items()} == dict.fromkeys(results)
    assert len(results) >= 5
    for name, each in results.items():
        index = json.loads((DATA / "recordings" / name / "recording.json").read_text())
        assert (index["version"], index["environment"]["name"][:6]) == (1, "NVIDIA")
        assert each["judged"] > 0.5, name
