from pathlib import Path

import pytest
import torch
from torch.utils.cpp_extension import load, load_inline

source = Path(__file__).with_name("operators.cu").read_text()
load_inline("sample", "", source, is_python_module=False, no_implicit_headers=True)
sample = torch.ops.sample

for dtype in (torch.float16, torch.bfloat16, torch.float32, torch.complex64):
    rows = torch.randint(8, (9, 5), device="cuda").to(dtype).T
    assert torch.equal(sample.column_sums(rows), rows.sum(0))
with pytest.raises(NotImplementedError, match="CPU"):
    sample.column_sums(rows.cpu())
assert sample.warp_size() == 32

torch.manual_seed(1)
first, second = sample.uniform(256), sample.uniform(256)
torch.manual_seed(1)
assert first.is_cuda and torch.equal(first, sample.uniform(256)) and not torch.equal(first, second)
assert 0.4 < first.mean() < 0.6
with pytest.raises(RuntimeError, match="CUDA error: invalid"):
    sample.uniform(2000)
with pytest.raises(RuntimeError, match="invalid device pointer"):
    sample.uniform_into(torch.zeros(8))
for reachable in (torch.zeros(8).pin_memory(), torch.zeros(9, device="cuda")[1:]):
    sample.uniform_into(reachable)
    assert reachable.all()

by_host, by_kernel = sample.by_host_and_kernel(torch.zeros(2, device="cuda"))
assert by_host == by_kernel > 0

rows = torch.randint(8, (6, 4), device="cuda").float()
assert torch.equal(sample.gram(rows), rows @ rows.T)
assert torch.equal(sample.gram(sample.in_own_memory(rows)), rows @ rows.T)
assert torch.equal(sample.column_sums(sample.in_own_memory(rows.half())), rows.half().sum(0))
with torch.autocast("cuda"):
    assert sample.gram(rows.half()).dtype == torch.float32

# A kernel, cuBLAS and torch's operators take turns in a graph, through tensors that are gone when it is replayed.
graph, total = torch.cuda.CUDAGraph(), torch.zeros(6, device="cuda")
with torch.cuda.graph(graph):
    total += sample.column_sums(sample.gram(rows % 3).half())
assert not total.any()
for _ in range(2):
    total.zero_()
    rows.random_(8)
    graph.replay()
    assert torch.equal(total, ((rows % 3) @ (rows % 3).T).sum(0))
with pytest.raises(RuntimeError, match="same random numbers"), torch.cuda.graph(torch.cuda.CUDAGraph()):
    sample.uniform_into(total)

load("stable", [str(Path(__file__).with_name("stable.cu"))], is_python_module=False)
values = torch.empty(5, device="cuda")
torch.ops.stable.count(values)
assert values.tolist() == [0, 1, 2, 3, 4]
print("all right")
