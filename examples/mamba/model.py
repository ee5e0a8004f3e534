"""A model of Mamba-130M's shape, with random weights, generates text and takes optimizer steps. It is CUDA code."""

import argparse
from unittest import mock

import torch
from mamba_ssm import MambaLMHeadModel
from mamba_ssm.models import mixer_seq_simple
from mamba_ssm.models.config_mamba import MambaConfig
from mamba_ssm.modules import mamba_simple
from mamba_ssm.ops.selective_scan_interface import selective_scan_ref

VOCABULARY = 50277

# Triton's norm and decoding step give way to PyTorch's, because a rehearsal would only interpret them.
mixer_seq_simple.RMSNorm = torch.nn.RMSNorm
mamba_simple.selective_state_update = None


def plain_pytorch():
    """A context in which mamba-ssm takes its own paths that need no kernel."""
    return mock.patch.multiple(
        mamba_simple, causal_conv1d_fn=None, causal_conv1d_update=None, selective_scan_fn=selective_scan_ref
    )


def make(layers):
    torch.manual_seed(0)
    config = MambaConfig(d_model=768, n_layer=layers, vocab_size=VOCABULARY, fused_add_norm=False)
    return MambaLMHeadModel(config, device="cuda")


def generate(model, prompt, tokens, **options):
    """The new tokens, and the logits of each. They are sampled, since random weights repeat their likeliest."""
    torch.manual_seed(0)
    options |= {"top_k": 0, "return_dict_in_generate": True, "output_scores": True}
    done = model.generate(prompt, max_length=prompt.shape[1] + tokens, **options)
    return done.sequences[:, -tokens:], torch.stack(done.scores)


def optimizer_for(model):
    return torch.optim.SGD(model.parameters(), lr=1e-2)


def train_step(model, optimizer, text):
    optimizer.zero_grad()
    loss = torch.nn.functional.cross_entropy(model(text[:, :-1]).logits[0], text[0, 1:])
    loss.backward()
    optimizer.step()
    return loss.item()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"layers": 24, "length": 16, "tokens": 16, "steps": 2}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()

    model = make(options.layers)
    text = torch.randint(VOCABULARY, (1, options.length + 1), device="cuda")
    print("generated:", *generate(model, text[:, :-1], options.tokens)[0][0].tolist())
    optimizer = optimizer_for(model)
    for step in range(options.steps):
        print(f"step {step + 1}: loss {train_step(model, optimizer, text):.4f}")


if __name__ == "__main__":
    main()
