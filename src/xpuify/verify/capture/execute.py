"""Carrying out one job in this process, whose device is already in place."""

import os
import platform
import re
import sys
import traceback
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch

from xpuify import __version__, ops, rehearsal
from xpuify.ops.packages._finder import BUILD_MARKER
from xpuify.verify.capture import arithmetic, calls, limit, modules, randomness, stopwatch, training
from xpuify.verify.capture.jitter import Jitter
from xpuify.verify.capture.observer import MOST_TENSORS, Observer, Stop
from xpuify.verify.capture.patches import Patches
from xpuify.verify.capture.sampling import Budget, Plan
from xpuify.verify.capture.sites import raising_site, short_name
from xpuify.verify.capture.steering import Steering
from xpuify.verify.capture.tensors import leaves
from xpuify.verify.job import Body, Device, Job, device_type
from xpuify.verify.trace import Kind, Notice, Trace

_MOST_VARIABLES = 4 * MOST_TENSORS


def execute(body: Body, job: Job, device: Device, root: Path) -> Trace:
    sampler = Plan(job.keys, job.counts) if job.budget_bytes is None else Budget(job.budget_bytes, job.free_seconds)
    observer = Observer(device_type(device), sampler, root, None if job.probe is None else Jitter(job.probe))
    observer.stop_after = job.stop_after
    observer.steering = Steering(job.path) if job.keys else None
    seconds: dict[str, list[float]] = {}
    failure: BaseException | None = None

    with Patches() as patches:
        notices = _listen(patches, observer)
        if job.timed:
            randomness.seed(patches)
            patches.enter_context(stopwatch.timing(observer.device_type, job.trains, seconds))
        else:
            patches.enter_context(watching(observer))
        if job.steps:
            limit.install(patches, job.steps, is_known_to_train=job.trains)
        if job.isolate:
            from xpuify.verify.capture.isolation import isolating

            patches.enter_context(isolating(observer, job.isolate))
        try:
            _keep_variables(observer, body())
        except limit.Enough as place:
            observer.note(f"As `--steps` asks, the program was stopped after {place}.")
        except (Exception, SystemExit, Stop) as error:
            failure = error
    wait_for(observer.device_type)

    trace = observer.trace()
    trace.environment, trace.seconds = environment(device), seconds
    trace.translated = _built_by_xpuify(trace)
    trace.notices = notices
    if failure and not (isinstance(failure, SystemExit) and failure.code in (0, None)):
        trace.is_partial = True
        if not isinstance(failure, Stop):
            trace.crash = "".join(traceback.format_exception_only(failure)).strip()
            trace.crash_site = raising_site(failure.__traceback__, root)
            trace.traceback = "".join(traceback.format_exception(failure))
    return trace


@contextmanager
def watching(observer: Observer) -> Iterator[None]:
    with Patches() as patches:
        randomness.install(patches)
        arithmetic.install(patches, observer.device_type, observer.note)
        for part in modules, calls, training:
            part.install(patches, observer)
        if observer.jitter:  # The program's own comparisons do not expect noise.
            patches.wrap(torch.testing, "assert_close", lambda *args, **kwargs: None)
            patches.wrap(torch, "allclose", lambda *args, **kwargs: True)
        yield


def wait_for(device_type: str) -> None:
    backend = getattr(torch, device_type)
    if device_type != "cpu" and backend.is_initialized():
        for index in range(backend.device_count()):
            if backend.max_memory_reserved(index):  # Waiting for an unused device would start it.
                backend.synchronize(index)


def _keep_variables(observer: Observer, variables: Mapping[str, object]) -> None:
    key = observer.next_key(Kind.VARIABLES, "script")
    found = [leaf for name, value in variables.items() if name[:1] != "_" for leaf in leaves(value, name)]
    if found and observer.sampler.wants(key, 0):
        wait_for(observer.device_type)
        values = [(label, tensor, observer.coarsest) for label, tensor in found[:_MOST_VARIABLES]]
        observer.keep(observer.event(key, optional=True), 0, values)


def _listen(patches: Patches, observer: Observer) -> Counter[Notice]:
    notices = Counter[Notice]()

    def count(kind: str, operation: str, detail: str, site: str = "", inside: str = "") -> None:
        notices[Notice(kind, operation, detail, site, inside)] += 1

    def hear_notice(notice: rehearsal.Notice) -> None:
        site = f"{short_name(notice.site.file, observer.root)}:{notice.site.line}"
        inside = observer.thread.stack[-1].key.name if observer.thread.stack else ""
        count(notice.kind, notice.operation, notice.detail.replace(f"{observer.root}/", ""), site, inside)

    def hear_call(call: ops.Call) -> None:
        count("substitute", call.operation, f"runs as {call.implementation}. {call.caveat}".strip())

    patches.callback(rehearsal.listen(hear_notice))
    patches.callback(ops.listen(hear_call))
    return notices


def _built_by_xpuify(trace: Trace) -> list[str]:
    """The packages among a trace's extensions whose wheels bear xpuify's mark."""
    foreign = (event for event in trace.events if event.type in ("extension", "substitute"))
    calls = {event.key.name.rpartition("/")[2] for event in foreign}
    built = []
    for package in {re.split(r"[.:]", call)[0] for call in calls}:
        module = sys.modules.get(package)
        if file := getattr(module, "__file__", None):
            root = Path(file).parents[hasattr(module, "__path__")]
            records = (marker.with_name("RECORD") for marker in root.glob(f"*.dist-info/{BUILD_MARKER}"))
            listed = Path(file).relative_to(root).as_posix()
            built += [package] * any(listed in record.read_text(encoding="utf-8") for record in records)
    return built


def environment(device: Device) -> dict[str, str]:
    """A fixed list of facts. No variable, user name or host name is among them."""
    processor = f"{platform.machine()} CPU ({torch.backends.cpu.get_cpu_capability()}, {os.cpu_count()} threads)"
    facts = {"device": device, "name": processor}
    if device == "cuda":
        facts |= {"name": torch.cuda.get_device_name(), "cuda": str(torch.version.cuda)}
    elif device == "xpu":
        facts |= {"name": torch.xpu.get_device_name(), "driver": torch.xpu.get_device_properties().driver_version}
    elif device == "rehearsal":
        facts["name"] = f"rehearsal device, on {processor}"
    return facts | {"torch": str(torch.__version__), "python": platform.python_version(), "xpuify": __version__}
