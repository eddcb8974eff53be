"""How often processes that miss together end on one config.

Each process has a different config that is fastest for it, so on their own they would disagree.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import time
from collections import Counter
from multiprocessing.synchronize import Barrier

from engines import ENGINES

import autotuned

PROCESSES = 8
CONFIGS = 4
# A process gives its choice as its exit status, clear of those that mean a fault.
FIRST_STATUS = 10

favourite = 0


@autotuned.autotune({"choice": range(CONFIGS)}, shape=lambda run: {"run": run})
def work(run: int, *, choice: int) -> None:
    time.sleep(0.0002 if choice == favourite else 0.001)


def rank(number: int, run: int, start: Barrier) -> None:
    global favourite
    favourite = (number + run) % CONFIGS
    start.wait()
    os._exit(FIRST_STATUS + work.config_for(run)["choice"])


def choices(run: int) -> set[int]:
    context = multiprocessing.get_context("fork")
    start = context.Barrier(PROCESSES)
    ranks = [context.Process(target=rank, args=(n, run, start)) for n in range(PROCESSES)]
    for each in ranks:
        each.start()
    for each in ranks:
        each.join()
    return {(each.exitcode or 0) - FIRST_STATUS for each in ranks}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/python/run agreement")
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    for engine in ENGINES:
        with engine() as environment:
            os.environ.update(environment)
            outcomes = [choices(run + 1) for run in range(runs)]
            jobs = json.loads(subprocess.check_output(["autotune", "jobs", "--json"]))["jobs"]
        winners = Counter(min(each) for each in outcomes if len(each) == 1 and min(each) >= 0)
        print(
            f"{engine.__name__}: {winners.total()} of {runs} runs agree, with {len(jobs)} jobs;"
            f" the winners are {dict(winners)}"
        )


if __name__ == "__main__":
    main()
