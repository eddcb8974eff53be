"""Ask and tell, as an iterator."""

import contextlib
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

from .answer import Answer, Config
from .connection import Connection
from .errors import Error
from .job import Job, Lease, failure
from .space import Constraint, Shape, Space
from .workload import Workload

# The engine would otherwise end a job whose trials take over an hour.
IDLE_TIMEOUT = "168h"


class Trial:
    """A config to measure. Call `tell` or `fail` before taking the next."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._value: float | None = None
        self._failure: dict[str, Any] | None = None

    def __repr__(self) -> str:
        return f"Trial({self.config!r})"

    def tell(self, value: float) -> None:
        """Its time in seconds, or its figure if the goal is not time."""
        if not math.isfinite(value):
            self.fail(f"its result is {value}")
        else:
            self._value, self._failure = float(value), None

    def fail(
        self, reason: object, status: Literal["compile", "crash", "timeout", "wrong"] = "crash"
    ) -> None:
        """A wrong config is never tried or given again, until the version changes."""
        self._value, self._failure = None, failure(status, str(reason))


class Search:
    """Iterate over it for the trials, and then read `best`."""

    def __init__(self, workload: Workload, options: Mapping[str, Any]) -> None:
        self._workload = workload
        self._options = options
        self._best: Answer | None = None

    @property
    def best(self) -> Answer:
        """After a loop that was left early, this is the best so far."""
        if self._best is None:
            with Connection() as connection:
                if answer := self._workload.look_up(connection):
                    return answer
            raise Error("no trial has succeeded yet", "no_answer")
        return self._best

    def __iter__(self) -> Iterator[Trial]:
        with Connection() as connection, Job(connection, self._workload, self._options) as job:
            for lease in job.leases():
                if lease.get("step") == "prepare":
                    job.tell(lease, {})
                else:
                    yield from self._serve(job, lease)
            self._best = job.best()

    def _serve(self, job: Job, lease: Lease) -> Iterator[Trial]:
        is_race = "order" in lease
        configs = [lease["configs"][at] for at in lease["order"]] if is_race else [lease["config"]]
        values: list[float] = []
        for config in configs:
            trial = Trial(self._workload.space.decode(config))
            try:
                yield trial
            except GeneratorExit:
                # The loop was left, but what it told still counts.
                if not is_race:
                    with contextlib.suppress(Error):
                        job.tell(lease, self._result(trial))
                raise
            result = self._result(trial)
            if trial._value is None or not is_race:
                job.tell(lease, {**result, "results": values} if is_race else result)
                return
            values.append(trial._value)
        job.tell(lease, {"results": values})

    def _result(self, trial: Trial) -> dict[str, Any]:
        if trial._value is not None:
            return {"seconds" if self._workload.goal == "time" else "figure": trial._value}
        if trial._failure is None:
            raise Error(f"{trial} got neither tell() nor fail()", "bad_input")
        return trial._failure


def search(
    name: str,
    params: Mapping[str, Iterable[Any]],
    *,
    default: Mapping[str, Any] | None = None,
    constraints: Constraint | Iterable[Constraint] = (),
    shape: Shape | None = None,
    goal: Literal["time", "minimise", "maximise"] = "time",
    version: str = "",
    target: str | None = None,
    trials: int | None = None,
    budget: float | str | None = None,
    strategy: str | None = None,
    seed: int | None = None,
    retune: bool = False,
    race: bool = False,
) -> Search:
    """A search whose configs you measure. Stored trials are reused until `version` changes.

    With `race`, a config comes up several times, in turns with others, which cancels drift.
    """
    space = Space(params, default, constraints)
    options = {
        "trials": trials,
        "budget": budget,
        "strategy": strategy,
        "seed": seed,
        "retune": retune,
        "race": race,
        "idle_timeout": IDLE_TIMEOUT,
    }
    return Search(Workload(name, version, space, shape or {}, target, goal), options)
