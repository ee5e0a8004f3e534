"""What a real Intel GPU needs, and the rehearsal device does not: choosing it, and hearing of its fallbacks."""

import os
import re
import warnings
from collections.abc import Callable
from functools import wraps
from itertools import takewhile
from pathlib import Path
from typing import Any

from xpuify.catalog.fallbacks import cpu_fallbacks
from xpuify.catalog.gpus import gpus
from xpuify.errors import XpuifyError
from xpuify.run import ledger, process
from xpuify.run.preflight import REHEARSE
from xpuify.run.settings import Settings

NVIDIA_GPU = Path("/dev/nvidia0")
SYSTEM_ROOT = Path("/")
_MIRRORED = "XPUIFY_MIRRORED_MASK"  # The value that xpuify gave ZE_AFFINITY_MASK, which it may therefore change.
_FALLBACK = re.compile(r"The operator '([\w:]+)\S* on the XPU backend is falling back|Aten Op fallback from XPU")


def before_torch(settings: Settings) -> None:
    os.environ["PYTORCH_DEBUG_XPU_FALLBACK"] = "1"  # Read as torch loads. Without it, one warning names no operator.
    if settings.redirect:
        _mirror_visible_devices()


def after_torch(settings: Settings) -> None:
    """Nothing here starts the driver: the program may yet choose its cards, or fork."""
    import torch

    _hear_fallbacks()
    _hear_direct_calls()
    # Private functions alone are replaced: torch.compile knows the public ones by identity.
    count, initialise = torch._C._xpu_getDeviceCount, torch._C._xpu_init
    count_without_driver = vars(torch.xpu).get("_device_count_zes", lambda: -1)  # From torch 2.13. -1 is "unknown".

    def is_hidden() -> bool:
        return settings.redirect and not torch.xpu._initialized and not _mirror_visible_devices()

    def counted() -> int:
        if is_hidden():
            return 0
        mask = os.environ.get(_MIRRORED)
        why = f"CUDA_VISIBLE_DEVICES asks for {mask}: set ZE_AFFINITY_MASK" if mask else "`xpuify doctor` says why"
        return count() or process.stop(XpuifyError(f"torch finds no Intel GPU; {why}. {REHEARSE}"))

    def initialised() -> None:
        if not counted():
            raise RuntimeError("No GPUs are available: CUDA_VISIBLE_DEVICES hides them all")
        initialise()

    vars(torch._C).update(_xpu_getDeviceCount=counted, _xpu_init=initialised)
    vars(torch.xpu).update(_device_count_zes=lambda: 0 if is_hidden() else count_without_driver() or -1)
    torch.xpu._lazy_call(lambda: _note_cards(settings))


def _note_cards(settings: Settings) -> None:
    import torch

    cards = [torch.xpu.get_device_properties(index) for index in range(torch.xpu.device_count())]
    name = ", ".join(dict.fromkeys(card.name for card in cards))
    listed = {gpu.pci_id for gpu in gpus().values() if gpu.integrated}  # torch itself says so only from 2.13.
    integrated = all(getattr(card, "is_integrated_gpu", card.device_id in listed) for card in cards)
    if integrated and settings.device is None and NVIDIA_GPU.exists():
        advice = "to use it all the same, pass --device xpu"
        process.stop(XpuifyError(f"{name} is an integrated GPU, and this machine has an NVIDIA one; {advice}"))
    ledger.note_device(name, len(cards))


def _mirror_visible_devices() -> bool:
    """Give CUDA_VISIBLE_DEVICES its effect, unless the user has set Intel's own mask. False if it hides every GPU."""
    wanted = os.environ.get("CUDA_VISIBLE_DEVICES")
    if wanted is None or os.environ.get("ZE_AFFINITY_MASK") not in (None, os.environ.get(_MIRRORED)):
        return True
    wanted = wanted.replace(" ", "")
    if wanted.startswith(("GPU-", "MIG-")):
        process.stop(XpuifyError("CUDA_VISIBLE_DEVICES names NVIDIA GPUs; choose Intel's with ZE_AFFINITY_MASK"))
    indices = re.match(r"\d+(,\d+)*", wanted)  # As in CUDA, the list ends at the first invalid entry.
    if indices and os.environ.get(_MIRRORED) != (mask := _present(indices[0])):
        os.environ["ZE_AFFINITY_MASK"] = os.environ[_MIRRORED] = mask
        ledger.note("stand-in", "CUDA_VISIBLE_DEVICES", f"ZE_AFFINITY_MASK={mask}")
    return bool(indices)


def _present(indices: str) -> str:
    """The list up to its first device that is not there, which would crash the loader. WSL shows no cards to count."""
    from xpuify.machine import cards

    devices = cards.count_devices(cards.find(SYSTEM_ROOT))
    present = ",".join(takewhile(lambda index: not devices or int(index) < devices, indices.split(",")))
    problem = f"CUDA_VISIBLE_DEVICES asks for {indices}, and Intel's last device is {devices - 1}"
    return present or process.stop(XpuifyError(f"{problem}; choose one with ZE_AFFINITY_MASK"))


def _hear_direct_calls() -> None:
    """Under `torch.ops`, where compiled code calls, torch's warnings bypass Python, so the catalog's list stands in."""
    import torch

    def noted(name: str, call: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(call)
        def noting(*arguments: Any, **keywords: Any) -> Any:
            if any(type(each) in (torch.Tensor, torch.nn.Parameter) and each.is_xpu for each in arguments):
                ledger.note("cpu-fallback", name, "runs on the CPU")
            return call(*arguments, **keywords)

        return noting

    for name in cpu_fallbacks(torch.__version__):
        if packet := getattr(torch.ops.aten, name.removeprefix("aten::"), None):
            for operator in (*(getattr(packet, overload) for overload in packet.overloads()), packet):
                operator._op = noted(name, operator._op)


class _FallbackWarnings:
    """Takes the place of the pattern in a warning filter, and so sees every warning before it is shown."""

    pattern = _FALLBACK.pattern

    def match(self, text: str) -> bool:
        found = _FALLBACK.match(text)
        if found:
            unnamed = "an operator (enable xpuify before importing torch to learn which)"
            ledger.note("cpu-fallback", found[1] or unnamed, "runs on the CPU")
        return bool(found)


def _hear_fallbacks() -> None:
    """Many programs silence all warnings, so this filter returns to the front whenever the filters change."""
    ours = ("ignore", _FallbackWarnings(), UserWarning, None, 0)

    def keeping_ours_first(changed: Callable[[], None]) -> Callable[[], None]:
        def reorder() -> None:
            filters: Any = vars(warnings).get("_get_filters", lambda: warnings.filters)()  # Python 3.14's way.
            filters[:] = [ours, *(each for each in filters if each is not ours)]
            changed()

        return reorder

    for name in {"_filters_mutated", "_filters_mutated_lock_held"} & vars(warnings).keys():
        vars(warnings)[name] = keeping_ours_first(vars(warnings)[name])
    vars(warnings)["_filters_mutated"]()
