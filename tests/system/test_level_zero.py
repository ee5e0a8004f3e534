"""The runtime's GPU path, on Intel's own driver in its simulation mode, behind Level Zero's validation layer."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

from xpuify.translate import runtime
from xpuify.translate.conformance import programs

DATA = Path(__file__).with_name("data")
EMBEDDING = Path(__file__).parents[1] / "translate/runtime/data"

# SYCL takes its second adapter for Battlemage and its first for the others. On Meteor Lake, that holds work in batches.
GPUS = {
    "b580": {"ProductFamilyOverride": "bmg", "ForceDeviceId": "e20b", "HardwareInfoOverride": "5x4x8"},
    "a770": {"ProductFamilyOverride": "dg2", "ForceDeviceId": "56a0", "HardwareInfoOverride": "8x4x16"},
    "meteor-lake": {"ProductFamilyOverride": "mtl", "ForceDeviceId": "7d55", "HardwareInfoOverride": "2x4x16"},
}
SIMULATION = {
    "NEOReadDebugKeys": "1",
    "SetCommandStreamReceiver": "1",
    "UseAubStream": "0",
    "UseBindlessMode": "0",
    "UseExternalAllocatorForSshAndDsh": "0",
    "EnableDdiHandlesExtension": "0",  # With it, calls would pass our stand-in by.
    "CreateMultipleRootDevices": "2",
    "ForceZeDeviceCanAccessPerReturnValue": "0",
    "NEO_CACHE_PERSISTENT": "0",
    "ZE_ENABLE_VALIDATION_LAYER": "1",
    "ZE_ENABLE_PARAMETER_VALIDATION": "1",
}
WITHOUT_KERNELS = ["runtime/callbacks", "runtime/graph_nodes", "runtime/memset", "runtime/stream_ordered_memory"]


@pytest.fixture(scope="module")
def driver():
    """Where .ci/unpack-ocloc has put it."""
    wrapper = shutil.which("with-intel-driver")
    assert wrapper, "run .ci/unpack-ocloc DIR, and put DIR on PATH"
    return Path(wrapper).resolve().parent


@pytest.fixture(scope="module")
def folder(tmp_path_factory, driver):
    """With Level Zero's headers, and none of the others that came with them."""
    folder = tmp_path_factory.mktemp("level-zero")
    (folder / "level_zero").symlink_to(driver / "usr/include/level_zero")
    return folder


@pytest.fixture(scope="module")
def run_on(xpuify, driver, folder):
    stand_in = folder / "simulated_driver.so"
    real = ["-Wl,--no-as-needed", driver / "usr/lib/x86_64-linux-gnu/libze_intel_gpu.so.1"]
    compiler = ["g++", "-std=c++17", "-shared", "-fPIC", "-I", folder]
    subprocess.run([*compiler, DATA / "simulated_driver.cpp", *real, "-o", stand_in], check=True)

    @cache
    def build(source, *more):
        built = xpuify("cc", source, *more, "-o", folder / source.stem)
        assert built.returncode == 0, built.stderr
        return folder / source.stem

    def run_on(gpu, sources, *arguments):
        own = {"ZE_ENABLE_ALT_DRIVERS": str(stand_in), "XPUIFY_CACHE_DIR": str(folder / "cache"), "PATH": os.defpath}
        command = [driver / "with-intel-driver", build(*sources), *arguments]
        environment = SIMULATION | GPUS[gpu] | own
        return subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True, timeout=280)

    return run_on


def test_our_declarations_agree_with_level_zeros_header(folder):
    includes = ["-I", folder, "-I", runtime.HEADERS, "-iquote", runtime.SOURCES, *runtime.sycl().compile_flags]
    subprocess.run(["g++", "-std=c++17", "-fsyntax-only", "-w", *includes, DATA / "declarations.cpp"], check=True)


@pytest.mark.parametrize("gpu", GPUS)
def test_the_driver_takes_what_the_cpu_device_takes(run_on, gpu):
    done = run_on(gpu, [DATA / "on_a_card.cu"])
    assert (done.returncode, done.stdout) == (0, "")
    (message,) = done.stderr.splitlines()
    assert "cannot reach cudaHostRegister's memory" in message


def test_native_binaries_load_from_the_cache(run_on, folder):
    run_on("b580", [DATA / "on_a_card.cu"])
    written = {file: file.stat().st_mtime_ns for file in (folder / "cache/native").iterdir()}
    assert run_on("b580", [DATA / "on_a_card.cu"]).stdout == ""
    assert {file: file.stat().st_mtime_ns for file in (folder / "cache/native").iterdir()} == written


@pytest.mark.parametrize("gpu", ["b580", "a770"])
@pytest.mark.parametrize("program", programs(WITHOUT_KERNELS), ids=lambda each: each.name)
def test_programs_without_kernels_print_what_they_print_on_nvidia(run_on, program, gpu):
    done = run_on(gpu, [program.source])
    assert (done.returncode, done.stdout, done.stderr) == (0, program.recording.read_text(), "")


@pytest.mark.parametrize("gpu", ["b580", "a770"])
def test_a_hosts_graph_takes_our_launches(run_on, gpu):
    sources = [EMBEDDING / "embedded_host.cpp", EMBEDDING / "embedded_kernels.cu"]
    done = run_on(gpu, [*sources, "-w", "-I", runtime.sycl().prefix / "include"], "graph")
    assert (done.returncode, done.stdout.count("cudaSuccess"), done.stderr) == (0, 6, "")
