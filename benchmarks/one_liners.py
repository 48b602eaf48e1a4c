"""Times single NumPy calls, which have nothing to fuse with, from tiny arrays to far beyond the caches."""

import math
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import plait

LARGEST_POWER = 8
ROUNDS = 7
SHORTEST_TIMING = 2e-3


class OneLiner(NamedTuple):
    text: str
    function: Callable[..., object]
    ranks: tuple[int, ...]  # Of its arguments.
    largest_power: int = LARGEST_POWER


ONE_LINERS = [
    OneLiner("a + b", lambda a, b: a + b, (1, 1)),
    OneLiner("a.sum()", lambda a: a.sum(), (1,)),
    OneLiner("A @ B", lambda a, b: a @ b, (2, 2), largest_power=6),
    OneLiner("A @ x", lambda a, x: a @ x, (2, 1)),
    OneLiner("x @ A", lambda x, a: x @ a, (1, 2)),
]


def arguments_of(size: int, ranks: tuple[int, ...]) -> list[np.ndarray]:
    """Float64 arrays, of which the largest have about `size` elements. Matrices are square."""
    extent = math.isqrt(size) if 2 in ranks else size
    return [np.full((extent,) * rank, 0.5) for rank in ranks]


def seconds_a_call(function: Callable[..., object], arguments: list[np.ndarray], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        function(*arguments)
    return (time.perf_counter() - start) / calls


def speed_up(one_liner: OneLiner, size: int) -> float:
    """NumPy's best time over Plait's. They take turns, so that each meets the same noise."""
    arguments = arguments_of(size, one_liner.ranks)
    functions = one_liner.function, plait.jit(one_liner.function, strict=True)
    np.testing.assert_array_equal(*(np.ravel(function(*arguments))[-1000:].copy() for function in functions))
    calls = math.ceil(SHORTEST_TIMING / seconds_a_call(one_liner.function, arguments, 1))
    rounds = [[seconds_a_call(each, arguments, calls) for each in functions] for _ in range(ROUNDS)]
    plain, compiled = np.min(rounds, axis=0)
    return float(plain / compiled)


def report(largest_power: int = LARGEST_POWER) -> None:
    powers = range(1, largest_power + 1)
    print(f"{'Speed-up over NumPy, by elements':34}" + "".join(f"{f'10^{power}':>8}" for power in powers))
    for each in ONE_LINERS:
        ratios = (
            f"{speed_up(each, 10**power):.2f}x" if power <= each.largest_power else "-" for power in powers
        )
        print(f"{each.text:34}" + "".join(f"{ratio:>8}" for ratio in ratios), flush=True)


if __name__ == "__main__":
    report(*map(int, sys.argv[1:]))
