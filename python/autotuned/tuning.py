"""Finds a workload's config: in the store, or else by one job that all its processes share."""

import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol

from . import gpu
from .answer import Answer, Config
from .claim import Claim
from .connection import Connection
from .errors import TrialError, describe, log
from .job import Job, Lease, cancel, failure
from .workload import Workload

SHORTEST_SECONDS = 1e-9

_warned: set[tuple[str, str]] = set()


class Runner(Protocol):
    """Runs configs in this process. A config's failure is a TrialError."""

    def prepare(self, config: Config) -> None:
        """Runs it once, untimed."""

    def time(self, config: Config) -> float:
        """The seconds of one call."""


def may_tune() -> bool:
    return os.environ.get("AUTOTUNE_MODE") != "lookup"


def warn(name: str, message: str) -> None:
    """Once, however many workloads it is true of."""
    if (name, message) not in _warned:
        _warned.add((name, message))
        log.warning("autotuned: %s: %s", name, message)


def warn_untuned(name: str, cause: BaseException) -> None:
    warn(name, f"not tuned, because {describe(cause)}")


def find(
    workload: Workload,
    open_runner: Callable[[], AbstractContextManager[Runner]],
    options: Mapping[str, Any],
) -> Answer | None:
    """None if nothing is stored and we may not tune. `options` are those of the job."""
    with Connection() as connection:
        if not may_tune():
            return workload.look_up(connection)
        with Claim(connection, workload) as claim:
            for alone in (False, True):
                claim.take(alone=alone)
                answer = workload.look_up(connection)
                if answer and answer.exact and claim.note.job is None:
                    return answer
            _clear_up(connection, claim, workload)
            with open_runner() as runner:
                with Job(connection, workload, {**options, "race": True}) as job:
                    _Driver(workload, runner, claim).drive(job)
                # What the other processes will find.
                return workload.look_up(connection) or job.best()


def _clear_up(connection: Connection, claim: Claim, workload: Workload) -> None:
    """After a holder that died. Its finished trials are stored, and the next job reuses them."""
    note = claim.note
    if note.running is not None:
        note.fatal.append(note.running)
        warn(workload.name, f"skipping {note.running}, which ended the process that tried it")
        note.running = None
        claim.save()
    # A daemon goes on waiting for the dead process, and holds the device's lock for it.
    if note.job is not None and connection.is_daemon:
        cancel(connection, note.job, workload)


class _Driver:
    def __init__(self, workload: Workload, runner: Runner, claim: Claim) -> None:
        self._space = workload.space
        self._default = self._space.encode(self._space.default_at(workload.shape))
        self._runner = runner
        self._claim = claim

    def drive(self, job: Job) -> None:
        self._claim.note.job = job.id
        self._claim.save()
        for lease in job.leases():
            job.tell(lease, self._serve(lease))
        job.best()
        self._claim.note.job = None
        self._claim.save()

    def _serve(self, lease: Lease) -> dict[str, Any]:
        if lease["step"] == "check":
            return failure("launch", "Python has no arguments of another shape")
        configs = [lease["configs"][at] for at in lease["order"]]
        times: list[float] = []
        try:
            if lease["step"] == "prepare":
                self._run(self._runner.prepare, configs[0])
                return {}
            for config in configs:
                times.append(max(self._run(self._runner.time, config), SHORTEST_SECONDS))
        except TrialError as error:
            return {**failure(error.status, str(error)), "results": times}
        return {"results": times}

    def _run(self, step: Callable[[Config], Any], tokens: Config) -> Any:
        """The note blames the config while it runs, and for good if the process cannot go on."""
        if tokens in self._claim.note.fatal:
            raise TrialError("crash", "it ended the process that tried it")
        # The program would have run the default anyway.
        self._blame(None if tokens == self._default else tokens)
        try:
            result = step(self._space.decode(tokens))
        except (SystemExit, gpu.LostError):
            raise
        except BaseException:
            self._blame(None)
            raise
        self._blame(None)
        return result

    def _blame(self, tokens: Config | None) -> None:
        self._claim.note.running = tokens
        self._claim.save()
