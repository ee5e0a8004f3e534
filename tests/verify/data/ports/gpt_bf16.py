"""A language model under bfloat16 autocast, with dropout inside attention, a fused optimizer and clipping."""

import torch
import torch.nn.functional as F
from torch import nn

TEXT = "the quick brown fox jumps over the lazy dog, and then naps beside five boxing wizards. " * 8
LETTERS = list(set(TEXT))


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width), nn.Dropout(0.1))

    def forward(self, x):
        q, k, v = self.qkv(self.norm(x)).unflatten(-1, (3, 2, -1)).permute(2, 0, 3, 1, 4)
        y = F.scaled_dot_product_attention(q, k, v, dropout_p=0.1 if self.training else 0.0, is_causal=True)
        x = x + self.out(F.dropout(y, 0.1, self.training).transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class GPT(nn.Module):
    def __init__(self, width=32):
        super().__init__()
        self.tokens = nn.Embedding(len(LETTERS), width)
        self.places = nn.Parameter(0.02 * torch.randn(16, width))
        self.blocks = nn.Sequential(Block(width), Block(width))
        self.head = nn.Linear(width, len(LETTERS))

    def forward(self, tokens):
        return self.head(self.blocks(self.tokens(tokens) + self.places))


torch.manual_seed(1)
data = torch.tensor([sorted(LETTERS).index(letter) for letter in TEXT]).cuda()
model = GPT().cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=2e-3, fused=True)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 40)
for _ in range(33):
    places = torch.randint(len(data) - 17, (8, 1), device="cuda") + torch.arange(16, device="cuda")
    with torch.autocast("cuda", dtype=torch.bfloat16):
        loss = F.cross_entropy(model(data[places]).flatten(0, 1), data[places + 1].flatten())
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
    schedule.step()
print(f"loss {loss.item():.4f}")
