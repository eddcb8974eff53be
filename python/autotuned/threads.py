"""Keeps trials apart from what other threads do.

Restoring an array would undo another thread's writes to it. So one thread at a time runs trials,
and other calls of its function wait. Nobody waits for long on a thread that may be waiting for it.
"""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from .answer import Config
from .errors import Error

Result = TypeVar("Result")

POLL_SECONDS = 0.005
# For one run or call, and for one that is itself waiting for some thread.
PATIENCE_SECONDS = 60.0
BLOCKED_PATIENCE_SECONDS = 2.0


class BusyError(Error):
    """This call cannot be tuned, but a later one may be."""


@dataclass
class Trials:
    function: object
    thread: int
    config: Config | None = None  # the one that is running
    began: float = 0.0  # when it did
    is_exclusive: bool = True  # until the function turns out to change nothing that is restored
    is_given_up: bool = False  # its runs seem to need the other threads


current: Trials | None = None
_lock = threading.Lock()
_calls: list[tuple[object, int, float]] = []  # those under way: function, thread and start


def call(
    owner: object, function: Callable[..., Result], args: tuple[object, ...], kwargs: Config
) -> Result:
    """Outside the trials of `owner`, which is the tuned function."""
    while True:
        entry = owner, threading.get_ident(), time.monotonic()
        _calls.append(entry)
        try:
            if not (current and _must_wait(owner)):
                return function(*args, **kwargs)
        finally:
            _calls.remove(entry)
        time.sleep(POLL_SECONDS)


def enclosing(owner: object) -> Trials | None:
    """The trials that this call may be a part of."""
    while _must_wait(owner):
        time.sleep(POLL_SECONDS)
    trials = current
    is_part = trials and (trials.is_given_up or trials.thread == threading.get_ident())
    return trials if is_part else None


@contextlib.contextmanager
def running_trials(owner: object) -> Iterator[Trials]:
    global current
    me, lock = threading.get_ident(), _lock
    while not lock.acquire(timeout=POLL_SECONDS):
        if (other := current) and _gives_up(other):
            raise BusyError("another thread's trial may be waiting for it")
    try:
        current = trials = Trials(owner, me)
        while others := [each for each in _calls[:] if each[0] is owner and each[1] != me]:
            if any(_is_stuck(thread, start) for _, thread, start in others):
                raise BusyError("another thread's call may be waiting for it")
            time.sleep(POLL_SECONDS)
        yield trials
    finally:
        current = None
        lock.release()


def _must_wait(owner: object) -> bool:
    trials = current
    if not trials or trials.function is not owner or trials.thread == threading.get_ident():
        return False
    return trials.is_exclusive and not _gives_up(trials)


def _gives_up(trials: Trials) -> bool:
    if trials.config is not None and _is_stuck(trials.thread, trials.began):
        trials.is_given_up = True
    return trials.is_given_up


def _is_stuck(thread: int, since: float) -> bool:
    seconds = time.monotonic() - since
    if seconds < BLOCKED_PATIENCE_SECONDS:
        return False
    frame = sys._current_frames().get(thread)
    return seconds > PATIENCE_SECONDS or bool(frame and frame.f_globals is vars(threading))


def _forget_other_threads() -> None:
    global current, _lock
    me = threading.get_ident()
    _calls[:] = [each for each in _calls if each[1] == me]
    if not (current and current.thread == me):
        current, _lock = None, threading.Lock()


os.register_at_fork(after_in_child=_forget_other_threads)
