"""From the device pass's IR to the image that a program carries."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from xpuify import cache
from xpuify.errors import XpuifyError
from xpuify.translate import boundary, segment, toolchain
from xpuify.translate.frontend.settings import Settings
from xpuify.translate.image import Image
from xpuify.translate.ir import debug
from xpuify.translate.ir.module import Module
from xpuify.translate.ir.syntax import plain
from xpuify.translate.lower import function_pointers
from xpuify.translate.refusal import Finding, Refusal

_MOST_SHOWN = 10


def prepare(code: str) -> Module:
    module = Module(code)
    function_pointers.run(module)
    return module


def image(code: str, settings: Settings, with_lines: Callable[[], str]) -> Image:
    module = prepare(code)
    found = findings(module, with_lines)
    if found and not settings.allow_refused:
        lines = list({each[:2] + each[3:]: str(each) for each in found}.values())
        more = [f"and {len(lines) - _MOST_SHOWN} more"] if lines[_MOST_SHOWN:] else []
        raise XpuifyError("\n".join(["the device code is past what can be translated", *lines[:_MOST_SHOWN], *more]))
    for each in found:
        print(str(each).replace(": error: ", ": warning: ", 1) + "; launching it will fail", file=sys.stderr)

    result = _started(str(module), settings)
    segment.describe(module, result)
    if settings.ahead_of_time:
        from xpuify.translate.lower.pipeline import lower

        refused = {each.kernel for each in found}
        for kernel in module.kernels():
            if boundary.demangle(kernel) not in refused:
                result.add("lowered", plain(kernel), blob=bytes(lower(module, plain(kernel))))
    return result


def relocatable_image(code: str, settings: Settings) -> Image:
    """One object's share of an image, which the device link completes."""
    result = _started(code, settings)
    result.add("relocatable")
    for variable in Module(code).variables():
        if variable.section == segment.MANAGED_SECTION:
            result.add("variable", variable.name, "managed")
    return result


def findings(module: Module, with_lines: Callable[[], str], complete: bool = True) -> list[Finding]:
    """Each kernel's first refusal. Unless the module is `complete`, what it lacks may be defined in another."""
    refused = dict(_refusals(module, boundary.suspect_kernels(module)))
    refused = {kernel: each for kernel, each in refused.items() if complete or "-rdc" not in each.route}
    if not refused:
        return []
    module = prepare(with_lines())
    found = []
    for kernel, refusal in (refused | dict(_refusals(module, list(refused)))).items():
        frames = refusal.frames + debug.frames(module, module.header(kernel)) or [("", 0)]
        path, line = next((each for each in frames if _is_users(each[0])), frames[-1])
        found.append(Finding(path, line, boundary.demangle(kernel), refusal.construct, refusal.route))
    return found


def _started(code: str, settings: Settings) -> Image:
    result = Image()
    result.add("id", cache.key(code, toolchain.fingerprint("ir", "lower", "ptx", "library", "spirv")))
    result.add("arch", settings.architecture)
    result.add_code(code)
    return result


def _refusals(module: Module, kernels: list[str]) -> Iterator[tuple[str, Refusal]]:
    for kernel in kernels:
        from xpuify.translate.lower.pipeline import lower  # It loads LLVM, which most files never need.

        try:
            lower(module, kernel)
        except Refusal as refusal:
            yield kernel, refusal


def _is_users(path: str) -> bool:
    libraries = (toolchain.INCLUDE, toolchain.cccl_headers(), toolchain.clang_headers(), Path("/usr/include"))
    return not any(Path(path).resolve().is_relative_to(each.resolve()) for each in libraries)
