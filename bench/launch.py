"""What a warm kernel launch costs, beside a plain SYCL launch of the same kernel on the same device.

It runs on the rehearsal device unless XPUIFY_DEVICE=xpu.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from xpuify.translate import runtime, toolchain

SOURCES = Path(__file__).with_suffix("")
ROUNDS = 101
TARGET = 1.1


def build(folder: Path) -> list[str | Path]:
    program, spirv = folder / "launch", folder / "kernel.spv"
    sources = [SOURCES / "main.cpp", SOURCES / "kernel.cu"]
    flags = ["-O2", "-w", "-I", runtime.sycl().prefix / "include"]
    subprocess.run([sys.executable, "-m", "xpuify", "cc", *flags, *sources, "-o", program], check=True)
    opencl = ["--target=spirv64v1.3", "-cl-no-stdinc", "-O2", "-c", SOURCES / "kernel.cl"]
    subprocess.run([*toolchain.clang(), *opencl, "-o", spirv], check=True)
    return [program, spirv]


def main() -> None:
    environment = {"XPUIFY_DEVICE": "rehearsal", **os.environ}
    with tempfile.TemporaryDirectory() as folder:
        command = build(Path(folder))
        subprocess.run([*command, "2"], env=environment, check=True, stdout=subprocess.DEVNULL)
        # Python cannot start with this home, so a launch that needed it would fail or complain.
        environment["PYTHONHOME"] = "/nonexistent"
        warm = subprocess.run([*command, str(ROUNDS)], env=environment, capture_output=True, text=True)

    print(f"Python started by a warm program: {'yes' if warm.returncode or warm.stderr else 'no'} (target: no)")
    if warm.returncode:
        sys.exit(warm.stderr)
    device, *lines = warm.stdout.splitlines()
    rounds = [[float(word) for word in line.split()] for line in lines]
    print(f"Medians of {ROUNDS} alternating rounds of 1,000 launches on {device}:")
    for column, title in enumerate(["to submit", "to finish"]):
        ours, plain = ([times[column + side] for times in rounds] for side in (0, 2))
        ratio = median(a / b for a, b in zip(ours, plain, strict=True))
        print(f"  {title}: {median(ours):.2f} µs, SYCL {median(plain):.2f} µs, {ratio:.2f}x (target: {TARGET}x)")


if __name__ == "__main__":
    main()
