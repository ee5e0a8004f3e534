"""The clock of a rehearsal. Other programs share the processor, so CPU time is steadier than the wall's."""

import os
import time
from contextlib import suppress


def cpu_seconds() -> float:
    """Linux adds a running thread's time to its process's only at a tick, or when that thread's own clock is read."""
    for thread in os.listdir("/proc/self/task"):  # noqa: PTH208
        with suppress(OSError):  # It has just ended.
            time.clock_gettime(~int(thread) << 3 | 6)  # As pthread_getcpuclockid numbers them.
    return time.process_time()
