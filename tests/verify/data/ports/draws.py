"""Every way of drawing random numbers, each of which must give the same ones on any device and release of torch."""

import torch
import torch.nn.functional as F
from torch import distributions, nn

normal = torch.randn(300, device="cuda")
halves = [
    draw(300, device="cuda", dtype=dtype)
    for draw in (torch.rand, torch.randn)
    for dtype in (torch.half, torch.bfloat16)
]
on_the_cpu = [torch.randn(300, dtype=torch.bfloat16), torch.empty(300).bernoulli_(0.3)]
transposed = torch.randn_like(normal.view(20, 15).T)
order = torch.randperm(300, device="cuda")
coins = torch.bernoulli(normal.sigmoid())
spread = torch.normal(halves[2], halves[0])
counts = torch.poisson(normal.abs().round() + 1)
waits = torch.empty(300, device="cuda").exponential_(2)
choices = torch.multinomial(normal.view(3, 100).softmax(-1), 5)
gamma = distributions.Gamma(torch.ones(20, device="cuda"), 1.0).sample()
truncated = nn.init.trunc_normal_(torch.empty(200, device="cuda"), std=0.02)
dropped = [F.rrelu(normal, training=True), F.alpha_dropout(normal, 0.2, True), F.dropout(transposed, 0.5)]
compiled = torch.compile(nn.Linear(300, 8, device="cuda", dtype=torch.half))(halves[0])
