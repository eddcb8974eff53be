"""Tunes Python functions and Triton kernels once, and keeps the results in autotuned's store."""

from . import triton
from .answer import Answer
from .command import get, tune
from .decorator import Tuned, autotune
from .errors import Error
from .model import Model
from .searching import Search, Trial, search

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
