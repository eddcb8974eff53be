"""Overhears real jobs, then plays their messages back as a large fleet would send them."""

import argparse
import json
import select
import statistics
import threading
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fleet_setup import Fleet, Member, Tap, wait_for
from ledger import require

JOBS, TRIALS_PER_JOB = 3, 40
HOSTS = 1000
READERS = 100
# What the log of a fleet of that size carries when each host makes a trial a second.
MESSAGES_PER_SECOND, TRIALS_PER_MESSAGE = 100, 10
PLAYED_SECONDS = 20


def overhear_jobs(fleet: Fleet) -> tuple[Any, list[Any]]:
    """Returns a host's announcement, and the log's messages."""
    tap = Tap()
    tap.socket.sendall(b"SUB autotuned.> 1\r\n")
    sender, _ = fleet.add("none"), fleet.add("cpu")
    fleet.await_acquaintance()
    heard: list[tuple[str, bytes]] = []
    seconds = 0.0
    for n in range(JOBS):
        shape = f"m={128 << n},n=256,k=256"
        request = {"task": "gemm", "shape": shape, "trials": TRIALS_PER_JOB}
        seconds += sender.await_job(sender.call("POST", "/v1/jobs", request)["id"])["elapsed"]
        heard += tap.heard()
    log = [data for subject, data in heard if subject == "autotuned.log"]
    offers = [data for subject, data in heard if subject.startswith("autotuned.jobs.")]
    beacon = max((data for subject, data in heard if subject == "autotuned.hosts"), key=len)
    trials = JOBS * TRIALS_PER_JOB
    print(f"A host that tunes gemm makes {trials / seconds:.1f} trials a second")
    print(f"Announcement of one CPU: {len(beacon)} B")
    print(f"Job for a built-in task: {statistics.mean(map(len, offers)):.0f} B")
    print(f"Log, with a message for each trial: {sum(map(len, log)) / trials:.0f} B a trial")
    return json.loads(beacon), [json.loads(data) for data in log]


def gathered(log: list[Any], count: int) -> Iterator[Any]:
    """The same jobs again and again, each time on a new workload, with more trials in a message."""
    after, number = 0, int(time.time() * 1000) << 20
    entries: list[Any] = []
    while True:
        for message in log:
            for entry in message["entries"]:
                if "opening" in entry:
                    series = entry["series"] | {"id": uuid.uuid4().hex, "family": uuid.uuid4().hex}
                    errand = uuid.uuid4().hex
                number += 1
                entries.append(
                    {k: v for k, v in entry.items() if k != "series"} | {"number": number}
                )
                if "opening" in entry or len(entries) == 1:
                    entries[-1]["series"] = series
                if "trial" in entry:
                    entries[-1]["trial"] = entry["trial"] | {"errand": errand}
            if sum("trial" in entry for entry in entries) >= TRIALS_PER_MESSAGE:
                reports = [report | {"errand": errand} for report in message["reports"]]
                heading = {"member": "0" * 32, "after": after, "last": number}
                yield message | heading | {"entries": entries, "reports": reports}
                entries, after, count = [], number, count - 1
                if count == 0:
                    return


def await_trials(member: Member, count: float) -> None:
    wait_for("all is read", lambda: member.metric("fleet_read_trials_total") >= count)


def play(messages: list[Any]) -> None:
    tap, started = Tap(), time.monotonic()
    for i, message in enumerate(messages):
        time.sleep(max(started + i / MESSAGES_PER_SECOND - time.monotonic(), 0))
        tap.publish("autotuned.log", message)


def measure_member(fleet: Fleet, messages: list[Any]) -> None:
    trials = sum("trial" in entry for message in messages for entry in message["entries"])
    reader = fleet.add("none")
    cpu, started = reader.cpu_seconds(), time.monotonic()
    play(messages)
    await_trials(reader, trials)
    cpu, seconds = reader.cpu_seconds() - cpu, time.monotonic() - started
    size = reader.metric("fleet_read_bytes_total") / trials
    print(f"Log, with {TRIALS_PER_MESSAGE} trials in a message: {size:.0f} B a trial")
    print(f"Store: {reader.metric('store_size_bytes') / trials:.0f} B a trial")
    print(f"Reading {trials / seconds:.0f} trials a second takes {cpu / seconds:.0%} of a core")
    started = time.monotonic()
    await_trials(fleet.add("none"), trials)
    print(f"A new member reads {trials / (time.monotonic() - started):.0f} trials a second")


def start_reader(count: int) -> Tap:
    """It pulls the log as a member does, on a connection of its own."""
    tap = Tap()
    config = {"ack_policy": "none", "mem_storage": True, "inactive_threshold": 60 * 10**9}
    request = {"stream_name": "AUTOTUNED_LOG", "config": config}
    name = tap.ask("$JS.API.CONSUMER.CREATE.AUTOTUNED_LOG", request)["name"]
    tap.socket.sendall(b"SUB in.%s 1\r\n" % name.encode())
    tap.publish(f"$JS.API.CONSUMER.MSG.NEXT.AUTOTUNED_LOG.{name} in.{name}", {"batch": count})
    return tap


def measure_broker(fleet: Fleet, messages: list[Any]) -> None:
    """So many real members would leave the broker no core, so these only count bytes."""
    fleet.add("none").kill()
    taps = [start_reader(len(messages)) for _ in range(READERS)]
    size = sum(len(json.dumps(message, separators=(",", ":"))) for message in messages)
    owed = {tap.socket: size for tap in taps}
    player = threading.Thread(target=play, args=(messages,))
    cpu = fleet.broker.cpu_seconds()
    player.start()
    while waiting := [end for end, left in owed.items() if left > 0]:
        ready = select.select(waiting, [], [], 10)[0]
        require(ready, "the broker has stopped delivering")
        for end in ready:
            owed[end] -= len(end.recv(1 << 20))
    player.join()
    each = (fleet.broker.cpu_seconds() - cpu) / READERS / len(messages)
    print(f"With {READERS} readers, the broker takes {each * 1e6:.0f} us of a core for a delivery")


def play_announcements(member: Member, beacon: Any) -> None:
    memory, cpu, tap = member.metric("anonymous_memory_bytes"), member.cpu_seconds(), Tap()
    for i in range(HOSTS):
        names = {"member": uuid.uuid4().hex, "host": f"host-{i}", "hello": False, "seconds": 300}
        tap.publish("autotuned.hosts", beacon | names)
    wait_for("all are known", lambda: member.metric("fleet_hosts") >= HOSTS)
    cpu, memory = member.cpu_seconds() - cpu, member.metric("anonymous_memory_bytes") - memory
    print(f"Hearing of {HOSTS} hosts takes {cpu:.2f} s of a core, and {memory / 1e6:.0f} MB")


def measure_traffic(work: Path, _: argparse.Namespace) -> None:
    with Fleet(work / "real") as fleet:
        beacon, log = overhear_jobs(fleet)
        play_announcements(fleet.members[0], beacon)
    messages = list(gathered(log, MESSAGES_PER_SECOND * PLAYED_SECONDS))
    with Fleet(work / "member") as fleet:
        measure_member(fleet, messages)
    with Fleet(work / "broker") as fleet:
        measure_broker(fleet, messages)
