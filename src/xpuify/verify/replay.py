"""What a reproducer imports."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from xpuify.verify.capture import tensors
from xpuify.verify.capture.execute import watching
from xpuify.verify.capture.isolation import Saved
from xpuify.verify.capture.observer import Observer
from xpuify.verify.capture.sampling import Plan
from xpuify.verify.divergence import percent
from xpuify.verify.job import Device, device_type
from xpuify.verify.reproducer import EXPECTED
from xpuify.verify.tolerance import distance
from xpuify.verify.trace import EXACT, Summary
from xpuify.verify.worker import supply


class Case(Saved):
    def __init__(self, folder: Path, *, device: Device, redirect: bool) -> None:
        supply(device, redirect)
        super().__init__(folder, device_type(device))
        self._observer = Observer(device_type(device), Plan(frozenset(), {}), folder)
        self._expected = json.loads((folder / EXPECTED).read_text(encoding="utf-8"))

    @contextmanager
    def conditions(self) -> Iterator[None]:
        with watching(self._observer), super().conditions():
            yield

    def judge(self, output: Any) -> int:
        """Print how the result compares with the reference's, and return 1 if it is wrong."""
        stored = self._expected
        label, precision, allowed = stored["label"], stored["precision"], stored["tolerance"]
        tensor = self.results(output)[label]
        numbers = tensors.summarised(tensor).cpu().numpy()
        found = Summary(tuple(tensor.shape), tensors.dtype_name(tensor.dtype), "", precision, numbers)
        wanted = np.array(stored["numbers"], np.int64 if precision == EXACT else np.float64)
        expected = Summary(tuple(stored["shape"]), stored["dtype"], "", precision, wanted)

        if (found.dtype, found.shape) != (expected.dtype, expected.shape):
            print(f"{label}: {found.dtype} {list(found.shape)}; the reference has {expected.dtype} {stored['shape']}")
            return 1
        error = distance(expected, found)
        if found.has_nan() or error == np.inf:
            print(f"{label}: holds NaN, infinity or integers that the reference does not")
            return 1
        print(f"{label}: differs from the reference by {percent(error)}; the tolerance is {percent(allowed)}")
        return int(error > allowed)
