"""A NATS server and daemons on loopback, for bench/daemon/fleet."""

import csv
import io
import json
import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ledger import fetch, require

PATIENCE_SECONDS = 300
# An address of this process's own, so that a restarted broker gets its port back.
ADDRESS = (f"127.{1 + (os.getpid() >> 16)}.{os.getpid() >> 8 & 255}.{os.getpid() & 255}", 14222)


def wait_for(what: str, holds: Callable[[], object], pause: float = 0.05) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        require(time.monotonic() < deadline, f"it never came true that {what}")
        time.sleep(pause)


class Server:
    def __init__(self, home: Path, command: list[str], ready: str) -> None:
        home.mkdir(exist_ok=True)
        self.home, self.command, self.ready = home, command, ready
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        log = self.home / "log"
        with log.open("a") as file:
            earlier = log.read_text().count(self.ready)
            process = self.process = subprocess.Popen(self.command, cwd=self.home, stderr=file)
        wait_for(
            f"{self.home.name} starts",
            lambda: log.read_text().count(self.ready) > earlier or process.poll() is not None,
            0.01,
        )
        self.require_alive()

    def require_alive(self) -> None:
        ended = self.process and self.process.poll() is not None
        require(not ended, f"{self.home.name} ended: {(self.home / 'log').read_text()[-2000:]}")

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
        self.process = None

    def cpu_seconds(self) -> float:
        assert self.process
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Member(Server):
    def __init__(self, home: Path, devices: str, fleet: str) -> None:
        command = ["autotuned", "--store=store", "--socket=socket", "--config=config"]
        super().__init__(home, [*command, f"--devices={devices}"], "listening on")
        (home / "config").write_text(f"[measure]\ndevice_lock = off\n[fleet]\n{fleet}\n")

    def fetch(self, method: str, path: str, body: Any = None) -> str:
        data = None if body is None else json.dumps(body).encode()
        return fetch(self.home / "socket", method, path, data).decode()

    def call(self, method: str, path: str, body: Any = None) -> Any:
        return json.loads(self.fetch(method, path, body))

    def fleet(self) -> Any:
        return self.call("GET", "/v1/devices")["fleet"]

    def metric(self, name: str) -> float:
        return float(self.fetch("GET", "/metrics").split(f"\nautotuned_{name} ")[1].split()[0])

    def is_idle(self) -> bool:
        jobs = self.call("GET", "/v1/jobs?limit=100000")["jobs"]
        return all(job["state"] not in ("queued", "running") for job in jobs)

    def await_job(self, number: int) -> Any:
        def look() -> Any:
            return self.call("GET", f"/v1/jobs/{number}?after=1000000&wait=10")

        wait_for(f"job {number} ends", lambda: look()["state"] not in ("queued", "running"), 0)
        return self.call("GET", f"/v1/jobs/{number}")

    def trials(self) -> list[str]:
        """The latest of each config, without its job's number, which is each host's own."""
        rows = csv.DictReader(io.StringIO(self.fetch("GET", "/v1/export?format=csv")))
        return sorted(json.dumps(row | {"job": ""}, sort_keys=True) for row in rows)


class Tap:
    """As much of NATS's protocol as it takes to listen in, and to publish."""

    def __init__(self) -> None:
        self.socket = socket.create_connection(ADDRESS)
        self.stream = self.socket.makefile("rb")
        self.socket.sendall(b'CONNECT {"verbose":false}\r\nSUB reply 9\r\n')

    def publish(self, subject: str, message: Any) -> None:
        data = json.dumps(message, separators=(",", ":")).encode()
        self.socket.sendall(b"PUB %s %d\r\n%s\r\n" % (subject.encode(), len(data), data))

    def heard(self) -> Iterator[tuple[str, bytes]]:
        self.socket.sendall(b"PING\r\n")
        while (words := self.stream.readline().split())[0] != b"PONG":
            if words[0] == b"MSG":
                yield words[1].decode(), self.stream.read(int(words[-1]) + 2)[:-2]

    def ask(self, subject: str, message: Any) -> Any:
        self.publish(f"{subject} reply", message)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (replies := list(self.heard())):
            require(time.monotonic() < deadline, f"the broker never answered {subject}")
        return json.loads(replies[0][1])


class Fleet:
    """Ends all that it started when its `with` block does."""

    def __init__(self, work: Path, settings: str = "") -> None:
        work.mkdir()
        self.work, self.settings = work, settings
        command = ["nats-server", "-js", "-sd", ".", "-a", ADDRESS[0], "-p", str(ADDRESS[1])]
        self.broker = Server(work / "broker", command, "Server is ready")
        self.members: list[Member] = []

    def __enter__(self) -> "Fleet":
        self.broker.start()
        return self

    def __exit__(self, *_: object) -> None:
        for server in [*self.members, self.broker]:
            server.kill()

    def add(self, devices: str, joins: bool = True) -> Member:
        name = f"host-{len(self.members)}"
        fleet = f"url = nats://{ADDRESS[0]}:{ADDRESS[1]}\nname = {name}\n{self.settings}"
        self.members.append(Member(self.work / name, devices, fleet if joins else ""))
        self.members[-1].start()
        return self.members[-1]

    def await_acquaintance(self) -> None:
        others = len(self.members) - 1
        wait_for(
            "all know each other",
            lambda: all(len(m.fleet()["hosts"]) == others for m in self.members),
        )


def sleeping_job(number: int, milliseconds: list[int]) -> dict[str, Any]:
    """Each number is another workload. Configs sleep for so long; the first is the default."""
    return {
        "task": {
            "name": "nap",
            "source": "nap.c",
            "entry": "nap",
            "shape": {"n": 1},
            "params": {"MS": milliseconds},
            "default": {"MS": milliseconds[0]},
            "args": [{"name": "y", "type": "int32", "size": "n", "access": "readwrite"}],
            "files": {
                "nap.c": "#include <unistd.h>\nvoid nap(int *y) { usleep(MS * 1000); ++*y; }"
            },
        },
        "shape": {"n": number},
        "cache": "warm",
        "trials": len(milliseconds),
        "spread": True,
    }
