"""Kernel Tuner caches, as the judge of a search."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Config = dict[str, Any]


@dataclass
class Recording:
    path: Path
    document: dict[str, Any]

    def __post_init__(self) -> None:
        self.names: list[str] = self.document["tune_params_keys"]
        self.times: dict[tuple[Any, ...], float | None] = {
            self.key(record): None if isinstance(record["time"], str) else record["time"]
            for record in self.document["cache"].values()
        }
        self.best = min(time for time in self.times.values() if time)

    @classmethod
    def load(cls, path: Path) -> "Recording":
        data = path.read_bytes()
        return cls(path, json.loads(gzip.decompress(data) if path.suffix == ".gz" else data))

    def key(self, config: Config) -> tuple[Any, ...]:
        return tuple(config[name] for name in self.names)

    def allows(self, *values: Any) -> bool:
        """As a restriction of Kernel Tuner's, which passes either a config or its values."""
        return (self.key(values[0]) if isinstance(values[0], dict) else values) in self.times

    def fraction(self, config: Config) -> float:
        """Of the optimum's speed."""
        time = self.times[self.key(config)]
        return self.best / time if time else 0
