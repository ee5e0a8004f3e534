import pytest

NO_GPU = {"XPUIFY_DEVICE": "", "ONEAPI_DEVICE_SELECTOR": "opencl:cpu"}


@pytest.fixture
def probe(build):
    return build("probe.c")


def test_the_rehearsal_device_is_found_with_no_help_and_leaves_no_trace(run, probe):
    done = run(probe, ONEAPI_DEVICE_SELECTOR="level_zero:gpu")
    assert (done.stdout, done.stderr) == ("1 cudaSuccess clean\n", "")


def test_without_a_gpu_a_program_stops_and_is_told_of_rehearsal(run, probe):
    done = run(probe, "use", **NO_GPU)
    assert (done.returncode, done.stdout) == (1, "")
    assert "no Intel GPU" in done.stderr
    assert "XPUIFY_DEVICE=rehearsal" in done.stderr


def test_a_program_that_asks_first_gets_cudas_answer(run, probe):
    done = run(probe, **NO_GPU)
    assert done.stdout == "0 cudaErrorNoDevice clean\n"
    assert "XPUIFY_DEVICE=rehearsal" in done.stderr


def test_an_unknown_device_is_bad_usage(run, probe):
    done = run(probe, XPUIFY_DEVICE="cuda")
    assert (done.returncode, done.stderr) == (2, "xpuify: XPUIFY_DEVICE is 'cuda'; set it to xpu or rehearsal\n")
