"""The rehearsal device against the CPU: agreement on all of OpInfo, and the cost of a transformer's training step.

python bench/rehearsal.py [opinfo | step]
"""

import resource
import runpy
import statistics
import subprocess
import sys
import time
from pathlib import Path

import torch

from xpuify import rehearsal

OPINFO = Path(__file__).parents[1] / "tests/rehearsal/on_device/opinfo.py"


def enable():
    rehearsal.enable()
    rehearsal.listen(lambda notice: None)


def opinfo():
    enable()
    tools = runpy.run_path(str(OPINFO))
    samples, failures = 0, {}
    for name, info in tools["OPERATORS"].items():
        before = samples
        for dtype in tools["dtypes_of"](info):
            try:
                samples += tools["check"](info, dtype)
            except Exception as error:
                failures.setdefault(name, []).append(f"{dtype}: {type(error).__name__}")
        if samples == before:
            failures.setdefault(name, ["no sample runs on the CPU"])
    total = len(tools["OPERATORS"])
    agreeing = total - len(failures)
    print(f"OpInfo: {agreeing} of {total} operators agree, {agreeing / total:.1%} (target 99%); {samples} samples")
    for name, errors in failures.items():
        print(f"  {name}: {', '.join(errors)}")


def training_step(device):
    """Four layers of width 256, on 8 sequences of 256 tokens."""
    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(256, 4, 1024, dropout=0.0, batch_first=True)
    stages = torch.nn.Embedding(4096, 256), torch.nn.TransformerEncoder(layer, 4), torch.nn.Linear(256, 4096)
    model = torch.nn.Sequential(*stages).to(device)
    optimizer = torch.optim.AdamW(model.parameters())
    tokens = torch.randint(4096, (8, 257)).to(device)

    def step():
        loss = torch.nn.functional.cross_entropy(model(tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten())
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss.item()

    return step


def peak_memory(device):
    if device == "xpu":
        enable()
    step = training_step(device)
    for _ in range(5):
        step()
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def step():
    # First, since a child's peak starts from its parent's size.
    peaks = [int(subprocess.check_output([sys.executable, __file__, "peak_memory", name])) for name in ("xpu", "cpu")]
    print(f"training step, peak resident memory: {peaks[0] / peaks[1]:.2f}x the CPU's (target 1.1x)")

    enable()
    on_xpu, on_cpu = training_step("xpu"), training_step("cpu")
    print(f"training step, losses differ by {max(abs(on_xpu() - on_cpu()) for _ in range(3)):.1e}")
    ratio = statistics.median(cpu_seconds(on_xpu) / cpu_seconds(on_cpu) for _ in range(15))
    print(f"training step, CPU time: {ratio:.2f}x the CPU's (target 1.1x)")

    def additions(tensor):
        return min(cpu_seconds(lambda: [tensor + tensor for _ in range(1000)]) for _ in range(20))

    extra = additions(torch.ones(4, device="xpu")) - additions(torch.ones(4))
    print(f"one operator: {extra * 1000:.1f} microseconds more than on the CPU")


if __name__ == "__main__":
    torch.set_num_threads(1)
    if len(sys.argv) > 1:
        {"opinfo": opinfo, "step": step, "peak_memory": peak_memory}[sys.argv[1]](*sys.argv[2:])
    else:
        step()
        opinfo()
