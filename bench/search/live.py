"""Wall time to 95% of the best known speed, live, beside Kernel Tuner."""

import argparse
import contextlib
import importlib
import json
import math
import multiprocessing
import os
import random
import statistics
import subprocess
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ledger import fetch
from live_judge import judge, make_arrays
from live_spaces import NAMES, Space, autotune, space_named
from recordings import Config

GOAL = 0.95
POLL_SECONDS = 0.025
TUNERS = ("ours", "simulated_annealing", "genetic_algorithm", "bayes_opt")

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


def race_ours(space: Space, seed: int, limit: float) -> Leaders:
    """Its clock starts before its daemon does."""
    task, socket = space.write_task(Path.cwd()), Path("socket").absolute()
    options = ["--trials", "100000", "--seed", str(seed), "--cache", "warm", "--detach"]
    leaders: Leaders = []
    start = time.monotonic()
    command = ["autotuned", "--store", "served", "--socket", str(socket)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as daemon:
        try:
            while not socket.exists() and daemon.poll() is None:
                time.sleep(0.002)
            job = autotune("tune", str(task), *space.words, *options, "--socket", str(socket))
            while time.monotonic() - start < limit:
                time.sleep(POLL_SECONDS)
                status = fetch(socket, "GET", f"/v1/jobs/{job.strip()}?after=100000", None)
                leader = json.loads(status).get("leader")
                if leader and not (leaders and leaders[-1][1] == leader["config"]):
                    leaders.append((time.monotonic() - start, leader["config"]))
        finally:
            daemon.terminate()
    return leaders


def race_peer(space: Space, seed: int, limit: float, strategy: str) -> Leaders:
    """Its clock starts after Python has, and it checks no output."""
    import kernel_tuner
    import numpy

    warnings.simplefilter("ignore")
    random.seed(seed)
    numpy.random.seed(seed)
    arrays = make_arrays(space)
    source = Path("gemm.cl" if space.on_opencl else "gemm.c")
    source.write_text(space.source() + ("" if space.on_opencl else TIMER))
    options: dict[str, Any] = (
        {"lang": "OpenCL", "block_size_names": ["WX", "WY"], "grid_div_x": [], "grid_div_y": []}
        if space.on_opencl
        else {"lang": "C", "compiler": "gcc", "compiler_options": ["-O2", "-march=native"]}
    )
    fastest = math.inf
    leaders: Leaders = []

    def note(result: Config) -> int:
        nonlocal fastest
        elapsed = time.monotonic() - start
        if elapsed > limit:
            raise Over
        if result["time"] < fastest:
            fastest = result["time"]
            leaders.append((elapsed, {name: int(result[name]) for name in space.params}))
        return 0

    start = time.monotonic()
    with contextlib.suppress(Over):
        kernel_tuner.tune_kernel(
            "gemm" if space.on_opencl else "timed",
            str(source),
            space.groups if space.on_opencl else 1,
            arrays,
            space.params,
            restrictions=space.constraints or None,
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
        os.environ.update(PYOPENCL_NO_CACHE="1")
        yield


def race(space: Space, seed: int, limit: float, tuner: str) -> Leaders:
    with nothing_remembered():
        if tuner == "ours":
            return race_ours(space, seed, limit)
        # This process has not started OpenCL, so each child finds nothing compiled or loaded.
        with multiprocessing.get_context("fork").Pool(1) as fresh:
            return fresh.apply(race_peer, (space, seed, limit, tuner))


def race_all(space: Space, path: Path, seeds: range, limit: float) -> None:
    # Importing is not part of the peer's time.
    for module in ("pyopencl", *(f"kernel_tuner.strategies.{name}" for name in TUNERS[1:])):
        importlib.import_module(module)
    for seed in seeds:
        for tuner in TUNERS:
            run = {"tuner": tuner, "limit": limit, "leaders": race(space, seed, limit, tuner)}
            with path.open("a") as runs:
                print(json.dumps(run), file=runs)


def report(space: Space, path: Path, rounds: int) -> None:
    runs = [json.loads(line) for line in path.read_text().splitlines()]
    configs = [space.default(), *(config for run in runs for _, config in run["leaders"])]
    distinct = list({tuple(config.items()): config for config in configs}.values())
    fractions = judge(space, distinct, path.with_suffix(".builds"), rounds)
    print(f"the built-in default has {fractions[0]:.2f} of the best speed")
    for tuner in TUNERS:
        seconds, reached = [], []
        for run in (run for run in runs if run["tuner"] == tuner):
            own = [(when, fractions[distinct.index(config)]) for when, config in run["leaders"]]
            seconds.append(min((when for when, share in own if share >= GOAL), default=math.inf))
            reached.append(own[-1][1] if own else 0)
        print(
            f"{tuner:20} median {statistics.median(seconds):.1f} s,",
            f"ending on {statistics.median(reached):.2f} of the best:",
            *(f"{each:.1f}" for each in seconds),
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/search/live")
    parser.add_argument("step", choices=("race", "judge"))
    parser.add_argument("space", choices=NAMES)
    parser.add_argument("folder", type=Path, help="where the runs are kept")
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--limit", type=float, default=10, help="seconds for each run")
    parser.add_argument("--rounds", type=int, default=40, help="of the judge")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    space, path = space_named(args.space), args.folder.resolve() / f"{args.space}.jsonl"
    if args.step == "race":
        race_all(space, path, range(args.first_seed, args.first_seed + args.seeds), args.limit)
    else:
        report(space, path, args.rounds)


if __name__ == "__main__":
    main()
