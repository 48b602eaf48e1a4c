"""Times what a call and a break cost beyond the work that they do."""

import os
import pickle
import subprocess
import sys
import textwrap
import time
from collections.abc import Callable

import numba
import numpy as np

import plait
from plait import _core

TRIPS = 20_000
ROUNDS = 15
ROW = "{:52}{:>10}"


class Tally:
    """Its `__getattr__` keeps compiled code out, so a call of `note` is a break."""

    def __getattr__(self, name: str) -> None:
        raise AttributeError(name)

    note = staticmethod(id)


def without_a_break(x: np.ndarray, tally: Tally) -> np.ndarray:
    for _ in range(TRIPS):
        x *= 0.5
        x += 1
    return x


def with_a_break(x: np.ndarray, tally: Tally) -> np.ndarray:
    for k in range(TRIPS):
        x *= 0.5
        x += 1
        tally.note(k)
    return x


def new_arrays_without_a_break(x: np.ndarray, tally: Tally) -> np.ndarray:
    for _ in range(TRIPS):
        x = x * 0.5 + 1
    return x


def new_arrays_with_a_break(x: np.ndarray, tally: Tally) -> np.ndarray:
    for k in range(TRIPS):
        x = x * 0.5 + 1
        tally.note(k)
    return x


def only_the_break(x: np.ndarray, tally: Tally) -> None:
    for k in range(TRIPS):
        tally.note(k)


def nothing_to_compile(text: str) -> str:
    words = sorted(set(text.lower().split()), key=len)
    return ", ".join(word.strip(".,").title() for word in words)


def best_times(*calls: Callable[[], object]) -> list[float]:
    """The calls take turns, so that each meets the same noise."""
    best = [float("inf")] * len(calls)
    for _ in range(ROUNDS):
        for k, call in enumerate(calls):
            start = time.perf_counter()
            call()
            best[k] = min(best[k], time.perf_counter() - start)
    return best


def cost_of_a_break(broken: Callable[..., object], whole: Callable[..., object]) -> float:
    """Seconds a trip, beyond the compiled loop without the break and the Python loop of the break alone."""
    arguments = np.ones(16), Tally()
    functions = plait.jit(broken), plait.jit(whole, strict=True), only_the_break
    both, compiled, python = best_times(*(lambda each=each: each(*arguments) for each in functions))
    return (both - compiled - python) / TRIPS


def speed_with_nothing_to_compile() -> float:
    text = textwrap.dedent(__doc__ * 4) + " ".join(map(str, range(60)))
    functions = nothing_to_compile, plait.jit(nothing_to_compile)
    plain, jitted = best_times(*(lambda each=each: [each(text) for _ in range(2000)] for each in functions))
    return plain / jitted


def add(a: float | np.ndarray, b: float | np.ndarray) -> float | np.ndarray:
    return a + b


def report_a_call(what: str, a: object, b: object) -> None:
    def call_often(function: Callable[..., object]) -> None:
        for _ in range(TRIPS):
            function(a, b)

    functions = plait.jit(add, strict=True), numba.njit(add)
    ours, theirs = best_times(*(lambda each=each: call_often(each) for each in functions))
    print(
        ROW.format(f"A call with {what}", f"{ours / TRIPS * 1e9:.0f} ns"),
        f"(Numba: {theirs / TRIPS * 1e9:.0f} ns)",
    )


def cost_of_importing() -> float:
    """Seconds in a new process that has NumPy already. Bytecode is kept, as it is once installed."""
    program = (
        "import numpy, time; start = time.perf_counter(); import plait; print(time.perf_counter() - start)"
    )
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-c", program]
    return min(float(subprocess.check_output(command, env=environment)) for _ in range(ROUNDS))


def cost_of_profiling() -> float:
    """Seconds a call. Only a function that is jitted while a profile is taken is timed."""
    ordinary = plait.jit(add)
    _core.start_profile()
    functions = ordinary, plait.jit(add)
    without, within = best_times(
        *(lambda each=each: [each(1.5, 2.5) for _ in range(TRIPS)] for each in functions)
    )
    _core.finish_profile()
    return (within - without) / TRIPS


def cost_of_an_arrival() -> float:
    """Seconds to unpickle and call a closure whose code has arrived before."""
    factor = 2.0
    pickled = pickle.dumps(plait.jit(lambda x: x * factor, strict=True))
    return best_times(lambda: [pickle.loads(pickled)(1.5) for _ in range(100)])[0] / 100


def report() -> None:
    print(ROW.format("Importing Plait, after NumPy", f"{cost_of_importing() * 1e3:.0f} ms"))
    report_a_call("two floats", 1.5, 2.5)
    report_a_call("two small arrays", np.ones(10), np.ones(10))
    print(ROW.format("What `plait run` adds to a call", f"{cost_of_profiling() * 1e9:.0f} ns"))
    print(
        ROW.format(
            "Unpickling and calling a closure, from the 2nd time", f"{cost_of_an_arrival() * 1e6:.0f} µs"
        )
    )
    in_place = cost_of_a_break(with_a_break, without_a_break)
    new_arrays = cost_of_a_break(new_arrays_with_a_break, new_arrays_without_a_break)
    print(ROW.format("A break in a loop that updates an array", f"{in_place * 1e6:.2f} µs"))
    print(ROW.format("A break in a loop that makes a new array", f"{new_arrays * 1e6:.2f} µs"))
    print(
        ROW.format(
            "A function with nothing to compile, against CPython", f"{speed_with_nothing_to_compile():.2f}x"
        )
    )


if __name__ == "__main__":
    report()
