"""What goes to the device and back, and what stays on the CPU."""

import math
import threading
from pathlib import Path

import numpy as np
import pytest

import plait
from conformance import conform
from gpu import assert_all_on_device, on_device, reasons, run_with_limits
from harness import statistics

WORKLOADS = Path(conform.__file__).parent / "workloads"
STEPPED = ["heat3d", "gray_scott", "fdtd_cavity"]
FUSED = [
    "black_scholes",
    "nbody_leapfrog",
    "pairwise_distances",
    "shortest_paths",
    "escape_time",
    "transformer_block",
]


def load(name):
    return conform.load(WORKLOADS / f"{name}.py", with_source=True)


@pytest.mark.parametrize("name", STEPPED + FUSED)
def test_the_array_work_of_a_workload_runs_on_the_device(name):
    module = load(name)
    facts = on_device(module.run, make_args=lambda: module.inputs("test"), closeness="workload")
    assert_all_on_device(facts)
    assert facts["dispatches"] > 0


@pytest.mark.parametrize("name", STEPPED)
def test_transfers_do_not_grow_with_the_steps(name):
    module = load(name)
    jitted = plait.jit(module.run, device="vulkan")
    few, many = (
        plait.explain(jitted, *module.inputs("test")[:-1], steps).to_dict()["transfers"] | statistics(jitted)
        for steps in (4, 40)
    )
    assert many["dispatches"] > 5 * few["dispatches"]
    assert (many["to_device"], many["from_device"], many["waits"]) == (
        few["to_device"],
        few["from_device"],
        few["waits"],
    )
    assert (many["to_device"], many["from_device"]) == (2, 2)


def test_a_total_goes_to_the_next_kernel_without_the_host():
    def normalise(a, steps):
        for _ in range(steps):
            a -= a.max() * 0.5 + a[3]

    facts = on_device(normalise, np.arange(100.0), 10)
    # At the first step the host still has the element, and sends it.
    assert facts["transfers"] == {"to_device": 2, "from_device": 1, "bytes": 1608}
    assert facts["temporaries"] == 0


def test_the_host_reads_one_element_without_the_rest():
    def halve(a):
        while a[0] > 1:
            a *= 0.5

    facts = on_device(halve, np.full(10_000, 1024.0))
    assert facts["transfers"]["bytes"] == 2 * 80_000 + 10 * 8


def test_zeros_are_not_sent_and_temporaries_do_not_come_back():
    def accumulate(n, steps):
        total = np.zeros(n)
        for k in range(steps):
            total += np.roll(total, 1) * k + 1
        return total.sum()

    assert on_device(accumulate, 500, 4)["transfers"] == {"to_device": 0, "from_device": 1, "bytes": 8}


def test_only_real_dependences_get_barriers():
    def apart(a, b, c, steps):
        for _ in range(steps):
            a += 1
            b += 1
            c += 1

    facts = on_device(apart, np.zeros(10), np.zeros((5, 6)), np.zeros((5, 6, 7)), 50)
    assert facts["dispatches"] == 150
    assert facts["barriers"] < 60


def test_memory_is_reused_within_a_call_and_between_calls():
    def smooth(a, steps):
        for _ in range(steps):
            a = (a + np.roll(a, 1)) * 0.5
        return a

    assert on_device(smooth, np.arange(300_000.0), 30)["device_allocations"] == 0


def test_sequential_loops_and_library_calls_see_the_devices_work():
    def mixed(a, steps):
        kept = []
        for _ in range(steps):
            a *= 2
            for i in range(1, len(a)):
                a[i] = (a[i] + a[i - 1]) % 17
            kept.append(np.sort(a + 1) - 1)
        total = 0.0
        for each in kept:
            for x in each:
                total = total * 0.5 + x
        return total, kept

    facts = on_device(mixed, np.arange(50.0), 3)
    assert facts["library_calls"]
    assert facts["dispatches"] == 9


def test_procedures_share_the_devices_arrays():
    def descend(a, depth):
        if depth:
            a += a[0] + depth
            descend(a[1:], depth - 1)

    assert on_device(descend, np.zeros(100), 6)["downloads"] == 1


def test_the_work_around_a_break_runs_on_the_device():
    def noisy(a):
        b = a * 2 + 1
        print("half way")
        return (b * b).sum()

    facts = on_device(noisy, np.arange(100.0), strict=False)
    assert facts["breaks"]
    assert_all_on_device(facts)


def test_a_restart_takes_back_what_the_device_wrote():
    def overflow(a, n):
        a += 1
        return 3**n

    assert on_device(overflow, np.zeros(100), 50)["dispatches"] == 1


@pytest.mark.parametrize(
    "views",
    [
        lambda x: (x[1:], x[:-1]),
        lambda x: (x[::2], x[1::2]),
        lambda x: (x[::-1], x),
        lambda x: (x[:50], np.broadcast_to(x[70], 50)),
        lambda x: (x[:50], x.view(np.int32)[101:151]),
    ],
)
def test_arguments_that_overlap(views):
    def update(a, b, whole):
        a += b
        return b * 2, whole.sum()

    def make_args():
        whole = np.arange(100.0)
        return (*views(whole), whole)

    assert_all_on_device(on_device(update, make_args=make_args))


@pytest.mark.parametrize("dtype", ["int8", "int16", "float32", "complex128"])
@pytest.mark.parametrize("part", [lambda a, k: (a[:, k], 0, 2000), lambda a, k: (a, 500 * k, 500 * k + 500)])
def test_threads_may_work_on_parts_of_one_array(part, dtype):
    def raise_rows(a, first, end):
        for _ in range(100):
            a[first:end] += 1

    jitted = plait.jit(raise_rows, device="vulkan")
    table = np.zeros((2000, 4), dtype)
    threads = [threading.Thread(target=jitted, args=part(table, k)) for k in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (table == 100).all()


def test_misaligned_elements_stay_on_the_cpu():
    def double(a):
        a *= 2

    def make_args():
        records = np.zeros(40, "i1,f8")
        records["f1"] = np.arange(40)
        return (records["f1"],)

    assert "not aligned" in reasons(on_device(double, make_args=make_args))


def test_a_function_that_shaders_lack_stays_on_the_cpu():
    def log_gamma(a, out):
        for i in range(len(a)):
            out[i] = math.lgamma(a[i])

    facts = on_device(log_gamma, np.arange(1.0, 99.0), np.zeros(98), closeness="case")
    assert "on the CPU: shaders have no lgamma of float64" in facts["text"]


def test_a_device_without_a_dtype_never_narrows_it():
    run_with_limits(
        "float64=0,int8=0,int16=0,int64=0",
        """
        f = define("def f(a): return a * a + a[::-1]")
        words = {"f8": "64-bit floats", "c16": "64-bit floats", "i1": "8-bit", "u2": "16-bit", "i8": "64-bit"}
        for dtype, word in words.items():
            facts = on_device(f, np.arange(99).astype(dtype))
            assert word in reasons(facts) and not facts["shapes"], dtype
        a = np.arange(900, dtype="f4").reshape(30, 30)
        assert_all_on_device(on_device(define("def f(a): return np.exp(-a) + a[::-1]"), a, closeness="case"))
        """,
    )


def test_a_device_that_may_lose_nans_gets_no_floats():
    run_with_limits(
        "float32_specials=0",
        """
        assert "lose NaN" in reasons(on_device(define("def f(a): return a != a"), np.full(9, np.nan, "f4")))
        """,
    )


def test_long_work_goes_in_pieces():
    run_with_limits(
        "trips=4000",
        """
        f = define("def f(a): return a.sum(axis=1)")
        few, many = (on_device(f, np.ones((100_000, terms), "f4"))["dispatches"] for terms in (2, 100))
        assert (few, many) == (1, 2)
        """,
    )


def test_a_loop_that_may_raise_says_why_it_stays_on_the_cpu():
    def divide(out, n, d):
        for i in range(len(out)):
            while out[i] > 5:
                out[i] = n // d

    assert "may fail" in reasons(on_device(divide, np.zeros(99), 3, 0))


def test_constants_and_groups_beyond_the_limits_are_split():
    run_with_limits(
        "push_constant_bytes=16,groups=5,shuffles=0",
        """
        f = define("def f(a, x, y, z): b = a * x + a[::-1] * y + z; return b, b.sum(), b.max(1), a @ a.T")
        assert_all_on_device(on_device(f, np.arange(1500.0).reshape(5, 300), 2.0, 3.0, 4.0))
        facts = on_device(f, np.arange(15000.0).reshape(50, 300), 2.0, 3.0, 4.0)
        assert_all_on_device(facts)
        assert facts["dispatches"] > 20
        """,
    )


def test_arrays_and_bindings_beyond_the_limits_stay_on_the_cpu():
    run_with_limits(
        "buffer_bytes=8192,bindings=4",
        """
        f = define("def f(a, b):\\n a += 1\\n b += a[:9].sum()\\n b[1:] *= b[:-1]")
        facts = on_device(f, np.arange(2000.0), np.arange(50.0))
        assert "8192 bytes" in reasons(facts) and facts["shapes"]
        g = define("def g(a, b, c, d): return a + b + c + d")
        assert "4 buffers" in reasons(on_device(g, *np.ones((4, 50))))
        """,
    )


@pytest.mark.parametrize("device", ["gpu", "vulkan:", "vulkan:-1", "Vulkan", 0, None])
def test_a_malformed_device_is_refused_at_once(device):
    with pytest.raises(ValueError, match="unknown device"):
        plait.jit(device=device)


def test_a_device_is_picked_by_its_id():
    def add(a):
        a += 1

    a = np.zeros(9)
    last = plait.devices()[-1].id
    jitted = plait.jit(add, device=last)
    jitted(a)
    assert statistics(jitted)["device"] == last
    with pytest.raises(RuntimeError, match="vulkan:99"):
        plait.jit(add, device="vulkan:99")(a)
    assert (a == 1).all()
