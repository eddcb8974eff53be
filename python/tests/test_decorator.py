import asyncio
import functools
import pickle
import random

import pytest
from support import jobs, record, recorded, spend

import autotuned
from autotuned.connection import Connection

COSTS = {32: 9, 64: 5, 128: 2}


def tuned(function, **options):
    options = {"params": {"block": list(COSTS)}, "default": {"block": 64}} | options
    return autotuned.autotune(**options)(function)


def total(values, *, block):
    """Adds them up."""
    record(block)
    spend(COSTS[block])
    return sum(values)


def test_a_miss_is_tuned_once_for_each_shape(any_engine):
    function = tuned(total, shape=lambda values: {"n": len(values)})
    assert function([1, 2]) == 3
    assert set(recorded()) == set(COSTS)
    assert function([3, 4]) == 7
    assert recorded() == [128]
    assert function.config_for([1, 2, 3]) == {"block": 128}
    assert sorted(job["shape"]["n"] for job in jobs()) == [2, 3]
    assert (function.__name__, function.__doc__) == ("total", "Adds them up.")
    assert autotuned.get("test_decorator.total", n=2).config == {"block": 128}


def test_a_stored_config_takes_no_trial():
    tuned(total)([1, 2])
    recorded()
    assert tuned(total)([5, 6]) == 11
    assert recorded() == [128]


def test_drift_does_not_pick_the_winner():
    slowing = iter(range(10**6))

    def drifting(*, block):
        spend(COSTS[block] * (1 + next(slowing)) ** 0.5)

    assert tuned(drifting).config_for() == {"block": 128}


def test_the_default_stays_if_nothing_is_gained():
    assert tuned(lambda *, block: spend(2)).config_for() == {"block": 64}


@pytest.mark.parametrize(
    "values",
    [
        [(1, 2), (2, 1), (4,)],
        [4, "None", None],
        [None, "a b", 'it\'s "odd" \\ \n é'],
        ["1+1", "block", "/* é */ \\ \"'"],
        [1, 1.0, True],
        [0.1, 2, 1e-7],
        [False, True],
        [-1, 2**70],
        [[1], {"a": 1}, float("inf")],
        [min, lambda: 1, lambda: 2],
        range(3),
    ],
)
def test_values_arrive_as_they_were_given(values, caplog):
    last = values[-1]

    def function(*, value):
        assert any(value is each for each in values)
        spend(2 if value is last else 5)

    for _ in range(2):
        assert autotuned.autotune({"value": values})(function).config_for()["value"] is last
    assert len(jobs()) == 1
    assert not caplog.text


@pytest.mark.parametrize(
    "constraints",
    [
        "n % tile[0] == 0",
        ["depth is None or depth < 9", "n % tile[0] == 0", "1 / (tile[0] - 5)"],
        lambda tile, n: n % tile[0] == 0,
        [lambda config: config["n"] % config["tile"][0] == 0],
    ],
)
def test_constraints_bind_the_default_too(constraints):
    @autotuned.autotune(
        {"tile": [(4, 1), (2, 1), (3, 1), (5, 1)], "depth": [None]},
        shape=lambda n: {"n": n},
        constraints=constraints,
    )
    def function(n, *, tile, depth):
        record(tile[0])
        spend(12 / tile[0])

    assert function.config_for(6) == {"tile": (3, 1), "depth": None}
    assert set(recorded()) == {2, 3}
    with pytest.raises(ValueError, match="no config meets"):
        function(7)


def test_the_engine_judges_the_constraints_of_a_large_space():
    @autotuned.autotune(dict.fromkeys("abc", range(100)), constraints="a + b <= c", trials=5)
    def function(*, a, b, c):
        record([a, b, c])
        spend(2)

    function()
    tried = {tuple(each) for each in recorded()}
    assert len(tried) == 5
    assert all(a + b <= c for a, b, c in tried)


@pytest.mark.parametrize(
    "shape",
    [{"n": 0}, {"size": [2, 3], "s": "a b/c", "f": 0.5, "b": True, "z": None}, {"block": 1}]
    + [{"a-b": 1, "A": 1, "a": 2}, {f"d{i}": i + 1 for i in range(40)}, {}],
)
def test_any_shape_will_do(shape, caplog):
    assert tuned(total, shape=lambda values: shape).config_for([1]) == {"block": 128}
    assert not caplog.text


def test_an_exception_is_a_failed_trial(caplog):
    def function(*, block):
        if block == 128:
            raise ValueError("too large \0 \udc80")
        spend(block / 10)

    assert tuned(function).config_for() == {"block": 32}
    assert "ValueError: too large" in caplog.text


def test_the_callers_own_mistake_is_raised_and_not_stored():
    function = tuned(total)
    with pytest.raises(TypeError):
        function(["a"])
    assert jobs() == []
    assert function.config_for([1]) == {"block": 128}


def test_a_parameter_that_the_caller_gives_is_not_tuned():
    assert tuned(total)([1], block=32) == 1
    assert recorded() == [32]


def test_lookup_mode_never_tunes(monkeypatch):
    tuned(total)([1] * 100)
    recorded()
    monkeypatch.setenv("AUTOTUNE_MODE", "lookup")
    function = tuned(total)
    function([1] * 100)
    function([1] * 101)
    assert recorded() == [128, 64]
    with Connection() as connection:
        assert connection.call("GET", "/v1/tasks/test_decorator.total")["checked"]


class Counter:
    def __init__(self):
        self.count = 0

    def __call__(self, *, block):
        spend(COSTS[block])
        self.count += 1

    @tuned
    def add(self, step, *, block):
        spend(COSTS[block])
        self.count += step


def test_any_callable_has_its_effect_once():
    counter = Counter()
    for function in (counter, counter.__call__, functools.partial(Counter.__call__, counter)):
        wrapped = tuned(function)
        wrapped()
        assert wrapped.config_for() == {"block": 128}
    counter.add(10)
    assert counter.add.config_for(10) == {"block": 128}
    assert counter.count == 13
    assert pickle.loads(pickle.dumps(Counter.add)) is Counter.add


def test_random_numbers_are_drawn_once():
    @tuned
    def draw(generator, *, block):
        spend(COSTS[block])
        return random.random(), generator.random()

    random.seed(1)
    own, twin, other = random.Random(2), random.Random(1), random.Random(2)
    assert draw(own) == (twin.random(), other.random())
    assert (random.random(), own.random()) == (twin.random(), other.random())
    assert draw.config_for(own) == {"block": 128}


def test_what_cannot_be_copied_is_not_used_up(caplog):
    assert tuned(total)(each for each in range(4)) == 6
    assert recorded() == [64]
    assert "a generator cannot be copied" in caplog.text


def test_a_coroutine_runs_with_its_default(caplog):
    async def later(*, block):
        return block

    assert asyncio.run(tuned(later, check=False)()) == 64
    assert "after it has returned" in caplog.text


def test_an_ignored_argument_is_neither_restored_nor_compared():
    def function(scratch, *, block):
        spend(COSTS[block])
        scratch.append(block)

    seen = []
    assert tuned(function, ignore=["scratch"], shape=lambda _: {}).config_for(seen)["block"] == 128
    assert set(seen) == set(COSTS)


def test_a_function_that_does_not_repeat_itself_is_not_tuned(caplog):
    numbers = iter(range(10**6))

    def function(*, block):
        spend(COSTS[block])
        return next(numbers)

    assert tuned(function).config_for() == {"block": 64}
    assert "two runs of the default differ" in caplog.text
    assert tuned(function, check=False).config_for() == {"block": 128}


def test_tuned_functions_may_call_themselves_and_each_other():
    inner = tuned(total)

    @functools.partial(tuned, shape=lambda depth: {})
    def outer(depth, *, block):
        spend(COSTS[block])
        return inner([1] * block) // block + (outer(depth - 1) if depth else 0)

    assert outer(2) == 3
    assert outer.config_for(2) == {"block": 128}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"params": {"blok": [1]}, "default": None}, "has no argument blok"),
        ({"params": {"block": "12"}}, "needs a list"),
        ({"params": {"block": []}, "default": None}, "has no values"),
        ({"default": {"other": 1}}, "which params lacks"),
        ({"constraints": "block <"}, "syntax"),
    ],
)
def test_mistakes_show_at_decoration(options, message):
    with pytest.raises((TypeError, ValueError, SyntaxError), match=message):
        tuned(total, **options)


def test_a_parameter_may_be_given_by_position():
    function = autotuned.autotune({"a": [1, 2], "b": [3, 4]})(lambda x, a=2, b=4: (x, a, b))
    assert (function(0, 7), function(0, 7, 8)) == ((0, 7, 4), (0, 7, 8))


def test_sizes_in_tuples_partials_and_closures_make_workloads():
    def area(size, *, block):
        spend(COSTS[block])
        return size[0] * size[1] if size[0] % block == 0 or block == 64 else 0

    function = tuned(area)
    assert [function((n, 2)) for n in (128, 3)] == [256, 6]
    assert [tuned(functools.partial(area, (n, 2)), name="p")() for n in (128, 3)] == [256, 6]

    def enclosing(n):
        return tuned(lambda *, block: area((n, 2), block=block))

    assert [enclosing(n)() for n in (128, 3)] == [256, 6]
