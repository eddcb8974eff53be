"""One line that is rewritten in a terminal or a notebook, and is kept out of log files."""

import contextlib
import os
import shutil
import sys
import time

# Short jobs show nothing, and a notebook's server drops output that comes too fast.
DELAY_SECONDS = 1.0
INTERVAL_SECONDS = 0.25


def _is_watched() -> bool:
    if "ipykernel" in sys.modules:
        return True
    return sys.stderr is not None and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


class Progress:
    def __init__(self, title: str) -> None:
        self._title = title
        self._text = ""
        self._width = 0
        self._due = time.monotonic() + DELAY_SECONDS

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            self._draw(end="\n")

    def show(self, text: str) -> None:
        self._text = text
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + INTERVAL_SECONDS
            self._draw()

    def _draw(self, end: str = "") -> None:
        """With spaces to erase, since notebooks do not all know the escape sequence for it."""
        with contextlib.suppress(OSError, ValueError):
            if _is_watched():
                line = f"{self._title}: {self._text}".ljust(self._width)
                line = line[-(shutil.get_terminal_size().columns - 1) :]
                self._width = len(line)
                print(f"\r{line}", end=end, file=sys.stderr, flush=True)
