"""A one-line progress bar. Importing rich for it would take longer than most scans do."""

import shutil
import time
from typing import TextIO

from xpuify.report.text import printable

_SECONDS_BETWEEN_FRAMES = 0.05
_WIDEST = 40
_CLEAR_LINE = "\r\x1b[K"


class ProgressBar:
    """Draws only on a terminal, and leaves nothing behind."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._on_terminal = stream.isatty()
        self._next_frame = 0.0

    def update(self, done: int, total: int) -> None:
        if not self._on_terminal or time.monotonic() < self._next_frame:
            return
        self._next_frame = time.monotonic() + _SECONDS_BETWEEN_FRAMES
        count = f"{done:,} of {total:,} files"
        width = max(0, min(_WIDEST, shutil.get_terminal_size().columns - len(f"Reading  {count}") - 1))
        filled = width * done // max(total, 1)
        self._write(f"{_CLEAR_LINE}Reading {'=' * filled}{'.' * (width - filled)} {count}")

    def announce(self, message: str) -> None:
        self.close()
        self._write(f"{printable(message)}\n")

    def close(self) -> None:
        if self._on_terminal:
            self._write(_CLEAR_LINE)

    def _write(self, text: str) -> None:
        self._stream.write(text)
        self._stream.flush()
