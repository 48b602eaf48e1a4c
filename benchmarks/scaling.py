"""Times the first call of a small function, and how time grows with ten times the data or the statements."""

import linecache
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np

import plait

ROW = "{:50}{:>12}{:>12}{:>8}"
SIZES = 4_000_000, 40_000_000
LENGTHS = 50, 500


def elementwise(x: np.ndarray) -> np.ndarray:
    return np.sqrt(x * x + 1)


def stencil(x: np.ndarray) -> np.ndarray:
    return x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:] - 4 * x[1:-1, 1:-1]


def softmax(x: np.ndarray) -> np.ndarray:
    e = np.exp(x - x.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


def variance(x: np.ndarray) -> float:
    return ((x - x.mean()) ** 2).mean()


# Each is repeated with another number for `{k}`.
STATEMENTS = {
    "array statements that fuse": "x = x * {k} + y",
    "array statements that do not": "x = x - y * {k} / x.sum()",
    "updates of slices": "x[{k}:] += y[:-{k}]",
    "scalar loops": "for i in range({k}, len(x)): x[i] += x[i - 1] * y[i]",
}


def seconds(function: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def first_call() -> float:
    """Meant for a new process, in which LLVM too is used for the first time."""
    return seconds(plait.jit(elementwise, strict=True, cache=False), np.ones((100, 100)))


def seconds_an_element(function: Callable[..., object], size: int) -> float:
    jitted, x = plait.jit(function, strict=True), np.full((size // 1000, 1000), 0.5)
    return min(seconds(jitted, x) for _ in range(6)) / size


def compile_seconds_a_statement(statement: str, length: int) -> float:
    lines = ["def f(x, y):\n", *(f" {statement.format(k=k + 1)}\n" for k in range(length)), " return x\n"]
    name, namespace = f"<{length} times {statement}>", {}
    linecache.cache[name] = (0, None, lines, name)
    exec(compile("".join(lines), name, "exec"), namespace)
    jitted = plait.jit(namespace["f"], strict=True, cache=False)
    first, second = (seconds(jitted, np.ones(1000), np.zeros(1000)) for _ in range(2))
    return (first - second) / length


def print_growth(title: str, small: float, large: float) -> None:
    print(ROW.format(title, f"{small:.2f}", f"{large:.2f}", f"{large / small:.2f}x"), flush=True)


def report() -> None:
    command = [sys.executable, __file__, "first-call"]
    first = min(float(subprocess.check_output(command)) for _ in range(3))
    print(ROW.format("First call of three operations, in a new process", f"{first * 1e3:.0f} ms", "", ""))
    print("\n" + ROW.format("Run time in ns an element, by elements", *(f"{n:,}" for n in SIZES), "growth"))
    for function in (elementwise, stencil, softmax, variance):
        print_growth(function.__name__, *(1e9 * seconds_an_element(function, size) for size in SIZES))
    print("\n" + ROW.format("Compile time in ms a statement, by statements", *LENGTHS, "growth"))
    for title, statement in STATEMENTS.items():
        print_growth(title, *(1e3 * compile_seconds_a_statement(statement, length) for length in LENGTHS))


if __name__ == "__main__":
    if sys.argv[1:] == ["first-call"]:
        print(first_call())
    else:
        report()
