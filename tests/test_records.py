"""Named tuples, dataclasses, plain objects and dicts."""

import abc
import collections
import dataclasses
import enum
import functools
import math
import types
from typing import NamedTuple

import numpy as np
import pytest

import plait
from harness import check, check_with, statistics

A = np.arange(1.0, 8.0)
Pair = collections.namedtuple("Pair", "first second", defaults=[7])


class Interval(NamedTuple):
    low: float
    high: float = 1.0

    @property
    def width(self):
        return self.high - self.low

    def __add__(self, other):
        return Interval(self.low + other.low, self.high + other.high)


@dataclasses.dataclass
class Body:
    position: np.ndarray
    mass: float = 1.0
    trail: list = dataclasses.field(default_factory=list)
    speed: float = dataclasses.field(init=False)

    def __post_init__(self):
        self.speed = 0

    def push(self, force, dt):
        self.speed += force / self.mass * dt
        self.position += self.speed * dt
        self.trail.append(self.position[0])


@dataclasses.dataclass(frozen=True, slots=True)
class Vector:
    x: float
    y: float

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __rmul__(self, k):
        return Vector(k * self.x, k * self.y)

    def __neg__(self):
        return -1 * self

    def __lt__(self, other):
        return self.x < other.x

    @classmethod
    def polar(cls, r, angle):
        return cls(r * math.cos(angle), y=r * math.sin(angle))


class Shape(abc.ABC):
    sides = 0

    def __init__(self, size):
        self._size = size

    @property
    def size(self):
        return self._size

    @size.setter
    def size(self, value):
        self._size = abs(value)

    @abc.abstractmethod
    def area(self): ...

    @staticmethod
    def unit():
        return 1


class Square(Shape):
    sides = 4

    def area(self):
        return self.size**2


class Ring(Shape):
    def __init__(self, size, hole):
        super().__init__(size)
        self.hole = hole

    @functools.cached_property
    def rim(self):
        return self.size - self.hole

    def area(self):
        return self.rim * 3


@dataclasses.dataclass
class Node:
    value: float
    left: "Node | None" = None
    right: "Node | None" = None


class Edge(enum.Enum):
    OPEN = 1
    WRAPPED = 2


def test_named_tuples():
    def run(bounds, pair, a):
        low, _ = bounds
        wider = bounds + Interval(low - a.max())
        return wider, wider.width, pair._replace(second=a), Pair(a), pair._asdict(), pair[::-1], Pair._fields

    check(run, Interval(0.5, 4.0), Pair(1, "x"), A)
    check(
        lambda pair: (isinstance(pair, Pair), isinstance(pair, tuple), pair + pair, np.array(pair)), Pair(1)
    )


def test_a_dataclass_is_changed_in_place():
    def run(body, steps):
        for k in range(steps):
            body.push(k, 0.5)
        return body

    check(run, Body(A.copy(), 2.0), 9)
    body = Body(A.copy())
    assert plait.jit(run, strict=True)(body, 2) is body


def test_records_are_made_and_returned():
    def run(n):
        bodies = [Body(np.zeros(2), mass=k + 1.0) for k in range(n)]
        for i in range(n):
            bodies[(i * i) % n].push(1.0, 0.25)
        heaviest = max(bodies, key=lambda body: body.mass)
        heaviest.mass = -1
        return bodies, dataclasses.replace(Vector(1, 2), y=n)

    check(run, 7)


@pytest.mark.parametrize("n", [3, 40])
def test_a_list_of_records_is_taken(n):
    def run(bodies):
        for i in range(1, len(bodies)):
            bodies[i].push(bodies[i - 1].speed + bodies[0].mass, 0.5)
        return sum(body.speed for body in bodies), bodies[-1]

    check(run, [Body(A * k, k + 1.0) for k in range(n)])
    check_with(run, lambda: ([Body(A.copy())] * n,))


def test_operators_of_a_class():
    def run(a):
        total = Vector(0, 0)
        for k, x in enumerate(a):
            total += x * Vector.polar(1.0, k) + -Vector(k, 1)
        return total, min(total, Vector(0.0, 0.0))

    check(run, A)


def test_inheritance_and_properties():
    def run(shapes, k):
        shapes = [*shapes, Ring(k, 1), Square(k)]
        for shape in shapes:
            shape.size -= 3
        rings = sum(isinstance(shape, Ring) for shape in shapes)
        return [shape.area() + shape.sides + Shape.unit() for shape in shapes], rings

    def observe(function, n):
        shapes = [Square(k) if k % 2 else Ring(k, 0.5) for k in range(n)]
        return function(shapes, 2), [vars(shape) for shape in shapes]

    for n in (2, 9):
        assert observe(plait.jit(run, strict=True), n) == observe(run, n)


def test_missing_attributes():
    def run(options, flag):
        if flag:
            options.extra = 2
        return getattr(options, "other", 5), hasattr(options, "extra"), options.extra * options.k

    check(run, types.SimpleNamespace(k=3), True)
    check(run, types.SimpleNamespace(k=3), False)


def test_a_namespace_is_made():
    def run(a, given):
        state = types.SimpleNamespace(x=a, steps=0)
        for _ in range(len(a)):
            state.x = state.x * 2
            state.steps += 1
        return state, type(given) is type(state), types.SimpleNamespace(), hasattr(state, "y")

    jitted = check(run, A, types.SimpleNamespace())
    assert repr(jitted(A, None)[2]) == "namespace()"


def test_attributes_are_read_at_each_call_and_only_if_used():
    jitted = plait.jit(lambda options: options.k * 2, strict=True)
    options = types.SimpleNamespace(k=3, name="first")
    assert jitted(options) == 6
    options.k, options.name = 4, object()
    assert jitted(options) == 8
    assert statistics(jitted)["versions"] == 1


def test_a_replaced_method_takes_effect():
    class Model:
        def value(self):
            return 1

    jitted, model = plait.jit(lambda model: model.value(), strict=True), Model()
    assert jitted(model) == 1
    Model.value = lambda self: 2
    assert jitted(model) == 2
    model.value = lambda: 3
    assert jitted(model) == 3


def insert(node, value):
    if node is None:
        return Node(value)
    if value < node.value:
        node.left = insert(node.left, value)
    else:
        node.right = insert(node.right, value)
    return node


def height(node):
    return 0 if node is None else 1 + max(height(node.left), height(node.right))


def test_trees():
    def grow(root, values):
        for value in values:
            root = insert(root, value)
        return root, height(root)

    values = np.random.default_rng(2).random(60)
    check(grow, None, values)
    check(grow, grow(None, values)[0], values / 2)


def test_a_long_chain_is_freed_without_recursion():
    def run(n):
        total = 0
        for _ in range(2):
            head = None
            for k in range(n):
                head = Node(k, head)
            while head is not None and head.value > n - 5:
                total += head.value
                head = head.left
        return total

    assert plait.jit(run, strict=True)(1_000_000) == 2 * sum(range(999_996, 1_000_000))


def test_a_record_that_stays_inside_costs_nothing():
    def run(a):
        v = Vector(a * 2, a + 1) + Vector(a, a)
        return (v.x * v.y).sum()

    assert statistics(check(run, np.arange(100.0)))["allocations"] == 0


def test_enumerations():
    def run(a, edge):
        return np.roll(a, edge.value) if edge == Edge.WRAPPED else edge is Edge.OPEN

    check(run, A, Edge.OPEN)
    check(run, A, Edge.WRAPPED)


def test_dicts():
    def run(params, steps):
        history = {"loss": [], "steps": 0}
        speeds = {name: np.zeros_like(value) for name, value in params.items()}
        for k in range(steps):
            for name in params:
                speeds[name] = 0.5 * speeds[name] + params[name]
                params[name] = params[name] - 0.1 * speeds[name]
            history["loss"].append(sum(value.sum() for value in params.values()))
            history["steps"] += 1
            if k == 2:
                history["third"] = k
        return history, {**speeds, "n": len(history)} | dict(last="third" in history)  # noqa: C408

    check(run, {"w": A, "b": A[:2] * 2}, 5)
    check(run, {"w": A, "b": A[:2] * 2}, 1)


FIELDS = ["x", "y", "z", "vx", "vy", "vz"]


def gather(x=0.0, y=-1.0, *, scale=1, **rest):
    return (x + y) * scale, rest


def by_comprehension(values):
    return {name: 2 * value for name, value in zip(("x", "y", "z", "w", "t"), values, strict=False)}


def by_update(values):
    fields = {"z": None}
    fields.update(zip(FIELDS, values, strict=False))
    return fields


def by_loop(values):
    fields = {}
    for name, value in zip(("x", "y", "z", "w", "t"), values, strict=False):
        fields[name] = value
    return fields


@pytest.mark.parametrize(
    "make",
    [
        lambda values: dict(zip(("x", "y", "z", "w", "t"), values, strict=False)),
        lambda values: dict(zip(["x", "y", "x", "z"], values, strict=False), y=7),
        lambda values: dict(zip(FIELDS, values.tolist(), strict=False)),
        lambda values: dict(zip("xyzw", np.transpose([[x, x, x] for x in values]), strict=False)),
        lambda values: dict.fromkeys(FIELDS, values),
        lambda values: {"x": 1.0, "u": 2} if len(values) > 2 else {"y": values, "v": 3},
        by_comprehension,
        by_update,
        by_loop,
    ],
)
def test_a_dict_whose_keys_depend_on_the_data(make):
    def run(make, values, n):
        fields = make(values[:n])
        return {"n": n, **fields, "last": 0}, gather(scale=2, **fields), fields.copy(), list(fields)

    for n in (0, 1, 3, 9):
        check(run, make, np.arange(9.0), n)


def test_a_keyword_is_repeated_only_if_the_dict_has_it():
    def run(values):
        return gather(y=5.0, **dict(zip("xyz", values, strict=False)))

    for n in (1, 2):
        check(lambda values, n: run(values[:n]), np.arange(9.0), n)


def test_zipped_items_keep_their_own_types():
    def run(a, n):
        shapes = ((2,), (2, 3), (), (1, 1, 1))
        return sum(np.full(shape, x).size for shape, x in zip(shapes, a[:n], strict=False))

    for n in (0, 2, 9):
        check(run, np.arange(9.0), n)


def test_a_dict_of_many_names_is_copied():
    options = {f"option{k}": k for k in range(40)}
    check(lambda options: {**options, "more": 1}, options)


def test_keys_are_added_and_removed_in_order():
    def run(options, key):
        options["new"] = options.pop("a") + options.setdefault("z", 5) + options.get("none", 0)
        options.update(a=1)
        del options["b"]
        return list(options), options[key]

    check(run, {"a": 1, "b": 2, "c": None}, "c")
    check(run, {"a": 1, "b": 2}, "c")


def test_what_has_no_python_form_is_not_handed_back():
    def run(options):
        options.callback = lambda: 1

    options = types.SimpleNamespace()
    with pytest.raises(plait.UnsupportedError, match="stored for the caller"):
        plait.jit(run, strict=True)(options)
    plait.jit(run)(options)
    assert options.callback() == 1


def test_each_method_is_called_only_on_its_own_class():
    class Listed:
        k = (1, 2)

        def step(self, a):
            a[0] += sum(self.k)

    class Named(Listed):
        k = 0

        def step(self, a):
            a[1] += self.k + 1

    class Derived(Listed):
        def step(self, a):
            super().step(a[2:])

    def run(layers, a):
        for layer in layers:
            layer.step(a)

    check(run, [Listed(), Named(), Derived()] * 3, A)


def test_an_object_that_is_reached_in_two_ways():
    def run(world, first):
        for item in world.items:
            item.world.time += item.mass
            first.mass += 1
            world.best = item
        return world.time, world.best.mass

    def make():
        world = types.SimpleNamespace(time=0.0)
        world.items = [Body(A, k + 1.0) for k in range(6)]
        for item in world.items:
            item.world = world
        return world, world.items[2]

    jitted, (plain, compiled) = plait.jit(run, strict=True), (make(), make())
    for _ in range(2):
        assert jitted(*compiled) == run(*plain)


def test_keys_that_depend_on_the_data():
    def run(a):
        counts = {}
        for x in a:
            key = "high" if x > 2 else "low"
            counts[key] = counts.get(key, 0) + 1
        return counts, list(counts)

    check(run, A)
    check(run, A[::-1])
