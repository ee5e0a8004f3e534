"""-rdc: join the device code of many objects into one image, in an object of its own."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from xpuify.errors import XpuifyError
from xpuify.translate import toolchain
from xpuify.translate.frontend import Settings
from xpuify.translate.image import Image

# As it starts, each relocatable object calls a function of its own name, which the device link must define.
_HOOK = re.compile(rb"__cudaRegisterLinkedBinary__nv_[0-9a-f]+")
_REGISTRATION = """
void** __cudaRegisterFatBinary(const void*);
void __cudaUnregisterFatBinary(void**);
int atexit(void (*)(void));

static const char image[] = {
#embed "image"
};
static const struct { int magic, version; const char *data, *unused; } wrapper = {0x466243b1, 1, image};
static void** handle;

static void unregister(void) { __cudaUnregisterFatBinary(handle); }

static void add(void (*register_globals)(void**)) {
  if (!handle) handle = __cudaRegisterFatBinary(&wrapper), atexit(unregister);
  register_globals(handle);
}

#define HOOK(name) __attribute__((weak)) void name(void (*register_globals)(void**)) { add(register_globals); }
"""


class Linked(NamedTuple):
    object: Path
    image: Image


def link(files: list[Path], settings: Settings, scratch: Path, always: bool) -> Linked | None:
    """Link what no earlier device link has. If there is nothing, make an object only if `always`."""
    contents = [file.read_bytes() for file in files]
    images = {str(image.entry("id")): image for data in contents for image in Image.all_in(data)}
    done = {words[1] for image in images.values() for words in image.manifest if words[0] == "member"}
    parts = [each for each in images.values() if each.entry("relocatable") is not None and _id(each) not in done]
    if not parts and not always:
        return None

    image = _joined(parts, settings)
    hooks = sorted({name.decode() for data in contents for name in _HOOK.findall(data)}) if parts else []
    (scratch / "image").write_bytes(bytes(image))
    (scratch / "image.c").write_text(_REGISTRATION + "".join(f"HOOK({name})\n" for name in hooks))
    command = [*toolchain.clang(), "--target=x86_64-linux-gnu", "-fPIC", "-O1", "-w", "-c", "image.c", "-o", "image.o"]
    subprocess.run(command, cwd=scratch, check=True)
    return Linked(scratch / "image.o", image)


def _id(image: Image) -> str:
    return "".join(image.entry("id") or ())


def _joined(parts: list[Image], settings: Settings) -> Image:
    from xpuify.translate import llvm
    from xpuify.translate.frontend import device

    codes = [part.code() for part in parts] or [""]
    try:
        code = llvm.link(codes)
    except RuntimeError as error:
        raise XpuifyError(f"the device link failed: {str(error).strip()}; define each function only once") from None
    image = device.image(code, settings, lambda: code)
    for part in parts:
        image.add("member", _id(part))
    return image
