"""Setting up one Python process of a run. What needs torch waits until the program imports it."""

import importlib
import os
import sys
import warnings
from types import ModuleType
from typing import NoReturn

from xpuify import rehearsal, tunings
from xpuify.errors import InputError, XpuifyError
from xpuify.rehearsal.imports import when_imported
from xpuify.run import ledger
from xpuify.run.settings import Settings

_settings: Settings | None = None


def start(settings: Settings) -> None:
    """Make this process, and those that it starts, part of a run. It cannot be undone."""
    from xpuify.run import preflight

    if _settings is not None:
        if settings.device not in (None, _settings.device or "xpu"):
            raise InputError(f"this process already runs on {_settings.device or 'xpu'}; start another one")
        return
    settings = settings.checked()
    preflight.check(settings)
    if settings.rehearses:
        _enable_rehearsal(settings)  # First, so that a failure leaves the process as it was.
    settings.export()
    _join(settings)
    importlib.import_module("torch")
    _supply_device(settings)


def join(settings: Settings) -> None:
    """Take part in a run that has been started, importing torch no sooner than the program does."""
    _join(settings)
    when_imported("torch", _after_torch)


def has_joined() -> bool:
    return _settings is not None


def _join(settings: Settings) -> None:
    global _settings
    _settings = settings
    ledger.join(settings)
    if not settings.rehearses:
        from xpuify.run import card

        card.before_torch(settings)
    if settings.redirect:
        from xpuify.ops import packages
        from xpuify.run.redirect import hooks

        hooks.install(settings.leave)
        packages.install()
        if not settings.strict:  # A substitute may be the faster even where it is a fallback.
            _watch_routed_modules()


def _watch_routed_modules() -> None:
    """Only under `xpuify tune`, or if it has chosen a substitute over a translated package."""
    chosen = {each.name for each in tunings.in_use() if each.choice}
    for name in tunings.ROUTED_MODULES:
        if name in chosen or "XPUIFY_PROFILE" in os.environ:
            when_imported(name, lambda module: importlib.import_module("xpuify.ops.routes").attach(module.__name__))


def redirects() -> bool:
    return _settings is not None and _settings.redirect


def stop(error: XpuifyError) -> NoReturn:
    """End the process. An exception would not do: programs catch those, and carry on with the CPU."""
    if sys.stdout:
        sys.stdout.flush()
    print(f"xpuify run: {error}", file=sys.stderr, flush=True)
    os._exit(error.exit_status)


def _after_torch(torch: ModuleType) -> None:
    assert _settings
    try:
        _supply_device(_settings)
    except XpuifyError as error:
        stop(error)


def _supply_device(settings: Settings) -> None:
    from xpuify import ops

    if settings.rehearses:
        setup = _enable_rehearsal(settings)
        warnings.filterwarnings("ignore", "TF32 acceleration on top of oneDNN")  # True of this build, not of a card.
        rehearsal.listen(ledger.hear_notice)
        ledger.note_device(setup.gpu.name, setup.devices)
    else:
        from xpuify.run import card

        card.after_torch(settings)
    ops.listen(ledger.hear_call)
    ops.listeners.TUNING_LISTENERS.append(ledger.hear_tuning)
    if settings.redirect:
        from xpuify.run import patches

        patches.install()
    if settings.trace:
        from xpuify.run.ledger import profile

        profile.start(settings.trace)


def _enable_rehearsal(settings: Settings) -> rehearsal.Setup:
    ranks = os.environ.get("LOCAL_WORLD_SIZE", "")  # torchrun's: a device for each of its processes.
    return rehearsal.enable(settings.gpu, settings.devices or (int(ranks) if ranks.isdecimal() else None))
