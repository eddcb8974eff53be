"""HTTP and JSON, to a daemon or to a private engine. It is chosen as `autotune` chooses it."""

import contextlib
import json
import math
import os
import re
import select
import signal
import socket
import struct
import time
from typing import Any

from . import programs
from .errors import Error
from .forking import uninherited

SYSTEM_SOCKET = "/run/autotuned.socket"
PRIVATE_ENGINE_FD = 3
# A daemon answers a query at once. A private engine may first have to check its store.
QUERY_SECONDS = 2
PATIENT_SECONDS = 30
# So that a stuck daemon delays a program once, and not for each workload.
SILENCE_REMEMBERED_SECONDS = 60
MAX_HEAD_BYTES = 16384
UNITS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600}

_silent_until: dict[str, float] = {}


def _choose() -> tuple[str, bool]:
    """A path, and whether it is a daemon's socket. If not, it is a store."""
    if path := os.environ.get("AUTOTUNE_SOCKET"):
        return path, True
    if path := os.environ.get("AUTOTUNE_STORE"):
        return path, False
    if os.path.exists(SYSTEM_SOCKET):
        return SYSTEM_SOCKET, True
    if data := os.environ.get("XDG_DATA_HOME"):
        return f"{data}/autotuned", False
    if home := os.environ.get("HOME"):
        return f"{home}/.local/share/autotuned", False
    raise Error("no daemon runs and HOME is not set; set AUTOTUNE_STORE", "unavailable")


def _given_timeout() -> float:
    terms = re.findall(r"(\d*\.?\d+) ?(ms|s|m|h|)", os.environ.get("AUTOTUNE_TIMEOUT", ""))
    return sum(float(number) * UNITS[unit] for number, unit in terms)


class Connection:
    """It opens at the first call. Closing it ends a private engine, and that engine's jobs."""

    def __init__(self) -> None:
        self.path, self.is_daemon = _choose()
        self._socket: socket.socket | None = None
        self._engine: int | None = None
        self._process = os.getpid()

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        if self._engine:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(self._engine, 0)
        self._socket = self._engine = None

    def query(self, body: dict[str, Any]) -> Any:
        usual = QUERY_SECONDS if self.is_daemon else PATIENT_SECONDS
        return self.call("POST", "/v1/best", body, _given_timeout() or usual)

    def call(
        self, method: str, route: str, body: Any = None, limit: float = PATIENT_SECONDS
    ) -> Any:
        if os.getpid() != self._process:
            raise Error("the connection belongs to the parent of this process", "unavailable")
        peer = f"the {'daemon at' if self.is_daemon else 'engine of the store'} {self.path}"
        if time.monotonic() < _silent_until.get(self.path, 0):
            raise Error(f"{peer} did not answer in time", "unavailable")
        content = b"" if body is None else json.dumps(body).encode()
        head = f"{method} {route} HTTP/1.1\r\nHost: autotuned\r\nContent-Length: {len(content)}"
        try:
            reply = self._exchange(head.encode() + b"\r\n\r\n" + content, limit)
        except (TimeoutError, BlockingIOError):
            _silent_until[self.path] = time.monotonic() + SILENCE_REMEMBERED_SECONDS
            raise Error(f"{peer} did not answer in time", "unavailable") from None
        except (OSError, ValueError) as error:
            raise Error(f"cannot talk to {peer}: {error}", "unavailable") from None
        # A job that failed has an "error" too, but among other fields.
        if isinstance(reply, dict) and reply.keys() == {"error"}:
            raise Error(reply["error"]["message"], reply["error"]["code"])
        return reply

    def _exchange(self, request: bytes, limit: float) -> Any:
        deadline = time.monotonic() + limit
        if self._socket and _was_closed(self._socket):
            self.close()
        try:
            if self._socket is None:
                self._socket = self._connect(limit) if self.is_daemon else self._start_engine()
            self._socket.settimeout(limit)
            # The engine may have left a reply that says why it does not read.
            with contextlib.suppress(ConnectionError):
                self._socket.sendall(request, socket.MSG_NOSIGNAL)
            return json.loads(_receive_body(self._socket, deadline))
        except BaseException:
            if self._engine:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(self._engine, signal.SIGKILL)
            self.close()
            raise

    def _connect(self, limit: float) -> socket.socket:
        ours = uninherited(lambda: socket.socket(socket.AF_UNIX))
        # Only a blocking socket waits for room in the daemon's backlog.
        ours.setblocking(True)
        timeval = struct.pack("ll", math.ceil(limit), 0)
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, timeval)
        try:
            ours.connect(self.path)
        except OSError:
            ours.close()
            raise
        return ours

    def _start_engine(self) -> socket.socket:
        program = programs.find("autotuned")

        def start() -> socket.socket:
            ours, theirs = socket.socketpair()
            with theirs:
                theirs.setblocking(False)
                self._engine = os.posix_spawn(
                    program,
                    [program, "--private", "--store", self.path],
                    os.environ,
                    file_actions=[
                        (os.POSIX_SPAWN_DUP2, theirs.fileno(), PRIVATE_ENGINE_FD),
                        *((os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)),
                    ],
                    setpgroup=0,
                )
            return ours

        return uninherited(start)


def _was_closed(idle: socket.socket) -> bool:
    poll = select.poll()
    poll.register(idle, select.POLLIN)
    return bool(poll.poll(0))


def _receive_body(source: socket.socket, deadline: float) -> bytearray:
    received = bytearray()

    def receive_more() -> None:
        if (left := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        source.settimeout(left)
        if not (chunk := source.recv(1 << 16)):
            raise ConnectionError("it closed the connection")
        received.extend(chunk)

    while b"\r\n\r\n" not in received and len(received) < MAX_HEAD_BYTES:
        receive_more()
    head = received.partition(b"\r\n\r\n")[0]
    if not (length := re.search(rb"(?i)\r\ncontent-length: *(\d+)", head)):
        raise ValueError("it sent something that is no reply")
    del received[: len(head) + 4]
    while len(received) < int(length[1]):
        receive_more()
    return received
