"""What the specs in operations/ cannot say about calls of NumPy's and SciPy's own routines."""

import gc
import sys
import threading
import traceback
import tracemalloc
import warnings

import numpy as np
import pytest
from scipy import linalg, special

import plait
from commands import output_of
from harness import check, define, statistics
from numerics import MAX_ULPS, pairs, specials, ulps, whole_range
from samples import agree, function_of, sample

REGULAR = sample(5, 5) + 20 * np.eye(5)
SINGULAR = np.ones((5, 5))


def inverse_between_writes(a, log):
    log += 1
    np.linalg.inv(a * 2)
    log += 10


def invert_through_helper(a, log):
    inverse_between_writes(a, log)


@pytest.mark.parametrize("a", [REGULAR, SINGULAR, sample(5, 6), sample(5)], ids=lambda a: str(a.shape))
def test_an_unused_call_raises_between_the_same_writes(a):
    check(inverse_between_writes, a, np.zeros(9))


def test_a_traceback_has_the_users_lines_and_no_view_of_freed_memory():
    def lines_and_frames(function):
        with pytest.raises(np.linalg.LinAlgError, match="Singular matrix") as caught:
            function(SINGULAR, np.zeros(9))
        entries = list(traceback.walk_tb(caught.tb))[1:]
        return [(frame.f_code.co_name, line) for frame, line in entries], [frame for frame, _ in entries]

    lines, frames = lines_and_frames(plait.jit(invert_through_helper, strict=True))

    assert lines == lines_and_frames(invert_through_helper)[0]
    assert not any(isinstance(value, np.ndarray) for frame in frames for value in frame.f_locals.values())


def test_an_exception_that_is_being_handled_keeps_its_frames():
    def fail(witness):
        raise KeyError

    try:
        fail("seen")
    except KeyError as outer:
        with pytest.raises(np.linalg.LinAlgError):
            plait.jit(inverse_between_writes, strict=True)(SINGULAR, np.zeros(9))
        assert outer.__traceback__.tb_next.tb_frame.f_locals == {"witness": "seen"}


def test_a_call_sees_earlier_writes_and_not_later_ones():
    agree("a[0] = 99; b = np.sort(a); a[1] = -99; c = np.sort(a); b[0] = 7; b, c, np.median(b)", a=sample(40))
    agree("b = a * 2; c = b + 1; b.sort(); b[::2].partition(3); b, c", a=sample(40))


@pytest.mark.parametrize(
    "code",
    [
        "np.sort(a, kind='bubble')",
        "np.sort(a, axis=1.0)",
        "np.fft.fft(a, axis=2)",
        "np.fft.rfft(a + 1j)",
        "np.linalg.qr(a, 'none')",
        "np.percentile(a, 101)",
        "np.median(a, (0, 0))",
        "np.linalg.solve(a, None)",
        "np.lexsort(())",
        "np.broadcast_to(a, (2, 5, 5)).sort()",
    ],
)
def test_bad_arguments_raise_what_numpy_raises(code):
    function = function_of(code, ("a",))
    with pytest.raises((TypeError, ValueError, IndexError)):
        function(REGULAR)
    check(function, REGULAR)


def test_warnings_come_from_the_real_call_alone():
    fit = plait.jit(function_of("np.polyfit(x, x, 2)", ("x",)), strict=True)
    filters = warnings.filters.copy()
    fit(np.arange(7.0))
    assert warnings.filters == filters

    with warnings.catch_warnings(record=True, action="always") as seen:
        plait.jit(fit.__wrapped__, strict=True)(np.arange(7.0))
        assert not seen
        fit(np.ones(7))
    assert [warning.category for warning in seen] == [np.exceptions.RankWarning]
    with warnings.catch_warnings(action="error"), pytest.raises(np.exceptions.RankWarning):
        fit(np.ones(7))


def test_one_version_serves_real_and_complex_eigenvalues():
    function = function_of("w = np.linalg.eigvals(a); w * 2, abs(w).max()", ("a",))
    check(function, REGULAR + REGULAR.T, exact=False)
    jitted = check(function, REGULAR - REGULAR.T, exact=False)
    assert statistics(jitted)["versions"] == 1


def test_small_extents_survive_a_call():
    """Unpacking into a starred name needs a constant length."""
    jitted = agree(
        "first, *rest = np.linalg.inv(a) @ a[0] + 1; first, rest[-1]", a=REGULAR[:3, :3], exact=False
    )
    assert statistics(jitted)["kernels"] == []


def test_work_fuses_on_both_sides_of_a_call():
    jitted = agree("(np.sort(a * a + 1) * a - np.argsort(a, stable=True)).max()", a=sample(100))
    # The argument of the sort, and the two results.
    assert statistics(jitted)["allocations"] == 3
    assert len(statistics(jitted)["kernels"]) == 2


def shuffle_rounds(a, rounds):
    for _ in range(rounds):
        a = np.sort(a)[::-1] * -1.0
        np.linalg.eigvals(a[:4].reshape(2, 2))
    return np.sort(a), np.unique(a, return_counts=True)


@pytest.mark.parametrize("size", [10, 100_000])
def test_results_are_ordinary_arrays(size):
    jitted = check(shuffle_rounds, sample(size), 3)
    ordered = jitted(sample(size), 3)[0]
    assert ordered.flags.owndata
    ordered.resize(2 * size, refcheck=False)
    assert not ordered[size:].any()


def test_calls_keep_no_objects():
    jitted, failing = plait.jit(shuffle_rounds, strict=True), plait.jit(inverse_between_writes, strict=True)
    small, large = sample(10), sample(20_000)

    def exercise(times):
        for _ in range(times):
            jitted(small, 5)
            jitted(large, 1)
            with pytest.raises(np.linalg.LinAlgError):
                failing(SINGULAR, small)
        gc.collect()
        sys._clear_type_cache()  # It keeps the last few thousand names that were looked up.
        return tracemalloc.get_traced_memory()[0]

    exercise(1)
    tracemalloc.start()
    try:
        before = exercise(5)
        growth = exercise(100) - before
    finally:
        tracemalloc.stop()
    assert growth < 5000


def test_threads_may_compile_and_call_at_once():
    def iterate(a, steps):
        x = a[0]
        for _ in range(steps):
            x = np.sort(np.linalg.solve(a, x)) * 20
        return x

    jitted, filters, results = plait.jit(iterate, strict=True), warnings.filters.copy(), {}
    cases = {dtype: REGULAR.astype(dtype) for dtype in ("f4", "f8", "i8", "i4")}
    threads = [
        threading.Thread(target=lambda key=key: results.update({key: jitted(cases[key], 50)}))
        for key in cases
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert warnings.filters == filters
    for key, a in cases.items():
        np.testing.assert_array_equal(results[key], iterate(a, 50))


def test_every_ufunc_of_scipy_special_is_called():
    ufuncs = {name: member for name, member in vars(special).items() if isinstance(member, np.ufunc)}
    calls = [f"special.{name}({', '.join(['a'] * ufunc.nin)})" for name, ufunc in ufuncs.items()]
    function = define(f"def function(a):\n    return {', '.join(calls)}", special=special)
    assert len(calls) > 200
    with warnings.catch_warnings(action="ignore"):
        check(function, np.array([1, 2]), exact=False)


@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize("call", ["expit(x)", "log_expit(x)", "erf(x)", "xlogy(x, y)"])
def test_fused_special_functions_are_scipys_over_the_whole_range(call, dtype):
    function = define(f"def function(x, y):\n    return -special.{call}", special=special)
    jitted = plait.jit(function, strict=True)
    spread = whole_range(dtype)
    for x, y in [(spread, np.random.default_rng(0).permutation(spread)), pairs(*[specials(dtype)] * 2)]:
        assert ulps(jitted(x, y), function(x, y)).max() <= MAX_ULPS
    assert statistics(jitted)["allocations"] == 1


def test_scipy_raises_under_its_own_error_state():
    function = define("def function(x):\n    return special.gammaln(x - 1)", special=special)
    with special.errstate(all="raise"):
        check(function, np.array([2.0, 3.0]), exact=True)
        check(function, np.array([1.0, 3.0]), exact=True)


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("np.median(a, overwrite_input=True)", "overwrite_input"),
        ("linalg.inv(a, True)", "2 positional arguments"),
        ("np.fft.fftn(a, axes=())", "returns an argument"),
        ("special.gamma(a, a)", "writes to one"),
        ("special.factorial(a)", "scipy.special.factorial is not compiled"),
    ],
)
def test_what_writes_or_returns_an_argument_is_refused(call, reason):
    function = define(f"def function(a):\n    return {call}", linalg=linalg, special=special)
    with pytest.raises(plait.UnsupportedError, match=reason):
        plait.jit(function, strict=True)(REGULAR.copy())


def walk(rng, steps):
    x = np.zeros(7)
    for _ in range(steps):
        rng.random()
        x += rng.standard_normal(x.shape) - rng.standard_normal(x.shape) * rng.integers(1, 4)
    return x


def test_draws_keep_their_order_even_if_unused():
    jitted = check(walk, np.random.default_rng(1), 5, exact=True)
    check(walk, np.random.Generator(np.random.Philox(2)), 3, exact=True)
    assert statistics(jitted)["versions"] == 1


def test_compiling_leaves_the_global_stream_alone():
    def draw(reseeds):
        if reseeds:
            np.random.seed(1)
        return np.random.rand(3), np.random.randint(9)

    np.random.seed(5)
    got = plait.jit(draw, strict=True)(False), np.random.rand()
    np.random.seed(5)
    np.testing.assert_equal(got, (draw(False), np.random.rand()))


def test_large_results_keep_numpys_own_memory():
    """Real eigenvectors are a view of complex ones, whose gaps a copy would close."""
    symmetric = sample(70, 70) + sample(70, 70).T + np.diag(1000.0 * np.arange(70))
    function = function_of("np.linalg.eig(a)[1]", ("a",))
    assert check(function, symmetric)(symmetric).strides == function(symmetric).strides
    assert np._core.multiarray.get_handler_name() == "default_allocator"


def test_a_result_of_an_unforeseen_type_is_not_used(monkeypatch):
    function = function_of("np.linalg.det(a) + 1", ("a",))
    jitted, strict = plait.jit(function), plait.jit(function, strict=True)
    assert jitted(REGULAR) == strict(REGULAR)
    monkeypatch.setattr(np.linalg._linalg, "_commonType", lambda a: (np.float64, np.float32))

    with pytest.warns(plait.FallbackWarning, match="another type"):
        assert type(jitted(REGULAR)) is np.float32
    with pytest.raises(plait.UnsupportedError, match="another type"):
        strict(REGULAR)


def test_scipy_is_not_imported(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, numpy as np, plait\n"
        "plait.jit(lambda a: np.linalg.inv(np.exp(a)), strict=True)(np.eye(2))\n"
        "assert 'scipy' not in sys.modules\n"
    )
    assert output_of(script) == ""
