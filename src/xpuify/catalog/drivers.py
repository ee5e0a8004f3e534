"""Known faults of Intel's GPU driver."""

from dataclasses import dataclass

from packaging.version import Version

from xpuify.catalog import load


@dataclass(frozen=True)
class Fault:
    gpus: list[str]
    fixed_in: str
    effect: str
    source: str


def faults(version: str, gpu: str) -> list[Fault]:
    known = (Fault(**fields) for fields in load("drivers")["fault"])
    return [fault for fault in known if gpu in fault.gpus and Version(version) < Version(fault.fixed_in)]
