"""Wall time to 95% of the best known speed, live, beside Kernel Tuner."""

import argparse
import contextlib
import json
import math
import multiprocessing
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from recordings import Config, Recording

GOAL = 0.95
HOPELESS = 0.75  # of the best, in the recording
POLL_SECONDS = 0.1
STRATEGIES = ("simulated_annealing", "genetic_algorithm", "bayes_opt")

# Kernel Tuner wants a C function to time itself, and takes it for C++ unless it sees these words.
TIMER = """
/* extern "C" */
#include <time.h>
float timed(const float *a, const float *b, float *c)
{
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	gemm(a, b, c);
	clock_gettime(CLOCK_MONOTONIC, &end);
	return (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6;
}
"""


# Each config that a tuner would have answered with, and from when.
Leaders = list[tuple[float, Config]]


class Over(Exception):
    pass


class Contest:
    """A space that bench/search/record-spaces has measured whole."""

    def __init__(self, folder: Path, limit: float) -> None:
        self.recording = Recording.load(folder / "host.json")
        self.limit = limit
        self.task = folder.parent / "kernels" / "gemm" / f"{folder.name}.task"
        self.shape: dict[str, int] = self.recording.document["shape"]
        self.on_opencl = folder.name.endswith("opencl")
        self.words = [f"{name}={size}" for name, size in self.shape.items()]
        self.words += ["--device", "opencl:0" if self.on_opencl else "cpu"]

    def source(self) -> str:
        text = autotune("get", "gemm", *self.words, "--format", "source")
        return re.sub(rf"^#define ({'|'.join(self.recording.names)}) .*\n", "", text, flags=re.M)

    def groups(self, config: Config) -> tuple[int, ...]:
        rows = math.ceil(self.shape["m"] / (config["WY"] * config["MR"]))
        columns = math.ceil(self.shape["n"] / (config["WX"] * config["NV"] * config["VW"]))
        return (rows, columns) if config["ROWS_FIRST"] else (columns, rows)


def autotune(*words: str) -> str:
    return subprocess.run(["autotune", *words], check=True, capture_output=True, text=True).stdout


def race_ours(contest: Contest, seed: int) -> Leaders:
    start = time.monotonic()
    limits = ["--trials", "100000", "--seed", str(seed), "--cache", "warm", "--detach"]
    job = autotune("tune", str(contest.task), *contest.words, *limits).strip()
    leaders: Leaders = []
    try:
        while time.monotonic() - start < contest.limit:
            time.sleep(POLL_SECONDS)
            leader = json.loads(autotune("jobs", "--json"))["jobs"][0].get("leader")
            if leader and not (leaders and leaders[-1][1] == leader["config"]):
                leaders.append((time.monotonic() - start, leader["config"]))
        return leaders
    finally:
        autotune("cancel", job)


def race_peer(contest: Contest, seed: int, strategy: str) -> Leaders:
    """Its clock starts after Python has, and it checks no output."""
    import kernel_tuner
    import numpy

    random.seed(seed)
    numpy.random.seed(seed)
    m, n, k = (contest.shape[name] for name in "mnk")
    arrays = [numpy.random.rand(size).astype(numpy.float32) for size in (m * k, k * n, m * n)]
    source = Path("gemm.cl" if contest.on_opencl else "gemm.c")
    source.write_text(contest.source() + ("" if contest.on_opencl else TIMER))
    options: dict[str, Any] = (
        {"lang": "OpenCL", "block_size_names": ["WX", "WY"], "grid_div_x": [], "grid_div_y": []}
        if contest.on_opencl
        else {"lang": "C", "compiler": "gcc", "compiler_options": ["-O2", "-march=native"]}
    )
    fastest = math.inf
    leaders: Leaders = []

    def note(result: Config) -> int:
        nonlocal fastest
        elapsed = time.monotonic() - start
        if elapsed > contest.limit:
            raise Over
        if result["time"] < fastest:
            fastest = result["time"]
            leaders.append((elapsed, {name: int(result[name]) for name in contest.recording.names}))
        return 0

    start = time.monotonic()
    with contextlib.suppress(Over):
        kernel_tuner.tune_kernel(
            "gemm" if contest.on_opencl else "timed",
            str(source),
            contest.groups if contest.on_opencl else 1,
            arrays,
            contest.recording.document["tune_params"],
            restrictions=contest.recording.allows,
            strategy=strategy,
            strategy_options={"max_fevals": 200},
            metrics={"noted": note},
            quiet=True,
            **options,
        )
    return leaders


@contextlib.contextmanager
def nothing_remembered() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as work, contextlib.chdir(work):
        os.environ.update(AUTOTUNE_STORE=f"{work}/store", POCL_CACHE_DIR=f"{work}/pocl")
        os.environ.update(PYOPENCL_NO_CACHE="1", PYTHONWARNINGS="ignore")
        yield


def race(contest: Contest, seed: int, tuner: str) -> Leaders:
    with nothing_remembered():
        if tuner == "ours":
            return race_ours(contest, seed)
        with multiprocessing.get_context("spawn").Pool(1) as fresh:
            return fresh.apply(race_peer, (contest, seed, tuner))


def judge(contest: Contest, configs: list[Config]) -> dict[str, float]:
    """Their fractions of the best speed. Each races the same rival, so no chain of ratios errs."""
    speeds = {}
    with nothing_remembered():
        for text, config in {json.dumps(config): config for config in configs}.items():
            if contest.recording.fraction(config) > HOPELESS:
                words = [*contest.words, "--config", text, "--cache", "warm", "--json"]
                speeds[text] = json.loads(autotune("bench", "gemm", *words))["result"]["speedup"]
    return {text: speed / max(speeds.values()) for text, speed in speeds.items()}


def seconds_to_goal(leaders: Leaders, fractions: dict[str, float], limit: float) -> float:
    good = (when for when, config in leaders if fractions.get(json.dumps(config), 0) >= GOAL)
    return min([*good, limit])


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/search/live")
    parser.add_argument("folder", type=Path, help="one that bench/search/record-spaces wrote")
    parser.add_argument("--seeds", type=int, default=7)
    parser.add_argument("--limit", type=float, default=10, help="seconds for each run")
    args = parser.parse_args()
    contest = Contest(args.folder.resolve(), args.limit)
    runs: dict[str, list[Leaders]] = {tuner: [] for tuner in ("ours", *STRATEGIES)}
    for seed in range(1, args.seeds + 1):
        for tuner, own in runs.items():
            own.append(race(contest, seed, tuner))
    fractions = judge(
        contest, [config for own in runs.values() for run in own for _, config in run]
    )
    for tuner, own in runs.items():
        seconds = [seconds_to_goal(run, fractions, args.limit) for run in own]
        median, mean = statistics.median(seconds), statistics.fmean(seconds)
        print(
            f"{tuner:20} median {median:.1f} s, mean {mean:.1f} s:", *(f"{s:.1f}" for s in seconds)
        )


if __name__ == "__main__":
    main()
