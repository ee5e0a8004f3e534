"""clang's two passes over a CUDA file, which run side by side."""

import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from xpuify import cache
from xpuify.errors import XpuifyError
from xpuify.translate import toolchain
from xpuify.translate.frontend import repairs
from xpuify.translate.frontend.settings import Settings, Side
from xpuify.translate.image import Image
from xpuify.translate.refusal import Finding

_EMBED_STDIN = ["-Xclang", "-fcuda-include-gpubinary", "-Xclang", "/dev/stdin"]
_LINES = ["-gline-tables-only", "-fdebug-compilation-dir=."]

# What to do about the errors that clang gives for code that nvcc takes.
_ADVICE = {
    rb"kernel launch from __|cudaLaunchDevice|__host__ function '(__)?cuda\w+' in __|call to '(__)?cuda[A-Z]\w+'": (
        "dynamic parallelism, and the runtime API in device code, cannot be translated; make these calls from the host"
    ),
    rb"initialization is not supported for __shared__": (
        "a __shared__ variable's constructor is skipped, as by nvcc, if you declare it by itself, with no initialiser"
    ),
}

Result = TypeVar("Result")


class _RejectedError(Exception):
    """One of clang's passes failed."""

    def __init__(self, messages: bytes) -> None:
        self.messages = messages


def compile_object(source: Path, output: Path, settings: Settings, flags: Mapping[Side, Sequence[str]]) -> Image:
    """Compile `source` to an object file, or raise with the reasons why it cannot run on an Intel GPU."""
    if settings.precompiled:  # At their first use, each pass takes long over them.
        threading.Thread(target=settings.command, args=["device"]).start()
    return _repairing(lambda: _both_passes(source, output, settings, flags), source, settings)


def _both_passes(source: Path, output: Path, settings: Settings, flags: Mapping[Side, Sequence[str]]) -> Image:
    command = [*settings.command("host"), *_identity(source, settings), *flags["host"], *_EMBED_STDIN]
    with tempfile.TemporaryFile() as messages:
        # The host pass reads the image last of all, so it can start at once and be handed it through a pipe.
        host = subprocess.Popen([*command, "-c", source, "-o", output], stdin=subprocess.PIPE, stderr=messages)
        try:
            image, shown = _image(source, settings, flags["device"])
            host.communicate(bytes(image))
        finally:
            host.kill()
            host.wait()
        messages.seek(0)
        if host.returncode:
            raise _RejectedError(messages.read())
        _show(messages.read(), but_not=shown)
    if any(words[0] == "variable" and words[-1] == "managed" for words in image.manifest):
        _recompile_for_managed(command, source, output, image)
    return image


def check(source: Path, settings: Settings) -> list[Finding]:
    """What in a file's kernels cannot be translated. Nothing of the file is run, and nothing is written."""
    from xpuify.translate.frontend import device

    code, _ = device_code(source, settings, "-w", quiet=True)
    return device.findings(device.prepare(code), _with_lines(source, settings), complete=not settings.relocatable)


def device_code(source: Path, settings: Settings, *flags: str, quiet: bool = False) -> tuple[str, bytes]:
    """The device pass's LLVM IR, and its warnings."""
    return _repairing(lambda: _finish(_start(source, settings, *flags), quiet), source, settings, quiet)


def _repairing(attempt: Callable[[], Result], source: Path, settings: Settings, quiet: bool = False) -> Result:
    while True:
        try:
            return attempt()
        except _RejectedError as rejection:
            messages = rejection.messages
        if not repairs.mend(messages, settings.mended):
            break
    if not quiet:
        _show(messages)
    reasons = ":\n" + messages.decode(errors="replace") if quiet else "; clang's reasons are above"
    advice = (f"\n{text}" for pattern, text in _ADVICE.items() if re.search(pattern, messages))
    raise XpuifyError(f"{source} did not compile{reasons}{''.join(advice)}")


def _start(source: Path, settings: Settings, *flags: str) -> subprocess.Popen[bytes]:
    command = [
        *settings.command("device"),
        *_identity(source, settings),
        *flags,
        "-S",
        "-emit-llvm",
        str(source),
        "-o",
        "-",
    ]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def _finish(process: subprocess.Popen[bytes], quiet: bool = False) -> tuple[str, bytes]:
    code, messages = process.communicate()
    if process.returncode:
        raise _RejectedError(messages)
    if not quiet:
        _show(messages)
    return code.decode(errors="replace"), messages


def _image(source: Path, settings: Settings, flags: Sequence[str]) -> tuple[Image, bytes]:
    # Relocatable code keeps its line tables, since only the link can tell what is missing from it.
    process = _start(source, settings, *flags, *_LINES * settings.relocatable)
    from xpuify.translate.frontend import device  # Imported here, while clang works.

    code, messages = _finish(process)
    if settings.relocatable:
        return device.relocatable_image(code, settings), messages
    return device.image(code, settings, _with_lines(source, settings)), messages


def _with_lines(source: Path, settings: Settings) -> Callable[[], str]:
    """Line tables cost time, so the file is compiled again with them only when there is something to point at."""
    return lambda: device_code(source, settings, "-w", *_LINES, quiet=True)[0]


def _identity(source: Path, settings: Settings) -> list[str]:
    """Both passes must give a file's static kernels and variables the same program-wide names."""
    return [f"-cuid={cache.key(str(source.absolute()), *settings.preprocessor)}"]


def _recompile_for_managed(command: list[str], source: Path, output: Path, image: Image) -> None:
    from xpuify.translate.frontend import managed

    unoptimised = [*command, "-w", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", str(source), "-o", "-"]
    code = subprocess.run(unoptimised, input=bytes(image), stdout=subprocess.PIPE, check=True).stdout
    flags = [each for each in command if each.startswith(("-O", "-fPI", "-fpi", "--target"))]
    assemble = [*toolchain.clang(), *flags, "-w", "-c", "-x", "ir", "-", "-o", str(output)]
    subprocess.run(assemble, input=managed.redirect(code.decode()).encode(), check=True)


def _show(messages: bytes, but_not: bytes = b"") -> None:
    """Pass on clang's messages. Most come from both passes, and once is enough."""
    lines = [line for line in messages.splitlines() if b" generated when compiling for " not in line]
    if not set(lines) <= set(but_not.splitlines()):
        print(b"\n".join(lines).decode(errors="replace"), file=sys.stderr)
