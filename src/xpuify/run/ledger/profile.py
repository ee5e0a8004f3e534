"""--profile: PyTorch's profiler, from the import of torch to the end of the process."""

import atexit
import os
from pathlib import Path

from torch._C._autograd import DeviceType
from torch.profiler import ProfilerActivity, profile

from xpuify.run import ledger
from xpuify.run.ledger.journal import Entry


def start(trace: str) -> None:
    profiler = profile(activities=[ProfilerActivity.CPU, ProfilerActivity.XPU])
    profiler.start()
    atexit.register(_finish, profiler, Path(trace), os.getpid())


def _finish(profiler: profile, trace: Path, process: int) -> None:
    if os.getpid() != process:
        return
    profiler.stop()
    # A kernel has a row of its own, and its time is in that of the operator which launched it too.
    rows = (each for each in profiler.key_averages() if each.device_type == DeviceType.CPU)
    operations = [each for each in rows if each.self_device_time_total]
    for each in operations:
        name = each.key.removesuffix(" [rehearsal]")
        ledger.count(Entry("time", name), round(each.self_device_time_total))
        ledger.count(Entry("calls", name), each.count)
    if operations or ledger.is_owner():
        path = trace if ledger.is_owner() else trace.with_stem(f"{trace.stem}.{process}")
        profiler.export_chrome_trace(str(path))
        ledger.add([Entry("trace", "", file=str(path))])
