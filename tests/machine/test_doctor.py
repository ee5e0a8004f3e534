import json
import os

import pytest

from xpuify.machine import cards, drivers, examine, software
from xpuify.machine.check import verdict

LIBRARIES = {f"usr/lib64/{name}.so.1": "" for name in ("libze_loader", "libze_intel_gpu", "libigc")}
LIBRARIES["etc/OpenCL/vendors/intel.icd"] = "/usr/lib64/intel-opencl/libigdrcl.so\n"


@pytest.fixture
def machine(project, monkeypatch):
    """A made-up /sys and /dev. Each card is (PCI id, kernel driver, whether its render node is in /dev)."""
    monkeypatch.delenv("ZE_AFFINITY_MASK", raising=False)

    def make(*gpus, files=LIBRARIES):
        bridge = {"vendor": "0x8086", "class": "0x060000", "device": "0x1234"}
        root = project({**files, **{f"sys/bus/pci/devices/0000:00:00.0/{name}": text for name, text in bridge.items()}})
        for number, (pci_id, driver, has_node) in enumerate(gpus, 1):
            folder, node = f"sys/bus/pci/devices/0000:0{number}:00.0", f"renderD{127 + number}"
            fields = {"vendor": "0x8086\n", "class": "0x030000\n", "device": f"{pci_id:#x}\n", f"drm/{node}/dev": ""}
            project(
                {f"{folder}/{name}": text for name, text in fields.items()}
                | ({f"dev/dri/{node}": ""} if has_node else {})
            )
            if driver:
                (root / folder / "driver").symlink_to(f"../../../bus/pci/drivers/{driver}")
        found = cards.find(root)
        return [*cards.check(root, found), *drivers.check(root, found)]

    return make


def said(checks):
    return " ".join(f"{check.detail} {check.fix}" for check in checks)


@pytest.mark.parametrize(
    ("gpus", "result", "words"),
    [
        ([(0xE223, "xe", True)], "READY", "Arc Pro B70"),
        ([(0x56A1, "i915", True)], "READY", "8086:56a1"),
        ([(0xFD80, "xe", True)], "READY", "8086:fd80"),
        ([(0x3E92, "i915", True)], "READY WITH WARNINGS", "no family"),
        ([(0x3E92, "i915", True), (0xE20B, "", False)], "BLOCKED", "no kernel driver"),
        ([], "BLOCKED", "--device rehearsal"),
        ([(0xE20B, "", False)], "BLOCKED", "no kernel driver"),
        ([(0xE20B, "vfio-pci", False)], "BLOCKED", "virtual machine"),
        ([(0xE20B, "xe", False)], "BLOCKED", "--device /dev/dri"),
        ([(0xE20B, "vfio-pci", False), (0x56A0, "i915", True)], "READY WITH WARNINGS", "A770"),
    ],
)
def test_cards(machine, gpus, result, words):
    checks = machine(*gpus)
    assert verdict(checks) == result
    assert words in said(checks)
    assert all(check.fix for check in checks if check.status in ("WARN", "FAIL"))


def test_a_node_that_the_user_may_not_open(machine, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    assert "usermod -aG" in said(machine((0xE20B, "xe", True)))


@pytest.mark.parametrize(
    ("pci_id", "driver", "window_mib", "result"),
    [
        (0xE20B, "xe", 16384, "READY"),
        (0xE20B, "xe", 8192, "BLOCKED"),
        (0xE20C, "xe", 256, "BLOCKED"),
        (0x56A0, "i915", 256, "READY WITH WARNINGS"),
        (0x64A0, "xe", 256, "READY"),
    ],
)
def test_a_card_without_resizable_bar(machine, pci_id, driver, window_mib, result):
    regions = [(0x82000000, 0x82FFFFFF, 0x140204), (0, 0, 0), (1 << 40, (1 << 40) + (window_mib << 20) - 1, 0x14220C)]
    text = "".join(" ".join(f"{number:#018x}" for number in region) + "\n" for region in regions)
    checks = machine((pci_id, driver, True), files={**LIBRARIES, "sys/bus/pci/devices/0000:01:00.0/resource": text})
    assert (verdict(checks), "Resizable BAR" in said(checks)) == (result, result != "READY")


@pytest.mark.parametrize("package", ["libze1", "libze-intel-gpu1", "libigc2", "intel-opencl-icd"])
def test_a_missing_part_of_the_driver(machine, package):
    assert f"apt install {package}`" in said(machine((0xE20B, "xe", True), files={}))


@pytest.mark.parametrize(("version", "result"), [("26.05.37020.3-1", "READY WITH WARNINGS"), ("26.22.1-1", "READY")])
def test_a_driver_with_a_known_fault(machine, version, result):
    status = f"Package: libze-intel-gpu1\nStatus: hold ok installed\nSection: libs\nVersion: {version}\n\n"
    assert verdict(machine((0xE211, "xe", True), files={**LIBRARIES, "var/lib/dpkg/status": status})) == result


@pytest.mark.parametrize(("mask", "result"), [("1", "READY"), ("0,2", "BLOCKED"), ("-1", "BLOCKED")])
def test_the_mask_counts_tiles(machine, monkeypatch, mask, result):
    monkeypatch.setenv("ZE_AFFINITY_MASK", mask)
    assert verdict(machine((0x0BD5, "i915", True))) == result


@pytest.mark.parametrize(
    ("versions", "result", "words"),
    [
        ({"torch": "2.13.0+xpu", "intel_sycl_rt": "2026.0.0"}, "READY", "2026.0.0"),
        ({"torch": "2.13.0+xpu", "intel_sycl_rt": "2026.1.0"}, "BLOCKED", "intel-sycl-rt==2026.0.0"),
        (
            {"torch": "2.13.0+xpu", "intel_sycl_rt": "2026.0.0", "ipex_llm": "2"},
            "READY WITH WARNINGS",
            "uninstall ipex-llm",
        ),
        ({"torch": "2.13.0+cu130"}, "BLOCKED", "whl/xpu"),
        ({}, "BLOCKED", "not installed"),
    ],
)
def test_software(project, versions, result, words):
    needs = "Requires-Dist: intel-sycl-rt==2026.0.0\n"
    files = {f"{name}-{v}.dist-info/METADATA": f"Name: {name}\nVersion: {v}\n{needs}" for name, v in versions.items()}
    checks = list(software.check(software.installed([str(project(files))]), rehearsal=False))
    assert verdict(checks) == result
    assert words in said(checks)


def test_nothing_is_computed_on_a_machine_that_is_not_ready(tmp_path):
    assert [check.status for check in examine(root=tmp_path) if check.name == "Computation"] == ["INFO"]


def test_the_computation_and_the_selftest_run_in_rehearsal(xpuify, tmp_path):
    done = xpuify("doctor", "--device", "rehearsal", "--selftest", "runtime/memcpy_kinds", cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    saved = json.loads((tmp_path / "xpuify-selftest.json").read_text())
    details = {check["name"]: check["detail"] for check in saved["checks"] if check["status"] == "PASS"}
    assert "rehearsed on the CPU" in details["Computation"]
    assert details["Self-test"].startswith("1 of 1")


def test_a_fault_of_the_cache_is_not_blamed_on_the_driver(xpuify, tmp_path):
    (tmp_path / "theirs").touch()
    tmp_path.chmod(0o777)
    done = xpuify("doctor", "--device", "rehearsal", env={**os.environ, "XPUIFY_CACHE_DIR": str(tmp_path)})
    assert "It stopped: another user can write in" in done.stdout and "driver" not in done.stdout
