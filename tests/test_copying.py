"""`copy`, and the functions of `dataclasses` that take an instance apart."""

import collections
import copy
import dataclasses
import types
from typing import NamedTuple

import numpy as np
import pytest

import plait
from harness import check, check_with

A = np.arange(6.0)


class Pair(NamedTuple):
    first: object
    second: object


@dataclasses.dataclass
class Body:
    position: np.ndarray
    mass: float = 1.0
    trail: list = dataclasses.field(default_factory=list)


@dataclasses.dataclass(frozen=True)
class System:
    sun: Body
    planets: list
    options: dict
    shape: tuple = (2, 3)


class Slotted:
    __slots__ = ("empty", "x")

    def __init__(self, x):
        self.x = x


def solar_system():
    planets = [Body(A + k, k, [k] * 9) for k in range(6)]
    return System(Body(A.copy()), planets, {"name": "sol", "pair": Pair(A * 2, [None])})


OBJECTS = {
    "number": lambda: 2.5,
    "array": lambda: np.arange(24.0).reshape(2, 3, 4).transpose(2, 1, 0)[::2],
    "tuple": lambda: (1, A.copy(), [2]),
    "named_tuple": lambda: Pair(A.copy(), "x"),
    "numbers": lambda: [1, 2.0] * 9,
    "rows": lambda: [[k, k] for k in range(3)],
    "dict": lambda: {"w": A.copy(), "inner": {"b": [A.copy()], "f": np.sin}},
    "dataclass": lambda: Body(A.copy(), 2, [1.0]),
    "frozen": solar_system,
    "namespace": lambda: types.SimpleNamespace(x=A.copy(), inner=types.SimpleNamespace(k=1)),
}


@pytest.mark.parametrize("name", OBJECTS)
@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy])
def test_a_copy(copier, name):
    def run(value):
        return copier(value)

    check(run, OBJECTS[name]())
    assert plait.verify(run, OBJECTS[name]()), "the same objects are shared with the original"


def test_a_copy_has_all_the_attributes_of_the_moment():
    def run(given, n):
        made, copies = Body(A * 2), []
        for k in range(n):
            copies += [copy.copy(made), copy.copy(given)]
            made.mass += 1
            if k == 1:
                made.later = given.later = k
                del given.mass
        return copies

    def with_extra():
        body = Body(A.copy())
        body.extra = "unread"
        return body, 4

    check(run, Body(A), 4)
    check_with(run, with_extra)


def test_the_records_of_a_long_list_are_copied():
    def make():
        bodies = [Body(A + k) for k in range(8)]
        bodies[5].extra = 1
        return (bodies,)

    check_with(lambda bodies: [copy.copy(body) for body in bodies], make)


def test_slots_are_copied():
    twin = plait.jit(lambda value: copy.deepcopy(value), strict=True)(Slotted([1, 2]))
    assert twin.x == [1, 2] and not hasattr(twin, "empty")


def test_a_deep_copy_keeps_sharing_and_cycles():
    def run(a):
        body = Body(a)
        body.trail += [body, a, body.trail]
        twin = copy.deepcopy(body)
        twin.position += 1
        return twin.trail[0] is twin, twin.trail[1], twin.trail[2] is twin.trail, twin is body

    check(run, A)


def test_sharing_that_is_known_only_at_run_time_is_left_to_the_interpreter():
    jitted = plait.jit(lambda x, y: copy.deepcopy((x, y)))
    with pytest.warns(plait.FallbackWarning, match="one object twice"):
        first, second = jitted(A, A)
    assert first is second


def test_a_class_may_have_its_own_way():
    class Shared:
        def __copy__(self):
            return self

    class Cached:
        def __getstate__(self):
            return {}

    check(lambda value: copy.copy(value) is value, Shared())
    check(lambda n: (lambda seen: (copy.copy(seen).add(9), seen))({n}), 1)
    for function in (lambda: copy.copy(Cached()), lambda: copy.copy(collections.deque())):
        with pytest.raises(plait.UnsupportedError, match="copying"):
            plait.jit(function, strict=True)()


def test_a_dataclass_is_taken_apart():
    def run(system):
        names = [field.name for field in dataclasses.fields(system)]
        return dataclasses.asdict(system), dataclasses.astuple(system.sun), names

    check(run, solar_system())
    check(lambda x: Body(**dataclasses.asdict(Body(x, 3))), A)
    check(lambda x: dataclasses.asdict(x), A)
