"""Times how soon Ctrl-C stops compiled code, and what listening for it costs."""

import signal
import time
from collections.abc import Callable
from statistics import geometric_mean, median

import numpy as np

import plait
from plait import _core

ROUNDS = 41
PRESSES = 5
FOR_EVER = 10**13
ROW = "{:44}{:>8}{:>22}"


def dot(x: np.ndarray, n: int) -> float:
    s = 0.0
    for i in range(n):
        s += x[i & 1023] * x[i & 511]
    return s


def checksum(x: np.ndarray, n: int) -> int:
    s = 0
    for i in range(n):
        s = (s ^ i) & 0xFFFF
    return s


def short_rows(x: np.ndarray, n: int) -> float:
    s = 0.0
    for i in range(n // 8):
        for j in range(4 + (i & 7)):
            s = max(s, x[j + (i & 511)])
    return s


def collatz(x: np.ndarray, n: int) -> int:
    k = 27
    while n > 0:
        k, n = (27 + (n & 1023) if k == 1 else 3 * k + 1 if k & 1 else k >> 1), n - 1
    return k


def fibonacci(k: int) -> int:
    return k if k < 2 else fibonacci(k - 1) + fibonacci(k - 2)


def recursion(x: np.ndarray, n: int) -> int:
    return fibonacci(27 if n < FOR_EVER else 80)


def orbits(x: np.ndarray, n: int) -> np.ndarray:
    out = np.empty_like(x)
    for i in range(len(x)):
        z, steps = x[i], n // len(x)
        while steps > 0 and z < 9:
            z, steps = z * z * 0.25 + 0.5, steps - 1
        out[i] = z
    return out


def stencil(x: np.ndarray, n: int) -> None:
    for _ in range(n // 200):
        x[1:-1] = 0.5 * (x[2:] + x[:-2])


def reduction(x: np.ndarray, n: int) -> float:
    return np.sqrt(np.arange(4 * n) * x[0]).sum()


PROGRAMS = {
    "A loop that adds floats": dot,
    "A loop of two integer operations": checksum,
    "Inner loops of 4 to 11 trips": short_rows,
    "A while loop of integers": collatz,
    "Recursion": recursion,
    "While loops on threads": orbits,
    "A stencil in a time loop": stencil,
    "One long kernel": reduction,
}


def compiled(
    program: Callable[..., object], *, polls: bool = True, device: str = "cpu"
) -> Callable[..., object]:
    _core.set_polling(polls)
    jitted = plait.jit(program, strict=True, cache=False, device=device)
    jitted(np.ones(1024), 2_000_000 if device == "cpu" else 2000)
    _core.set_polling(True)
    return jitted


def cost(program: Callable[..., object]) -> float:
    """The ratio of the processor's time with polls and without: the median of many pairs, on one thread."""
    threads = plait.get_num_threads()
    plait.set_num_threads(1)
    both, x = (compiled(program, polls=True), compiled(program, polls=False)), np.ones(1024)

    def seconds(jitted: Callable[..., object]) -> float:
        start = time.process_time()
        jitted(x, 2_000_000)
        return time.process_time() - start

    ratio = median(seconds(both[0]) / seconds(both[1]) for _ in range(ROUNDS))
    plait.set_num_threads(threads)
    return ratio


def longest_wait(jitted: Callable[..., object], size: int = 1024) -> float:
    """From the signal to the exception."""
    waits = []
    for press in range(PRESSES):
        x, delay = np.ones(size), 0.1 + 0.007 * press
        start = time.perf_counter()
        signal.setitimer(signal.ITIMER_REAL, delay)
        try:
            jitted(x, FOR_EVER)
        except KeyboardInterrupt:
            waits.append(time.perf_counter() - start - delay)
    return max(waits)


def report() -> None:
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    print(ROW.format("", "cost", "longest wait to stop"))
    ratios = []
    for title, program in PROGRAMS.items():
        ratios.append(cost(program))
        print(ROW.format(title, f"{ratios[-1] - 1:+.1%}", f"{longest_wait(compiled(program)) * 1e3:.0f} ms"))
    print(ROW.format("Geometric mean", f"{geometric_mean(ratios) - 1:+.1%}", "").rstrip())
    if any(device.kind != "cpu" for device in plait.devices()):
        wait = longest_wait(compiled(stencil, device="vulkan"), size=100_000)
        print(ROW.format("A stencil in a time loop, on a device", "", f"{wait * 1e3:.0f} ms"))


if __name__ == "__main__":
    report()
