"""Finds the engine's programs: those that the wheel carries, or else those on PATH."""

import os
import shutil
import signal
import sys
from typing import NoReturn

from .errors import Error

CARRIED = os.path.join(os.path.dirname(__file__), "engine", "bin")


def find(name: str) -> str:
    path = shutil.which(name, path=CARRIED if os.path.isdir(CARRIED) else None)
    if path is None:
        raise Error(f"the program {name} is not installed", "unavailable")
    return path


def autotune() -> NoReturn:
    _become("autotune")


def autotuned() -> NoReturn:
    _become("autotuned")


def _become(name: str) -> NoReturn:
    """For the commands that pip installs, which are on PATH themselves."""
    path = os.path.join(CARRIED, name)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execv(path, [path, *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"{name}: cannot run {path}: {error.strerror}")
