"""A real daemon, things to ask of it, and a ledger of what it acknowledged."""

import http.client
import http.server
import json
import os
import shutil
import socket
import subprocess
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 60
TARGET = "cuda -model=made-up"
KERNEL = {
    "name": "count",
    "source": "count.c",
    "entry": "count",
    "shape": {"n": 1},
    "params": {"P": "range(1, 50)"},
    "default": {"P": 1},
    "args": [{"name": "y", "type": "int32", "size": "n", "access": "readwrite"}],
    "files": {"count.c": "void count(int *y) { for (volatile int i = P * P; i; i--); ++*y; }"},
}
EXTERNAL = {
    "name": "told",
    "backend": "external",
    "shape": {"n": 1},
    "params": {"P": "range(1, 50)"},
    "default": {"P": 1},
}


class BrokenPromise(Exception):
    """Something acknowledged is gone, an answer is wrong, or the daemon crashed."""


class Refusal(Exception):
    """The daemon gave an error, or no reply."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise BrokenPromise(otherwise)


def log_lines(name: str, count: int, mark: int) -> list[str]:
    """AutoTVM records of the workloads [name, 0] and up, whose one knob is the mark."""
    config = json.dumps({"index": 0, "code_hash": None, "entity": [["mark", "ot", mark]]})
    return [
        f'{{"input": ["{TARGET}", "{name}", [{size}], {{}}], "config": {config}, '
        '"result": [[0.5], 0, 1, 1], "version": 0.2}'
        for size in range(count)
    ]


def start_mirror(records: int) -> str:
    """Serves any version of a package, as pulled_vN.0.log, on loopback."""

    class Mirror(http.server.BaseHTTPRequestHandler):
        def handle(self) -> None:
            try:
                super().handle()
            except OSError:
                return

        def do_GET(self) -> None:
            version = int(self.path.removeprefix("/pulled_v").removesuffix(".0.log"))
            body = "\n".join(log_lines("pulled", records, version)).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            return

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def fetch(at: Path, method: str, path: str, body: bytes | None) -> bytes:
    connection = http.client.HTTPConnection("localhost")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.settimeout(PATIENCE_SECONDS)
    try:
        connection.sock.connect(str(at))
        connection.request(method, path, body)
        reply = connection.getresponse()
        content = reply.read()
    except TimeoutError as error:
        raise BrokenPromise(f"{method} {path} hangs") from error
    except (OSError, http.client.HTTPException) as error:
        raise Refusal(f"{method} {path}: {error}") from error
    finally:
        connection.close()
    if reply.status >= 500:
        raise Refusal(f"{method} {path}: {content!r}")
    require(reply.status < 300, f"{method} {path} is blamed on its sender: {content!r}")
    return content


class Daemon:
    def __init__(self, work: Path, **variables: str) -> None:
        self.work = work
        self.store = work / "store"
        self.process: subprocess.Popen[bytes] | None = None
        self.environment = {
            name: value for name, value in os.environ.items() if "proxy" not in name.lower()
        }
        # OpenCL is slow to look for, and no job here uses it.
        self.environment |= {"OCL_ICD_VENDORS": str(work), "TOPHUB_LOCATION": "", **variables}
        (work / "config").write_text(f"[measure]\nlock_dir = {work}\n")

    def start(self) -> bool:
        """False if it ended instead."""
        (self.work / "socket").unlink(missing_ok=True)
        with (self.work / "log").open("w") as log:
            self.process = subprocess.Popen(
                ["autotuned", "--store", "store", "--socket", "socket", "--config", "config"],
                cwd=self.work,
                env=self.environment,
                stderr=log,
            )
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.process.poll() is None and "listening on" not in self.log():
            require(time.monotonic() < deadline, "the daemon hangs as it starts")
            time.sleep(0.002)
        return self.process.poll() is None

    def restart(self) -> None:
        self.kill()
        require(self.start(), f"the store does not open: {self.log()}")

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def forget(self) -> None:
        self.kill()
        shutil.rmtree(self.store, ignore_errors=True)

    def log(self) -> str:
        return (self.work / "log").read_text()

    def fetch(self, method: str, path: str, body: bytes | None = None) -> bytes:
        return fetch(self.work / "socket", method, f"/v1/{path}", body)

    def call(self, method: str, path: str, body: Any = None) -> Any:
        return json.loads(self.fetch(method, path, json.dumps(body).encode() if body else None))


class Ledger:
    """Each activity notes what the daemon acknowledged, and verify() holds it to that."""

    def __init__(self, daemon: Daemon, mirror: str, records: int, trials: int) -> None:
        self.daemon, self.mirror, self.records, self.trials = daemon, mirror, records, trials
        self.serial = 0
        self.jobs: dict[int, Any] = {}
        self.told: dict[int, list[tuple[Any, float]]] = {}
        self.unfinished: dict[str, int] = {}
        self.imports: dict[str, bool] = {}  # whether each that was sent is known to be there
        self.versions = {"pulled": 0, "installed": 0}

    def next_serial(self) -> int:
        self.serial += 1
        return self.serial

    def note(self, job: Any) -> Any:
        self.jobs[job["id"]] = job
        return job

    def submit(self, task: Any) -> int:
        order = {"task": task, "shape": {"n": self.next_serial()}, "trials": self.trials}
        order |= {"strategy": "random", "seed": 1, "cache": "warm"}
        if task is EXTERNAL:
            del order["cache"]
        return int(self.note(self.daemon.call("POST", "jobs", order))["id"])

    def resume_or_submit(self, task: Any) -> int:
        if task["name"] not in self.unfinished:
            self.unfinished[task["name"]] = self.submit(task)
        return self.unfinished[task["name"]]

    def follow(self, number: int) -> Any:
        job = self.jobs[number]
        deadline = time.monotonic() + PATIENCE_SECONDS
        while job["state"] in ("queued", "running"):
            require(time.monotonic() < deadline, f"job {number} never ends")
            self.daemon.call("GET", f"jobs/{number}?wait=1&after={job['tried']}")
            job = self.note(self.daemon.call("GET", f"jobs/{number}"))
        self.unfinished = {name: n for name, n in self.unfinished.items() if n != number}
        if job["state"] != "done":
            require(job["error"]["code"] != "bad_input", f"a job is blamed on its sender: {job}")
            raise Refusal(f"job {number}: {job['error']}")
        return job

    def finish_search(self, number: int) -> None:
        job = self.follow(number)
        require(job["tried"] >= self.trials and job["best"], f"a job is done too soon: {job}")

    def tune(self) -> None:
        self.finish_search(self.resume_or_submit(KERNEL))

    def tell(self) -> None:
        number = self.resume_or_submit(EXTERNAL)
        order = {"job": number, "lease": "50ms"}
        while (reply := self.daemon.call("POST", "leases", order))["state"] != "over":
            for lease in reply["leases"]:
                seconds = 1 / lease["config"]["P"]
                if self.daemon.call("POST", f"leases/{lease['id']}", {"seconds": seconds})["kept"]:
                    self.told.setdefault(number, []).append((lease["config"], seconds))
        self.finish_search(number)

    def cancel(self) -> None:
        number = self.submit(EXTERNAL)
        job = self.note(self.daemon.call("DELETE", f"jobs/{number}"))
        require(job.get("cancel_requested") or job["state"] == "failed", f"not cancelled: {job}")

    def upload(self, path: str, name: str, mark: int) -> None:
        body = "\n".join(log_lines(name, self.records, mark)).encode()
        report = json.loads(self.daemon.fetch("POST", path, body))
        require(report["imported"] == self.records and not report["bad"], f"{path}: {report}")

    def import_log(self) -> None:
        name = f"imported{self.next_serial()}"
        self.imports[name] = False
        self.upload("import", name, 0)
        self.imports[name] = True

    def install(self) -> None:
        version = self.next_serial()
        self.upload(f"packages?file=installed_v{version}.0.log", "installed", version)
        self.versions["installed"] = version

    def pull(self) -> None:
        version = self.next_serial()
        order = {"kind": "pull", "from": self.mirror, "names": [f"pulled_v{version}.0"]}
        self.follow(self.note(self.daemon.call("POST", "jobs", order))["id"])
        self.versions["pulled"] = version

    def verify_job(self, seen: Any) -> None:
        job = self.daemon.call("GET", f"jobs/{seen['id']}")
        lost = f"job {job['id']} has lost something: it was {seen}, and is {job}"
        require(job["trials"][: len(seen["trials"])] == seen["trials"], lost)
        require(job["created"] == seen["created"], lost)
        require(job.get("cancel_requested") or not seen.get("cancel_requested"), lost)
        require(seen["state"] in ("queued", "running", job["state"]), lost)
        results = [(trial["config"], trial["seconds"]) for trial in job["trials"]]
        require(all(told in results for told in self.told.get(job["id"], [])), lost)
        # No config here fails, and a fault of the host is no trial. A lease may expire, though.
        statuses = {trial["status"] for trial in job["trials"] if not trial.get("reported")}
        require(statuses <= {"ok"}, f"a fault was stored as a trial: {job}")

    def verify_records(self) -> None:
        """Imports and packages are whole or absent, and present if acknowledged."""
        stored = Counter(self.daemon.fetch("GET", "export?format=autotvm").decode().splitlines())
        expected: Counter[str] = Counter()
        for name, was_there in self.imports.items():
            lines = log_lines(name, self.records, 0)
            self.imports[name] = was_there or lines[0] in stored
            expected.update(lines if self.imports[name] else [])
        for name, known in self.versions.items():
            for version in range(known, self.serial + 1):
                if log_lines(name, 1, version)[0] in stored:
                    self.versions[name] = version
            if self.versions[name]:
                expected.update(log_lines(name, self.records, self.versions[name]))
        require(not expected - stored, f"records are lost, such as {[*expected - stored][:1]}")
        require(not stored - expected, f"records are astray, such as {[*stored - expected][:1]}")

    def verify(self) -> None:
        for seen in self.jobs.values():
            self.verify_job(seen)
        self.verify_records()
        findings = self.daemon.call("GET", "check")
        require(findings["sound"], f"the store is damaged: {findings['faults']}")

    def tally(self) -> Counter[str]:
        return Counter(
            {
                "jobs": len(self.jobs),
                "trials": sum(len(job["trials"]) for job in self.jobs.values()),
                "told results": sum(map(len, self.told.values())),
                "imports": sum(self.imports.values()),
                "pulls": sum(
                    j["kind"] == "pull" and j["state"] == "done" for j in self.jobs.values()
                ),
            }
        )
