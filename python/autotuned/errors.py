"""What can go wrong, and where warnings go."""

import logging

# Not the `warnings` module, whose filters can turn a warning into an exception.
log = logging.getLogger("autotuned")


class Error(Exception):
    """The engine refused a request, or is out of reach. `code` is that of the HTTP API."""

    def __init__(self, message: str, code: str = "failed") -> None:
        super().__init__(message)
        self.code = code


class TrialError(Exception):
    """A config failed. `status` is the trial's: compile, launch, crash, timeout or wrong."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def describe(error: BaseException) -> str:
    if isinstance(error, Error | TrialError):
        return str(error)
    return f"{type(error).__name__}: {error}"
