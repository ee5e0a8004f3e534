"""Counts every event of a run, and keeps summaries of those that the sampler wants."""

import threading
import time
import weakref
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from xpuify.verify.capture import tensors
from xpuify.verify.capture.jitter import Jitter
from xpuify.verify.capture.sampling import Budget, Plan
from xpuify.verify.capture.sites import calling_site
from xpuify.verify.capture.steering import Steering
from xpuify.verify.trace import EXACT, Event, Key, Kind, Summary, Trace, coarsest

MOST_TENSORS = 64  # Of one operation's inputs, or of its outputs.
MOST_NAMES = 100_000
_EVENT_BYTES, _SUMMARY_BYTES = 180, 70  # Of JSON.


class Stop(BaseException):
    """Ends a run that has reached the event it was made for."""


@dataclass(slots=True)
class Frame:
    """An operation in progress."""

    key: Key
    rank: float
    opaque: bool  # What happens inside it is its own business, which a port may do otherwise.
    precision: str
    outputs: list[Tensor] = field(default_factory=list)  # Of its last child, while probing.


class _Thread(threading.local):
    def __init__(self) -> None:
        self.stack: list[Frame] = []


class Observer:
    def __init__(self, device_type: str, sampler: Budget | Plan, root: Path, jitter: Jitter | None = None) -> None:
        self.device_type, self.sampler, self.root, self.jitter = device_type, sampler, root, jitter
        self.thread = _Thread()
        self.turn = 0
        self.asked_for_a_gpu = False
        self.ambient = EXACT  # The coarsest arithmetic of late, which code between operations may share.
        self.coarsest = EXACT
        self.counts: Counter[tuple[Kind, str]] = Counter()
        self.turn_counts: Counter[str] = Counter()
        self.modules: dict[str, None] = {}  # The names of all that could be called.
        self.left_out: dict[str, None] = {}
        self.weights: weakref.WeakValueDictionary[str, Tensor] = weakref.WeakValueDictionary()
        self.weight_precisions: dict[str, str] = {}
        self.steering: Steering | None = None
        self.stop_after: Key | None = None
        self.witness: Callable[[Key, Any], object] = lambda key, value: None  # Sees what a reproducer needs.
        self._kept: list[tuple[float, int, Event]] = []  # With each event's rank and size.
        self._bytes = 0
        self._recent: dict[int, tuple[weakref.ref[Tensor], int, Tensor]] = {}
        self._examples: dict[str, Tensor] = {}
        self._example_names: set[str] = set()
        self._example_bytes = 0
        self._lock = threading.Lock()

    def note(self, text: str) -> None:
        self.left_out[text] = None

    def next_key(self, kind: Kind, name: str) -> Key:
        if len(self.counts) >= MOST_NAMES and (kind, name) not in self.counts:
            self.note(f"Operations after the first {MOST_NAMES:,} were counted as one.")
            name = "others"
        self.counts[kind, name] += 1
        return Key(kind, name, self.counts[kind, name] - 1)

    def event(self, key: Key, **fields: Any) -> Event:
        parent = self.thread.stack[-1].key if self.thread.stack else None
        return Event(key, self.turn, calling_site(self.root), parent=parent, **fields)

    def keep(self, event: Event, rank: float, values: Iterable[tuple[str, Tensor, str]], reuse: bool = False) -> None:
        """Keep an event with these labelled tensors, each of which went through arithmetic of the given precision."""
        if is_capturing(self.device_type):
            return self.note("Operations inside a captured graph were not compared.")
        start = time.thread_time()
        size = _EVENT_BYTES
        for label, tensor, precision in values:
            if not tensors.is_plain(tensor):
                self.note("Sparse, nested, quantized and subclassed tensors were not compared.")
                continue
            numbers, is_new = self._summarised(tensor, reuse)
            own = tensors.precision(tensor.dtype)
            precision = own if own == EXACT else coarsest(own, precision)
            dtype = tensors.dtype_name(tensor.dtype)
            event.tensors[label] = Summary(tuple(tensor.shape), dtype, str(tensor.device), precision, numbers)
            size += _SUMMARY_BYTES + len(label) + numbers.nbytes * is_new
        with self._lock:
            self._add(event, rank, size)
        self.sampler.spent_seconds += time.thread_time() - start
        if event.key == self.stop_after:
            raise Stop
        return None

    def keep_example(self, name: str, values: list[tuple[str, Tensor]]) -> None:
        """The whole tensors of a function's first call, for as long as they fit a quarter of the budget."""
        if not isinstance(self.sampler, Budget) or name in self._example_names:
            return
        self._example_names.add(name)
        values = [(label, tensor) for label, tensor in values if tensors.is_plain(tensor) and not tensor.is_complex()]
        size = sum(tensor.nbytes for _, tensor in values)
        if self._example_bytes + size > self.sampler.bytes // 4:
            self.note("Some calls' whole inputs and outputs did not fit the budget; their summaries were compared.")
            return
        self._example_bytes += size
        for label, tensor in values:
            self._examples[f"{name}/{label}"] = tensor.detach().clone(memory_format=torch.contiguous_format)

    def trace(self) -> Trace:
        """Call it once the device has finished."""
        events = [event for _, _, event in self._kept]
        _bring_to_host([summary for event in events for summary in event.tensors.values()])
        examples = {name: tensor.cpu() for name, tensor in self._examples.items()}
        stored = safetensors.torch.save(examples) if examples else b""
        trace = Trace(events, dict(self.counts), stored, list(self.left_out), asked_for_a_gpu=self.asked_for_a_gpu)
        if self.steering:
            trace.choices, trace.ties = self.steering.taken(), self.steering.ties
        trace.uncalled = [name for name in self.modules if (Kind.OUTPUT, name) not in self.counts]
        return trace

    def _summarised(self, tensor: Tensor, reuse: bool) -> tuple[Any, bool]:
        """One module's output is mostly the next one's input."""
        reuse = reuse and not tensor.is_inference()
        if reuse and (known := self._recent.get(id(tensor))) and known[0]() is tensor and known[1] == tensor._version:
            return known[2], False
        numbers: Any = tensors.summarised(tensor)
        numbers = numbers.numpy().copy() if numbers.is_cpu else numbers
        if reuse:
            if len(self._recent) > 256:
                self._recent.clear()
            self._recent[id(tensor)] = weakref.ref(tensor), tensor._version, numbers
        return numbers, True

    def forget_summaries(self) -> None:
        """Foreign code writes to tensors without telling torch."""
        self._recent.clear()

    def _add(self, event: Event, rank: float, size: int) -> None:
        budget = self.sampler
        if isinstance(budget, Budget):
            while self._bytes + self._example_bytes + size > budget.bytes and rank < budget.density:
                budget.density = max(rank, max((each[0] for each in self._kept), default=0))
                if budget.density == 0:
                    self.note("The budget ran out before every operation had been recorded once; raise `--budget`.")
                    break
                self._kept = [each for each in self._kept if each[0] < budget.density]
                self._bytes = sum(each[1] for each in self._kept)
            if rank >= budget.density:
                return
        self._kept.append((rank, size, event))
        self._bytes += size


def is_capturing(device_type: str) -> bool:
    device = getattr(torch, device_type)
    return device_type != "cpu" and device.is_initialized() and getattr(device, "is_current_stream_capturing", bool)()


def _bring_to_host(summaries: list[Summary]) -> None:
    """One transfer for each device and dtype."""
    groups: dict[tuple[torch.device, torch.dtype], dict[int, Tensor]] = {}
    for summary in summaries:
        if isinstance(numbers := summary.numbers, Tensor):
            groups.setdefault((numbers.device, numbers.dtype), {})[id(numbers)] = numbers
    arrays: dict[int, Any] = {}
    for group in groups.values():
        joined, start = torch.cat(list(group.values())).cpu().numpy(), 0
        for identity, tensor in group.items():
            arrays[identity] = joined[start : start + len(tensor)]
            start += len(tensor)
    for summary in summaries:
        summary.numbers = arrays.get(id(summary.numbers), summary.numbers)
