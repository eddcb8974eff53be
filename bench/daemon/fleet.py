"""A fleet on loopback: how much sooner jobs end, and what kills do to it."""

import argparse
import base64
import json
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from fleet_setup import Fleet, Member, Server, Tap, sleeping_job, wait_for
from fleet_traffic import measure_traffic
from ledger import BrokenPromise, Refusal, require

KILLS_NAPS = [18, 15, 12, 9, 6, 3]
JOBS_PER_KILL = 3
LONGEST_PAUSE_SECONDS = 2


def seconds_for_jobs(work: Path, daemons: int, jobs: int, naps: list[int]) -> float:
    """From the first request to the last result, all at one daemon. One alone is in no fleet."""
    with Fleet(work) as fleet:
        sender, *_ = [fleet.add("cpu", joins=daemons > 1) for _ in range(daemons)]
        if daemons > 1:
            fleet.await_acquaintance()
        started = time.monotonic()
        requests = [sleeping_job(n + 1, naps) for n in range(jobs)]
        for number in [sender.call("POST", "/v1/jobs", request)["id"] for request in requests]:
            job = sender.await_job(number)
            is_whole = job["state"] == "done" and len(job["trials"]) == len(naps)
            require(is_whole, f"a job fell short: {job}")
        return time.monotonic() - started


def measure_speedup(work: Path, options: argparse.Namespace) -> None:
    ratios = []
    for turn in range(options.rounds):
        many = seconds_for_jobs(work / f"many-{turn}", options.daemons, options.jobs, options.naps)
        one = seconds_for_jobs(work / f"one-{turn}", 1, options.jobs, options.naps)
        ratios.append(one / many)
        print(f"{options.jobs} jobs: {one:.1f} s on one daemon, {many:.1f} s on {options.daemons}")
    print(f"{statistics.median(ratios):.2f}x sooner")


class Accepted:
    """The jobs that daemons have accepted, and the trials that each has been seen to list."""

    def __init__(self) -> None:
        self.seen: dict[tuple[Member, int], list[Any]] = {}
        self.shapes = 0

    def submit(self, sender: Member, chance: random.Random) -> None:
        # Every tenth tunes an earlier workload again, so that hosts write to one series at once.
        again = self.shapes > 0 and chance.random() < 0.1
        self.shapes += not again
        shape = chance.randint(max(self.shapes - 3, 1), self.shapes) if again else self.shapes
        request = sleeping_job(shape, KILLS_NAPS) | {"wait": True, "retune": True}
        self.seen[sender, sender.call("POST", "/v1/jobs", request)["id"]] = []

    def look(self, sender: Member, number: int) -> Any:
        job = sender.call("GET", f"/v1/jobs/{number}")
        earlier, trials = self.seen[sender, number], job["trials"]
        configs = {json.dumps(trial["config"]) for trial in trials}
        require(trials[: len(earlier)] == earlier, f"a job has lost a trial: {job}")
        require(len(configs) == len(trials) == job["tried"], f"a trial counts twice: {job}")
        self.seen[sender, number] = trials
        return job

    def look_at_all(self) -> None:
        for sender, number in self.seen:
            if sender.process and len(self.seen[sender, number]) < len(KILLS_NAPS):
                self.look(sender, number)


def kill_at_random(
    fleet: Fleet, accepted: Accepted, kills: int, chance: random.Random
) -> Counter[str]:
    """Up to two are down at once, and the broker is picked as often as two daemons are."""
    killed: Counter[str] = Counter()
    down: list[Server] = []
    for _ in range(kills):
        for _ in range(JOBS_PER_KILL):
            accepted.submit(chance.choice([m for m in fleet.members if m.process]), chance)
        time.sleep(chance.uniform(0, LONGEST_PAUSE_SECONDS))
        accepted.look_at_all()
        victim = chance.choice(
            [s for s in [*fleet.members, fleet.broker, fleet.broker] if s.process]
        )
        victim.require_alive()
        victim.kill()
        killed["the broker" if victim is fleet.broker else "daemons"] += 1
        down.append(victim)
        time.sleep(chance.uniform(0, LONGEST_PAUSE_SECONDS / 2))
        while len(down) > chance.randint(0, 1):
            down.pop(0).start()
    for server in down:
        server.start()
    return killed


def ending_of(job: Any) -> str:
    if job["state"] == "failed" and "keeps killing hosts" in job["error"]["message"]:
        return "failed for killing hosts"
    is_whole = job["state"] == "done" and job["tried"] + job["reused"] >= len(KILLS_NAPS)
    require(is_whole, f"a job fell short: {job}")
    if job.get("fleet", True) is None:
        return "done after going home in an outage"
    return "done after a takeover" if job.get("lost_hosts") else "done"


def trials_in_log(length: int) -> Counter[int]:
    """How often the broker has each, by its number."""
    tap = Tap()
    numbers: Counter[int] = Counter()
    for position in range(1, length + 1):
        reply = tap.ask("$JS.API.STREAM.MSG.GET.AUTOTUNED_LOG", {"seq": position})
        entries = json.loads(base64.b64decode(reply["message"]["data"]))["entries"]
        numbers.update(entry["number"] for entry in entries if "trial" in entry)
    return numbers


def require_agreement(fleet: Fleet, shapes: int) -> Counter[int]:
    """Returns the trials in the log."""

    def have_read_all() -> bool:
        sent = all(m.is_idle() and m.fleet()["unsent"] == 0 for m in fleet.members)
        return sent and len({m.fleet()["position"] for m in fleet.members}) == 1

    wait_for("all have read the whole log", have_read_all)
    queries = [{"task": "nap", "shape": {"n": n + 1}} for n in range(shapes)]
    first = fleet.members[0]
    logged = trials_in_log(first.fleet()["position"])
    trials, answers = first.trials(), first.call("POST", "/v1/best", queries)
    for member in fleet.members:
        name, count = member.home.name, member.metric("store_trials")
        require(count == len(logged), f"{name} has {count} trials, and the log {len(logged)}")
        require(member.trials() == trials, f"{name} has other trials")
        require(member.call("POST", "/v1/best", queries) == answers, f"{name} has other answers")
        require(member.call("GET", "/v1/check")["sound"], f"the store of {name} is damaged")
    require(json.dumps(answers).count('"match": "model"') >= shapes / 2, f"too few: {answers}")
    return logged


def measure_kills(work: Path, options: argparse.Namespace) -> None:
    with Fleet(work / "kills", "takeover_after = 2s") as fleet:
        for devices in ["none", "cpu", "cpu", "cpu", "cpu"]:
            fleet.add(devices)
        fleet.await_acquaintance()
        accepted = Accepted()
        killed = kill_at_random(fleet, accepted, options.kills, random.Random(options.seed))
        for sender, number in accepted.seen:
            sender.await_job(number)
        fleet.add("none")
        logged = require_agreement(fleet, accepted.shapes)
        endings = Counter(ending_of(accepted.look(*job)) for job in accepted.seen)
        print("Killed:", ", ".join(f"{what} {count} times" for what, count in killed.items()))
        print("Jobs:", ", ".join(f"{count} {what}" for what, count in endings.items()))
        print(f"Trials: {sum(map(len, accepted.seen.values()))} listed by jobs, none twice")
        print(f"The log has {len(logged)}, and {logged.total() - len(logged)} repeats")
        print(f"All {len(fleet.members)} stores, one of them new, have each of those once,")
        print(f"and give the same answers for {accepted.shapes} workloads")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(required=True)
    speedup = parts.add_parser("speedup", help="the same jobs on one daemon and on several")
    speedup.add_argument("--jobs", type=int, default=64)
    speedup.add_argument("--daemons", type=int, default=8)
    speedup.add_argument("--rounds", type=int, default=1)
    speedup.add_argument("--naps", type=int, nargs="+", default=[40, 30, 20, 10], metavar="MS")
    speedup.set_defaults(measure=measure_speedup)
    kills = parts.add_parser("kills", help="random kills of daemons and the broker")
    kills.add_argument("--kills", type=int, default=50)
    kills.add_argument("--seed", type=int, default=1)
    kills.set_defaults(measure=measure_kills)
    traffic = parts.add_parser("traffic", help="the sizes of messages, and what they cost")
    traffic.set_defaults(measure=measure_traffic)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
        try:
            options.measure(Path(work), options)
        except (BrokenPromise, Refusal) as problem:
            sys.exit(f"FAILED: {problem}")


if __name__ == "__main__":
    main()
