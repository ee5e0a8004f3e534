from typing import Any

from torch import nn

from xpuify.ops.errors import refuse

from .distributed import DistributedDataParallel

__all__ = ["DistributedDataParallel", "SyncBatchNorm", "convert_syncbn_model"]

SyncBatchNorm = nn.SyncBatchNorm


def convert_syncbn_model(module: nn.Module, process_group: Any = None, channel_last: bool = False) -> Any:
    refuse("convert_syncbn_model", "use torch.channels_last", channel_last=channel_last)
    return nn.SyncBatchNorm.convert_sync_batchnorm(module, process_group)  # type: ignore[no-untyped-call]
