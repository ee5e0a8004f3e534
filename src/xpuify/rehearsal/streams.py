"""The base classes of torch.xpu.Stream and torch.xpu.Event, over torch's device-neutral ones."""

from typing import Any, Self

import torch

POOL_SIZE = 32  # As in native/streams.h.


def queue_of(device_index: int, stream_id: int) -> int:
    """A number that names a stream. There is no sycl::queue behind it."""
    return (device_index + 1) << 8 | stream_id


class StreamBase(torch.Stream):
    def __new__(cls, priority: int = 0, **identity: Any) -> Self:
        torch.xpu.init()
        if identity:
            return super().__new__(cls, **identity)
        return super().__new__(cls, device=torch.device("xpu", torch.xpu.current_device()), priority=priority)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        pass

    @property
    def sycl_queue(self) -> int:
        return queue_of(self.device_index, self.stream_id)

    @property
    def priority(self) -> int:
        return (self.stream_id - 1) // POOL_SIZE - 1 if self.stream_id else 0

    @staticmethod
    def priority_range() -> tuple[int, int]:
        return 1, -1


class EventBase(torch.Event):
    def __new__(cls, enable_timing: bool = False) -> Self:
        torch.xpu.init()
        return super().__new__(cls, device="xpu", enable_timing=enable_timing)

    def __init__(self, enable_timing: bool = False) -> None:
        self._timer = torch.Event("xpu", enable_timing=enable_timing)  # torch.Event will not time a subclass.

    def record(self, stream: torch.Stream | None = None) -> None:
        super().record(stream)
        self._timer.record(stream)

    def elapsed_time(self, other: torch.Event) -> float:
        return self._timer.elapsed_time(getattr(other, "_timer", other))

    @property
    def sycl_event(self) -> int:
        return self.event_id
