"""Check the fused kernel against plain PyTorch, then teach a small network a waveform."""

import torch
from snake import Snake
from torch import nn

assert torch.cuda.is_available(), "this project requires CUDA"
torch.manual_seed(0)
torch.backends.cudnn.benchmark = True
print("Device:", torch.cuda.get_device_name(0))

snake = Snake(8).cuda()
x = torch.randn(4, 8, 1000, device="cuda", requires_grad=True)
alpha = snake.alpha[:, None]
fused, plain = snake(x), x + torch.sin(alpha * x) ** 2 / alpha
torch.testing.assert_close(fused, plain)
torch.testing.assert_close(
    torch.autograd.grad(fused.mean(), (x, snake.alpha)), torch.autograd.grad(plain.mean(), (x, snake.alpha))
)
print("The kernel matches plain PyTorch, forward and backward.")

time = torch.linspace(-3, 3, 512).view(1, 1, -1).cuda()
wave = torch.sin(3 * time) + 0.3 * torch.sin(7 * time)
model = nn.Sequential(nn.Conv1d(1, 32, 1), Snake(32), nn.Conv1d(32, 32, 1), Snake(32), nn.Conv1d(32, 1, 1)).cuda()
optimizer = torch.optim.Adam(model.parameters(), lr=2e-2)

for step in range(301):
    with torch.autocast("cuda", dtype=torch.bfloat16):
        loss = nn.functional.mse_loss(model(time), wave)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 100 == 0:
        print(f"step {step:3}  loss {loss.item():.4f}")

torch.cuda.synchronize()
print(f"Peak memory: {torch.cuda.max_memory_allocated() / 2**20:.1f} MiB")
