"""Updates of an array from itself, in a loop: that they copy little, and leave what NumPy would."""

import random
import textwrap

import numpy as np
import pytest

from harness import check, check_with, define, statistics

RNG = np.random.default_rng(0)
GRID, OTHER = RNG.uniform(1, 2, (2, 37, 41))
SMOOTH = "{0}[2:, 1:-1] - {0}[:-2, 1:-1] + {0}[1:-1, 2:] / 2 - {0}[1:-1, :-2]"
STEP = f"u[1:-1, 1:-1] = {SMOOTH.format('u')}"


def in_a_loop(body, before="pass", after="pass"):
    loop = f"{before}\nfor t in range(steps):\n{textwrap.indent(body, ' ')}\n{after}"
    return define(f"def f(u, v, steps):\n{textwrap.indent(loop, ' ')}")


@pytest.mark.parametrize(
    ("body", "allocations"),
    [
        (STEP, 1),
        (f"{STEP}\nu[0] = u[1]\nu[:, -1] = t", 1),
        ("u += np.roll(u, 1, 0) - np.roll(u, -1, 1)", 1),
        ("u[1:-2] = u[3:] - u[:-3] + v[2:-1]", 1),
        (f"old = u.copy()\nu[1:-1, 1:-1] = {SMOOTH.format('old')}\nif abs(u - old).max() < 0: break", 1),
        (
            "p, q = u.copy(), v.copy()\n"
            f"u[1:-1, 1:-1] = {SMOOTH.format('q')} + p[2:, 2:]\n"
            f"v[1:-1, 1:-1] = {SMOOTH.format('p')} - q[2:, 2:] - q[:-2, :-2]",
            2,
        ),
        ("w = np.empty_like(u)\nw[0] = u[-1]\nw[1:] = u[:-1] - u[1:]\nu[:] = w", 1),
    ],
)
@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray])
def test_a_time_loop_alternates_between_two_buffers(body, allocations, layout):
    function = in_a_loop(body)
    for steps in (0, 1, 6, 7):
        assert statistics(check(function, layout(GRID), layout(OTHER), steps))["allocations"] == allocations


def test_a_new_array_alternates_too():
    function = in_a_loop(STEP, before="u = np.ones((len(v), steps))\nu[0] = 2", after="return u")
    for steps in (0, 1, 2, 3, 40, 41):
        assert statistics(check(function, GRID, OTHER, steps))["allocations"] == 2


def test_a_view_with_gaps_alternates_and_keeps_them():
    function = define(f"def f(whole, u):\n for t in range(5): {STEP}")
    check_with(function, lambda: (whole := GRID.copy(), whole[::-2, 3::2]))


@pytest.mark.parametrize(
    "leaving",
    [
        "if t == steps // 2: break",
        "if t == steps // 2: return u",
        "if t == 1: continue",
        "v[t + 34, 0] = u[2, 2]",
        "v[0, 0] = 1 // (steps - 3 - t)",
    ],
)
@pytest.mark.parametrize("first", [True, False])
def test_the_array_is_back_in_place_however_the_loop_ends(leaving, first):
    function = in_a_loop(f"{leaving}\n{STEP}" if first else f"{STEP}\n{leaving}")
    for steps in range(3, 8):
        assert statistics(check(function, GRID, OTHER, steps))["allocations"] == 1


def test_a_restart_finds_the_array_as_it_was():
    function = in_a_loop(f"{STEP}\nk *= 2**20", before="k = steps", after="return k")
    check(function, GRID, OTHER, 5, overflows=True)


def test_an_array_with_another_name_stays_in_place():
    function = in_a_loop(f"{STEP}\nv[0] += v[1]")
    check_with(function, lambda: (u := GRID.copy(), u[::-1], 3))
    check(in_a_loop(f"{STEP}\nv[0] += w[1]", before="w = u if steps > 2 else v"), GRID, OTHER, 3)
    check(in_a_loop(f"{STEP}\nv[0] += np.sort(u)[1]"), GRID, OTHER, 3)


def test_a_shape_that_is_checked_late_is_not_relied_on():
    function = define(
        """
        def f(v, u):
            for t in range(3):
                w = v.cumsum(axis=1)
                u[:] = w
        """
    )
    check(function, np.tile(GRID, (30, 30)), GRID)
    check(function, OTHER, GRID)


def test_only_the_rim_of_a_copy_is_made_if_the_rest_is_overwritten(capfd, monkeypatch):
    monkeypatch.setenv("PLAIT_LOG", "trim-fills")
    check(define(f"def f(u):\n v = u.copy()\n v[1:-1, 1:-1] = {SMOOTH.format('u')}\n return v"), GRID)
    nests = [line for line in capfd.readouterr().err.splitlines() if "nest for" in line]
    assert ["< 2," in line for line in nests] == [True, True, False]


@pytest.mark.parametrize("total", ["abs(u - old).max()", "((u - old) ** 2).sum()", "(u * old).min()"])
@pytest.mark.parametrize(("old", "new"), [("u.copy()", "u"), ("u", "u.copy()")])
def test_a_test_for_convergence_shares_the_pass_of_its_stencil(total, old, new, capfd, monkeypatch):
    monkeypatch.setenv("PLAIT_LOG", "merge-loops")
    body = f"old = {old}\nu = {new}\nu[1:-1, 1:-1] = {SMOOTH.format('old')}\ns += {total}"
    function = in_a_loop(body, "s = 0.0", "return u, s")
    check(function, GRID, OTHER, 3)
    nests = capfd.readouterr().err.split("nest for")[1:]
    assert ["< 2," in nest.splitlines()[0] for nest in nests[-3:]] == [False, True, True]
    assert "divide" in nests[-3] or "0.5d" in nests[-3]
    check(function, GRID[:2], OTHER[:2], 3)
    holed = GRID.copy()
    holed[-1, 0] = np.nan
    check(function, holed, OTHER, 1)


def random_time_loop(seed):
    draw = random.Random(seed)

    def value(slices):
        return " - ".join(f"{draw.choice('uuvpq')}[{draw.choice(slices)}]" for _ in range(draw.randint(1, 3)))

    def statement():
        a, b, copy = *draw.sample("uv", 2), draw.choice("pq")
        slices = draw.choice(
            [["1:-1, 1:-1", "2:, :-2", ":-2, 2:", "1:-1, 2:"], ["1:", ":-1"], ["...", "::-1", ":, ::-1"]]
        )
        update = f"[{draw.choice(slices[:2])}] {draw.choice(['=', '=', '+='])} {value(slices)}"
        return draw.choice(
            [
                *[a + update] * 5,
                *[f"{copy} = {a}.copy()"] * 2,
                f"{copy} = {a}.copy(); {draw.choice([a, copy])}{update}",
                f"{copy} = {a} + 1; {copy}{update}; {a}[:] = {copy}",
                f"{a}{update}; s += ({a} - {copy}).{draw.choice(['sum', 'max', 'argmin'])}()",
                f"{a}[0] = {b}[-1]",
                f"{a}[t + 3, 1] += 1",
                f"s += {draw.choice('uvpq')}.{draw.choice(['sum', 'max'])}()",
                f"if {a}.min() % 4 == 0: {draw.choice(['break', 'continue', 'return s', 'raise OSError'])}",
                f"if t % 2: {a}{update}",
            ]
        )

    body = "\n".join(["p, q = u.copy(), v.copy()", *(statement() for _ in range(draw.randint(1, 5)))])
    return in_a_loop(body, draw.choice(["s = 0", "s = 0; u = u + 1"]), "return u, s")


@pytest.mark.parametrize("seed", range(30))
def test_random_time_loops(seed):
    function = random_time_loop(seed)
    u, v = np.random.default_rng(seed).integers(100, size=(2, 7, 19))
    for steps in (2, 3, 6):
        check(function, u, v, steps)
    check(function, u, v[1:], 3)
