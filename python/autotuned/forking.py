"""Closes our files in a forked child, or it would keep its dead parent's locks and engine."""

import os
import threading
import weakref
from collections.abc import Callable
from typing import Protocol, TypeVar


class Closable(Protocol):
    def close(self) -> None: ...


File = TypeVar("File", bound=Closable)

_files: weakref.WeakSet[Closable] = weakref.WeakSet()
_opening = threading.RLock()


def uninherited(open_file: Callable[[], File]) -> File:
    with _opening:
        file = open_file()
        _files.add(file)
    return file


def _close_all() -> None:
    for file in _files:
        file.close()
    _opening.release()


os.register_at_fork(
    before=_opening.acquire, after_in_parent=_opening.release, after_in_child=_close_all
)
