"""Two ranks of DistributedDataParallel, written for CUDA and NCCL. Rank 0 compares with one process on the CPU."""

import os
import sys

import torch
import torch.distributed as dist


def train(model, x):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(3):
        optimizer.zero_grad()
        model(x).square().mean().backward()
        optimizer.step()
    return [each.detach().cpu() for each in model.parameters()]


def new_model():
    torch.manual_seed(0)
    return torch.nn.Linear(4, 1)


rank = int(os.environ["LOCAL_RANK"])
torch.cuda.set_device(f"cuda:{rank}")
dist.init_process_group(sys.argv[1])
assert dist.get_backend() == "nccl" and torch.cuda.device_count() == 2
data = torch.arange(16.0).reshape(4, 4) / 16
model = torch.nn.parallel.DistributedDataParallel(new_model().cuda(), device_ids=[rank])
torch.testing.assert_close(train(model, data.chunk(2)[rank].cuda()), train(new_model(), data))
torch.linalg.svdvals(data.cuda())
sys.stdout.write(f"{next(model.parameters()).device}\n")
dist.destroy_process_group()
