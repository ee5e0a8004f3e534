"""A model of Mamba-130M's shape, with its CUDA kernels and in plain PyTorch: the same results, and the time of each."""

import argparse
import copy
import statistics
import time
from contextlib import nullcontext
from unittest import mock

import torch
from mamba_ssm import MambaLMHeadModel
from mamba_ssm.models.config_mamba import MambaConfig
from mamba_ssm.modules import mamba_simple
from mamba_ssm.ops.selective_scan_interface import selective_scan_ref
from mamba_ssm.utils.generation import InferenceParams

parser = argparse.ArgumentParser(description=__doc__)
for name, default in {"layers": 24, "length": 512, "tokens": 256, "samples": 10}.items():
    parser.add_argument(f"--{name}", type=int, default=default)
options = parser.parse_args()

# Triton is kept out of both sides (the norm and the decoding step), because in rehearsal it is interpreted.
mamba_simple.selective_state_update = None
PLAIN = {"causal_conv1d_fn": None, "causal_conv1d_update": None, "selective_scan_fn": selective_scan_ref}
SIDES = {"kernels": nullcontext, "plain": lambda: mock.patch.multiple(mamba_simple, **PLAIN)}

torch.manual_seed(0)
config = MambaConfig(d_model=768, n_layer=options.layers, vocab_size=50277, fused_add_norm=False, rms_norm=False)
models = {"kernels": MambaLMHeadModel(config, device="cuda")}
models["plain"] = copy.deepcopy(models["kernels"])
text = torch.randint(config.vocab_size, (1, options.length + 1), device="cuda")


@torch.no_grad()
def prefill(model):
    cache = InferenceParams(max_seqlen=options.length, max_batch_size=1)
    return model(text[:, :-1], inference_params=cache, num_last_tokens=1).logits


def decode(model):
    done = model.generate(text[:, :4], max_length=4 + options.tokens, return_dict_in_generate=True, output_scores=True)
    return done.sequences, torch.stack(done.scores)


def train(model):
    model.zero_grad()
    torch.nn.functional.cross_entropy(model(text[:, :-1]).logits[0], text[0, 1:]).backward()
    torch.optim.SGD(model.parameters(), lr=1e-2).step()
    return {name: (weight.detach(), weight.grad) for name, weight in model.named_parameters()}


def measure(task, side):
    """The task's result, its seconds, and the memory that it took at its peak."""
    models[side].zero_grad()
    torch.cuda.synchronize()
    torch.cuda.reset_peak_memory_stats()
    held, start = torch.cuda.memory_allocated(), time.perf_counter()
    with SIDES[side]():
        result = task(models[side])
    torch.cuda.synchronize()
    return result, time.perf_counter() - start, torch.cuda.max_memory_allocated() - held


print(f"{torch.cuda.get_device_name()}: {options.layers} layers, {options.length} tokens in, {options.tokens} out")
for task in (prefill, decode, train):
    (ours, first, _), (theirs, _, _) = (measure(task, side) for side in SIDES)
    torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=1e-4)
    print(f"{task.__name__}: results match; the first call, which prepares the kernels, took {first:.1f} s", flush=True)
    del ours, theirs
    if pairs := [[measure(task, side)[1:] for side in SIDES] for _ in range(options.samples)]:
        ratio = statistics.median(kernels[0] / plain[0] for kernels, plain in pairs)
        seconds = [statistics.median(pair[side][0] for pair in pairs) for side in (0, 1)]
        print(
            f"  warm: {seconds[0]:.2f} s against {seconds[1]:.2f} s plain, ratio {ratio:.2f}; "
            f"peak memory {pairs[-1][0][1] / 2**20:.0f} MiB against {pairs[-1][1][1] / 2**20:.0f} MiB",
            flush=True,
        )
