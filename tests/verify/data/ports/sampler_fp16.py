"""Sampling tokens from a float16 decoder with a key-value cache, where a near tie may change all that follows."""

import torch
import torch.nn.functional as F
from torch import nn


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.RMSNorm(64, eps=1e-5)
        self.qkv = nn.Linear(64, 192, bias=False)
        self.gate = nn.Linear(64, 128, bias=False)

    def forward(self, x, cache):
        q, k, v = self.qkv(self.norm(x)).unflatten(-1, (3, 2, 32)).permute(2, 0, 3, 1, 4)
        cache.append(torch.stack([k, v]))
        keys, values = torch.cat(cache, 3)
        x = x + F.scaled_dot_product_attention(q, keys, values, is_causal=len(cache) == 1).transpose(1, 2).flatten(2)
        gate, up = self.gate(x).chunk(2, -1)
        return x + F.silu(gate) * up


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens = nn.Embedding(200, 64)
        self.layers = nn.ModuleList([Layer(), Layer()])
        self.head = nn.Linear(64, 200, bias=False)

    def forward(self, tokens, caches):
        x = self.tokens(tokens)
        for layer, cache in zip(self.layers, caches, strict=True):
            x = layer(x, cache)
        return self.head(x[:, -1])


torch.manual_seed(4)
model = Decoder().cuda().half().eval()
generator = torch.Generator("cuda").manual_seed(5)
tokens, caches = torch.randint(200, (4, 6), device="cuda", generator=generator), [[], []]
with torch.no_grad():
    for _ in range(17):
        tokens = torch.multinomial(model(tokens, caches).float().div(0.7).softmax(-1), 1, generator=generator)
print(tokens.flatten().tolist())
