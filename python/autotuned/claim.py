"""Lets one process or thread at a time tune a workload, and the next go on if it dies.

A claim is a lock on a file, and so ends with its process. The file says what was going on.
"""

import contextlib
import fcntl
import io
import json
import os
import stat
import time
from dataclasses import asdict, dataclass, field

from .answer import Config
from .connection import Connection
from .errors import Error
from .fingerprint import digest
from .forking import uninherited
from .workload import Workload

POLL_SECONDS = 0.02
# A holder that has begun no run for this long is stopped or hangs.
PATIENCE_SECONDS = 600


@dataclass
class Note:
    job: int | None = None  # unfinished, so the store's answer is not yet the winner
    running: Config | None = None
    fatal: list[Config] = field(default_factory=list)  # those that ended a process


def _folder(connection: Connection) -> str:
    if not connection.is_daemon:
        folder = os.path.join(connection.path, "claims")
        os.makedirs(folder, exist_ok=True)
        return folder
    # Not under TMPDIR or HOME, which may differ between the processes of one program.
    folder = f"/tmp/autotuned-claims-{os.geteuid()}"
    os.makedirs(folder, mode=0o700, exist_ok=True)
    status = os.lstat(folder)
    if status.st_uid != os.geteuid() or not stat.S_ISDIR(status.st_mode):
        raise PermissionError(f"{folder} is another user's")
    return folder


def _open(connection: Connection, workload: Workload) -> io.FileIO:
    daemon = os.path.realpath(connection.path) if connection.is_daemon else None
    path = os.path.join(_folder(connection), digest([daemon, workload.request]))
    return io.FileIO(os.open(path, os.O_RDWR | os.O_CREAT, 0o666), "r+")


def _try_lock(file: io.FileIO, mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class Claim:
    def __init__(self, connection: Connection, workload: Workload) -> None:
        self.note = Note()
        self._file: io.FileIO | None = None
        # Where nothing can be written, each process is on its own.
        with contextlib.suppress(OSError):
            self._file = uninherited(lambda: _open(connection, workload))

    def __enter__(self) -> "Claim":
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()

    def take(self, *, alone: bool) -> None:
        """Waits for whoever is tuning, and reads the note. Those who only look up may share."""
        if not (file := self._file):
            return
        fcntl.flock(file, fcntl.LOCK_UN)
        changed, deadline = None, 0.0
        while not _try_lock(file, fcntl.LOCK_EX if alone else fcntl.LOCK_SH):
            if changed != (changed := os.fstat(file.fileno()).st_mtime_ns):
                deadline = time.monotonic() + PATIENCE_SECONDS
            if time.monotonic() > deadline:
                raise Error("another process is tuning it, but makes no progress")
            time.sleep(POLL_SECONDS)
        file.seek(0)
        self.note = Note()
        with contextlib.suppress(ValueError, TypeError):
            self.note = Note(**json.loads(file.readall().partition(b"\n")[0]))

    def save(self) -> None:
        """In one write, so that a kill cannot tear it. What follows the first line is stale."""
        if self._file:
            os.pwrite(self._file.fileno(), json.dumps(asdict(self.note)).encode() + b"\n", 0)
