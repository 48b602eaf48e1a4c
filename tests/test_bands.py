"""Nests that keep to their rows are run a few rows at a time, and their temporaries shrink to those rows."""

import numpy as np
import pytest

import plait
from harness import check, check_with, clone, define, statistics

X = np.random.default_rng(7).random((600, 700))


def launches(source, *args):
    """Checks the results, and gives how many times the threads were called on."""
    return statistics(check(define(source), *args))["threaded_launches"]


SOFTMAX = """\
    def f(x):
        e = np.exp(x - x.max(axis=-1, keepdims=True))
        return e / e.sum(axis=-1, keepdims=True)
    """
LAYER_NORM = """\
    def f(x, scale):
        centred = x - x.mean(axis=-1, keepdims=True)
        return centred / np.sqrt(x.var(axis=-1, keepdims=True) + 1e-5) * scale
    """


@pytest.mark.parametrize("x", [X, X.reshape(20, 30, 700), X[::-1, 1:], X.astype(np.float32)])
def test_softmax_and_layer_norm_make_one_trip(x):
    assert launches(SOFTMAX, x) == 1
    assert launches(LAYER_NORM, x, np.linspace(1, 2, x.shape[-1], dtype=x.dtype)) == 1


def test_a_temporary_shrinks_to_the_rows_in_hand(capfd, monkeypatch):
    monkeypatch.setenv("PLAIT_LOG", "count-references")
    plait.jit(define(SOFTMAX))(X)
    entry, task = capfd.readouterr().err.split("plait: after count-references")[1:]

    # A task's second parameter is its number of rows. Only the result is allocated for all of them.
    assert entry.split("call_out")[0].count("allocate(") == 1
    assert task.count("allocate(%1, ") == task.count("allocate(") == 3


def test_a_time_loop_is_run_for_each_band_in_turn():
    source = """\
        def f(x, steps):
            for _ in range(steps):
                running = np.cumsum(x, axis=1)
                for k in range(1, x.shape[1]):
                    running[:, k] -= 0.5 * running[:, k - 1]
                x[:] = running / running.max(axis=1)[:, None]
        """
    assert launches(source, X, 5) == 1


def test_shifted_copies_of_an_input_are_summed_in_cache():
    source = """\
        def f(padded, weights):
            h, w = len(padded) - 2, padded.shape[1] - 2
            total = np.zeros((h, w))
            for dy in range(3):
                for dx in range(3):
                    if weights[dy, dx]:
                        total += weights[dy, dx] * padded[dy : dy + h, dx : dx + w]
            return total
        """
    assert launches(source, X, np.arange(9.0).reshape(3, 3)) == 1


@pytest.mark.parametrize(
    "second",
    [
        "y[::-1] + y",
        "y - y.max(axis=0)",
        "y[1:] - y[:-1]",
        "y / y.sum()",
        "y + y[5, 5]",
        "y + y[:, :600].T[:, :1]",
    ],
)
def test_rows_that_depend_on_others_wait_for_them(second):
    assert launches(f"def f(x):\n y = np.cumsum(x, axis=1)\n return {second}", X) > 1


def test_columns_are_not_taken_for_rows():
    assert launches(SOFTMAX.replace("-1", "0"), X) > 1


@pytest.mark.parametrize("last", [3, 700, 701])
def test_an_error_leaves_the_earlier_writes_to_all_rows(last):
    source = """\
        def f(x, last):
            x += x.sum(axis=1)[:, None]
            for k in range(last):
                x[:, k] = x[:, :9].max(axis=1)
        """
    check(define(source), X, last)


def test_arguments_that_overlap_are_not_banded():
    function = define("def f(x, out):\n out[:] = np.cumsum(x, axis=1)")

    def arguments():
        memory = X.copy()
        return memory[:-1], memory[1:]

    check_with(function, arguments)


def test_the_bits_are_the_same_for_any_number_of_threads():
    jitted, threads = plait.jit(define(SOFTMAX)), plait.get_num_threads()
    results = []
    try:
        for count in (1, 2, 7):
            plait.set_num_threads(count)
            results.append(jitted(*clone((X,))).tobytes())
    finally:
        plait.set_num_threads(threads)

    assert len(set(results)) == 1


def test_a_part_of_a_complex_array_is_written():
    assert launches("def f(z):\n z.real -= z.imag.mean(axis=1, keepdims=True)", X + 1j * X[::-1]) == 1


def test_steps_that_keep_to_their_rows_are_one_band() -> None:
    source = """
        def f(a, steps):
            for _ in range(steps):
                b = a.copy()
                for k in range(1, a.shape[1]):
                    b[:, k] += b[:, k - 1] / 9
                a[:] = b
        """
    assert launches(source, X, 5) == 1
