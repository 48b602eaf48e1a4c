"""`plait.export_onnx`: its interface, its control flow, its failures and its refusals."""

import functools
import inspect
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
import pytest

import plait
from commands import run_python
from harness import define
from onnx_harness import check, graphs_of, nodes_of, start
from plait import _onnx_model

WEIGHTS = np.arange(6000.0).reshape(3, 2000)
SMALL = np.array([[1.0, 2.0], [3.0, 4.0]])
COUNTS = np.zeros(3)


def ramp(*shape):
    return np.arange(1.0, np.prod(shape) + 1).reshape(shape)


def shapes(values):
    return {
        value.name: [
            dim.dim_param or (dim.dim_value if dim.HasField("dim_value") else None)
            for dim in value.type.tensor_type.shape.dim
        ]
        for value in values
    }


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(k for k, line in enumerate(lines) if text in line)


def loops_of(exported):
    return [node for node in nodes_of(exported.model) if node.op_type == "Loop"]


# Inputs and outputs.


class Layer(NamedTuple):
    weight: np.ndarray
    gain: float


@dataclass
class Body:
    position: np.ndarray
    time: float
    name: str = "moon"

    def advance(self, velocity, dt):
        self.position += velocity * dt
        self.time += dt

    def __call__(self, x):
        return x - self.position


def test_inputs_take_the_names_of_parameters_and_fields():
    def f(x, layer, body, options, pair, unused):
        return x @ layer.weight * layer.gain + body.time + options["shift"] + pair[1]

    exported = check(
        f, (ramp(2), Layer(ramp(2, 3), 2.0), Body(ramp(2), 1.0), {"shift": 1}, [5, np.float32(2)], True)
    )

    assert shapes(exported.model.graph.input) == {
        "x": ["x_dim0"],
        "layer.weight": ["layer.weight_dim0", "layer.weight_dim1"],
        "layer.gain": [],
        "body.position": ["body.position_dim0"],
        "body.time": [],
        "options.shift": [],
        "pair.0": [],
        "pair.1": [],
        "unused": [],
    }
    assert [(opset.domain, opset.version) for opset in exported.model.opset_import] == [("", 21)]


def test_outputs_are_the_results_and_then_the_arguments_that_are_written():
    def f(a, b, c):
        c[0] = 1.0
        a += b
        return b.sum(), (None, a * 2), {"first": b[0], "second": [1, 2.0]}

    exported = check(f, (ramp(3), ramp(3), ramp(2)))

    names = [
        "result.0",
        "result.1.1",
        "result.2.first",
        "result.2.second.0",
        "result.2.second.1",
        "a.final",
        "c.final",
    ]
    assert [output.name for output in exported.model.graph.output] == names


def test_fields_that_are_assigned_are_outputs():
    def f(body, velocity, steps):
        for _ in range(steps):
            body.advance(velocity, 0.5)

    exported = check(f, (Body(ramp(2), 1.0), ramp(2), 3), (Body(ramp(5), 2.0), ramp(5), 0))

    assert [output.name for output in exported.model.graph.output] == [
        "body.position.final",
        "body.time.final",
    ]


def test_fixed_shapes():
    exported = check(lambda a, b: a @ b, (ramp(2, 7), ramp(7, 9)), dynamic=False)

    assert shapes(exported.model.graph.input) == {"a": [2, 7], "b": [7, 9]}
    assert shapes(exported.model.graph.output) == {"result": [2, 9]}
    with pytest.raises(Exception, match="invalid dimensions"):
        exported.run(ramp(3, 7), ramp(7, 9))


def test_an_example_of_one_element_fixes_nothing():
    check(
        lambda a, b: (a * b).reshape(-1) + len(a),
        (ramp(1, 1), ramp(1, 1)),
        (ramp(3, 1), ramp(1, 5)),
        (ramp(0, 2), ramp(1, 2)),
    )


def test_complex_numbers_travel_as_pairs():
    exported = check(lambda z, w: z * w.conjugate() + 1j, (ramp(2, 3) + 2j, 1 - 3j), (ramp(1, 4) * 1j, 0j))

    assert shapes(exported.model.graph.input) == {"z": ["z_dim0", "z_dim1", 2], "w": [2]}


def test_captured_arrays_are_initialisers():
    offset = np.ones(2000)

    exported = check(lambda x: x @ WEIGHTS + offset, (ramp(3),))

    assert {constant.name for constant in exported.model.graph.initializer} == {"WEIGHTS", "offset"}
    assert exported.operators == {"MatMul": 1, "Add": 1}


@pytest.mark.parametrize(
    "function",
    [
        Body(ramp(3), 0.0),
        Body(ramp(3), 0.0).__call__,
        functools.partial(lambda k, x, by=1: (x - k) * by, ramp(3), by=1.0),
        plait.jit(lambda x, k=1: x - ramp(3) * k),
    ],
    ids=["instance", "method", "partial", "jitted"],
)
def test_what_is_bound_beforehand_is_no_input(function):
    model = plait.export_onnx(function, (ramp(3),))

    assert start(model).run(None, {"x": np.full(3, 5.0)})[0].tolist() == [4, 3, 2]


def test_a_jitted_argument_has_no_inputs():
    exported = check(lambda f, x: f(x), (plait.jit(lambda x, k=2: x * k), ramp(2)))

    assert [value.name for value in exported.model.graph.input] == ["x"]


def test_callables_and_strings_are_fixed():
    def f(activation, mode, x):
        return activation(x) if mode == "plain" else -activation(x)

    exported = check(f, (functools.partial(np.maximum, 2.0), "negated", ramp(4)))

    assert exported.operators == {"Max": 1, "Neg": 1}


@pytest.mark.parametrize("count", [2, 7])
def test_a_list_of_records_has_an_input_for_each_field(count):
    def f(x, layers):
        for layer in layers:
            x = np.tanh(x @ layer["w"]) + layer["b"]
        return x

    def layers(width):
        return [{"w": ramp(width + k, width + k + 1) / 99, "b": k / 2} for k in range(count)]

    assert len(check(f, (ramp(2), layers(2)), (ramp(5), layers(5))).model.graph.input) == 1 + 2 * count


def test_the_model_is_saved(tmp_path):
    model = plait.export_onnx(lambda x: x @ WEIGHTS, (ramp(3),), tmp_path / "f.onnx")

    assert [path.name for path in tmp_path.iterdir()] == ["f.onnx"]
    assert onnx.load(tmp_path / "f.onnx") == model


def test_large_captured_arrays_are_saved_beside_the_model(tmp_path, monkeypatch):
    def f(x):
        return x @ WEIGHTS + (x @ transposed.T)[0] + SMALL[1, len(x) % 2]

    transposed = WEIGHTS.T[::2]
    monkeypatch.setattr(_onnx_model, "_MOST_INLINE_BYTES", WEIGHTS.nbytes)
    with pytest.raises(ValueError, match="needs a path"):
        plait.export_onnx(f, (ramp(3),))
    for _ in range(2):
        plait.export_onnx(f, (ramp(3),), tmp_path / "f.onnx")

    onnx.checker.check_model(tmp_path / "f.onnx", full_check=True)
    assert (
        (tmp_path / "f.onnx").stat().st_size
        < 4096
        < WEIGHTS.nbytes
        < (tmp_path / "f.onnx.data").stat().st_size
        < 2 * WEIGHTS.nbytes
    )
    (result,) = onnxruntime.InferenceSession(tmp_path / "f.onnx").run(None, {"x": ramp(3)})
    assert np.array_equal(result, f(ramp(3)))


def test_nodes_carry_their_lines():
    def helper(x):
        return np.tanh(x)

    def f(x):
        y = helper(x)
        return np.exp(y)

    nodes = check(f, (ramp(3),)).model.graph.node

    assert {node.op_type: node.doc_string for node in nodes} == {
        "Tanh": f"{__file__}:{line_of(helper, 'tanh')}",
        "Exp": f"{__file__}:{line_of(f, 'exp')}",
    }


def test_exports_are_reproducible():
    def f(a, n):
        while n > 0 and a.sum() < 99:
            a, n = a * 2 if n % 3 else a + 1, n - 1
        return a

    assert plait.export_onnx(f, (ramp(3), 5)) == plait.export_onnx(f, (ramp(8), 0))


@pytest.mark.parametrize(
    ("function", "args", "message"),
    [
        (np.sin, (1.0,), "needs a function written in Python, not 'ufunc'"),
        (lambda x: x, np.ones(1), "args must be a tuple"),
        (lambda x: x, (1, 2), "args do not fit .*too many"),
    ],
)
def test_a_bad_call(function, args, message):
    with pytest.raises(TypeError, match=message):
        plait.export_onnx(function, args)


def test_without_the_package_the_error_says_what_to_install():
    script = "import sys; sys.modules['onnx'] = None; import plait; plait.export_onnx(lambda x: x, (1,))"

    run = run_python("-c", script)

    assert "ImportError: export_onnx needs the package onnx: pip install 'plait[onnx]'" in run.stderr


# Control flow.


def test_a_branch_gives_only_what_is_live():
    def f(x, c):
        if c:
            t = x * 2
            r = t + 1
        else:
            t = x * 3
            r = t - 1
        return r

    (choice,) = check(f, (ramp(3), True), (ramp(2), False)).model.graph.node

    assert (choice.op_type, len(choice.output)) == ("If", 1)


def test_a_loop_carries_only_what_is_live():
    def f(x, scale, n):
        wasted = x
        for _ in range(n):
            step = x * scale
            wasted = wasted + step
            x = x + step
        return x

    (loop,) = loops_of(check(f, (ramp(3), 0.5, 4), (ramp(2), 2.0, 0), (ramp(2), 2.0, -3)))

    assert len(loop.output) == 1


def test_a_while_loop_carries_each_variable_once():
    def f(x):
        trips = 0
        while x.sum() < 100:
            x, trips = x * 2, trips + 1
        return x, trips

    (loop,) = loops_of(check(f, (ramp(3),), (ramp(30),)))

    assert len(loop.output) == 2


def test_a_loop_bound_that_a_branch_sets():
    def f(x, c):
        n = 1
        if c > 0:
            x = x + 1
            n = 3
        for _ in range(n):
            x = x * 2
        return x

    check(f, (ramp(3), 1), (ramp(3), 0))


def test_a_loop_that_runs_no_times_leaves_what_a_branch_set():
    def f(x, c, n):
        r = x + 1 if c else x - 1
        for k in range(n):
            r = x * k
        return r

    check(f, *[(ramp(3), c, n) for n in (3, 0) for c in (True, False)])


def test_nothing_that_can_fail_leaves_its_branch():
    def f(k, divisor):
        table = np.arange(4)
        if k < 4:
            table[k] = table[k] // divisor + 1
        return table

    check(f, (2, 2), (4, 0))


def test_a_branch_that_a_constant_array_decides_is_gone():
    def f(x):
        for _ in range(len(x)):
            if SMALL.sum() > 99:
                break
            x = x + 1
        return x

    assert "If" not in check(f, (ramp(3),)).operators


def test_every_way_out_of_nested_loops():
    def f(m, wanted, limit):
        total = np.zeros(m.shape[1])
        for i in range(len(m)):
            if m[i, 0] % 4 == 0:
                continue
            j = 0
            while j < m.shape[1]:
                if m[i, j] == wanted:
                    return total, -j
                if m[i, j] > limit:
                    break
                total[j] += m[i, j]
                j += 1
            else:
                total *= 2
                continue
            if j == 1:
                break
            m[i] = 0
        else:
            total += 0.5
        return total, len(m)

    check(
        f,
        *[
            (ramp(rows, 3), wanted, limit)
            for rows in (5, 0)
            for wanted in (0, 1, 8, 15)
            for limit in (0, 7, 8, 99)
        ],
    )


def test_nothing_is_unrolled_by_the_example():
    def f(x, n):
        for k in range(n):
            x = np.sin(x) + k
        return x

    assert check(f, (ramp(2), 3), (ramp(9), 40)).operators["Sin"] == 1


def test_a_loop_that_carries_nothing_in_a_branch_that_the_runtime_folds():
    def f(a, n):
        out = np.zeros(n)
        if WEIGHTS.max() > 0:
            for i in range(n):
                out[i] = np.sin(a * i).sum()
        return out

    check(f, (ramp(2), 2), (ramp(3), 0))


def test_closures_chosen_at_run_time():
    def f(x, choices):
        total = 0.0

        def add(v):
            nonlocal total
            total += v.sum()
            return v

        table = [add, functools.partial(np.multiply, 2.0), lambda v: v - total]
        for choice in choices:
            x = table[choice](x)
        return x, total

    check(f, (ramp(3), np.array([0, 1, 2])), (ramp(2), np.array([1, 0, 0, 2, 2])))


def test_a_large_function_that_is_called_often():
    body = "\n".join(f"    x = np.sin(x) / {k + 2} + x[{k % 2}]" for k in range(16))
    calls = " + ".join(f"big(x + {k})" for k in range(9))
    f = define(f"def big(x):\n{body}\n    return x / 99\ndef f(x):\n    return {calls}")

    assert check(f, (ramp(3) / 9,), closeness="workload").operators["Sin"] == 9 * 16


def test_buffers_that_a_loop_swaps():
    def f(u, steps):
        old, new = u.copy(), u.copy()
        for _ in range(steps):
            new[1:-1] = 0.5 * (old[:-2] + old[2:])
            old, new = new, old
        return old, new

    check(f, (ramp(6) ** 2, 3), (ramp(2), 2), (ramp(9) ** 3, 0))


def test_a_variable_that_holds_one_of_several_views():
    def f(m, c):
        row = m[0, 1:-1] if c else m[-1, -2:0:-1]
        for _ in range(2):
            row = row[1:]
        return row * 2

    check(f, (ramp(2, 7), True), (ramp(3, 6), False), (ramp(1, 2), False))


# Lists.


def test_a_list_that_is_returned_is_a_sequence():
    def f(x):
        halves = []
        while len(x) > 1:
            x = x[::2] + 1
            halves.append(x)
        return halves

    exported = check(f, (ramp(9),), (ramp(1),))

    assert exported.model.graph.output[0].type.HasField("sequence_type")


@pytest.mark.parametrize("item", ["x", "x[0]", "k"])
def test_a_list_that_becomes_an_array_is_a_scan_output(item):
    f = define(f"""
        def f(x, n):
            track = []
            for k in range(n):
                x = x * 2
                track.append({item})
            return np.array(track)
    """)

    exported = check(f, (ramp(3), 4), (ramp(2), 1))

    assert exported.run(ramp(3), 0)["result"].size == 0
    assert len(loops_of(exported)) == 1
    assert not any("Sequence" in op for op in exported.operators)


def test_rows_that_may_come_twice_are_carried():
    def f(m, out, first):
        level = m[0] * 0
        for k in range(first, len(m)):
            out[k] = m[k] + level
            out[k, 0] *= 2
            level = out[k] / 2

    (loop,) = loops_of(
        check(f, (ramp(5, 3), ramp(6, 3), 1), (ramp(2, 1), ramp(2, 1), 2), (ramp(3, 2), ramp(3, 2), -2))
    )
    assert "out" in loop.input


def test_rows_that_a_loop_fills_are_scan_outputs():
    def f(m, out):
        level = m[0] * 0
        for k in range(1, len(m)):
            out[k] = m[k] + level
            level = out[k] / 2

    exported = check(f, (ramp(5, 3), ramp(6, 3)), (ramp(1, 2), ramp(1, 2)))
    assert "out" not in loops_of(exported)[0].input
    assert (
        [node.op_type for node in exported.model.graph.node].count("ScatterND")
        == exported.operators["ScatterND"]
        == 1
    )


def test_a_list_that_shrinks_and_is_rearranged():
    def f(keys):
        stack = [0.5]
        for key in keys:
            if key % 3 == 0 and stack:
                stack.pop(0)
            elif key % 3 == 1:
                stack.insert(1, key / 2)
            else:
                stack.append(float(key))
                stack[0] += 1
        return stack

    check(f, (np.arange(11),), (np.array([1, 2, 4, 3, 7, 8]),), (np.array([3, 3, 3]),), (np.array([3]),))


# Failures at run time.


def assert_fails(exported, args, message):
    with pytest.raises(Exception, match=message):
        exported.run(*args)


def test_raise_and_assert_fail_the_run():
    # From text, since pytest rewrites the assertions of this file.
    f = define("""\
        def f(x, step):
            assert step > 0, "the step must be positive"
            t = 0.0
            while t < 1:
                t += step
                if x[0] > t:
                    raise ValueError(f"too far at {t}")
            return x * t
    """)

    exported = check(f, (-ramp(2), 0.25))

    assert_fails(exported, (-ramp(2), 0.0), ":2: AssertionError: the step must be positive")
    assert_fails(exported, (ramp(2), 0.25), r":7: ValueError: too far at \?")


@pytest.mark.parametrize(
    "exception",
    [
        "ValueError('all input arrays must have the same shape')",
        "ValueError(f'cannot reshape array of size {n}')",
        "IndexError(f'index {n} is out of bounds for axis 0')",
        "MemoryError('too many')",
        "MemoryError",
    ],
)
@pytest.mark.parametrize("test", ["if n > 2", "for _ in range(2, n)"])
def test_a_raise_is_kept_whatever_it_says(test, exception):
    f = define(f"def f(a, n):\n    {test}: raise {exception}\n    return a")

    assert_fails(check(f, (ramp(2), 2)), (ramp(2), 3), exception.partition("(")[0])


@pytest.mark.parametrize(
    "body",
    [
        "return float((a * a).mean()) ** 0.5 + d**0.5",
        "return a / d**0.5",
        "return np.array([float(x) ** 1.5 for x in a]) * pow(d, 0.25)",
        "for _ in range(3): a = a / d**0.5 + float(a[0]) ** (1 / d)\n    return a",
    ],
)
def test_a_fractional_power_of_a_python_number_is_a_float(body):
    exported = check(define(f"def f(a, d):\n    {body}"), (ramp(2), 4), (ramp(3), 1))

    assert_fails(exported, (ramp(2), -4), "a negative number is raised to a fractional power")


def test_a_power_is_still_complex_outside_an_export():
    def root(x):
        return x**0.5

    check(root, (4.0,))
    check(root, (-4 + 0j,))

    assert plait.jit(root, cache=False, strict=True)(-4.0) == pytest.approx(2j)


def test_a_raise_after_a_loop_that_returns():
    def f(a):
        for k in range(len(a)):
            if a[k] > 2:
                return [k] * k
        raise LookupError("none")

    assert_fails(check(f, (ramp(4),)), (ramp(2),), "LookupError: none")


@pytest.mark.parametrize(
    ("code", "good", "bad", "message"),
    [
        ("a * b + 1", (2**31, 2**31), (2**32, 2**31), "OverflowError: a Python int outgrew 64 bits"),
        ("a - b", (-(2**62), 2**62), (2**62, -(2**62)), "OverflowError"),
        ("a + b", (2**62, 2**62 - 1), (2**62, 2**62), "OverflowError"),
        ("abs(a) + b", (-5, 0), (-(2**63), 0), "OverflowError"),
        ("a // b", (7, -2), (7, 0), "ZeroDivisionError"),
        ("math.log(a - b)", (2.0, 1.0), (1.0, 1.0), "ValueError"),
        ("a.max() + b", (ramp(2), 1), (ramp(0), 1), "ValueError: zero-size array"),
        ("a[b]", (ramp(3), -3), (ramp(3), -4), "out of data bounds"),
        ("a[b]", (ramp(3), np.array([2])), (ramp(3), np.array([3])), "out of data bounds"),
        ("a + b", (ramp(3), ramp(1)), (ramp(3), ramp(2)), "broadcast"),
        ("(a + 1) @ b", (ramp(3), ramp(3, 2)), (ramp(3), ramp(4, 2)), "mismatch"),
    ],
)
def test_what_python_raises_fails_the_run(code, good, bad, message):
    assert_fails(check(define(f"def f(a, b): return {code}"), good), bad, message)


def test_a_counter_needs_no_check():
    def f(x):
        count = 0
        for item in x:
            count += 2 if item > 1 else 1
        return count

    assert not any("Overflow" in node.name for node in nodes_of(check(f, (ramp(3),)).model))


# Refusals.


def prints(a):
    print(a)  # here
    return a


def recurses(a):
    return a if len(a) < 2 else recurses(a[1:]) + 1  # here


def decomposes(a):
    b = a + 1
    return np.linalg.eigvalsh(np.outer(b, b))  # here


def draws(a):
    return a + np.random.rand()  # here


def writes_a_global(a):
    COUNTS[0] += 1  # here
    return a


def returns_text(a):
    return a, "done"  # here


def returns_unlike(a):
    if a[0] > 0:
        return a, a
    return a  # here


def writes_one_of_two(a):
    b = a * 2
    either = a if a[0] > 0 else b
    either += 1  # here
    return b


def writes_what_a_list_holds(a):
    kept = []
    for _ in range(len(a)):
        kept.append(a)
        a += 1  # here
    return np.array(kept)


def reads_strides(a):
    for _ in range(len(a)):
        a = a[::2]
    return a.strides[0]  # here


def sorts_along_any_axis(a):
    return np.sort(np.outer(a, a), axis=len(a) % 2)  # here


def takes_another_quantile(a):
    return np.quantile(a, 0.3, method="nearest")  # here


def always_raises(a):
    raise NotImplementedError("later")  # here


def does_nothing(a):  # here
    a + 1


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (prints, "print"),
        (recurses, "recursive"),
        (decomposes, "numpy.linalg.eigvalsh has no ONNX form"),
        (draws, "rand has no ONNX form"),
        (writes_a_global, "may write to 'COUNTS'"),
        (returns_text, "a str is returned"),
        (returns_unlike, "differs in structure"),
        (writes_one_of_two, "another name"),
        (writes_what_a_list_holds, "in a list"),
        (reads_strides, "laid out in memory"),
        (sorts_along_any_axis, "numpy.sort has no ONNX form for an axis that is not a constant"),
        (takes_another_quantile, "a method other than 'linear'"),
        (always_raises, "every path fails, the last with NotImplementedError: later"),
        (does_nothing, "returns no number or array"),
    ],
)
def test_a_refusal_names_the_line_and_leaves_no_file(function, reason, tmp_path):
    with pytest.raises(plait.UnsupportedError, match=reason) as refusal:
        plait.export_onnx(function, (ramp(3),), tmp_path / "f.onnx")

    assert (refusal.value.filename, refusal.value.lineno) == (__file__, line_of(function, "# here"))
    assert list(tmp_path.iterdir()) == []


def test_arguments_that_overlap_may_not_be_written():
    def f(a, b):
        a += 1
        return b

    shared = ramp(4)
    check(f, (shared[:2], shared[2:]))
    with pytest.raises(plait.UnsupportedError, match="'a' is written to and shares memory with 'b'"):
        plait.export_onnx(f, (shared, shared[1:]))


def test_a_list_that_is_passed_may_not_change():
    with pytest.raises(plait.UnsupportedError, match="this changes a list"):
        plait.export_onnx(lambda items: items.append(1) or 0, ([1, 2],))


def test_what_no_output_needs_is_not_refused():
    def f(a):
        np.linalg.eigvalsh(np.outer(a, a))
        return a + 1

    assert check(f, (ramp(3),)).operators == {"Add": 1}


def test_nesting_that_no_file_could_hold():
    def exits(count):
        return define(
            "def f(a):\n"
            + "".join(f"    if a[0] == {k}: return a + {k}\n" for k in range(count))
            + "    return a"
        )

    assert len(list(graphs_of(check(exits(30), (ramp(2) + 20,)).model.graph))) == 61
    with pytest.raises(plait.UnsupportedError, match="nested more deeply"):
        plait.export_onnx(exits(31), (ramp(2),))
