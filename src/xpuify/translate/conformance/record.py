"""Record what the conformance programs print under real CUDA.

This file needs only the standard library, nvcc and an NVIDIA GPU, so it runs where xpuify is not installed:

    python record.py [--archive FILE.tar] [AREA | AREA/NAME ...]
"""

import argparse
import re
import shlex
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).with_name("programs")


@dataclass(frozen=True)
class Program:
    """A CUDA program, with its recorded output beside it. Comments at its top can say `flags:` and `needs:`."""

    source: Path

    @property
    def name(self) -> str:
        return f"{self.source.parent.name}/{self.source.stem}"

    @property
    def recording(self) -> Path:
        return self.source.with_suffix(".out")

    @property
    def flags(self) -> list[str]:
        return ["-std=c++17", "-arch=sm_80", *self._words_after("flags")]

    @property
    def needs(self) -> list[str]:
        return self._words_after("needs")

    def _words_after(self, key: str) -> list[str]:
        return shlex.split(" ".join(re.findall(rf"^// {key}: (.*)", self.source.read_text(), re.MULTILINE)))


def programs(chosen: Sequence[str] = ()) -> list[Program]:
    """All the programs, or those of the given areas and names."""
    found = [Program(source) for source in sorted(PROGRAMS.glob("*/*.cu"))]
    return [program for program in found if not chosen or {program.name, program.source.parent.name} & set(chosen)]


def record(program: Program) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        executable = Path(folder, "program")
        try:
            command = ["nvcc", *program.flags, str(program.source), "-o", str(executable)]
            subprocess.run(command, capture_output=True, text=True, check=True)
            done = subprocess.run([executable], capture_output=True, text=True, check=True, timeout=20)
        except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
            print(f"{program.name}: {error}", error.stdout or "", error.stderr or "", sep="\n", file=sys.stderr)
            return False
    program.recording.write_text(done.stdout)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="AREA[/NAME]")
    parser.add_argument("--archive", type=Path, help="also pack the outputs, to be unpacked over programs/")
    options = parser.parse_args()

    chosen = programs(options.names)
    with ThreadPoolExecutor() as pool:
        recorded = [program for program, worked in zip(chosen, pool.map(record, chosen), strict=True) if worked]
    if options.archive:
        with tarfile.open(options.archive, "w") as archive:
            for program in recorded:
                archive.add(program.recording, f"{program.name}.out")
    print(f"recorded {len(recorded)} of {len(chosen)}")
    return len(recorded) != len(chosen)


if __name__ == "__main__":
    sys.exit(main())
