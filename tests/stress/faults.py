"""Fails the daemon's allocations and store writes in turn. tests/stress/faults runs this."""

import argparse
import itertools
import mmap
import struct
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from ledger import EXTERNAL, TARGET, BrokenPromise, Daemon, Ledger, Refusal, require, start_mirror

# As struct plan in fault_shim.c.
PLAN = struct.Struct("6i")
PLAN_BYTES = PLAN.size + 8 * 65536
VICTIMS = {"allocation": 1, "write": 2}

RUNS_PER_STORE = 20
RECORDS = 3
TRIALS = 2
READS = {
    "query": [
        "best?" + urlencode({"workload": '["imported1", 1]', "target": TARGET}),
        "best?task=told&shape=n=2",
        "best?task=told&shape=n=999",
        "best?task=gemm",
    ],
    "export": ["export?format=autotvm", "export?format=csv&task=told"],
}


class Campaign:
    """One kind of fault, on one path after another."""

    def __init__(self, daemon: Daemon, plan: mmap.mmap, mirror: str) -> None:
        self.daemon, self.plan, self.mirror = daemon, plan, mirror
        self.ledger = Ledger(daemon, mirror, RECORDS, TRIALS)
        self.truths: dict[str, bytes] = {}

    def renew(self) -> None:
        self.daemon.forget()
        self.daemon.restart()
        self.ledger = Ledger(self.daemon, self.mirror, RECORDS, TRIALS)
        self.ledger.import_log()
        self.ledger.tell()
        self.truths = {path: self.daemon.fetch("GET", path) for path in sum(READS.values(), [])}

    def read(self, kind: str) -> None:
        for path in READS[kind]:
            answer = self.daemon.fetch("GET", path)
            require(answer == self.truths[path], f"{path} is answered wrongly: {answer!r}")

    def start(self) -> None:
        self.daemon.kill()
        if not self.daemon.start():
            raise Refusal(self.daemon.log())

    def prune(self) -> None:
        self.ledger.jobs.clear()
        self.daemon.call("POST", "prune?older_than=0&keep=1")

    def back_up(self) -> None:
        backup = self.daemon.work / "backup"
        backup.write_bytes(self.daemon.fetch("GET", "backup"))
        check = subprocess.run(["autotune", "check", backup], capture_output=True, check=False)
        require(check.returncode == 0, f"the backup is damaged: {check.stdout!r}")

    def prepare(self, path: str) -> None:
        if path == "creation":
            self.daemon.forget()
            self.ledger = Ledger(self.daemon, self.mirror, RECORDS, TRIALS)
            self.truths.clear()
        elif path == "query":
            # A commit, so that no answer is remembered.
            self.ledger.install()
        elif path == "prune":
            self.ledger.tell()

    def recover(self) -> bool:
        """True if the daemon had exited. Leaves it running, with no job under way."""
        assert self.daemon.process
        try:
            self.cancel_jobs()
            self.ledger.verify()
            return False
        except Refusal as refusal:
            try:
                status = self.daemon.process.wait(5)
            except subprocess.TimeoutExpired:
                raise BrokenPromise(f"the daemon does not recover: {refusal}") from refusal
        require(status == 1 and self.daemon.log(), f"it ended with {status}: {self.daemon.log()}")
        self.daemon.restart()
        self.cancel_jobs()
        self.ledger.verify()
        return True

    def cancel_jobs(self) -> None:
        self.ledger.unfinished.clear()
        deadline = time.monotonic() + 30
        while jobs := [
            job
            for job in self.daemon.call("GET", "jobs")["jobs"]
            if job["state"] in ("queued", "running")
        ]:
            require(time.monotonic() < deadline, f"a job cannot be cancelled: {jobs}")
            for job in jobs:
                self.daemon.call("DELETE", f"jobs/{job['id']}")
            time.sleep(0.001)

    @contextmanager
    def armed(self, victim: str, lasts: bool, countdown: int, depth: int) -> Iterator[None]:
        PLAN.pack_into(self.plan, 0, 0, lasts, 0, countdown, depth, 0)
        self.plan[0] = VICTIMS[victim]
        try:
            yield
        finally:
            self.plan[0] = 0

    def run(self, path: str, victim: str, lasts: bool, depth: int) -> Counter[str]:
        """Until a run meets no fault. With a depth, each fails the first new chain of calls."""
        outcomes: Counter[str] = Counter()
        is_fresh = False
        for run in itertools.count():
            if not is_fresh or run % RUNS_PER_STORE == 0:
                self.renew()
            self.prepare(path)
            outcome, is_fresh = "absorbed", True
            try:
                try:
                    with self.armed(victim, lasts, 1 if depth else run + 1, depth):
                        PATHS[path](self)
                except Refusal as refusal:
                    outcome = "error"
                    require(PLAN.unpack_from(self.plan)[2], f"with no fault: {refusal}")
                if self.recover():
                    outcome = "exit"
                if self.truths:
                    self.read("query")
            except (BrokenPromise, Refusal) as promise:
                print(f"FAILED: {path}, {victim} {run + 1}: {promise}"[:600], flush=True)
                outcome, is_fresh = "FAILED", False
            met_fault = PLAN.unpack_from(self.plan)[2] > 0
            outcomes[outcome] += met_fault or outcome == "FAILED"
            if not met_fault:
                break
        return +outcomes


PATHS: dict[str, Callable[[Campaign], object]] = {
    "creation": Campaign.start,
    "start-up": Campaign.start,
    "query": lambda campaign: campaign.read("query"),
    "submit": lambda campaign: campaign.ledger.submit(EXTERNAL),
    "cancel": lambda campaign: campaign.ledger.cancel(),
    "ask-and-tell": lambda campaign: campaign.ledger.tell(),
    "tuning": lambda campaign: campaign.ledger.tune(),
    "import": lambda campaign: campaign.ledger.import_log(),
    "install": lambda campaign: campaign.ledger.install(),
    "pull": lambda campaign: campaign.ledger.pull(),
    "export": lambda campaign: campaign.read("export"),
    "prune": Campaign.prune,
    "backup": Campaign.back_up,
}


def build_shim(work: Path) -> str:
    """Its path from the daemon's directory, since LD_PRELOAD cannot hold one with a space."""
    source, shim = Path(__file__).with_name("fault_shim.c"), work / "shim.so"
    subprocess.run(
        ["cc", "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", shim, source], check=True
    )
    return f"./{shim.name}"


def run_all(campaign: Campaign, victims: list[str], paths: list[str], depth: int) -> Counter[str]:
    total: Counter[str] = Counter()
    for victim, lasts in itertools.product(victims, (False, True)):
        campaign.plan[:] = bytes(PLAN_BYTES)
        for path in paths:
            started = time.monotonic()
            outcomes = campaign.run(path, victim, lasts, depth if victim == "allocation" else 0)
            kind = f"{'lasting' if lasts else 'one-off'} {victim}"
            seconds = time.monotonic() - started
            print(f"{kind:18} {path:12} {seconds:5.1f} s  {describe(outcomes)}", flush=True)
            total += outcomes
    return total


def describe(outcomes: Counter[str]) -> str:
    counts = "".join(f", {count} {name}" for name, count in sorted(outcomes.items()))
    return f"{outcomes.total()} faults{counts}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", help=f"of {', '.join(PATHS)}; by default, all")
    parser.add_argument(
        "--depth",
        type=int,
        default=3,
        help="allocations with so many callers in common fail only once; 0 fails every one",
    )
    parser.add_argument("--only", choices=VICTIMS)
    options = parser.parse_args()
    victims = [options.only] if options.only else [*VICTIMS]
    if unknown := set(options.paths) - set(PATHS):
        parser.error(f"there is no path {', '.join(unknown)}")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        work = Path(name).resolve()
        (work / "plan").write_bytes(bytes(PLAN_BYTES))
        daemon = Daemon(
            work,
            LD_PRELOAD=build_shim(work),
            FAULT_PLAN=str(work / "plan"),
            FAULT_STORE=str(work / "store"),
        )
        with (work / "plan").open("r+b") as file, mmap.mmap(file.fileno(), 0) as plan:
            campaign = Campaign(daemon, plan, start_mirror(RECORDS))
            try:
                total = run_all(campaign, victims, options.paths or [*PATHS], options.depth)
            finally:
                daemon.kill()
    print("In all:", describe(total))
    sys.exit(total["FAILED"] > 0 or not total)


if __name__ == "__main__":
    main()
