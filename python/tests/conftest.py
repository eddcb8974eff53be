import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from autotuned import connection, tuning

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD_DIR") or ROOT / "build").resolve()
LIMIT_SECONDS = 120


@pytest.fixture(autouse=True)
def empty_store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith(("AUTOTUNE_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AUTOTUNE_STORE", str(tmp_path / "store"))
    monkeypatch.setenv("AUTOTUNE_TIMEOUT", "60s")
    # Or the tests would take turns on the CPU with all else that tunes on this host.
    (tmp_path / "settings").write_text(f"[measure]\nlock_dir = {tmp_path}\n")
    monkeypatch.setenv("AUTOTUNE_CONFIG", str(tmp_path / "settings"))
    monkeypatch.setenv("PATH", f"{BUILD}:{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", f"{ROOT}/python:{ROOT}/python/tests")
    tuning._warned.clear()
    connection._silent_until.clear()


@pytest.fixture
def daemon(tmp_path, monkeypatch):
    socket = tmp_path / "socket"
    words = ["autotuned", "--store", "daemon-store", "--socket", socket, "--devices", "cpu"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        assert any("listening" in line for line in process.stderr)
        monkeypatch.setenv("AUTOTUNE_SOCKET", str(socket))
        yield process
        process.kill()


@pytest.fixture(params=["store", "daemon"])
def any_engine(request):
    if request.param == "daemon":
        request.getfixturevalue("daemon")


class Program:
    """A Python file, to run in new processes."""

    def __init__(self, *parts):
        self.path = Path("program.py")
        self.path.write_text("".join(map(textwrap.dedent, parts)))

    def edit(self, old, new):
        text = self.path.read_text()
        assert old in text
        self.path.write_text(text.replace(old, new))

    def start(self, *words, **variables):
        return subprocess.Popen(
            [sys.executable, self.path, *words],
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def finish(self, process, status=0):
        try:
            output = process.communicate(timeout=LIMIT_SECONDS)[0]
        finally:
            process.kill()
        assert process.returncode == status
        return output.strip()

    def run(self, *words, status=0, **variables):
        return self.finish(self.start(*words, **variables), status)


@pytest.fixture
def program():
    return Program
