"""Kills the daemon at random moments, and holds it to what it acknowledged."""

import argparse
import random
import statistics
import struct
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from ledger import BrokenPromise, Daemon, Ledger, Refusal, require, start_mirror

# A store is replaced after so many, or checking all of it each time would take ever longer.
KILLS_PER_STORE = 25
RECORDS = 150
TRIALS = 3
# An activity is repeated until the kill, which comes within so many times its usual duration.
WINDOW = 1.5

ACTIVITIES: dict[str, Callable[[Ledger], None]] = {
    "tuning": Ledger.tune,
    "ask and tell": Ledger.tell,
    "import": Ledger.import_log,
    "install": Ledger.install,
    "pull": Ledger.pull,
}


def duration_of(activity: Callable[[Ledger], None], ledger: Ledger) -> float:
    started = time.monotonic()
    activity(ledger)
    return time.monotonic() - started


def kill_during(ledger: Ledger, activity: Callable[[Ledger], None], delay: float) -> None:
    is_due = threading.Event()

    def kill() -> None:
        is_due.set()
        ledger.daemon.kill()

    timer = threading.Timer(delay, kill)
    timer.start()
    try:
        while True:
            activity(ledger)
    except Refusal as refusal:
        require(is_due.is_set(), f"before the kill: {refusal}")
    finally:
        timer.join()


def died_writing(store: Path) -> bool:
    """Its seal is then out of date."""
    *_, changed = struct.unpack("4Q", (store / "seal").read_bytes())
    return bool(changed != (store / "data.mdb").stat().st_ctime_ns)


def run(daemon: Daemon, count: int, chance: random.Random) -> None:
    mirror = start_mirror(RECORDS)
    names = [[*ACTIVITIES][i % len(ACTIVITIES)] for i in range(count)]
    chance.shuffle(names)
    acknowledged: Counter[str] = Counter()
    torn: Counter[str] = Counter()
    durations: dict[str, list[float]] = {name: [] for name in ACTIVITIES}
    for first in range(0, count, KILLS_PER_STORE):
        daemon.forget()
        daemon.restart()
        ledger = Ledger(daemon, mirror, RECORDS, TRIALS)
        for name, activity in ACTIVITIES.items():
            durations[name].append(duration_of(activity, ledger))
        for name in names[first : first + KILLS_PER_STORE]:
            delay = chance.uniform(0, WINDOW * statistics.median(durations[name]))
            kill_during(ledger, ACTIVITIES[name], delay)
            torn[name] += died_writing(daemon.store)
            daemon.restart()
            ledger.verify()
        acknowledged += ledger.tally()
    for name in ACTIVITIES:
        print(f"{name:13} {names.count(name):4} kills, {torn[name]:3} of them in mid-write")
    print("Kept:", ", ".join(f"{number} {what}" for what, number in acknowledged.items()))
    print(f"{count} kills: nothing acknowledged was lost, and the store always opened")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
        daemon = Daemon(Path(work))
        try:
            run(daemon, options.kills, random.Random(options.seed))
        except BrokenPromise as promise:
            sys.exit(f"FAILED: {promise}")
        finally:
            daemon.kill()


if __name__ == "__main__":
    main()
