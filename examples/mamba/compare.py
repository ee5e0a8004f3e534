"""Mamba with its CUDA kernels and in plain PyTorch, on one device: their results, times and memory."""

import argparse
import copy
import statistics
import sys
import time
from contextlib import nullcontext

import torch
from mamba_ssm.utils.generation import InferenceParams
from model import VOCABULARY, generate, make, optimizer_for, plain_pytorch, train_step

TOLERANCE = 1e-4  # Of each tensor's norm.
TARGETS = {"prefill": 0.5, "decode": 1.0, "decode-graph": 1.0, "train": 0.5}
SIDES = {"kernels": nullcontext, "plain": plain_pytorch}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("tasks", nargs="*", metavar="TASK", help=f"any of: {', '.join(TARGETS)}")
for name, default in {"layers": 24, "prompt": 512, "tokens": 16, "length": 128, "samples": 10}.items():
    parser.add_argument(f"--{name}", type=int, default=default)
options = parser.parse_args()

models = {"kernels": make(options.layers)}
models["plain"] = copy.deepcopy(models["kernels"])
text = torch.randint(VOCABULARY, (1, max(options.prompt, options.length + 1)), device="cuda")
marks = []


def now():
    torch.cuda.synchronize()
    return time.perf_counter()


@torch.inference_mode()
def prefill(model):
    cache = InferenceParams(max_seqlen=options.prompt, max_batch_size=1)
    logits = model(text[:, : options.prompt], inference_params=cache, num_last_tokens=1).logits
    return {"logits": logits, "states": torch.stack([state for _, state in cache.key_value_memory_dict.values()])}


def decode(model, cg=False):
    """The clock starts again once the prompt is in the cache."""

    def lap(*_):
        watching.remove()
        marks.append(now())

    watching = model.register_forward_hook(lap)
    return dict(zip(["tokens", "logits"], generate(model, text[:, :4], options.tokens, cg=cg), strict=True))


def train(model):
    train_step(model, optimizer_for(model), text[:, : options.length + 1])
    weights = dict(model.named_parameters())
    return {name: each.detach() for name, each in weights.items()} | {f"{n}.grad": w.grad for n, w in weights.items()}


TASKS = {"prefill": prefill, "decode": decode, "decode-graph": lambda model: decode(model, cg=True), "train": train}


def measure(task, side):
    """The task's results, the seconds of all of it and of its last lap, and the memory that it took at its peak."""
    models[side].zero_grad()
    torch.cuda.reset_peak_memory_stats()
    with SIDES[side]():
        held, marks[:] = torch.cuda.memory_allocated(), [now()]
        results, end = TASKS[task](models[side]), now()
        return results, end - marks[0], end - marks[-1], torch.cuda.max_memory_allocated() - held


def largest_error(ours, theirs):
    """Tokens must be the same, and a NaN counts as the worst of errors."""
    errors = {
        name: ((ours[name] - wanted).norm() / wanted.norm()).nan_to_num(torch.inf).item()
        if wanted.is_floating_point()
        else float((ours[name] != wanted).sum())
        for name, wanted in theirs.items()
    }
    return max((error, name) for name, error in errors.items())


def compare(task):
    """Whether the results match and the targets are met. The first pair sets up, and the sides take turns."""
    seconds, peaks, worst = {side: [] for side in SIDES}, {}, (0, "")
    for _ in range(1 + options.samples):
        results = {}
        for side in SIDES:
            results[side], whole, lap, peaks[side] = measure(task, side)
            seconds[side].append(lap if seconds[side] else whole)
        worst = max(worst, largest_error(*results.values()))
    (first, *ours), (plain_first, *theirs) = seconds.values()
    matches = worst[0] <= TOLERANCE
    print(f"{task}: results {'match' if matches else 'DIFFER'}; the largest error is {worst[0]:.1e}, in {worst[1]}")
    print(f"  first call: {first:.2f} s against {plain_first:.2f} s plain", flush=True)
    if not ours:
        return matches
    ratios = [mine / plain for mine, plain in zip(ours, theirs, strict=True)]
    ratio = statistics.median(ratios)
    print(f"  warm: {statistics.median(ours):.3f} s against {statistics.median(theirs):.3f} s")
    print(f"  ratio: {ratio:.2f}, from {min(ratios):.2f} to {max(ratios):.2f} (target: at most {TARGETS[task]})")
    print(f"  peak memory: {peaks['kernels'] / 2**20:.1f} MiB against {peaks['plain'] / 2**20:.1f} MiB", flush=True)
    return matches and ratio <= TARGETS[task] and peaks["kernels"] <= peaks["plain"]


print(f"{torch.cuda.get_device_name()}: {options.layers} layers, {options.samples} samples", flush=True)
passed = [compare(task) for task in options.tasks or TASKS]
sys.exit(not all(passed))
