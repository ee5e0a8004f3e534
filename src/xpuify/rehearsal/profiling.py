"""The profiler's XPU activity. Its times are those of the CPU kernels that stand in, and each row says so."""

from functools import wraps
from typing import Any

import torch
from torch.autograd import profiler
from torch.profiler import ProfilerActivity

KERNEL_SUFFIX = " [rehearsal]"  # As in native/operators.h.


def install() -> None:
    for module in torch.autograd, profiler:
        vars(module)["_supported_activities"] = lambda: {ProfilerActivity.CPU, ProfilerActivity.XPU}

    parse = profiler.profile._parse_kineto_results

    @wraps(parse)
    def parse_with_kernels(profile: profiler.profile, *arguments: Any, **options: Any) -> Any:
        events = parse(profile, *arguments, **options)
        for event in events:
            if profile.use_device == "xpu" and event.name.endswith(KERNEL_SUFFIX):
                event.append_kernel(event.name, 0, event.time_range.elapsed_us())
                event.is_legacy = True  # torch's mark of an event that carries its own device time.
        return events

    profiler.profile._parse_kineto_results = parse_with_kernels  # type: ignore[method-assign, assignment]
