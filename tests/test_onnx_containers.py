"""What becomes of the lists, dicts and instances that an exported function is passed and returns."""

import functools
from dataclasses import dataclass
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

import plait
from harness import define
from onnx_harness import Exported, check, start

DEFAULTS = {"w": np.ones(2), "steps": 0}


class Box:
    pass


class Pair(NamedTuple):
    total: float
    rest: np.ndarray


@dataclass(frozen=True, slots=True)
class Layer:
    w: np.ndarray

    def minus(self, other):
        return other.w - self.w


def function_of(parameters, code):
    return define("\n    ".join([f"def f({parameters}):", *code.split("; ")]))


def names_of(values):
    return [value.name for value in values]


# Returned lists.


@pytest.mark.parametrize(
    "change",
    ["l.insert(k, 9.0)", "l.pop(k)", "l.remove(k + 1.0)", "del l[k]", "l[k] = 9", "l.append(l.pop(k))"],
)
def test_a_list_is_changed_at_a_position_that_is_an_input(change):
    check(function_of("k", f"l = [1.0, 2.0, 3.0]; {change}; return l"), (0,), (1,), (2,))


def test_a_list_of_arrays_is_rearranged():
    f = function_of("a, k", "l = [a, a[1:] * 2]; l.insert(k, -a); return {'all': l}")
    check(f, *[(np.arange(3.0), k) for k in (0, 1, 2)])


@pytest.mark.parametrize("emptying", ["l.clear()", "del l[:]", "l[:] = []", "l = l[:0]"])
@pytest.mark.parametrize("item", ["x", "a * x"])
def test_a_list_that_ends_up_empty(item, emptying):
    f = function_of("a", f"l = [{item} for x in a]; {emptying}; return l, a")

    assert check(f, (np.ones(3),), (np.ones(0),)).run(np.ones(2)).get("result.0", []) == []


@pytest.mark.parametrize(
    "code",
    [
        "if len(x) == 0: return []; return [v for v in x if v > 0]",
        "if len(x) == 0: return []; return [x[:k] for k in range(len(x))]",
        "if len(x) > 0: return [v for v in x]; return [0, 1]",
        "l = [1]; if len(x) == 0: return l; l.append(len(x)); return l",
        "return [x[0], x[1]] if len(x) else []",
        "l = []; if len(x) == 0: return l; for v in x: l.insert(0, v); return l",
    ],
)
def test_returns_whose_lists_differ_in_length_give_a_sequence(code):
    exported = check(function_of("x", code), (np.array([1, -2, 3], "f4"),), (np.ones(0, "f4"),))

    assert exported.model.graph.output[0].type.HasField("sequence_type")


@pytest.mark.parametrize("dtype", ["f4", "i4", "i8", "?"])
@pytest.mark.parametrize("item", ["x", "x[0]", "np.outer(x, x)"])
def test_rows_of_any_dtype_become_an_array(item, dtype):
    f = function_of("x, n", f"track = []; for _ in range(n): track.append({item}); return np.array(track)")

    exported = check(f, (np.arange(3).astype(dtype), 2), (np.ones(1, dtype), 5))

    assert exported.run(np.ones(3, dtype), 0)["result"].size == 0


@pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
@pytest.mark.parametrize("code", ["np.mean(rows, axis=0)", "np.array(rows).sum(0)", "np.sum(rows, 0) * 2"])
def test_a_reduction_of_no_rows_fails_the_run(code, dtype):
    f = function_of("x, n", f"rows = []; for k in range(n): rows.append(x * k); return {code}")

    exported = check(f, (np.arange(3, dtype=dtype), 2), (np.ones(1, dtype), 5))

    with pytest.raises(Exception, match="a list is empty"):
        exported.run(np.ones(3, dtype), 0)


@pytest.mark.parametrize("dtype", ["f4", "i8"])
def test_the_sum_of_no_numbers_takes_their_dtype(dtype):
    exported = check(lambda x: np.sum([v for v in x if v > 0]), (np.arange(3, dtype=dtype),))

    total = exported.run(np.zeros(2, dtype))["result"]
    assert (total, total.dtype) == (0, dtype)


# Variables that hold one list after another.


def rewrites(x, n):
    tokens = list(x)
    for _ in range(n):
        out = []
        for token in tokens:
            if token > 0:
                out.append(token - 1)
        tokens = out
    return np.array(tokens), tokens


def flushes(x, n):
    batch, total = [], 0.0
    for item in x:
        batch.append(item)
        if len(batch) == n:
            total = total * 2 + sum(batch)
            batch = []
    return total, batch


def keeps_the_previous(x, n):
    previous, current = [], [1]
    for _ in range(n):
        previous = current
        current = [1]
        for k in range(1, len(previous)):
            current.append(previous[k - 1] + previous[k])
        current.append(len(x))
    return previous, current


def swaps(x, n):
    first, second = [0.5], []
    for item in x:
        first.append(item if item > n else 1.5)
        first, second = second, first
    return first, second


def halves_arrays(x, n):
    parts = [x]
    while len(parts) < n:
        halves = []
        for part in parts:
            halves += [part[::2], part[1::2] + 1]
        parts = halves
    return parts


@pytest.mark.parametrize("function", [rewrites, flushes, keeps_the_previous, swaps, halves_arrays])
def test_a_list_is_rebound_in_a_loop(function):
    check(function, *[(np.arange(size, 0.0, -1), n) for size in (5, 1, 0) for n in (2, 0, 1, 3)])


def appends_under_an_old_name(x, n):
    first = current = [0.5]
    for item in x:
        current.append(item)
        if item > n:
            current = []
    return len(first)


def appends_under_two_names(x, n):
    previous, current = [], []
    for item in x:
        current.append(item)
        previous = current
        if item > n:
            current = []
    return len(previous)


@pytest.mark.parametrize("function", [appends_under_an_old_name, appends_under_two_names])
def test_a_rebound_list_that_keeps_another_name_is_refused(function):
    with pytest.raises(plait.UnsupportedError, match="one of several"):
        plait.export_onnx(function, (np.ones(3), 1))


def test_whether_two_lists_are_one_is_refused():
    f = function_of("n", "a, b = [1.5], [2.5]; if n: a = []; return a is b")

    with pytest.raises(plait.UnsupportedError, match="whether two objects are the same"):
        plait.export_onnx(f, (1,))


# Returned fields.


def test_a_named_tuple_gives_its_names_to_the_outputs():
    exported = check(lambda a: (Pair(a.sum(), a[1:]), 1), (np.ones(3),))

    assert names_of(exported.model.graph.output) == ["result.0.total", "result.0.rest", "result.1"]


def test_no_name_changes_the_order_of_the_outputs():
    def f(a, b):
        b += 1
        a += 1
        return {"final_state": a * 2, "a": {"final": b * 2}, "loss": a.sum()}

    outputs = check(f, (np.ones(2), np.ones(2))).model.graph.output

    assert names_of(outputs) == ["result.final_state", "result.a.final", "result.loss", "a.final", "b.final"]


def set_in_one_branch(o, n):
    if n > 1:
        o.y = n * 2


def set_in_a_loop(o, n):
    for k in range(n):
        o.y = k


def set_after_a_return(o, n):
    if n > 1:
        return
    o.y = n


def deleted_in_one_branch(o, n):
    o.y = n
    if n > 1:
        del o.y


def set_in_both_branches(o, n):
    if n > 1:
        o.y = n * 2
    else:
        o.y = -n


def set_before_each_way_out(o, n):
    while True:
        o.y = n
        if n > 5:
            break
        n += 2


def set_in_a_loop_that_runs(o, n):
    for k in range(9):
        o.y = k * n


def with_new_box(fill, n):
    o = Box()
    o.x = n
    fill(o, n)
    return o


@pytest.mark.parametrize(
    "fill", [set_in_one_branch, set_in_a_loop, set_after_a_return, deleted_in_one_branch]
)
def test_an_attribute_that_only_some_paths_set_is_refused(fill):
    with pytest.raises(plait.UnsupportedError, match=r"only on some paths|vary in type"):
        plait.export_onnx(with_new_box, (fill, 1))
    with pytest.raises(plait.UnsupportedError, match=r"some path|vary in type"):
        plait.export_onnx(fill, (Box(), 1))


@pytest.mark.parametrize("fill", [set_in_both_branches, set_before_each_way_out, set_in_a_loop_that_runs])
def test_an_attribute_that_every_path_sets(fill):
    check(with_new_box, (fill, 1), (fill, 2))


def test_a_field_of_an_item_that_is_picked_at_run_time():
    def f(layers, k):
        return layers[k].w * 2

    check(f, ([Layer(np.ones(2))], 0), ([Layer(np.arange(3.0))], -1))


# Containers that the example shares.


def minus_global(p):
    return p["w"] - DEFAULTS["w"]


def minus_default(p, q=DEFAULTS):
    return p["w"] - q["w"]


LAYER = Layer(np.ones(2))


@pytest.mark.parametrize(
    ("function", "example"),
    [
        (minus_global, DEFAULTS),
        (minus_default, DEFAULTS),
        (functools.partial(lambda q, p: p["w"] - q["w"], DEFAULTS), DEFAULTS),
        (LAYER.minus, LAYER),
    ],
    ids=["global", "default", "partial", "self"],
)
def test_a_constant_that_is_also_the_example_stays_a_constant(function, example):
    model = plait.export_onnx(function, (example,))

    feed = {model.graph.input[0].name: np.full(2, 5.0)} | {v.name: np.array(0) for v in model.graph.input[1:]}
    assert start(model).run(None, feed)[0].tolist() == [4, 4]


@pytest.mark.parametrize(
    ("make", "read"),
    [
        (lambda w: {"w": w}, "{}['w']"),
        (lambda w: [w], "{}[0]"),
        (Layer, "{}.w"),
        (lambda w: SimpleNamespace(w=w), "{}.w"),
        (lambda w: Pair(0.0, [w]), "{}.rest[0]"),
    ],
)
def test_a_container_that_is_passed_twice_has_inputs_for_each_path(make, read):
    one, other = make(np.ones(2)), make(np.arange(2.0))

    check(function_of("p, q", f"return {read.format('p')} - {read.format('q')}"), (one, one), (one, other))
    for count in 2, 7:
        f = function_of("x, layers", f"for layer in layers: x = x * 2 + {read.format('layer')}; return x")
        check(f, (np.ones(2), [one] * count), (np.ones(2), [one] * (count - 1) + [other]))


def test_a_container_that_is_shared_may_not_be_assigned_to():
    def count(p, q):
        p["steps"] += 1
        return q["steps"]

    def count_beside_global(p):
        p["steps"] += 1
        return DEFAULTS["steps"]

    def write(p, q):
        p["w"][0] += 1
        return q["w"]

    check(count, (DEFAULTS, dict(DEFAULTS)))
    with pytest.raises(plait.UnsupportedError, match="'p' is assigned to and is also 'q'"):
        plait.export_onnx(count, (DEFAULTS, DEFAULTS))
    with pytest.raises(plait.UnsupportedError, match="'p' is assigned to and is also a global"):
        plait.export_onnx(count_beside_global, (DEFAULTS,))
    with pytest.raises(plait.UnsupportedError, match=r"'p\.w' is written to and shares memory with 'q\.w'"):
        plait.export_onnx(write, (DEFAULTS, DEFAULTS))


def test_a_sentinel_is_itself():
    missing = Box()

    Exported(lambda x, by: x if by is missing else -x, (np.ones(2), missing)).check(np.ones(3), missing)


class Knot:
    def __init__(self, w):
        self.w = w
        self.child = SimpleNamespace(parent=self)
        self.method = self.scale
        self.closure = lambda x: x * self.w

    def scale(self, x):
        return x * self.w


@pytest.mark.parametrize("code", ["o.child.parent.w", "o.closure(1)"])
def test_a_cycle_is_refused_if_it_is_followed(code):
    with pytest.raises(plait.UnsupportedError, match="'o' holds itself"):
        plait.export_onnx(function_of("o", f"return {code}"), (Knot(np.ones(2)),))


def test_an_instance_may_hold_its_own_method():
    exported = Exported(lambda o: o.method(2) + o.w, (Knot(np.ones(2)),))

    assert exported.run(Knot(np.arange(2.0)))["result"].tolist() == [0, 3]


def test_no_finaliser_is_run():
    class Handle:
        def __del__(self):
            closed.append(True)

    closed = []
    handle = Handle()
    handle.w = np.ones(2)

    with pytest.raises(plait.UnsupportedError, match="'h' has a finaliser"):
        plait.export_onnx(lambda h: h.w, (handle,))
    assert closed == []


def test_an_example_may_be_read_only():
    def f(a, p):
        a += 1
        p["w"][0] = a[1]

    example = (np.broadcast_to(1.0, (3,)), {"w": np.broadcast_to(2.0, (3,))})

    Exported(f, example).check(np.arange(4.0), {"w": np.ones(2)})
