"""What the runtime starts when a kernel is not in the cache: IMAGE OUTPUT KERNEL [FACT ...]

IMAGE is a path or `-`, and OUTPUT a path or the number of an open descriptor.
"""

import gc
import os
import sys
from pathlib import Path

from xpuify.errors import XpuifyError
from xpuify.files import write_atomically
from xpuify.translate.image import Image
from xpuify.translate.ir.module import Module
from xpuify.translate.lower.pipeline import lower


def main(image: str, output: str, kernel: str, *facts: str) -> None:
    data = sys.stdin.buffer.read() if image == "-" else Path(image).read_bytes()
    dump = os.environ.get("XPUIFY_DUMP")
    lowered = lower(Module(Image.read(data).code()), kernel, facts, Path(dump) if dump else None)
    if output.isdecimal():
        with os.fdopen(int(output), "wb") as file:
            file.write(bytes(lowered))
    else:
        Path(output).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(Path(output), bytes(lowered))


if __name__ == "__main__":
    gc.disable()  # The process is short, and its many instructions all stay alive.
    try:
        main(*sys.argv[1:])
    except (XpuifyError, OSError) as error:
        sys.exit(f"xpuify: {error}")
