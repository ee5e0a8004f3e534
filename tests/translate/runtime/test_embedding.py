import pytest

from xpuify.translate import runtime


@pytest.fixture(scope="module")
def cache_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def host(build):
    return build("embedded_host.cpp", "embedded_kernels.cu", "-w", "-I", runtime.sycl().prefix / "include")


@pytest.fixture
def cpu_device():
    """What lets a host find it."""
    libraries = runtime.sycl().prefix / "lib"
    found = {"OCL_ICD_FILENAMES": str(libraries / "libintelocl.so"), "LD_LIBRARY_PATH": str(libraries)}
    return found | {"ONEAPI_DEVICE_SELECTOR": "opencl:cpu"}


def test_in_rehearsal_kernels_use_ordinary_memory_in_order_with_the_host(run, host):
    done = run(host, "rehearsal", XPUIFY_DEVICE="xpu")
    assert done.stdout.splitlines() == [
        f"101 {sum(range(2, 102))}",
        "second device: cudaSuccess",
        "the host's device is 1",
        "failed assertion: cudaErrorAssert",
    ]
    assert "amount > 0" in done.stderr


def test_a_hosts_graph_captures_kernels_copies_and_temporary_memory(run, host, cpu_device):
    done = run(host, "graph", **cpu_device)
    assert done.stdout.splitlines() == [
        "capturing: 1",
        *(f"{call}: cudaSuccess" for call in ("allocation", "upload", "launch", "copy", "release")),
        "wait: cudaErrorStreamCaptureUnsupported",
        "afterwards: cudaSuccess",
        "41",
    ]
    assert (done.returncode, done.stderr) == (0, "")


def test_kernels_run_on_the_hosts_queues_and_only_on_its_memory(run, host, cpu_device):
    done = run(host, "queues", **cpu_device)
    assert done.stdout.splitlines() == [
        "current queue: cudaSuccess",
        "new current queue: cudaSuccess",
        "its wait: cudaSuccess",
        "0 3",
        "named queue: cudaSuccess",
        "142 3",
        "released",
        "library: cudaSuccess",
        "0 3",
        "host memory: cudaErrorInvalidDevicePointer",
        "foreign memory: cudaErrorInvalidDevicePointer",
        "foreign queue: cudaErrorInvalidResourceHandle",
        "after a failed assertion: cudaErrorAssert",
    ]
    assert "argument 1 of the kernel add(int*, int) is not memory of device 0" in done.stderr
    assert done.returncode == 0
