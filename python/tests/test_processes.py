"""New, concurrent and dying processes, and an engine that is missing or stuck."""

import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import jobs, record, recorded, spend

import autotuned
from autotuned import claim, threads

HEAD = """
    import os, random, sys
    import autotuned
    from support import record, spend

    def cost(block):
        return 8 / block

    @autotuned.autotune({"block": [1, 2, 4]}, shape=lambda: {"n": 5})
    def work(*, block):
        record(block)
        during(block)
        spend(cost(block))

    def during(block):
        pass
"""
TAIL = """
    print(work.config_for()["block"])
"""


def test_a_new_process_times_nothing_until_the_source_changes(program):
    script = program(HEAD, TAIL)
    assert script.run(PYTHONHASHSEED="1") == "4"
    recorded()
    script.edit("import autotuned", "import autotuned\n\nUNRELATED = 1")
    assert script.run(PYTHONHASHSEED="2") == "4"
    assert recorded() == []
    script.edit("spend(cost(block))", "spend(cost(block) + 10 * (block == 4))")
    assert script.run(AUTOTUNE_MODE="lookup") == "1"
    assert script.run() == "2"
    script.edit("8 / block", "2 * block")
    assert script.run() == "1"


def test_processes_share_one_job(program, any_engine):
    script = program(HEAD.replace("8 / block", "2 + random.SystemRandom().random() / block"), TAIL)
    processes = [script.start() for _ in range(8)]
    assert len({script.finish(process) for process in processes}) == 1
    assert len(jobs()) == 1


@pytest.mark.parametrize(
    ("death", "status"), [("os.kill(os.getpid(), 9)", -signal.SIGKILL), ("sys.exit(3)", 3)]
)
def test_a_config_that_ends_the_process_is_not_tried_again(program, any_engine, death, status):
    script = program(HEAD.replace("pass", f"block == 4 and {death}"), TAIL)
    script.run(status=status)
    assert recorded()[-1] == 4
    assert script.run() == "2"
    assert 4 not in recorded()
    assert all(job["state"] != "running" for job in jobs())


def test_a_dead_holder_and_its_forked_child_hold_up_nobody(program, any_engine):
    hang = """
        def during(block):
            if block == 4 and "HANG" in os.environ:
                os.fork() and print("hanging", flush=True)
                sys.stdin.read()
                os._exit(0)
    """
    script = program(HEAD, hang, TAIL)
    holder = script.start(HANG="1")
    assert holder.stdout.readline() == "hanging\n"
    others = [script.start() for _ in range(3)]
    holder.kill()
    assert [script.finish(process) for process in others] == ["2"] * 3
    script.finish(holder, -signal.SIGKILL)


def test_a_pool_of_forks_agrees_with_its_parent(program):
    pool = """
        def ask(_):
            return work.config_for()["block"]

        import multiprocessing, threading
        threading.Thread(target=ask, args=[0]).start()
        with multiprocessing.get_context("fork").Pool(3) as pool:
            print(set(pool.map(ask, range(6))) | {ask(0)})
    """
    assert program(HEAD, pool).run() == "{4}"
    assert len(jobs()) == 1


def work(values, *, block):
    record(block)
    spend(8 / block)
    values.append(1)


def tuned(function=work):
    return autotuned.autotune({"block": [1, 2, 4]})(function)


def test_threads_share_one_job():
    function, lists = tuned(), [[] for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(function, lists))
    assert lists == [[1]] * 6
    assert len(jobs()) == 1
    assert function.config_for([]) == {"block": 4}


def test_a_holder_that_hangs_is_given_up(monkeypatch, caplog):
    monkeypatch.setattr(claim, "PATIENCE_SECONDS", 0.1)
    entered, released = threading.Event(), threading.Event()

    def hang(*, block):
        entered.set()
        released.wait()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(tuned(hang))
        entered.wait()
        try:
            assert tuned(hang).config_for() == {"block": 1}
        finally:
            released.set()
    assert "makes no progress" in caplog.text


def assert_runs_its_default(caplog, cause):
    function = tuned()
    for length in range(3):
        values = [0] * length
        function(values)
        assert values == [0] * length + [1]
    assert recorded() == [1, 1, 1]
    assert len(caplog.records) == 1
    assert cause in caplog.text


def test_without_an_engine(monkeypatch, caplog):
    monkeypatch.setenv("PATH", "")
    assert_runs_its_default(caplog, "autotuned is not installed")


def test_with_a_store_that_cannot_be_made(monkeypatch, caplog):
    Path("file").touch()
    monkeypatch.setenv("AUTOTUNE_STORE", "file/store")
    assert_runs_its_default(caplog, "file/store")


def test_with_a_damaged_store(caplog):
    Path("store").mkdir()
    Path("store/data.mdb").write_bytes(b"damaged" * 9999)
    assert_runs_its_default(caplog, "store")


def test_with_a_daemon_that_is_gone(monkeypatch, caplog):
    monkeypatch.setenv("AUTOTUNE_SOCKET", "gone")
    assert_runs_its_default(caplog, "the daemon at gone")


def test_with_a_stuck_daemon(daemon, monkeypatch, caplog):
    monkeypatch.setenv("AUTOTUNE_TIMEOUT", "100ms")
    daemon.send_signal(signal.SIGSTOP)
    os.waitpid(daemon.pid, os.WUNTRACED)
    assert_runs_its_default(caplog, "did not answer in time")


@pytest.mark.parametrize(
    "reply", [b"", b"x" * 20000, b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n[]"], ids=len
)
def test_with_a_daemon_that_talks_nonsense(reply, monkeypatch, caplog):
    def serve(server):
        for _ in range(3):
            with server.accept()[0] as client:
                client.recv(1 << 16)
                client.sendall(reply)

    monkeypatch.setenv("AUTOTUNE_SOCKET", "socket")
    with socket.create_server("socket", family=socket.AF_UNIX) as server:
        threading.Thread(target=serve, args=[server], daemon=True).start()
        assert_runs_its_default(caplog, "not tuned")


def test_with_a_daemon_that_dies_during_the_job(daemon, caplog):
    def kill_it(values, *, block):
        values.append(1)
        if block != 1:
            os.kill(daemon.pid, signal.SIGKILL)

    values = []
    tuned(kill_it)(values)
    assert values == [1]
    assert "not tuned" in caplog.text


def test_trials_undo_no_write_of_another_thread():
    @tuned
    def increment(out, at, *, block):
        spend(8 / block)
        out[at] += 1

    out = np.zeros(4)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda at: [increment(out, at) for _ in range(2000)], range(4)))
    assert out.tolist() == [2000] * 4
    assert [increment.config_for(out, at) for at in range(4)] == [{"block": 4}] * 4


def test_a_trial_may_hand_tuned_calls_to_other_threads(monkeypatch):
    monkeypatch.setattr(threads, "BLOCKED_PATIENCE_SECONDS", 0.05)
    inner = tuned()

    @tuned
    def outer(*, block):
        spend(8 / block)
        with ThreadPoolExecutor(1) as pool:
            pool.submit(inner, [0] * block).result()

    assert outer.config_for() == {"block": 4}
    assert len(jobs()) == 1
    assert inner.config_for([0]) == {"block": 4}


def test_a_function_may_call_itself_in_other_threads(monkeypatch):
    monkeypatch.setattr(threads, "BLOCKED_PATIENCE_SECONDS", 0.05)

    @tuned
    def count(depth, *, block):
        with ThreadPoolExecutor(1) as pool:
            return 1 + pool.submit(count, depth - 1).result() if depth else 0

    assert count(2) == 2


def test_a_change_in_a_method_that_it_calls_tunes_again(program):
    script = program("""
        import autotuned
        from support import spend

        class Filter:
            def cost(self, block):
                return 8 / block

            @autotuned.autotune({"block": [1, 4]})
            def work(self, *, block):
                spend(self.cost(block))

        print(Filter().work.config_for()["block"])
    """)
    assert script.run() == "4"
    script.edit("8 / block", "2 * block")
    assert script.run() == "1"
