"""`get` and `tune`. They run `autotune`, which reads task files, sources and lock files."""

import json
import os
import signal
import subprocess
from collections.abc import Iterator, Mapping
from typing import Any

from . import programs
from .answer import Answer
from .errors import Error, log
from .progress import Progress

Task = str | os.PathLike[str]

GET_OPTIONS = {"device", "target", "cache", "workspace_limit", "reproducible", "require", "lock"}
GET_OPTIONS |= {"frozen", "timeout", "compiler", "store", "socket"}
TUNE_OPTIONS = GET_OPTIONS - {"require", "lock", "frozen", "timeout"}
TUNE_OPTIONS |= {"trials", "budget", "trial_timeout", "strategy", "seed", "retune", "priority"}
CODES = {2: "bad_input", 3: "no_answer"}


def get(task: Task, shape: Mapping[str, Any] | None = None, /, **words: Any) -> Answer:
    """The best stored config of a task, given by its name or its file, or else its default.

    A keyword is an option of `autotune get` if there is one of that name, and else a dimension.
    """
    reply = _run("get", task, _arguments(shape, words, GET_OPTIONS))
    return Answer(reply["config"], reply)


def tune(task: Task, shape: Mapping[str, Any] | None = None, /, **words: Any) -> Answer:
    """Tunes a task, and gives its best config. Keywords are as for `get`."""
    best = _run("tune", task, _arguments(shape, words, TUNE_OPTIONS))["best"]
    return Answer(best["config"], best)


def _arguments(
    shape: Mapping[str, Any] | None, words: Mapping[str, Any], options: set[str]
) -> Iterator[str]:
    dimensions = {name: value for name, value in words.items() if name not in options}
    for name, value in {**(shape or {}), **dimensions}.items():
        yield f"{name}={json.dumps(value) if isinstance(value, bool) else value}"
    for name, value in words.items():
        if name in options and value is not None and value is not False:
            flag = "--" + name.replace("_", "-")
            yield flag if value is True else f"{flag}={value}"


def _run(verb: str, task: Task, arguments: Iterator[str]) -> Any:
    words = [programs.find("autotune"), verb, "--json", os.fspath(task), *arguments]
    messages, reply = [], ""
    with (
        Progress(os.path.basename(task)) as progress,
        subprocess.Popen(
            words,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as command,
    ):
        try:
            for line in command.stdout or ():
                if line.startswith('{"'):
                    reply = line
                elif line.startswith(("[#", "[.")):
                    progress.show(line.rstrip())
                else:
                    messages.append(line.rstrip().removeprefix("autotune: "))
        except BaseException:
            # A notebook's interrupt reaches only us.
            command.send_signal(signal.SIGINT)
            command.communicate()
            raise
    if command.returncode != 0:
        raise Error("\n".join(messages), CODES.get(command.returncode, "failed"))
    for message in messages:
        log.warning("autotuned: %s", message)
    return json.loads(reply)
