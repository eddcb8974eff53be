"""Tunes Python functions and Triton kernels once, and keeps the results in autotuned's store."""

from typing import TYPE_CHECKING

from . import triton
from .answer import Answer
from .command import get, tune
from .decorator import Tuned, autotune
from .errors import Error
from .searching import Search, Trial, search

if TYPE_CHECKING:
    from .model import Model
else:

    def __getattr__(name: str) -> object:
        """Only `Model` needs ctypes, which a minimal Python lacks."""
        if name != "Model":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .model import Model

        return Model


__all__ = [
    "Answer",
    "Error",
    "Model",
    "Search",
    "Trial",
    "Tuned",
    "autotune",
    "get",
    "search",
    "triton",
    "tune",
]
