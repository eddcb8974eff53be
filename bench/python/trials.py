"""The trials that it takes to come within .95 of a recording's optimum, here and with Optuna.

Only distinct configs of the recording count. Optuna pays nothing for proposing one again, or
one that breaks a constraint, and is told that the latter is slower than any other.
"""

import argparse
import os
import statistics
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from recordings import Config, Recording

import autotuned

GOAL = 0.95
# A search that has not arrived after so many proposals counts as if it had.
MOST_PROPOSALS = 500


def values_of(recording: Recording) -> dict[str, list[int]]:
    values: dict[str, list[int]] = recording.document["tune_params"]
    return values


def ours(recording: Recording, seed: int) -> Iterator[Config]:
    with tempfile.TemporaryDirectory() as store:
        os.environ["AUTOTUNE_STORE"] = store
        for trial in autotuned.search(
            "recording",
            values_of(recording),
            constraints=lambda config: recording.allows(config),
            trials=MOST_PROPOSALS,
            seed=seed,
        ):
            yield trial.config
            if milliseconds := recording.times[recording.key(trial.config)]:
                trial.tell(milliseconds / 1000)
            else:
                trial.fail("it failed when it was recorded")


def tpe(recording: Recording, seed: int, ordered: bool) -> Iterator[Config]:
    """Optuna's default sampler, with each parameter as a category or as a place in its list."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    worst = 2 * max(filter(None, recording.times.values()))
    for _ in range(MOST_PROPOSALS):
        trial = study.ask()
        config = {
            name: values[trial.suggest_int(name, 0, len(values) - 1)]
            if ordered
            else trial.suggest_categorical(name, values)
            for name, values in values_of(recording).items()
        }
        if recording.allows(config):
            yield config
        study.tell(trial, recording.times.get(recording.key(config)) or worst)


SEARCHES: dict[str, Callable[[Recording, int], Iterator[Config]]] = {
    "autotuned": ours,
    "optuna": partial(tpe, ordered=False),
    "optuna-ordered": partial(tpe, ordered=True),
}


def trials_needed(recording: Recording, configs: Iterator[Config]) -> tuple[int, bool]:
    """And whether it arrived."""
    tried = set()
    for config in configs:
        tried.add(recording.key(config))
        if recording.fraction(config) >= GOAL:
            return len(tried), True
    return len(tried), False


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/python/run trials")
    parser.add_argument("search", choices=SEARCHES)
    parser.add_argument("recordings", type=Path, nargs="+", help="Kernel Tuner caches")
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    runs = []
    for path in args.recordings:
        recording = Recording.load(path)
        new = [
            trials_needed(recording, SEARCHES[args.search](recording, seed))
            for seed in range(1, args.seeds + 1)
        ]
        counts = (f"{count}{'' if arrived else '+'}" for count, arrived in new)
        print(f"{path.parent.name}/{path.name}:", *counts, flush=True)
        runs += new
    needed = [count for count, _ in runs]
    print(
        f"median {statistics.median(needed)}, mean {statistics.fmean(needed):.1f};"
        f" {sum(arrived for _, arrived in runs)} of {len(runs)} arrived"
    )


if __name__ == "__main__":
    main()
