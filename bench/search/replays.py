"""The mean fraction of the optimum that a search reaches on recordings."""

import argparse
import copy
import json
import random
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from recordings import Config, Recording

HISTORY_TRIALS = 200
Trials = list[tuple[Config, float | None]]

load = cache(Recording.load)


def replay(path: Path, trials: int, seed: int, store: Path, strategy: str = "auto") -> Trials:
    words = [path, "--trials", trials, "--seed", seed, "--store", store, "--strategy", strategy]
    output = subprocess.check_output(["autotune", "replay", "--json", "--quiet", *map(str, words)])
    return [(trial["config"], trial["seconds"]) for trial in json.loads(output)["trials"]]


def rewritten(path: Path, work: Path, change: Callable[[float], float]) -> Path:
    document = copy.deepcopy(load(path).document)
    for record in document["cache"].values():
        if not isinstance(record["time"], str):
            record["time"] = change(record["time"])
    out = work / f"{path.name}.json"
    # Kernel Tuner takes a file for cut short unless its last two lines close "cache" and the whole.
    document["cache"] = document.pop("cache")
    out.write_text(json.dumps(document, indent=0))
    return out


def others(path: Path) -> list[Path]:
    return sorted(set(path.parent.glob("*.json*")) - {path})


def cold(path: Path, trials: int, seed: int, work: Path) -> Trials:
    return replay(path, trials, seed, work / "store")


def at_random(path: Path, trials: int, seed: int, work: Path) -> Trials:
    return replay(path, trials, seed, work / "store", "random")


def noisy(path: Path, trials: int, seed: int, work: Path) -> Trials:
    noise = random.Random(seed)
    blurred = rewritten(path, work, lambda time: time * noise.lognormvariate(0, 0.05))
    return cold(blurred, trials, seed, work)


def warm(path: Path, trials: int, seed: int, work: Path) -> Trials:
    for other in others(path):
        replay(other, HISTORY_TRIALS, seed, work / "store")
    return cold(path, trials, seed, work)


def misled(path: Path, trials: int, seed: int, work: Path) -> Trials:
    """After a machine on which the slowest configs of this one are the fastest."""
    replay(rewritten(path, work, lambda time: 1 / time), HISTORY_TRIALS, seed, work / "store")
    return cold(path, trials, seed, work)


def annealing(path: Path, trials: int, seed: int, work: Path) -> Trials:
    """Kernel Tuner's, which needs to know its budget, and so runs once for each."""
    import kernel_tuner
    import numpy

    recording = load(path)
    random.seed(seed)
    numpy.random.seed(seed)
    results, _ = kernel_tuner.tune_kernel(
        recording.document["kernel_name"],
        "__global__ void " + recording.document["kernel_name"] + "() {}",
        recording.document["problem_size"],
        [],
        recording.document["tune_params"],
        restrictions=recording.allows,
        cache=str(rewritten(path, work, float)),
        simulation_mode=True,
        strategy="simulated_annealing",
        strategy_options={"max_fevals": trials},
        quiet=True,
    )
    configs = {recording.key(result): result for result in results}
    return [(config, recording.times[key]) for key, config in configs.items()]


MODES = {mode.__name__: mode for mode in (cold, at_random, noisy, warm, misled, annealing)}


def answer_after(trials: Trials, count: int, recording: Recording) -> float:
    """The true speed of the config that seemed best, so that noise can cost the search."""
    timed = [(time, i) for i, (_, time) in enumerate(trials[:count]) if time]
    return recording.fraction(trials[min(timed)[1]][0]) if timed else 0


def run(mode: str, path: Path, budgets: list[int], seed: int) -> list[float]:
    fractions = []
    trials: Trials = []
    for budget in reversed(budgets):
        if not trials or mode == "annealing":
            with tempfile.TemporaryDirectory() as work:
                trials = MODES[mode](path, budget, seed, Path(work))
        fractions.append(answer_after(trials, budget, load(path)))
    return fractions[::-1]


def print_row(label: str, runs: list[list[float]]) -> None:
    means = (statistics.fmean(column) for column in zip(*runs, strict=True))
    print(f"{label:28}", *(f"{mean:6.3f}" for mean in means), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/search/replays")
    parser.add_argument("folder", type=Path, help="with a folder of caches for each kernel")
    parser.add_argument("modes", nargs="+", choices=MODES)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--trials", type=int, nargs="+", default=[5, 25, 50, 100, 200])
    args = parser.parse_args()
    paths = sorted(args.folder.glob("*/*.json*"))
    budgets = sorted(args.trials)
    print(f"{'trials':28}", *(f"{budget:6}" for budget in budgets))
    with ProcessPoolExecutor() as pool:
        for mode in args.modes:
            runs = [
                (path.parent.name, pool.submit(run, mode, path, budgets, seed))
                for path in paths
                for seed in range(1, args.seeds + 1)
            ]
            for kernel in sorted({name for name, _ in runs}):
                print_row(f"{mode}: {kernel}", [r.result() for name, r in runs if name == kernel])
            print_row(f"{mode}: all {len(paths)}", [r.result() for _, r in runs])


if __name__ == "__main__":
    main()
