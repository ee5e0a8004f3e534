"""One rank of two: collectives, then DDP with SyncBatchNorm against one process on the whole batch."""

import copy
import sys

import pytest
import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.algorithms.ddp_comm_hooks.default_hooks import allreduce_hook
from torch.testing import assert_close

from xpuify import rehearsal

rank, store = int(sys.argv[1]), sys.argv[2]
rehearsal.enable(devices=2)
rehearsal.listen(sys.exit)
torch.xpu.set_device(rank)
assert dist.is_xccl_available()
dist.init_process_group("xccl", init_method=f"file://{store}", rank=rank, world_size=2)


def mine():
    return torch.tensor([1.0, 2.0], device="xpu") + 10 * rank


def after(collective, result, *arguments, **options):
    collective(result, *arguments, **options)
    return result.tolist()


assert after(dist.all_reduce, mine()) == [12, 14]
assert after(dist.all_reduce, mine(), dist.ReduceOp.AVG) == [6, 7]
assert after(dist.broadcast, mine(), 1) == [11, 12]
assert after(dist.all_gather_into_tensor, mine().repeat(2), mine()) == [1, 2, 11, 12]
assert after(dist.reduce_scatter_tensor, mine()[:1], mine()) == [12 + 2 * rank]
assert after(dist.all_to_all_single, mine(), mine()) == [1 + rank, 11 + rank]
assert dist.all_reduce(mine(), async_op=True).get_future().wait()[0].is_xpu

objects = [None, None]
dist.all_gather_object(objects, {"rank": rank})
assert objects == [{"rank": 0}, {"rank": 1}]

received = mine()
for work in dist.batch_isend_irecv(
    [dist.P2POp(dist.isend, mine(), 1 - rank), dist.P2POp(dist.irecv, received, 1 - rank)]
):
    work.wait()
assert received.tolist() == [11 - 10 * rank, 12 - 10 * rank]

with pytest.raises(RuntimeError, match="No backend type associated with device type cpu"):
    dist.all_reduce(torch.ones(1))

torch.manual_seed(0)
whole, batch = nn.Sequential(nn.Conv1d(2, 3, 1), nn.BatchNorm1d(3)), torch.randn(6, 2, 4)
copies = [nn.SyncBatchNorm.convert_sync_batchnorm(copy.deepcopy(whole)).xpu() for _ in range(2)]
(whole(batch).sin().sum() / 2).backward()
for model, hooked in zip(copies, (False, True), strict=True):
    parallel = nn.parallel.DistributedDataParallel(model, device_ids=[rank], gradient_as_bucket_view=hooked)
    if hooked:
        parallel.register_comm_hook(None, allreduce_hook)
    parallel(batch.split([2, 4])[rank]).sin().sum().backward()
    assert_close([p.grad for p in model.parameters()], [p.grad.xpu() for p in whole.parameters()])
    assert_close(model.state_dict(), whole.state_dict(), check_device=False)

dist.barrier(device_ids=[rank])
dist.destroy_process_group()
