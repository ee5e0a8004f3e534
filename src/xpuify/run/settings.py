"""What a run was asked for. Child processes inherit it through the environment."""

import json
import os
import sys
from collections.abc import Sequence
from typing import NamedTuple

from xpuify.errors import InputError

VARIABLE = "XPUIFY_RUN"
DEVICES = ("xpu", "rehearsal")
BOOT = os.path.join(os.path.dirname(__file__), "boot")  # noqa: PTH118, PTH120 (pathlib is slow to import)


class Settings(NamedTuple):
    device: str | None = None  # None means XPUIFY_DEVICE, or else a real XPU that nobody named.
    redirect: bool = True
    gpu: str | None = None
    devices: int | None = None
    strict: bool = False
    leave: Sequence[str] = ()  # Packages that are not redirected.
    ledger: str | None = None  # Where the JSON goes.
    trace: str | None = None  # Where the profile goes, if there is to be one.
    quiet: bool = False

    @property
    def rehearses(self) -> bool:
        return self.device == "rehearsal"

    def checked(self) -> "Settings":
        """These settings, with their defaults filled in and their paths absolute."""
        from xpuify import rehearsal
        from xpuify.catalog.gpus import gpu

        device = self.device or os.environ.get("XPUIFY_DEVICE") or ("rehearsal" if rehearsal.setup() else None)
        if device not in (None, *DEVICES):
            raise InputError(f"unknown device {device!r}; choose xpu or rehearsal")
        if device != "rehearsal" and (self.gpu or self.devices is not None):
            raise InputError("--gpu and --devices describe the rehearsal device; add --device rehearsal")
        if self.devices is not None and not 1 <= self.devices <= rehearsal.MAX_DEVICES:
            raise InputError(f"cannot rehearse on {self.devices} devices; choose from 1 to {rehearsal.MAX_DEVICES}")
        card = gpu(self.gpu).key if self.gpu else None
        return self._replace(device=device, gpu=card, ledger=writable(self.ledger), trace=writable(self.trace))

    def export(self) -> None:
        """Have every Python process that starts from here on set itself up alike."""
        os.environ[VARIABLE] = json.dumps(self._asdict())
        os.environ["XPUIFY_DEVICE"] = self.device or "xpu"
        others = [each for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each not in ("", BOOT)]
        os.environ["PYTHONPATH"] = os.pathsep.join([BOOT, *others])
        # So that a launch script's `python` and `torchrun` are this environment's, even if it is not activated.
        programs, path = os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)  # noqa: PTH120
        if programs not in path.split(os.pathsep):
            os.environ["PATH"] = os.pathsep.join([programs, path])

    @classmethod
    def inherited(cls) -> "Settings":
        return cls(**json.loads(os.environ[VARIABLE]))


def writable(name: str | None) -> str | None:
    """Refuse now, and not after hours of training."""
    from pathlib import Path

    if name is None:
        return None
    path = Path(name).absolute()
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"cannot write {name}; name a file in a folder that exists and is writable")
    return str(path)
