"""Each command and library call as a whole process: on a small and a large input, cold and warm, with peak memory.

Name some groups to run only those: `python bench/commands.py read run`.
"""

import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROUNDS = 3
DEMO = Path(__file__).parents[1] / "examples/demo"
PARSE = "import ast, pathlib, sys\nfor path in pathlib.Path(sys.argv[1]).rglob('*.py'): ast.parse(path.read_bytes())"
TRAIN = """import sys, torch
model = torch.nn.Sequential(*(torch.nn.Linear(128, 128) for _ in range(4))).cuda()
optimizer = torch.optim.SGD(model.parameters(), 0.01)
for _ in range(int(sys.argv[1])):
    model(torch.randn(32, 128, device="cuda")).square().mean().backward()
    optimizer.step()
    optimizer.zero_grad()
"""
CHECK = """import torch
from xpuify import verify
def train(device):
    return torch.nn.Linear(128, 128).to(device)(torch.randn(32, 128, device=device))
verify.check(train, against=train, device="rehearsal")
"""
MODEL = {"model_type": "llama", "hidden_size": 4096, "intermediate_size": 14336, "num_attention_heads": 32}
MODEL |= {"num_hidden_layers": 32, "vocab_size": 128256, "num_key_value_heads": 8}


class Figures(NamedTuple):
    seconds: float
    cpu: float  # With any workers'.
    megabytes: float  # Of the largest process.


class Case(NamedTuple):
    name: str
    command: list[object]
    rounds: int = ROUNDS
    is_cold: bool = False  # It starts with an empty cache.


TARGETS = [
    ("ast.parse, large", "assess, large", "at least 2"),
    ("port, large", "assess, large", "at most 1.5"),
    ("assess, 10x large", "assess, large", "at most 12, under 500 MB"),
    ("cc, 1,000 kernels", "cc, 100 kernels", "at most 10"),
    ("verify record, 2,000 steps", "verify record, 200 steps", "at most 10"),
    ("verify check, 2,000 steps", "verify check, 200 steps", "at most 10"),
]


def xpuify(*arguments: object) -> list[object]:
    return [sys.executable, "-m", "xpuify", *arguments]


def python(code: str, *arguments: object) -> list[object]:
    return [sys.executable, "-c", code, *arguments]


def read() -> Iterator[Case]:
    library = Path(importlib.util.find_spec("transformers").origin).parent
    for copy in range(10):
        shutil.copytree(library, f"copies/{copy}/transformers", ignore=shutil.ignore_patterns("*.pyc"))
    Path("config.json").write_text(json.dumps(MODEL))
    yield Case("--help", xpuify("--help"))
    yield Case("explain", xpuify("explain", "flash-attn"))
    yield Case("fit", xpuify("fit", "config.json", "--gpu", "b70"))
    yield Case("cache", xpuify("cache"))
    yield Case("assess, small", xpuify("assess", DEMO))
    yield Case("port, small", xpuify("port", DEMO))
    yield Case("api, small", python("import sys; from xpuify import api; api.assess(sys.argv[1])", DEMO))
    yield Case("ast.parse, large", python(PARSE, "copies/0"))
    yield Case("assess, large", xpuify("assess", "copies/0"))
    yield Case("assess, large, HTML", xpuify("assess", "copies/0", "--format", "html"))
    yield Case("port, large", xpuify("port", "copies/0"))
    yield Case("assess, 10x large", xpuify("assess", "copies"), rounds=1)


def run() -> Iterator[Case]:
    Path("train.py").write_text(TRAIN)
    Path("requirements.txt").write_text("torch\nflash-attn\neinops\n")
    yield Case("import torch", python("import torch"))
    yield Case("run, cold", xpuify("run", "train.py", 1), rounds=1, is_cold=True)
    yield Case("run", xpuify("run", "train.py", 1))
    yield Case("doctor", xpuify("doctor", "--device", "rehearsal"))
    yield Case("install --dry-run", xpuify("install", "requirements.txt", "--dry-run"))
    for steps in 200, 2000:
        record = xpuify("verify", "record", "-o", steps, "--device", "cpu", "train.py", steps)
        yield Case(f"run, {steps:,} steps", xpuify("run", "train.py", steps), rounds=1)
        yield Case(f"verify record, {steps:,} steps", record, rounds=1)
        yield Case(f"verify check, {steps:,} steps", xpuify("verify", "check", steps), rounds=1)
    yield Case("verify.check", python(CHECK))


def translate() -> Iterator[Case]:
    for count in 1, 100, 1000:
        kernels = (
            f"__global__ void k{n}(float* x) {{ x[threadIdx.x] = sinf(x[threadIdx.x]) * {n}; }}" for n in range(count)
        )
        main = "int main() { float* x; cudaMalloc(&x, 256); k0<<<1, 64>>>(x); return cudaDeviceSynchronize(); }"
        Path(f"{count}.cu").write_text("\n".join([*kernels, main]))
    yield Case("cc, cold", xpuify("cc", "1.cu"), rounds=1, is_cold=True)
    yield Case("a built program, cold", ["./a.out"], rounds=1)
    yield Case("a built program", ["./a.out"])
    yield Case("tune", xpuify("tune", "--", "./a.out"), rounds=1)
    yield Case("cc, 1 kernel", xpuify("cc", "1.cu"))
    yield Case("cc, 100 kernels", xpuify("cc", "100.cu"))
    yield Case("cc, 1,000 kernels", xpuify("cc", "1000.cu"))
    yield Case("build, cold", xpuify("build", DEMO), rounds=1)
    yield Case("build, unchanged", xpuify("build", DEMO), rounds=1)
    yield Case("assess --compile", xpuify("assess", DEMO, "--compile"), rounds=1)


def measure(case: Case) -> Figures:
    if case.is_cold:
        shutil.rmtree(os.environ["XPUIFY_CACHE_DIR"], ignore_errors=True)
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen([*map(str, case.command)], stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            raise SystemExit(f"{case.name} failed:\n{errors.read().decode(errors='replace')}")
    return Figures(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def main(groups: list[str]) -> None:
    figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(XPUIFY_CACHE_DIR=f"{scratch}/cache", XPUIFY_DATA_DIR=scratch, XPUIFY_DEVICE="rehearsal")
        for group in (each for each in (read, run, translate) if not groups or each.__name__ in groups):
            for case in group():
                rounds = [measure(case) for _ in range(case.rounds)]
                seconds, cpu, megabytes = figures[case.name] = Figures(
                    *map(statistics.median, zip(*rounds, strict=True))
                )
                print(f"{case.name:27} {seconds:6.2f} s  {cpu:6.2f} s of CPU  {megabytes:5.0f} MB", flush=True)
    for slow, fast, target in TARGETS:
        if slow in figures:
            clock, cpu, _ = (a / b for a, b in zip(figures[slow], figures[fast], strict=True))
            print(f"{slow} / {fast}: {clock:.2f}, by CPU time {cpu:.2f} (target: {target})")


if __name__ == "__main__":
    main(sys.argv[1:])
