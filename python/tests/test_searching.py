"""Ask and tell, `get`, `tune` and the progress line."""

import sys
import types

import pytest
from conftest import ROOT
from support import jobs

import autotuned
from autotuned import progress

SAXPY = ROOT / "examples/saxpy/saxpy.json"
TILES = {"tile": [(1, 1), (2, 2), None, (4, 4)]}


@pytest.mark.parametrize("race", [False, True])
def test_a_search_finds_the_best_and_stores_it(race, any_engine):
    search = autotuned.search("tiles", TILES, shape={"n": 8}, race=race)
    for trial in search:
        if trial.config["tile"] is None:
            trial.fail(ValueError("no tile"))
        else:
            trial.tell(1 / trial.config["tile"][0])
    assert search.best.config == {"tile": (4, 4)}
    assert search.best.seconds == 0.25
    assert search.best.speedup == pytest.approx(4)
    assert autotuned.get("tiles", n=8).exact


def test_a_search_that_is_left_goes_on_later(any_engine):
    def search():
        return autotuned.search("score", {"x": range(6)}, constraints="x != 2", goal="maximise")

    seen = []
    for trial in (first := search()):
        seen.append(trial.config["x"])
        trial.tell(-abs(trial.config["x"] - 3))
        if len(seen) == 2:
            break
    assert first.best.figure == max(-abs(x - 3) for x in seen)
    for trial in (second := search()):
        seen.append(trial.config["x"])
        trial.tell(-abs(trial.config["x"] - 3) if trial.config["x"] != 5 else float("nan"))
    assert sorted(seen) == [0, 1, 3, 4, 5]
    assert second.best.config == {"x": 3}
    assert sorted(job["state"] for job in jobs()) == ["cancelled", "done"]


def test_a_search_says_what_is_wrong():
    with pytest.raises(autotuned.Error, match="neither tell"):
        list(autotuned.search("tiles", TILES))
    with pytest.raises(autotuned.Error, match="strategy"):
        list(autotuned.search("tiles", TILES, strategy="lucky"))
    with pytest.raises(autotuned.Error, match="broken"):
        for trial in autotuned.search("tiles", TILES):
            trial.fail("broken")


def test_tune_and_get_take_a_task_file():
    assert autotuned.get(SAXPY, n=4096).match == "default"
    best = autotuned.tune(SAXPY, n=4096, trials=2, cache="warm", retune=False)
    answer = autotuned.get("saxpy", {"n": 4096}, require="exact")
    assert answer.exact
    assert answer.config == best.config
    assert jobs()[0]["tried"] == 2


def test_get_gives_the_commands_errors():
    with pytest.raises(autotuned.Error, match="no task 'nothing'") as error:
        autotuned.get("nothing")
    assert error.value.code == "bad_input"
    with pytest.raises(autotuned.Error) as error:
        autotuned.get("gemm", m=64, n=64, k=64, require="exact")
    assert error.value.code == "no_answer"


@pytest.mark.parametrize("in_notebook", [False, True])
def test_progress_is_one_line_in_a_notebook_and_none_in_a_log(in_notebook, monkeypatch, capsys):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    monkeypatch.setattr(progress, "INTERVAL_SECONDS", 3600)
    if in_notebook:
        monkeypatch.setitem(sys.modules, "ipykernel", types.ModuleType("ipykernel"))
    for trial in autotuned.search("tiles", TILES):
        trial.tell(1)
    expected = "\rtiles: 0/4 trials\rtiles: 4/4 trials, best 1.00x\n"
    assert capsys.readouterr().err == (expected if in_notebook else "")
