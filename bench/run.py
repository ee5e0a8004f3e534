"""What `xpuify run` costs: in a loop of tiny operations, and at a warm start. Both use the rehearsal device.

python bench/run.py [loop | start]
"""

import compileall
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import xpuify

LOOP = """
import types
import torch

def loop(device, steps):
    x = torch.ones(4, device="cuda")
    settings = types.SimpleNamespace(device=device)
    for _ in range(steps):
        y = torch.zeros(4, device={device}) + x
        if y.is_cuda and y.device.type == "cuda":
            y = (y * x).relu().to({device})
        y = y.cuda().sum()
"""
LOOPS = {
    "a literal device": ('"cuda"', None),
    "a tensor's device": ("x.device", None),
    "a name that arrives at run time": ("device", "cuda"),
    "that name read from settings each time": ("settings.device", "cuda"),
}
PROGRAMS = {
    "torch": "import torch\nuse_gpu = torch.cuda.is_available()\n",
    "transformers": "import torch\nfrom transformers import GPT2LMHeadModel\nuse_gpu = torch.cuda.is_available()\n",
}


def loop():
    from xpuify.run import Settings, start
    from xpuify.run.redirect.cache import redirected

    start(Settings("rehearsal", quiet=True))
    for title, (expression, name) in LOOPS.items():
        source, ours, by_hand = LOOP.format(device=expression), {}, {}
        exec(redirected(source.encode(), "loop.py"), ours)
        exec(source.replace("cuda", "xpu"), by_hand)
        pair = (ours["loop"], name), (by_hand["loop"], name and "xpu")
        ratios = []
        for _ in range(200):
            first, second, third, fourth = (seconds(*each) for each in (*pair, *reversed(pair)))
            ratios.append((first + fourth) / (second + third))
        print(f"tiny operations with {title}: {statistics.median(ratios):.3f}x the port by hand (target 1.02x)")


def seconds(function, device):
    before = time.thread_time()
    function(device, 50)
    return time.thread_time() - before


def start():
    compileall.compile_dir(Path(xpuify.__file__).parent, quiet=1)  # As an installer does.
    for title, program in PROGRAMS.items():
        with tempfile.TemporaryDirectory() as folder:
            script = Path(folder, "main.py")
            script.write_text(program)
            plain = [sys.executable, script]
            ours = [sys.executable, "-m", "xpuify", "run", "--quiet", "--device", "rehearsal", script]
            process_seconds(ours)
            ratios = [process_seconds(ours) / process_seconds(plain) for _ in range(5)]
        print(f"warm start with {title}: {statistics.median(ratios):.2f}x plain python (target 1.15x)")


def process_seconds(command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    # The loop comes last, because it makes this process and its children part of a run.
    for benchmark in start, loop:
        if sys.argv[1:] in ([], [benchmark.__name__]):
            benchmark()
