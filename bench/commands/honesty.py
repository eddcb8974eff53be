"""Tunes a real command with twelve configs many times, each time from an empty store."""

import argparse
import json
import math
import os
import random
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CONFIGS = 12
STEPS = 1_500_000
TRUTH_PAIRS = 500


@dataclass(frozen=True)
class Condition:
    drifts: bool
    jobs_per_core: int  # each has a lock of its own, so the others are its load


CONDITIONS = {
    "steady": Condition(drifts=False, jobs_per_core=1),
    "drift": Condition(drifts=True, jobs_per_core=1),
    "load": Condition(drifts=False, jobs_per_core=3),
}


def command(work: Path, steps: str, condition: Condition) -> list[str]:
    return [str(work / "work"), steps] + ["drift"] * condition.drifts


def tune(work: Path, condition: Condition, better: int | None) -> dict[str, Any]:
    """The configs differ in their last digits, which tell them apart and cost no time."""
    values = [(STEPS * 9 // 10 if i == better else STEPS) + i for i in range(CONFIGS)]
    with tempfile.TemporaryDirectory(dir=work) as folder:
        settings = Path(folder, "settings")
        settings.write_text(f"[measure]\nlock_dir = {folder}\n")
        words = ["autotune", "tune", "--name", "work", "--json", "-q", "--store", f"{folder}/store"]
        words += ["--param", "N=" + ",".join(map(str, values)), "--default", f"N={values[0]}"]
        printed = subprocess.check_output(
            [*words, "--", *command(work, "{N}", condition)],
            env=os.environ | {"AUTOTUNE_CONFIG": str(settings)},
        )
    job: dict[str, Any] = json.loads(printed)
    job["winner"] = values.index(job["best"]["config"]["N"])
    return job


def wall_time(words: list[str]) -> float:
    start = time.perf_counter()
    os.waitpid(os.posix_spawn(words[0], words, {}), 0)
    return time.perf_counter() - start


def true_speedup(work: Path, condition: Condition) -> float:
    """Starting a process takes time too, so a tenth fewer steps gain a little less than 1/0.9."""
    pair = [command(work, str(steps), condition) for steps in (STEPS, STEPS * 9 // 10)]
    logs = []
    for turn in range(TRUTH_PAIRS):
        times = {i: wall_time(pair[i]) for i in (turn % 2, 1 - turn % 2)}
        logs.append(math.log(times[0] / times[1]))
    return math.exp(statistics.median(logs))


def holds(job: dict[str, Any], truth: float) -> bool:
    low, high = job["best"]["speedup_interval"] or (math.inf, 0)
    return bool(low <= truth <= high)


def tune_until(work: Path, condition: Condition, deadline: float) -> list[dict[str, Any]]:
    jobs: list[dict[str, Any]] = []
    while time.monotonic() < deadline:
        better = random.randrange(1, CONFIGS) if len(jobs) % 2 else None
        jobs.append(tune(work, condition, better) | {"better": better})
    return jobs


def report(work: Path, name: str, seconds: float) -> None:
    condition = CONDITIONS[name]
    truth = true_speedup(work, condition)
    width = condition.jobs_per_core * len(os.sched_getaffinity(0))
    deadline = time.monotonic() + seconds
    with ThreadPoolExecutor(width) as pool:
        futures = [pool.submit(tune_until, work, condition, deadline) for _ in range(width)]
    jobs = [job for future in futures for job in future.result()]
    equal = [job for job in jobs if job["better"] is None]
    unequal = [job for job in jobs if job["better"] is not None]
    found = [job for job in unequal if job["winner"] == job["better"]]
    stayed = sum(job["winner"] == 0 for job in equal)
    print(
        f"{name}: the default stayed in {stayed} of {len(equal)} jobs, "
        f"and {sum(holds(job, 1) for job in equal)} intervals held 1; "
        f"the better config was found in {len(found)} of {len(unequal)}, "
        f"and {sum(holds(job, truth) for job in found)} intervals held {truth:.4f}; "
        f"a job took {statistics.median(job['elapsed'] for job in jobs):.1f} s"
    )
    print("  intervals:", *(job["best"]["speedup_interval"] for job in unequal), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seconds", type=float, default=600, help="for each condition")
    parser.add_argument("conditions", nargs="*", metavar="CONDITION", help=", ".join(CONDITIONS))
    arguments = parser.parse_intermixed_args()
    for name in arguments.conditions or CONDITIONS:
        report(arguments.work, name, arguments.seconds)


if __name__ == "__main__":
    main()
