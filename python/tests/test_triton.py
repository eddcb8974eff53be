"""The real Triton, in its interpreter. Kernels are defined anew to stand for a new process."""

import os
from concurrent.futures import ThreadPoolExecutor

os.environ["TRITON_INTERPRET"] = "1"

import pytest
import torch
import triton
import triton.language as tl
from support import jobs, record, recorded

import autotuned

COSTS = {16: 5.0, 32: 9.0, 64: 2.0}


def accumulate(x, out, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = at < n
    tl.store(out + at, tl.load(out + at, inside) + tl.load(x + at, inside), inside)


class Kernel:
    """Its `do_bench` runs the kernel, and gives a simulated time."""

    def __init__(self, autotune=autotuned.triton.autotune, blocks=COSTS, **options):
        configs = [triton.Config({"BLOCK": b}, pre_hook=self.note_block) for b in blocks]
        options = {"do_bench": self.do_bench, "restore_value": ["out"]} | options
        self.tuner = autotune(configs=configs, key=["n"], **options)(triton.jit(accumulate))

    def note_block(self, arguments):
        self.block = arguments["BLOCK"]

    def do_bench(self, launch, quantiles):
        launch()
        record(self.block)
        return [COSTS[self.block]] * len(quantiles)

    def __call__(self, n=40, dtype=torch.float32):
        out = torch.ones(n, dtype=dtype)
        self.tuner[lambda meta: (triton.cdiv(n, meta["BLOCK"]),)](out + 1, out, n=n)
        return set(out.tolist())

    @property
    def best(self):
        return self.tuner.best_config.kwargs["BLOCK"]


def test_a_kernel_is_tuned_once_for_each_key_and_type(any_engine):
    kernel = Kernel()
    assert kernel() == {3}
    assert kernel.tuner.best_config is kernel.tuner.configs[2]
    assert set(recorded()) == set(COSTS)
    again = Kernel()
    assert again() == {3}
    assert (again.best, again.block, recorded()) == (64, 64, [])
    again(n=41)
    again(dtype=torch.float64)
    assert len(jobs()) == 3


def test_another_version_of_triton_tunes_again(monkeypatch):
    Kernel()()
    monkeypatch.setattr(triton, "__version__", "99")
    Kernel()()
    assert len(jobs()) == 2


def test_results_are_tritons_own_with_any_store():
    options = {"restore_value": None, "reset_to_zero": ["out"]}
    kernels = [Kernel(triton.autotune, **options), Kernel(**options), Kernel(**options)]
    assert [(kernel(), kernel()) for kernel in kernels] == [({2}, {3})] * 3


def test_hooks_surround_each_timed_launch():
    events = []
    Kernel(
        pre_hook=lambda arguments, reset_only=False: events.append("reset" * reset_only or "pre"),
        post_hook=lambda arguments, exception: events.append("post"),
    )()
    assert events == ["pre", "post"] * len(recorded()) + ["reset"]


@pytest.mark.parametrize(
    "pruning",
    [
        {"early_config_prune": lambda configs, named, **_: configs[:2]},
        {"perf_model": lambda BLOCK, **_: BLOCK, "top_k": 2},
    ],
)
def test_a_pruned_config_is_neither_timed_nor_taken_from_the_store(pruning):
    Kernel()()
    recorded()
    kernel = Kernel(prune_configs_by=pruning)
    kernel()
    assert (kernel.best, set(recorded())) == (16, {16, 32})


def test_a_config_that_fails_is_left_out_even_if_it_is_the_first():
    kernel = Kernel(blocks=[24, 32, 16])
    assert kernel() == {3}
    assert kernel.best == 16
    assert jobs()[0]["state"] == "done"


def test_if_all_fail_the_caller_gets_tritons_exception():
    with pytest.raises(triton.runtime.errors.InterpreterError):
        Kernel(blocks=[24, 48])()


def test_the_interpreter_needs_no_do_bench():
    assert Kernel(do_bench=None, blocks=[16, 64])() == {3}
    assert jobs()[0]["state"] == "done"


def test_without_an_engine_triton_tunes(monkeypatch, caplog):
    monkeypatch.setenv("PATH", "")
    kernel = Kernel()
    assert kernel() == {3}
    assert (kernel.best, recorded()) == (64, [16, 32, 64])
    assert "Triton tunes it" in caplog.text


def test_lookup_mode_times_nothing(monkeypatch):
    monkeypatch.setenv("AUTOTUNE_MODE", "lookup")
    kernel = Kernel()
    assert kernel() == {3}
    assert (kernel.best, recorded()) == (16, [])


def test_a_launch_does_not_clear_the_arguments_of_another_thread():
    kernel = Kernel()
    kernel()

    def prune(configs, named, **_):
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(kernel).result() == {3}
        return configs

    kernel.tuner.early_config_prune = prune
    assert kernel(n=41) == {3}


def test_install_covers_unmodified_code(program):
    script = program("""
        import torch, triton, triton.language as tl
        from support import record

        def do_bench(launch, quantiles):
            record("timed")
            launch()
            return [1.0] * 3

        @triton.jit
        def value():
            return 1

        configs = [triton.Config({"B": 4}, num_warps=w) for w in (2, 4)]

        @triton.autotune(configs, ["n"], do_bench=do_bench)
        @triton.heuristics({"EVEN": lambda arguments: arguments["n"] % 2 == 0})
        @triton.jit
        def fill(out, n, B: tl.constexpr, EVEN: tl.constexpr):
            tl.store(out + tl.arange(0, B), value())

        import autotuned
        autotuned.triton.install()
        autotuned.triton.install()
        out = torch.zeros(4)
        fill[(1,)](out, 4)
        print(int(out.sum()), fill.best_config.num_warps)
    """)
    assert script.run() == "4 2"
    assert recorded()
    assert script.run() == "4 2"
    assert not recorded()
    script.edit("return 1\n", "return 2\n")
    assert script.run() == "8 2"
    assert recorded()
