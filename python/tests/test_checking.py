"""Wrong configs lose, right ones win, and the caller's data sees one call."""

import array
import dataclasses

import numpy as np
import pytest
import torch
from support import jobs, spend

import autotuned

LIBRARIES = [pytest.param(np.asarray, id="numpy"), pytest.param(torch.as_tensor, id="torch")]


def with_variant(function, **options):
    """The variant is the faster config, so it wins unless it is found wrong."""

    @autotuned.autotune({"variant": [False, True]}, **options)
    def tuned(*args, variant):
        spend(2 if variant else 5)
        return function(*args, variant)

    return tuned


def accepts(right, other, **options):
    return with_variant(lambda variant: other() if variant else right(), **options).config_for()[
        "variant"
    ]


def sample(dtype="float32"):
    return np.random.default_rng(1).uniform(-1, 1, 1000).astype(dtype)


def changed(values, at, value):
    values[at] = value
    return values


@dataclasses.dataclass
class Result:
    name: str
    parts: dict


RIGHT = {
    "rounding": (lambda: sum(sample("f8").tolist()), lambda: sum(sample("f8").tolist()[::-1])),
    "nan": (lambda: changed(sample(), 3, np.nan), lambda: changed(sample() * 1.000001, 3, np.nan)),
    "half": (lambda: sample("f2"), lambda: sample("f2") * np.float16(1.001)),
    "bfloat": (lambda: torch.ones(4).bfloat16(), lambda: torch.ones(4).bfloat16() * 1.008),
    "near zero": (lambda: [0.0, 1.0], lambda: [1e-17, 1.0]),
    "order": (lambda: Result("a", {1: 0.3, 2: {3}}), lambda: Result("a", {2: {3}, 1: 0.1 + 0.2})),
    "buffer": (lambda: array.array("f", [1, 2]), lambda: array.array("f", [1.000001, 2])),
    "strings": (lambda: np.array(["a", "b"]), lambda: np.array(["a", "b"])),
}
WRONG = {
    "integer": (lambda: 10**15, lambda: 10**15 + 1),
    "none": (lambda: [1], lambda: None),
    "length": (lambda: [1, 2], lambda: [1]),
    "one element": (sample, lambda: changed(sample(), 999, 0)),
    "beside a huge one": (lambda: changed(sample(), 0, 1e9), lambda: changed(0 * sample(), 0, 1e9)),
    "tiny": (lambda: sample() * 1e-20, lambda: sample() * 2e-20),
    "nan": (sample, lambda: changed(sample(), 3, np.nan)),
    "infinity": (lambda: changed(sample(), 3, np.inf), sample),
    "shape": (lambda: np.ones(3), lambda: np.ones((1, 3))),
    "integers": (lambda: torch.tensor([10**9]), lambda: torch.tensor([10**9 + 1])),
    "field": (lambda: Result("a", {1: [0.5]}), lambda: Result("a", {1: [0.6]})),
    "bytes": (lambda: b"ab", lambda: b"ac"),
}


@pytest.mark.parametrize("case", RIGHT)
def test_a_right_result_is_accepted(case):
    assert accepts(*RIGHT[case])


@pytest.mark.parametrize("case", WRONG)
def test_a_wrong_result_is_refused(case, caplog):
    assert not accepts(*WRONG[case])
    assert "with {'variant': True}" in caplog.text


def test_the_users_tolerance_and_check_stand():
    assert accepts(lambda: 1.0, lambda: 1.05, rtol=0.1)
    assert not accepts(lambda: 1.0, lambda: 1 + 1e-12, atol=0)
    assert accepts(lambda: [1, 2], lambda: [2, 1], check=lambda a, b: sorted(a) == sorted(b))
    assert not accepts(lambda: [1], lambda: [], check=lambda a, b: a[0] == b[0])


@pytest.mark.parametrize("make", LIBRARIES)
def test_a_small_update_must_be_made(make, caplog):
    def update(x, variant):
        x[: 999 if variant else 1000] += 0.01

    values = make(sample() + 1000)
    with_variant(update)(values)
    assert "element 999 of arg0" in caplog.text
    assert (values == make(sample() + 1000) + 0.01).all()


@pytest.mark.parametrize("library", [np, torch])
def test_an_unwritten_tail_does_not_inherit_the_last_result(library, caplog):
    def fill(variant):
        out = library.empty(100)
        out[: 90 if variant else 100] = 7
        return out

    assert not with_variant(fill).config_for()["variant"]
    assert "element 90 of the result" in caplog.text


@pytest.mark.parametrize("make", LIBRARIES)
def test_overlapping_views_have_the_effect_of_one_call(make):
    def shift(parts, variant):
        parts["low"][...] += 1
        parts["high"][...] *= 2
        parts["calls"].append(1)
        return parts["low"]

    tuned = with_variant(shift)
    whole = make(np.arange(8.0))
    parts = {"low": whole[:6:2], "high": whole[4:], "calls": []}
    assert tuned.config_for(parts) == {"variant": True}
    assert whole.tolist() == list(range(8))
    assert tuned(parts) is parts["low"]
    assert whole.tolist() == [1, 1, 3, 3, 10, 10, 12, 14]
    assert parts["calls"] == [1]


@pytest.mark.parametrize(
    "make", [list, bytearray, lambda v: array.array("d", v), lambda v: memoryview(bytearray(v))]
)
def test_buffers_need_no_library(make):
    def increment(values, variant):
        values[1] += 1

    values, tuned = make([1, 2]), with_variant(increment)
    tuned(values)
    assert list(values) == [1, 3]
    assert tuned.config_for(values) == {"variant": True}


def test_an_array_outside_the_arguments_is_restored_and_compared(caplog):
    state = np.zeros(2)

    def advance(variant):
        state[: 1 if variant else 2] += 1

    with_variant(advance)()
    assert state.tolist() == [1, 1]
    assert "element 1 of the variable state" in caplog.text


def test_read_only_inputs_are_left_alone():
    inputs = np.broadcast_to(np.float64("nan"), 5), torch.tensor(float("nan")).expand(5)
    assert with_variant(lambda a, b, variant: len(a) + len(b)).config_for(*inputs)["variant"]


def test_an_interrupt_leaves_the_arguments_as_they_were():
    def interrupted(x, variant):
        x += 1
        if variant:
            raise KeyboardInterrupt

    values = np.zeros(3)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            with_variant(interrupted)(values)
    assert not values.any()


def test_gradients_are_those_of_one_call():
    weights = torch.ones(3, requires_grad=True)
    double = with_variant(lambda x, variant: x.mul_(2))
    double(weights * 3).sum().backward()
    assert weights.grad.tolist() == [6, 6, 6]
    assert double.config_for(weights * 3) == {"variant": True}


def test_a_training_step_is_taken_once():
    def step(model, optimiser, variant):
        torch.nn.functional.dropout(model(torch.ones(4, 2))).sum().backward()
        optimiser.step()

    def trained(take_step):
        torch.manual_seed(1)
        model = torch.nn.Linear(2, 2)
        optimiser = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.5)
        for _ in range(2):
            take_step(model, optimiser)
        return model.weight.tolist(), model.weight.grad.tolist()

    tuned = with_variant(step)
    assert trained(tuned) == trained(lambda *args: step(*args, False))
    assert [*tuned._known.values()] == [{"variant": True}]


@pytest.mark.parametrize("make", LIBRARIES)
def test_shapes_and_types_make_workloads(make):
    tuned = with_variant(lambda x, scale, variant: None)
    for values, scale in [(sample(), 0.5), (-sample(), 0.7), (sample("f8"), 1.0), ([[1.0]], 1.0)]:
        tuned(make(values), scale)
    assert len(jobs()) == 3


def test_arrays_deep_in_outer_variables_are_restored_and_compared(caplog):
    state = Result("a", {"in place": [np.zeros(2)], "replaced": np.zeros(2), "steps": 0})
    total = np.zeros(2)

    def advance(variant):
        nonlocal total
        total = total + 1
        state.parts["in place"][0] += 1
        state.parts["replaced"] = state.parts["replaced"] + [1, not variant]
        state.parts["steps"] += 1

    with_variant(advance)()
    assert total.tolist() == state.parts["in place"][0].tolist() == [1, 1]
    assert (state.parts["replaced"].tolist(), state.parts["steps"]) == ([1, 1], 1)
    assert "element 1 of the variable state['parts']['replaced']" in caplog.text


def test_a_table_that_is_filled_once_stays_in_step_with_its_flag():
    table, is_filled = np.zeros(2), False

    def read(variant):
        nonlocal is_filled
        if not is_filled:
            table[:], is_filled = 7, True
        return table.sum()

    tuned = with_variant(read)
    assert (tuned(), tuned.config_for()) == (14, {"variant": True})


def test_a_model_in_an_outer_variable_takes_one_step():
    def trained(wrap):
        torch.manual_seed(1)
        model = torch.nn.Linear(2, 2)
        optimiser = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.5)

        def step(variant=False):
            model(torch.ones(4, 2)).sum().backward()
            optimiser.step()

        take_step = wrap(step)
        take_step()
        take_step()
        return model.weight.tolist(), model.weight.grad.tolist()

    assert trained(with_variant) == trained(lambda step: step)
    assert [job["state"] for job in jobs()] == ["done"]


def test_an_array_of_arrays_has_the_effect_of_one_call():
    def increment(rows, variant):
        for row in rows:
            row += 1

    rows, tuned = np.array([np.zeros(1), np.zeros(2)], dtype=object), with_variant(increment)
    tuned(rows)
    assert [row.tolist() for row in rows] == [[1], [1, 1]]
    assert tuned.config_for(rows) == {"variant": True}


@pytest.mark.parametrize("make", LIBRARIES)
def test_a_config_checked_on_a_contiguous_array_is_not_used_for_another(make):
    def increment(x, variant):
        (x.reshape(-1) if variant else x)[...] += 1

    tuned = with_variant(increment)
    assert tuned.config_for(make(np.zeros((2, 2)))) == {"variant": True}
    part = make(np.zeros((2, 3)))[:, :2]
    tuned(part)
    assert part.tolist() == [[1, 1], [1, 1]]
