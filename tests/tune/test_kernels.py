"""Real programs on the rehearsal device. Which variant is fastest there is never asserted: times are injected."""

import json
import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from xpuify import tunings
from xpuify.tune.findings import readable
from xpuify.tune.kernels import profile
from xpuify.tune.kernels.replay import same

SOURCE = Path(__file__).with_name("data") / "mixed.cu"
ARGUMENTS = ["10000", "3"]
# Tunes `smooth` with every variant built and checked for real, and with the times made up.
TUNE_WITH_TIMES = """
import pickle, sys
from xpuify import tunings
from xpuify.tune import search, worker
from xpuify.tune.kernels import subject

def prepare(self, choice, real=subject.KernelSubject.prepare):
    real(self, choice)
    return lambda: 0.5 ** len({"specialise=yes", "width=8"} & set(choice.split()))

def build(self, choice, *more, real=subject.KernelSubject._build):
    # One variant has a wrong fact folded in.
    return real(self, choice, *more, *["value=2,0,02000000"] * ("unroll=4" in choice))

subject.KernelSubject.prepare, subject.KernelSubject._build = prepare, build
subject.axes = lambda *_: {"specialise": ["yes", "no"], "width": ["", "8"], "unroll": ["", "4"]}
finding = worker.tune(pickle.load(sys.stdin.buffer), "b70", 600, {}, lambda choice: None)
tunings.update([finding.tuning])
pickle.dump(finding, sys.stdout.buffer)
"""
TUNE_WITH_EQUAL_TIMES = """
import pickle, sys
from xpuify.tune import worker
from xpuify.tune.kernels import replay, subject

replay.Replay.time = lambda self, launch: 1
subject.axes = lambda *_: {"width": ["16"]}
pickle.dump(worker.tune(pickle.load(sys.stdin.buffer), "b70", 600, {}, lambda choice: None), sys.stdout.buffer)
"""


def run(*command, **variables):
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=280)


@pytest.fixture(scope="module")
def plain_output(mixed):
    return lambda *words: run(mixed, *words, XPUIFY_DEVICE="rehearsal", XPUIFY_TUNED="0").stdout


@pytest.fixture(scope="module")
def smooth(mixed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("profile")
    variables = {"XPUIFY_DEVICE": "rehearsal", "XPUIFY_DATA_DIR": str(folder)}
    run(mixed, *ARGUMENTS, XPUIFY_PROFILE=str(folder), **variables)
    launches = next(each for each in profile.read(folder) if each.finding.name == "smooth")
    command = [sys.executable, "-c", TUNE_WITH_TIMES]
    done = subprocess.run(command, input=pickle.dumps(launches), env=os.environ | variables, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return pickle.loads(done.stdout)


def test_the_command_reports_each_kernel_and_changes_no_result(xpuify, mixed, plain_output, tmp_path):
    done = xpuify("tune", "--top", "3", "--json", tmp_path / "out.json", mixed, *ARGUMENTS)
    assert (done.returncode, done.stdout) == (0, plain_output(*ARGUMENTS)), done.stderr
    assert "say nothing of a GPU" in done.stderr
    found = {each["name"]: each for each in json.loads((tmp_path / "out.json").read_text())["findings"]}
    smooth, append, follow = found["smooth"], found["append"], found["follow"]

    assert (smooth["calls"], smooth["shape"]) == (3, "65 to 256 blocks of 64,1,1")
    assert smooth["constants"] == ["#pragma unroll 2"]
    assert {"width=16", "specialise=yes"} <= {word for each in smooth["outcome"]["ratios"] for word in each.split()}
    assert not smooth["outcome"]["rejected"]
    # Three multiply-adds for each of 10,000 floats, which are read and written.
    assert smooth["compute"][0] * smooth["outcome"]["seconds"] == pytest.approx(60_000)
    assert smooth["bandwidth"][0] * smooth["outcome"]["seconds"] == pytest.approx(80_000, rel=0.01)

    assert append["constants"] == ["__launch_bounds__(64)", "256 bytes of shared memory", "warps of 32"]
    assert append["outcome"]["ratios"]
    assert not any("width" in each for each in append["outcome"]["ratios"])
    assert "follows pointers" in follow["left_alone"]
    assert {each.name for each in tunings.load()} == {"smooth", "append"}


def test_the_fastest_variant_that_is_right_is_chosen(smooth):
    assert (smooth.outcome.winner, smooth.outcome.speedup) == ("specialise=yes width=8", 4)
    assert smooth.outcome.rejected == {"specialise=yes unroll=4 width=8": "its result differs"}
    assert "value=2,0,03000000" in smooth.tuning.facts


def test_the_winner_is_used_at_once_with_no_python_and_the_ledger_says_so(smooth, mixed, plain_output, xpuify):
    expected = plain_output(*ARGUMENTS)
    tunings.update([smooth.tuning])
    done = run(mixed, *ARGUMENTS, PYTHONHOME="/nonexistent")
    assert (done.stdout, done.stderr) == (expected, "")
    ledger = xpuify("run", "--", mixed, *ARGUMENTS).stderr
    assert "tuned: smooth runs with specialise=yes width=8, for 65 to 256 blocks of 64,1,1" in ledger


@pytest.mark.parametrize(("count", "is_tuned"), [("9999", True), ("16384", True), ("16385", False), ("4096", False)])
def test_other_sizes_get_right_results_in_or_out_of_the_class(smooth, mixed, plain_output, xpuify, count, is_tuned):
    tunings.update([smooth.tuning])
    done = xpuify("run", "--", mixed, count, "2")
    assert (done.stdout, "tuned:" in done.stderr) == (plain_output(count, "2"), is_tuned)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"software": "driver 0.1"}, "another driver or xpuify, so that is set aside"),
        ({"choice": "width=7"}, "The kernel runs untuned"),
        ({"device": "Intel(R) Arc(TM) B580 Graphics"}, None),
        ({"code": "1"}, None),
        (None, "is damaged or of another format, so it is set aside"),
    ],
)
def test_what_is_stale_damaged_or_for_another_is_not_used(smooth, mixed, plain_output, xpuify, store, change, message):
    tunings.update([smooth.tuning._replace(**change or {})])
    if change is None:
        store.write_bytes(store.read_bytes().replace(b"width=8", b"width=4"))
    done = xpuify("run", "--", mixed, *ARGUMENTS)
    assert done.stdout == plain_output(*ARGUMENTS)
    assert "tuned:" not in done.stderr
    assert message in done.stderr if message else "set aside" not in done.stderr


def test_a_program_that_fails_or_has_no_kernels_is_not_tuned(xpuify, mixed, store):
    failed, idle = xpuify("tune", mixed, *ARGUMENTS, "3"), xpuify("tune", "--", "true")
    assert (failed.returncode, idle.returncode, store.exists()) == (1, 1, False)
    assert "ended with status 3" in failed.stderr
    assert "nothing to tune" in idle.stderr


@pytest.mark.parametrize("words", [["missing.py"], ["--", "no-such-command"], ["--top", "0", "a.py"], [SOURCE], []])
def test_bad_input_is_refused_before_anything_runs(xpuify, words):
    done = xpuify("tune", *words)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)


def test_names_are_short_enough_to_read():
    assert readable("_ZN12_GLOBAL__N_14stepILi32EEEvPfPFviE") == "step<32>"
    assert readable("_ZN3cub4sortI60" + "a" * 60 + "EEvPT_") == "sort<...>"


def test_ctrl_c_stops_the_program_and_not_the_tuning(mixed):
    script = f"{mixed} {' '.join(ARGUMENTS)} > /dev/null; echo done; exec sleep 300"
    command = [sys.executable, "-m", "xpuify", "tune", "--top", "1", "--seconds", "0.001", "--", "sh", "-c", script]
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGINT)
    assert "1. " in process.communicate(timeout=200)[1]
    assert process.returncode == 0


def test_being_ended_leaves_no_program_and_no_copies(tmp_path):
    (tmp_path / "temporary").mkdir()
    command = [sys.executable, "-m", "xpuify", "tune", "--", "sh", "-c", "echo started; exec sleep 300"]
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, env=os.environ | {"TMPDIR": str(tmp_path / "temporary")}
    )
    process.stdout.readline()
    process.terminate()
    process.communicate(timeout=200)  # The pipe closes only once the program has ended too.
    assert (process.returncode, list((tmp_path / "temporary").iterdir())) == (143, [])


def test_approximate_functions_may_round_by_width_and_an_experiment_is_not_stored(xpuify, tmp_path, monkeypatch):
    monkeypatch.setenv("XPUIFY_VARIANT", "width=4")
    assert xpuify("cc", SOURCE.with_name("lengths.cu"), "-o", tmp_path / "lengths").returncode == 0
    run(tmp_path / "lengths", XPUIFY_PROFILE=str(tmp_path))
    command = [sys.executable, "-c", TUNE_WITH_EQUAL_TIMES]
    done = subprocess.run(command, input=pickle.dumps(profile.read(tmp_path)[0]), capture_output=True)
    finding = pickle.loads(done.stdout)
    assert (finding.rounding, finding.tuning) == ("calls approximate functions", None)
    assert list(finding.outcome.ratios) == ["specialise=no width=16"]


def test_only_atomic_sums_may_differ_and_only_by_rounding():
    def memory(*values, kind="f4"):
        return bytearray(np.array(values, kind).tobytes())

    assert not same(memory(1, 2.000001), memory(1, 2), set())
    assert same(memory(1, 2.000001), memory(1, 2), {32})
    assert not same(memory(1, 2.02), memory(1, 2), {32})
    assert not same(memory(1, np.nan), memory(1, 2), {32})
    assert not same(memory(7, 101, kind="i4"), memory(7, 100, kind="i4"), {32})
    assert not same(memory(500_001, kind="i4"), memory(500_000, kind="i4"), {32})
