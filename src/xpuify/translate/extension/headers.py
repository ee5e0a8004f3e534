"""Torch's headers, with CUDA meaning XPU.

Three enumerations say what a device is. In copies of their headers, each CUDA enumerator trades places with its XPU
twin. An extension's `is_cuda()`, `kCUDA` and `TORCH_LIBRARY_IMPL(ns, CUDA, m)` then compile to the numbers that
libtorch knows as XPU, however macros and templates wrap them, and no source file of the project changes.
"""

import re
from collections.abc import Callable
from pathlib import Path

from xpuify.errors import XpuifyError
from xpuify.translate.extension.installed import Torch, release

INCLUDE = Path(__file__).with_name("include")
OLDEST_TORCH = "2.11"

_TWINS = {"CUDA": "XPU", "XPU": "CUDA"}
_ENUMERATOR = r"(?m)^( +(?:_\()?\w*)(CUDA|XPU)(?=,| = \d)"


def _twin(match: re.Match[str]) -> str:
    return match[1] + _TWINS[match[2]]


_Edit = tuple[str, str | Callable[[re.Match[str]], str]]

_EDITS: dict[str, list[_Edit]] = {
    "torch/headeronly/core/DeviceType.h": [(_ENUMERATOR, _twin)],
    "c10/core/DispatchKey.h": [(_ENUMERATOR, _twin)],
    "c10/core/Backend.h": [(_ENUMERATOR, _twin)],
    # Hooks belong to the real devices.
    "ATen/Context.h": [(r"(get)(CUDA|XPU)(?=Hooks\(\);)", _twin), (r"CUDA(Hooks\(\)\.has)CUDA\b", r"XPU\1XPU")],
    # Torch has dropped AT_DISPATCH_...(x.type(), ...), which many extensions still write.
    "ATen/Dispatch.h": [
        (
            r"#pragma once",
            "\\g<0>\nnamespace detail { template <class Type> "
            "auto scalar_type(const Type& type) -> decltype(type.scalarType()) { return type.scalarType(); } }",
        )
    ],
    # libtorch parses "cuda:0", and knows nothing of the trade.
    "c10/core/Device.h": [
        (
            r"(?m)^namespace c10 \{",
            "namespace c10 { struct Device; } namespace xpuify::bridge { "
            '__attribute__((visibility("default"))) c10::Device device_named(const std::string&); } \\g<0>',
        ),
        (
            r"Device\(const std::string& device_string\);",
            "template <int = 0> Device(const std::string& name) : Device(::xpuify::bridge::device_named(name)) {}",
        ),
    ],
    # The stable ABI asks libtorch for a device's number, and names dispatch keys in text.
    "torch/csrc/inductor/aoti_torch/c/shim.h": [
        (r"aoti_torch_device_type_cuda\(\)", r'\g<0> __asm__("aoti_torch_device_type_xpu")'),
        (r"aoti_torch_device_type_xpu\(\)", r'\g<0> __asm__("aoti_torch_device_type_cuda")'),
    ],
    "torch/csrc/stable/library.h": [
        (r"#pragma once", r'\g<0>\nextern "C" const char* xpuify_dispatch_key(const char*);'),
        (r"(?<=aoti_torch_library_init_impl\(ns, )k", "xpuify_dispatch_key(k)"),
    ],
}


def write_overlay(torch: Torch, folder: Path) -> None:
    """Write the changed headers into `folder`, which must come before torch's own on the include path."""
    from packaging.version import Version  # Every compile imports this module, and only the first build needs it.

    if Version(release(torch.version)) < Version(OLDEST_TORCH):
        raise XpuifyError(f"building extensions takes torch {OLDEST_TORCH} or newer, and this is {torch.version}")
    for path, edits in _EDITS.items():
        text = (torch.include / path).read_text(encoding="utf-8")
        for pattern, replacement in edits:
            text, count = re.subn(pattern, replacement, text)
            if not count:
                raise XpuifyError(f"xpuify does not know torch {torch.version}'s {path}; upgrade xpuify")
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
