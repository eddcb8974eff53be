"""An empty store, with or without a daemon, as the variables that lead to it."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator

Environment = dict[str, str]


@contextlib.contextmanager
def private_engines() -> Iterator[Environment]:
    with tempfile.TemporaryDirectory() as folder:
        yield os.environ | {"AUTOTUNE_STORE": f"{folder}/store"}


@contextlib.contextmanager
def daemon() -> Iterator[Environment]:
    with tempfile.TemporaryDirectory() as folder:
        socket = f"{folder}/socket"
        words = ["autotuned", "--store", f"{folder}/store", "--socket", socket, "--devices", "cpu"]
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
            try:
                if not any("listening" in line for line in process.stderr or ()):
                    raise RuntimeError("the daemon did not start")
                yield os.environ | {"AUTOTUNE_SOCKET": socket}
            finally:
                process.terminate()


ENGINES = [private_engines, daemon]
