"""torch's own transformer in float32, with no seed, with TF32 asked for, and with dropout everywhere."""

import numpy as np
import torch
from torch import nn

torch.set_float32_matmul_precision("high")
device = torch.device("cuda")
layer = nn.TransformerEncoderLayer(32, 4, 64, dropout=0.1, batch_first=True, device=device)
model = nn.Sequential(nn.Linear(4, 32), nn.TransformerEncoder(layer, 1), nn.Linear(32, 4)).to(device)
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
generator = np.random.default_rng()
for _ in range(33):
    x = torch.from_numpy(generator.integers(-8, 8, (8, 12, 4)) / 4).float().to(device)
    loss = nn.functional.mse_loss(model(x), x.flip(-1))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
with torch.inference_mode():
    prediction = model.eval()(x)
print(f"loss {loss.item():.4f}")
