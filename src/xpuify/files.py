"""Writing a file so that nobody, and no crash, ever sees half of it."""

import contextlib
import errno
import os
import shutil
from pathlib import Path


def write_atomically(path: Path, data: bytes, mode: int | None = None) -> None:
    """Replace `path` with `data` in one step. Without a `mode`, it keeps its permissions."""
    draft = path.with_name(f".xpuify-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if mode is not None:
                draft.chmod(mode)
            elif path.exists():
                shutil.copymode(path, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # The draft's name would only puzzle.
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_output(path: Path, data: bytes) -> None:
    """A file that the user named. A link stays a link, and a pipe or a device, such as /dev/null, is written to."""
    # /dev/stdout may lead to a plain file, which the shell holds open.
    if (path.exists() and not path.is_file()) or path.parent in (Path("/dev"), Path("/dev/fd")):
        path.write_bytes(data)
        return
    try:
        write_atomically(path.resolve(), data)
    except OSError as error:
        # A file that is mounted into a container, or whose folder is another's, can be written but not replaced.
        if error.errno not in (errno.EBUSY, errno.EACCES, errno.EROFS):
            raise
        path.write_bytes(data)
