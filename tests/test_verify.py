"""`plait.verify`. A function that counts its calls stands in for a compiler that is wrong."""

import collections
import dataclasses
import functools
import random
import threading
import types

import numpy as np
import pytest

import plait
from harness import statistics

pytestmark = pytest.mark.filterwarnings("ignore::plait.FallbackWarning")

A = np.random.default_rng(0).normal(size=(40, 50))
Point = collections.namedtuple("Point", "x y")


def in_turn(plain, compiled):
    """A function that does one thing at its first call and another at its second."""
    turns = iter((plain, compiled))
    return lambda a: next(turns)(a)


def changed(array, position, by):
    array = array.copy()
    array[position] += by
    return array


def test_an_agreement():
    def run(a, scale=1):
        a[0] += 1
        return {"x": a * scale, "view": a.T}, [Point(a.shape, None)]

    argument = A.copy()
    comparison = plait.verify(run, argument, scale=3)
    assert comparison and comparison.output is None
    assert str(comparison).endswith("run() plain and compiled agree exactly")
    assert np.array_equal(argument, A)


def test_the_first_output_that_differs_is_named_with_how_much():
    ones = np.ones((5, 6))
    wrong = changed(changed(ones, (3, 4), 2**-50), (4, 0), 0.5)
    comparison = plait.verify(in_turn(lambda a: (1, {"x": ones}, 2), lambda a: (1, {"x": wrong}, 3)), None)
    assert not comparison
    assert comparison.output == "result[1]['x'][3, 4]"
    assert str(comparison).splitlines()[1:] == [
        "  plain:    1.0",
        "  compiled: 1.0000000000000009",
        "  off by:   8.88e-16 absolute, 8.88e-16 relative, 4 ULP; in 2 of 30 elements, by at most 0.5",
    ]


def shared_list(a):
    items = [1]
    return items, items


@pytest.mark.parametrize(
    ("plain", "compiled", "output", "aspect"),
    [
        (lambda a: 1.0, lambda a: np.float64(1), "result", "type"),
        (lambda a: 2**70, lambda a: 2**70 + 1, "result", "value"),
        (lambda a: [0.0], lambda a: [-0.0], "result[0]", "value"),
        (lambda a: np.nan, lambda a: np.inf, "result", "value"),
        (lambda a: a + 0, lambda a: a.astype(np.int32), "result", "dtype"),
        (lambda a: a + 0, lambda a: a[None] + 0, "result", "shape"),
        (lambda a: a > 0, lambda a: a > 1, "result[1]", "value"),
        (lambda a: [1, 2], lambda a: [1], "result", "length"),
        (lambda a: {"x": 1, "y": 2}, lambda a: {"y": 2, "x": 1}, "result", "keys"),
        (lambda a: {1, 2}, lambda a: {1, 3}, "result", "value"),
        (lambda a: Point(1, "a"), lambda a: Point(1, "b"), "result.y", "value"),
        (lambda a: types.SimpleNamespace(x=1), lambda a: types.SimpleNamespace(), "result", "attributes"),
        (lambda a: (k for k in a), lambda a: (2 * k for k in a), "result[1]", "value"),
        (lambda a: np.array([None, 1]), lambda a: np.array([None, 2]), "result[1]", "value"),
        (lambda a: np.zeros(2, "i4,f8"), lambda a: np.ones(2, "i4,f8"), "result['f0'][0]", "value"),
        (lambda a: np.ma.masked_less(a, 1), lambda a: np.ma.masked_less(a, 2), "result.mask[1]", "value"),
        (lambda a: None, lambda a: a.fill(0), "argument a[1]", "value"),
        (lambda a: a, lambda a: a[:], "argument a", "identity"),
        (shared_list, lambda a: ([1], [1]), "result[1]", "identity"),
        (lambda a: a[::2], lambda a: a[::2].copy(), "result", "aliasing"),
        (lambda a: a[9], lambda a: None, "exception", "type"),
        (lambda a: a[9], lambda a: {}[9], "exception", "type"),
        (lambda a: a[9], lambda a: (a.fill(1), a[9]), "argument a[0]", "value"),
        (lambda a: print("one\ntwo"), lambda a: print("one"), "printed output", "line 2"),
    ],
)
def test_a_difference(plain, compiled, output, aspect):
    comparison = plait.verify(in_turn(plain, compiled), np.arange(4))
    assert not comparison
    assert f"differ in {output} ({aspect})\n" in str(comparison)
    for both in (plain, compiled):
        assert plait.verify(in_turn(both, both), np.arange(4))


def test_both_raise():
    comparison = plait.verify(lambda a: a[99], A)
    assert comparison and "both raise IndexError" in str(comparison)


def test_rounding_is_allowed_only_where_the_contract_allows_it():
    def off_by(function, error):
        return plait.verify(in_turn(function, lambda a: function(a) * (1 + error)), A)

    def helper(a):
        return np.exp(a)

    assert not off_by(lambda a: np.sqrt(a * a + 1), 2**-52)
    for function in (
        lambda a: helper(a),
        np.sin,
        lambda a: a @ a.T,
        lambda a: abs(a + 1j),
        lambda a: a.sum(),
    ):
        assert "within rounding" in str(off_by(function, 2**-50))
        assert not off_by(function, 1e-9)


def test_real_rounding_is_accepted(capsys):
    def run(a, x):
        print("total:", (a * 1.1).sum())
        return np.sin(x).sum(), float(a.astype(np.float32).mean()), np.exp(a)[1:] - np.exp(a + 1e-3)[1:]

    circle = np.linspace(0, 2 * np.pi, 1001)
    assert plait.verify(run, A, circle)
    assert "within rounding" in str(plait.verify(lambda x: np.sin(x).sum(), circle))
    assert plait.verify(in_turn(lambda a: print(a.sum()), lambda a: print(a.sum() * (1 + 2**-51))), A)
    assert not plait.verify(in_turn(lambda a: print(a.sum()), lambda a: print(a.sum() + 1e-6)), A)
    assert capsys.readouterr().out == ""


def test_a_jitted_function_keeps_its_options():
    fast = plait.jit(lambda a: a * a + a, fastmath=True)
    assert plait.verify(fast, A)
    assert statistics(fast)["versions"] == 1

    strict = plait.jit(lambda a: open(a).close(), strict=True)
    assert "compiled: UnsupportedError" in str(plait.verify(strict, __file__))


def test_copies_are_laid_out_as_the_originals_are():
    def describe(arrays):
        sharing = [[(x is y, np.shares_memory(x, y)) for x in arrays] for y in arrays]
        return sharing, [(x.tolist(), x.strides, x.flags.writeable, x.flags.aligned) for x in arrays]

    base = A[:6, :5].copy()
    skewed = np.zeros(17, np.uint8)[1:].view(np.float64)
    views = [base, base, base.T, base[::-2, 1], base[::2, 0], base.view(np.int32), base[:0], skewed]
    views += [np.broadcast_to(base[0], (3, 5)), np.asfortranarray(A), np.array(1.5)]
    seen = []

    def look(first, holder):
        seen.append(describe([first, *holder.views]))
        assert not np.shares_memory(first, base)

    assert "raise" not in str(plait.verify(look, base[1], types.SimpleNamespace(views=views)))
    assert seen == [describe([base[1], *views])] * 2


@dataclasses.dataclass(slots=True)
class Body:
    position: np.ndarray

    @plait.jit
    def move(self, fn, by=1.0):
        self.position += fn * by
        return self.position


def test_self_and_fixed_arguments_are_copied():
    body = Body(np.zeros(3))
    assert plait.verify(body.move, fn=2.0)
    assert plait.verify(functools.partial(Body.move, body, by=3.0), 2.0)
    assert not body.position.any()

    method = types.MethodType(in_turn(lambda self: None, lambda self: self.position.fill(1)), body)
    assert plait.verify(method).output == "argument a.position[0]"


def test_what_cannot_be_copied_is_passed_as_it_is():
    lock, out, seen = threading.Lock(), np.zeros(3), []

    def run(state, module):
        seen.append(state["lock"])
        state["out"] += module.ones(3)

    assert plait.verify(run, {"lock": lock, "out": out}, np)
    assert seen == [lock, lock] and not out.any()


def test_both_calls_draw_the_same_random_numbers():
    captured, given = np.random.default_rng(1), [np.random.default_rng(2), np.random.RandomState(3)]

    def run(generators):
        return [g.random() for g in (*generators, captured, np.random, random)]

    random.seed(4)
    np.random.seed(5)
    assert "agree exactly" in str(plait.verify(run, given))
    fresh = [*map(np.random.default_rng, (1, 2)), *map(np.random.RandomState, (3, 5)), random.Random(4)]
    assert sorted(run(given)) == sorted(g.random() for g in fresh)

    extra_draw = in_turn(lambda g: None, lambda g: g.random() and None)
    assert plait.verify(extra_draw, captured).output.startswith("argument a.state")
