"""Compiled programs, verified by what they print. The recording is of nvcc's build of heat.cu, on an NVIDIA H100."""

import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xpuify.verify.printed import lines, stored

DATA = Path(__file__).with_name("data")
RECORDING = DATA / "printouts/heat"
REHEARSAL = ["--device", "rehearsal"]


@pytest.fixture(scope="module")
def heat(xpuify, tmp_path_factory):
    program = tmp_path_factory.mktemp("printed") / "heat"
    assert xpuify("cc", DATA / "heat.cu", "-o", program).returncode == 0
    return program


@pytest.mark.parametrize(
    ("options", "rate", "status", "words"),
    [
        (["--ignore", "Device: *"], "0.25", 0, "65 of 65 lines match"),
        ([], "0.25", 1, "line 1:\n  reference: Device: NVIDIA H100"),
        (["--ignore", "Device: *"], "0.251", 1, "line 4:"),
        (["--ignore", "Device: *", "--allow", "50"], "0.251", 1, "line 4:"),
        (["--ignore", "Device: *", "--allow", "99"], "0.251", 0, "within the 99% that was allowed"),
        (["--allow", "99"], "0.25", 1, "line 1:"),
        (["--ignore", "[D0-9]*"], "0.25", 1, "Nothing was compared"),
        (["--ignore", "[0-9]*"], "0.25", 1, "Most lines differ"),
    ],
)
def test_against_nvccs_build(xpuify, heat, options, rate, status, words):
    done = xpuify("verify", "check", RECORDING, *REHEARSAL, *options, heat, rate)
    assert (done.returncode, done.stdout.split("\n")[0]) == (status, f"Verification result: {['PASS', 'FAIL'][status]}")
    assert words in done.stdout


def test_a_baseline_is_checked_as_recorded(xpuify, heat, tmp_path):
    assert xpuify("verify", "record", "-o", tmp_path / "made", *REHEARSAL, heat, "0.1").returncode == 0
    assert "Its kernels ran on xpuify rehearsal" in xpuify("verify", "check", tmp_path / "made", *REHEARSAL).stdout


def test_a_program_with_no_translated_kernel_proves_nothing(xpuify):
    done = xpuify("verify", "check", RECORDING, *REHEARSAL, "cat", RECORDING / "printed.txt")
    assert (done.returncode, "No translated kernel ran" in done.stdout) == (1, True)


def test_a_crash_fails(xpuify, heat):
    assert "ended with signal SIGSEGV" in xpuify("verify", "check", RECORDING, *REHEARSAL, heat).stdout


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["false"], "ended with status 1"),
        (["true"], "printed no line twice alike"),
        (["date", "+%N"], "printed no line twice alike"),
        (["--budget", "0.1", "yes"], "more than 0.1 MiB"),
        (["--steps", "3", "true"], "--steps does not apply"),
        ([sys.executable, "-V"], "name the script itself"),
        (["HEAT", "0.1"], "record nvcc's build"),
    ],
)
def test_what_cannot_be_a_reference(xpuify, heat, tmp_path, command, words):
    done = xpuify("verify", "record", "-o", tmp_path / "made", *(heat if each == "HEAT" else each for each in command))
    assert done.returncode
    assert words in done.stderr
    assert not (tmp_path / "made").exists()


def test_an_altered_recording_is_refused(xpuify, heat, tmp_path):
    copy = shutil.copytree(RECORDING, tmp_path / "copy")
    (copy / "printed.txt").write_text("1\n")
    done = xpuify("verify", "check", copy, *REHEARSAL, heat, "0.25")
    assert (done.returncode, "printed.txt is truncated or altered" in done.stderr) == (2, True)


def is_alike(expected, found):
    return not list(lines.differences(lines.numbered(expected), lines.numbered(found)))


@pytest.mark.parametrize(
    ("expected", "found", "alike"),
    [
        ("sum = 1000.01", "sum = 1000.02", True),
        ("sum = 1000.0", "sum = 1001.0", False),
        ("count 100000", "count 100001", False),
        ("The count is 100000.", "The count is 100001.", False),
        ("The sum is 1000.01.", "The sum is 1000.02.", True),
        ("3", "3.00001", True),
        ("n = 5 s = 7", "n = 6 s = 7", False),
        ("K=100.0 S=42.0", "K=90.0 S=42.0", False),
        ("x[0]=1 s[0]=2", "x[0]=3 s[0]=2", False),
        ("0.2 ms ==> 81.3 MPixels/s, 60.0 fps", "9.1 ms ==> 2.5 MPixels/s, 3.0 fps", True),
        ("3.0 meters/s", "4.0 meters/s", False),
        ("3.4e38\n3.4e38\n7.5", "3.4e38\n3.4e38\n9.5", False),
        ("0.5", "0.6", False),
        ("1.23", "1.24", True),
        ("1.23", "1.25", False),
        ("x  9.9999", "x 10.0000", True),
        ("-0.000", "0.000", True),
        ("-nan", "nan", True),
        ("nan", "1.0", False),
        ("inf", "-inf", False),
        ("PASS", "FAIL", False),
        ("layer1.5", "layer1.6", False),
        ("took 3.1 ms, 80 GB/s, 12 GFLOPS", "took 9 ms, 2.5 GB/s, 1 GFLOPS", True),
        ("3 steps", "4 steps", False),
        ("hash 0xdeadbeef", "hash 0xdeadbeee", False),
        ("1.0\n2.0\n1e-9", "1.0\n2.0\n-3e-8", True),
        ("5000.0 0.001", "5000.0 0.002", False),
        ("a\r\n\r\nb\r\n", "a\nb", True),
        ("a\nb", "a", False),
        ("a", "a\nb", False),
        ("7" * 100_000, "7" * 100_001, False),
    ],
    ids=lambda each: str(each)[:20],
)
def test_lines(expected, found, alike):
    assert is_alike(expected, found) == alike


@pytest.mark.parametrize(
    ("found", "alike"),
    [
        ("At 0x1c\nPASSED: sum 10.0, time 7.5", True),
        ("At 0x1c\nFAILED: sum 10.0, time 7.5", False),
        ("At 0x1c\nPASSED: sum 11.0, time 7.5", False),
        ("At 0x1c", False),
    ],
)
def test_only_what_varies_in_a_line_is_left_out(found, alike):
    expected, again = "At 0x7a\nPASSED: sum 10.0, time 0.5", {1: "At 0x7b", 2: "PASSED: sum 10.0, time 0.6"}
    assert alike != any(lines.differences(lines.numbered(expected), lines.numbered(found), again))


def test_a_line_too_many_does_not_pass_for_an_ignored_one():
    assert any(lines.differences(lines.numbered("a\nAt 0x7a", ["At *"]), lines.numbered("a\nError"), {2: "At 0x7b"}))


def test_the_second_runs_lines_are_stored(tmp_path):
    made = stored.Printout("a\n1\n", {2: "2"}, "cuda", "a.out", [], 1.0)
    stored.save(made, tmp_path / "made")
    assert stored.load(tmp_path / "made") == made


@pytest.mark.parametrize("arguments", [["record"], ["check"], ["check", RECORDING]])
def test_each_action_has_examples(xpuify, arguments):
    assert f"examples:\n  xpuify verify {arguments[0]} " in xpuify("verify", *arguments, "--help").stdout


@given(st.floats(1e-30, 1e30), st.sampled_from(["%g", "%e", "%.9g"]))
def test_rounding_passes_and_a_tenth_of_a_percent_fails(number, form):
    assert is_alike(form % number, form % (number * (1 + 1e-6)))
    assert not is_alike("%e" % number, "%e" % (number * 1.001))  # noqa: UP031


@given(st.text(), st.text("0123456789.e+- nif\n"))
def test_any_text_matches_itself_and_nothing_longer(text, numbers):
    assert is_alike(text, text)
    assert not is_alike(numbers, numbers[::-1] + "\nmore")
