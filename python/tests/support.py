"""For the tests, and for the programs that they start: a simulated clock, and a log of runs."""

import json
import os
import subprocess
import threading
from pathlib import Path

from autotuned import calls


class Clock(threading.local):
    now = 0.0

    def perf_counter(self):
        self.now += 1e-4
        return self.now


clock = calls.time = Clock()


def spend(milliseconds):
    clock.now += milliseconds / 1000


def record(what):
    with open("runs", "a") as log:
        log.write(json.dumps([os.getpid(), what]) + "\n")


def recorded():
    """What was recorded since the last call, by any process."""
    log = Path("runs")
    lines = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return [json.loads(line)[1] for line in lines]


def jobs():
    return json.loads(subprocess.check_output(["autotune", "jobs", "--json"]))["jobs"]
