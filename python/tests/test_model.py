import subprocess

import numpy as np
import pytest

from autotuned import Error, Model


def field(number, value):
    """Protocol buffers, for values and lengths under 128."""
    if isinstance(value, int):
        return bytes([number << 3, value])
    return bytes([number << 3 | 2, len(value)]) + value


@pytest.fixture
def squares(tmp_path, monkeypatch):
    """y = x * x, for float32[n,3]."""
    monkeypatch.setenv("AUTOTUNE_KERNEL_CACHE", str(tmp_path / "kernels"))
    shape = field(1, field(2, b"n")) + field(1, field(1, 3))
    kind = field(2, field(1, field(1, 1) + field(2, shape)))
    node = field(1, b"x") + field(1, b"x") + field(2, b"y") + field(4, b"Mul")
    graph = field(1, node) + field(11, field(1, b"x") + kind) + field(12, field(1, b"y") + kind)
    path = tmp_path / "m.onnx"
    path.write_bytes(field(1, 8) + field(7, graph) + field(8, field(2, 17)))
    return path


def check(model, rows):
    x = np.arange(rows * 3.0).reshape(3, rows).T
    outputs = model.run({"x": x})
    assert list(outputs) == ["y"]
    assert outputs["y"].dtype == np.float32
    assert np.array_equal(outputs["y"], x * x)


def test_each_new_shape_is_compiled(squares):
    model = Model(squares)
    for rows in (2, 5, 2):
        check(model, rows)


def test_a_range_is_compiled_once(squares, monkeypatch):
    model = Model(squares, {"n": range(1, 9)}, threads=2)
    monkeypatch.setenv("PATH", "")
    for rows in range(1, 9):
        check(model, rows)
    for inputs, cause in (
        ({"x": np.zeros((9, 3))}, "n must be from 1 to 8"),
        ({"x": np.zeros((2, 4))}, r"must be \(2, 3\)"),
        ({"x": np.zeros(3)}, "must have 2"),
        ({"z": np.zeros((2, 3))}, "inputs are"),
    ):
        with pytest.raises(Error, match=cause):
            model.run(inputs)


def test_a_compiled_library_opens(squares, tmp_path):
    words = ["autotune", "compile", squares, "--name=sq", "--shape=n=4", "-o", tmp_path]
    subprocess.run(words, check=True)
    check(Model(tmp_path / "libsq.so"), 4)
    (tmp_path / "sq.weights").write_bytes(b"")
    with pytest.raises(Error, match="weights"):
        Model(tmp_path / "libsq.so")


def test_a_library_that_is_compiled_again_has_its_new_code(squares, tmp_path):
    words = ["autotune", "compile", squares, "--shape=n=4", "-o", tmp_path]
    subprocess.run(words, check=True)
    old = Model(tmp_path / "libnet.so")
    squares.write_bytes(squares.read_bytes().replace(b"Mul", b"Add"))
    subprocess.run(words, check=True)
    assert (Model(tmp_path / "libnet.so").run({"x": np.full((4, 3), 5)})["y"] == 10).all()
    check(old, 4)


def test_a_size_may_be_a_numpy_integer(squares):
    check(Model(squares, {"n": np.int64(2)}), 2)
