"""An external task's job: the engine says what to measure, and we tell it the results."""

import contextlib
import time
from collections.abc import Iterator, Mapping
from typing import Any

from .answer import Answer
from .connection import Connection
from .errors import Error
from .progress import Progress
from .workload import Workload

Lease = dict[str, Any]

MAX_REASON = 1000
RETRY_SECONDS = 0.01


def failure(status: str, reason: str) -> dict[str, Any]:
    """What to tell of a failed trial. JSON has no room for NUL or half a character."""
    text = reason[:MAX_REASON].replace("\0", "").encode(errors="replace").decode()
    return {"status": status, "reason": text}


def cancel(connection: Connection, job: int, workload: Workload) -> None:
    """Only if it is that workload's: the daemon may have another store by now."""
    with contextlib.suppress(Error):
        status = connection.call("GET", f"/v1/jobs/{job}")
        request = workload.request
        if (status.get("task"), status.get("shape")) == (request["task"]["name"], request["shape"]):
            connection.call("DELETE", f"/v1/jobs/{job}")


class Job:
    """Leaving its `with` cancels it, unless it is over."""

    def __init__(
        self, connection: Connection, workload: Workload, options: Mapping[str, Any]
    ) -> None:
        """`options` are fields of the request, or None."""
        space, shape = workload.space, workload.shape
        request = {**workload.request, **options, "configs": space.configs_to_json(shape)}
        request["task"]["default"] = space.encode(space.default_at(shape))
        request = {key: value for key, value in request.items() if value is not None}
        self._connection = connection
        self._workload = workload
        self._status = connection.call("POST", "/v1/jobs", request)
        self._reply: dict[str, Any] = {}
        self._progress = Progress(workload.name)
        self.id: int = self._status["id"]

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *exception: object) -> None:
        self._progress.__exit__(*exception)
        if self._status["state"] in ("queued", "running"):
            cancel(self._connection, self.id, self._workload)

    def leases(self) -> Iterator[Lease]:
        """Tell the result of each before taking the next."""
        while self._reply.get("state") != "over":
            if self._reply.get("state") == "leased":
                yield self._reply["leases"][0]
                continue
            if self._reply.get("state") == "wait":
                time.sleep(RETRY_SECONDS)
            self._post("/v1/leases", {"job": self.id})

    def tell(self, lease: Lease, result: Mapping[str, Any]) -> None:
        self._post(f"/v1/leases/{lease['id']}", result)

    def best(self) -> Answer:
        if self._status["state"] != "done":
            error = self._status.get("error") or {"message": f"job {self.id} was cancelled"}
            raise Error(error["message"], error.get("code", "failed"))
        return self._workload.answer(self._status["best"])

    def _post(self, route: str, body: Mapping[str, Any]) -> None:
        self._reply = self._connection.call("POST", route, body)
        self._status = self._reply["job"]
        self._progress.show(_summary(self._status))


def _summary(status: Mapping[str, Any]) -> str:
    limits = [limit for limit in (status["limits"]["trials"], status["space_size"]) if limit]
    parts = [f"{status['tried']}{f'/{min(limits)}' if limits else ''} trials"]
    if status["failed"]:
        parts.append(f"{status['failed']} failed")
    if speedup := (status.get("leader") or {}).get("speedup"):
        parts.append(f"best {speedup:.2f}x")
    return ", ".join(parts)
