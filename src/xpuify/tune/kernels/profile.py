"""Reading what the runtime's profile.cpp leaves."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from xpuify.translate.boundary import demangle
from xpuify.tune.findings import Finding, Subject


@dataclass
class Launches:
    """Those of one kernel, on one kind of device, in one class of shapes."""

    finding: Finding
    folder: Path
    fields: dict[str, str]

    def open(self, gpu: str) -> Subject:
        from xpuify.tune.kernels.subject import KernelSubject

        return KernelSubject(self, gpu)


@dataclass
class Sample:
    """One launch, with the memory that it could reach just before. Buffers go by their addresses in the program."""

    grid: tuple[int, ...] = ()
    shared: int = 0
    parameters: list[bytes] = field(default_factory=list)
    pointers: dict[tuple[int, int], int] = field(default_factory=dict)  # Buffers, by parameter and offset.
    variables: dict[str, int] = field(default_factory=dict)
    buffers: dict[int, memoryview] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "Sample":
        data, sample = bytearray(path.read_bytes()), cls()
        place = data.index(b"\n\n") + 2
        for line in data[:place].decode().splitlines():
            match line.split():
                case ["grid", shape]:
                    sample.grid = tuple(map(int, shape.split(",")))
                case ["shared", size]:
                    sample.shared = int(size)
                case ["parameter", *value]:
                    sample.parameters.append(bytes.fromhex("".join(value)))
                case ["pointer", parameter, offset, start]:
                    sample.pointers[int(parameter), int(offset)] = int(start)
                case ["variable", name, start]:
                    sample.variables[name] = int(start)
                case ["buffer", start, size]:
                    sample.buffers[int(start)] = memoryview(data)[place : place + int(size)]
                    place += int(size)
        return sample


def read(folder: Path) -> list[Launches]:
    """Processes and cards that ran the same kernel are added up."""
    alike = defaultdict[tuple[str, ...], list[dict[str, str]]](list)
    for path in sorted(folder.glob("*.kernels")):
        for record in filter(None, path.read_text(errors="replace").split("\n\n")):
            fields = {key: rest.strip() for key, _, rest in (line.partition(" ") for line in record.splitlines())}
            fields["name"] = fields["request"].split()[0]
            alike[tuple(fields[key] for key in ("device", "software", "code", "name", "shape"))].append(fields)
    return [_joined(folder, records) for records in alike.values()]


def _joined(folder: Path, records: list[dict[str, str]]) -> Launches:
    fields = max(records, key=lambda each: ((folder / each["sample"]).exists(), int(each["nanoseconds"])))
    common = [word for word in fields["facts"].split() if all(word in each["facts"].split() for each in records)]
    calls, seconds = sum(int(each["launches"]) for each in records), sum(map(_warm_seconds, records))
    finding = Finding("kernel", demangle(fields["name"]), fields["shape"], fields["device"], calls, seconds)
    return Launches(finding, folder, fields | {"facts": " ".join(common)})


def _warm_seconds(fields: dict[str, str]) -> float:
    """A first launch also sets things up, so it counts as an average one if there are others."""
    launches, total, first = (int(fields[key]) for key in ("launches", "nanoseconds", "first"))
    return (total if launches == 1 or total == first else (total - first) * launches / (launches - 1)) / 1e9
