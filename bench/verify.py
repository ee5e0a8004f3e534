"""What recording costs beside a plain run, and how that grows with ten times the steps: verify.py [cpu|cuda]."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

TARGET = 1.5
SCRIPT = """
import sys
import torch
from torch import nn

device, width, layers, tokens, steps = sys.argv[1], *map(int, sys.argv[2:])
layer = nn.TransformerEncoderLayer(width, 4, 4 * width, dropout=0.1, batch_first=True)
model = nn.TransformerEncoder(layer, layers).to(device)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
x = torch.randn(8, tokens, width).to(device)
for _ in range(steps):
    model(x).square().mean().backward()
    optimizer.step()
    optimizer.zero_grad()
print(torch.cuda.max_memory_allocated() if device == "cuda" else 1)
"""
# Width, layers, tokens and steps. The tiny model is the worst case: its time is all overhead for each operation.
CASES = {
    "cpu": {"tiny": (16, 2, 8, 50), "tiny, 10x steps": (16, 2, 8, 500), "larger": (256, 4, 64, 10)},
    "cuda": {"tiny": (16, 2, 8, 100), "tiny, 10x steps": (16, 2, 8, 1000), "larger": (1024, 12, 512, 30)},
}


class Cost(NamedTuple):
    seconds: float
    host_bytes: int
    device_bytes: int


def measure(command: list[str], device: str) -> Cost:
    """Memory is the peak of all its processes together. On the CPU, time is CPU time, which load disturbs less."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        root = psutil.Process(child.pid)
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, _memory([root, *root.children(recursive=True)]))
            time.sleep(0.1)
        assert ended[1] == 0, f"{command} failed"
        seconds = ended[2].ru_utime + ended[2].ru_stime if device == "cpu" else time.perf_counter() - start
        return Cost(seconds, peak, int(child.stdout.read()))


def _memory(processes: list[psutil.Process]) -> int:
    """The largest process, and what the others do not share."""
    largest, *others = sorted((each.memory_full_info() for each in processes), key=lambda each: -each.rss)
    return largest.rss + sum(each.uss for each in others)


def main(device: str) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        script = Path(scratch, "train.py")
        script.write_text(SCRIPT)
        for name, sizes in CASES[device].items():
            folder, arguments = Path(scratch, name), [str(script), device, *map(str, sizes)]
            plain = measure([sys.executable, *arguments], device)
            record = [sys.executable, "-m", "xpuify", "verify", "record", "--device", device, "-o", str(folder)]
            recorded = measure([*record, *arguments], device)
            seconds, host, on_device = (ours / theirs for ours, theirs in zip(recorded, plain, strict=True))
            size = sum(file.stat().st_size for file in folder.iterdir()) / 2**20
            figures = f"time {seconds:.2f}x of {plain.seconds:.1f} s, memory {host:.2f}x"
            figures += f", GPU memory {on_device:.2f}x" * (device == "cuda")
            print(f"verify record, {name}: {figures} (target {TARGET}x); {size:.1f} MiB on disk", flush=True)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "cpu")
