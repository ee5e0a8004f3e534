"""Weights in bfloat16, noise drawn on the device, checkpointing, accumulated gradients and a side stream."""

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint


class Denoiser(nn.Module):
    def __init__(self):
        super().__init__()
        self.enter = nn.Conv1d(2, 16, 3, padding=1)
        self.middle = nn.Sequential(nn.GroupNorm(4, 16), nn.SiLU(), nn.Dropout(0.1), nn.Conv1d(16, 16, 3, padding=1))
        self.leave = nn.Conv1d(16, 2, 1)

    def forward(self, x):
        x = self.enter(x)
        return self.leave(x + checkpoint(self.middle, x, use_reentrant=False))


torch.manual_seed(6)
model = Denoiser().to("cuda", torch.bfloat16)
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
loader = torch.cuda.Stream()
for step in range(18):
    with torch.cuda.stream(loader):
        clean = torch.sin(torch.arange(32, device="cuda") * torch.rand(8, 2, 1, device="cuda"))
    torch.cuda.current_stream().wait_stream(loader)
    clean.record_stream(torch.cuda.current_stream())
    noise = torch.randn_like(clean, dtype=torch.bfloat16)
    loss = (model(clean.bfloat16() + noise) - noise).float().square().mean()
    loss.backward()
    if step % 2:
        optimizer.step()
        optimizer.zero_grad()
print(f"loss {loss.item():.4f}")
