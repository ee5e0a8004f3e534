"""Starting a program so that its arguments, input, signals and exit status are its own."""

import contextlib
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from xpuify.errors import InputError
from xpuify.run import ledger, preflight, program
from xpuify.run.ledger import journal
from xpuify.run.settings import Settings

_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)
_FORWARDED = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2}


def script(settings: Settings, path: str, arguments: Sequence[str]) -> NoReturn:
    if not Path(path).exists():
        raise InputError(f"{path}: no such script; to run a command, put -- before it")
    if Path(path).suffix in (".sh", ".bash"):
        raise InputError(f"{path} is not Python; run it as: xpuify run -- bash {path}")
    is_source = Path(path).is_file() and Path(path).suffix not in (".pyz", ".zip", ".pyc")
    _become_python(settings, [*(["-c", program.SCRIPT_RUNNER] if is_source else ["--"]), path, *arguments])


def module(settings: Settings, name: str, arguments: Sequence[str]) -> NoReturn:
    _become_python(settings, ["-m", name, *arguments])


def command(settings: Settings, words: Sequence[str]) -> int:
    """The command may not be Python, so this process stays, to write the ledger when it ends."""
    ledger.join(_prepared(settings), at_exit=False)
    watched = {*_FORWARDED, signal.SIGCHLD}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If it is ignored, the status is lost.
    unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, watched)
    try:
        child = os.posix_spawnp(words[0], list(words), os.environ, setsigmask=unblocked, setsigdef=_IGNORED_BY_PYTHON)
    except OSError as error:
        raise InputError(f"cannot run {words[0]}: {error.strerror}; check the command's name and PATH") from None

    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        received = signal.sigwaitinfo(watched)
        if received.si_signo != signal.SIGCHLD and received.si_code <= 0:  # A terminal's reached the child too.
            os.kill(child, received.si_signo)
    ledger.finish()
    return _end_like(os.waitstatus_to_exitcode(ended[1]))


def _prepared(settings: Settings) -> Settings:
    settings = settings.checked()
    preflight.check(settings)
    settings.export()
    os.environ.pop(journal.VARIABLE, None)  # A run inside another has its own ledger.
    return settings


def _become_python(settings: Settings, arguments: list[str]) -> NoReturn:
    _prepared(settings)
    os.execv(sys.executable, [sys.executable, *arguments])


def _end_like(status: int) -> int:
    """A negative status is the signal that killed the child."""
    if status < 0:
        with contextlib.suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {-status})
        signal.raise_signal(-status)
    return status
