"""Parameters and constraints, and the form in which the engine knows them."""

import inspect
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from .answer import Config
from .fingerprint import label, source_digest

Constraint = str | Callable[..., object]
Shape = Mapping[str, Any]

# A constrained space goes to the engine as a list of its configs, so Python can judge each.
MAX_LISTED = 200_000


def _is_native(value: object) -> bool:
    """Whether the engine takes it as it is."""
    if type(value) is str:
        return value.isprintable()
    if type(value) is float:
        return math.isfinite(value)
    return type(value) is bool or (type(value) is int and abs(value) < 1 << 63)


def _key(value: object) -> object:
    """Equal for values that are the same, which 1 and True are not."""
    if isinstance(value, tuple | list):
        return type(value), *map(_key, value)
    try:
        hash(value)
    except TypeError:
        return repr(value) if isinstance(value, dict) else id(value)
    return type(value), value


class Parameter:
    """Values of any type. The engine gets tokens: the values if it takes them, or their labels."""

    def __init__(self, values: Iterable[Any]) -> None:
        unique = {_key(value): value for value in values}
        self.values = self.tokens = list(unique.values())
        if not all(map(_is_native, self.values)) or len(set(self.values)) < len(self.values):
            self.tokens = [label(value) for value in self.values]
        if len(set(self.tokens)) < len(self.tokens):
            self.tokens = [f"{text} #{at}" for at, text in enumerate(self.tokens)]
        self._tokens = dict(zip(unique, self.tokens, strict=True))
        self._values = dict(zip(self.tokens, self.values, strict=True))

    def encode(self, value: object) -> Any:
        return self._tokens[_key(value)]

    def decode(self, token: object) -> Any:
        return self._values[token]


def _predicate(constraint: Constraint) -> Callable[[dict[str, Any]], object]:
    if isinstance(constraint, str):
        code = compile(constraint.strip(), "<constraint>", "eval")
        return lambda names: eval(code, {"ceil": math.ceil, "floor": math.floor, **names})
    wanted = inspect.signature(constraint).parameters
    takes_all = any(each.kind is each.VAR_KEYWORD for each in wanted.values())

    def call(names: dict[str, Any]) -> object:
        if takes_all:
            return constraint(**names)
        if len(wanted) == 1 and wanted.keys().isdisjoint(names):
            return constraint(names)
        return constraint(**{name: names[name] for name in wanted if name in names})

    return call


class Space:
    def __init__(
        self,
        params: Mapping[str, Iterable[Any]],
        default: Mapping[str, Any] | None = None,
        constraints: Constraint | Iterable[Constraint] = (),
        listed: Sequence[Config] | None = None,
    ) -> None:
        """`listed` names the only configs that there are."""
        default = default or {}
        if not params:
            raise ValueError("there are no parameters to tune")
        if unknown := default.keys() - params.keys():
            raise ValueError(f"the default has {', '.join(sorted(unknown))}, which params lacks")
        self.params: dict[str, Parameter] = {}
        for name, values in params.items():
            if isinstance(values, str) or not isinstance(values, Iterable):
                raise TypeError(f"the parameter {name} needs a list of values, not {values!r}")
            # A set's order may differ between processes.
            ordered = sorted(values, key=label) if isinstance(values, set | frozenset) else values
            self.params[name] = Parameter([*ordered, *([default[name]] if name in default else [])])
            if not self.params[name].values:
                raise ValueError(f"the parameter {name} has no values")
        self.default = {name: default.get(name, p.values[0]) for name, p in self.params.items()}
        if isinstance(constraints, str) or callable(constraints):
            constraints = [constraints]
        self._constraints = list(constraints)
        self._predicates = [_predicate(each) for each in self._constraints]
        self._listed = listed
        size = math.prod(len(param.values) for param in self.params.values())
        self._is_large = listed is None and size > MAX_LISTED
        if self._is_large and not all(isinstance(each, str) for each in self._constraints):
            raise ValueError(f"with over {MAX_LISTED:,} combinations, constraints must be strings")

    def identity(self) -> object:
        """All that decides which configs there are, and which is the default."""
        values = [value for param in self.params.values() for value in param.values]
        return (
            self.to_json(),
            self.encode(self.default),
            [each for each in self._constraints if isinstance(each, str)],
            source_digest(*self._constraints, *values),
        )

    def to_json(self) -> dict[str, Any]:
        """Its fields of a task."""
        params = {name: param.tokens for name, param in self.params.items()}
        return {"params": params, "constraints": self._constraints if self._is_large else []}

    def configs_to_json(self, shape: Shape) -> list[Config] | None:
        """The configs that a job may try, or None if the task says which."""
        if self._is_large or (self._listed is None and not self._constraints):
            return None
        return [self.encode(config) for config in self._legal(shape)]

    def encode(self, config: Config) -> Config:
        return {name: param.encode(config[name]) for name, param in self.params.items()}

    def decode(self, tokens: Config) -> Config:
        return {name: param.decode(tokens[name]) for name, param in self.params.items()}

    def allows(self, config: Config, shape: Shape) -> bool:
        names = {**shape, **config}
        try:
            return all(holds(names) for holds in self._predicates)
        except ZeroDivisionError:
            return False

    def default_at(self, shape: Shape) -> Config:
        """The default, or the first legal config if the constraints rule that out."""
        if self.allows(self.default, shape):
            return self.default
        for config in self._legal(shape):
            return config
        raise ValueError(f"no config meets the constraints at the shape {dict(shape)}")

    def _legal(self, shape: Shape) -> Iterator[Config]:
        rows = itertools.product(*(param.values for param in self.params.values()))
        configs = self._listed or (dict(zip(self.params, row, strict=True)) for row in rows)
        return (config for config in configs if self.allows(config, shape))
