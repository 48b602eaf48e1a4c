"""`jit` is safe on functions that were not written with it in mind."""

import decimal
import fractions
import importlib.util
import itertools
import random
import sys
import types
import warnings

import pytest

import plait
from plait import _core

TEXT = "The quick-witted fox,  having read\tthe manual, jumps over well-known lazy dogs.\n  Twice.\n\nOr not."
OLD, NEW = TEXT.split(), TEXT.replace("lazy", "hazy").replace("read", "not read").split()
DATA = [2.5, 3.25, 5.5, 11.25, 11.75, 2.5, 0.125]
F = fractions.Fraction


def load(name, *, jitted):
    """A fresh copy of a module, without its C accelerator, and perhaps with `jit` on every function."""
    spec = importlib.util.find_spec(name)
    module = importlib.util.module_from_spec(spec)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, f"_{name}", None)
        spec.loader.exec_module(module)
    classes = [each for each in vars(module).values() if isinstance(each, type) and each.__module__ == name]
    for owner in [module, *classes] if jitted else []:
        for key, member in list(vars(owner).items()):
            function = getattr(member, "__func__", member)
            if isinstance(function, types.FunctionType) and function.__globals__ is vars(module):
                setattr(owner, key, plait.jit(member))
    return module


def use_statistics(m):
    for data in (
        DATA,
        [1, 2, 4, 4, 9],
        [F(1, 3), F(5, 7), F(2)],
        [decimal.Decimal("1.5")] * 3,
        [],
        ["a", "b"],
    ):
        for name in ("mean", "fmean", "geometric_mean", "harmonic_mean", "median", "median_low", "mode"):
            yield getattr(m, name), data
        for name in ("median_grouped", "multimode", "quantiles", "pstdev", "pvariance", "stdev", "variance"):
            yield getattr(m, name), data
        for name in ("covariance", "correlation", "linear_regression"):
            yield getattr(m, name), data, data[::-1]
    normal = m.NormalDist(1.0, 2.0)
    for x in (0.001, 0.4, 0.99, 2.0):
        yield from ((method, x) for method in (normal.pdf, normal.cdf, normal.inv_cdf, normal.zscore))
    yield normal.overlap, m.NormalDist(0.0, 1.0)


def use_fractions(m):
    for text in ("3/7", " -1.25e3 ", "1/0", "nonsense"):
        yield m.Fraction, text
    values = [
        m.Fraction(3, 7),
        m.Fraction(-(10**30), 3**40),
        m.Fraction(2**62, 3),
        m.Fraction(0.1),
        5,
        0,
        2.5,
    ]
    for a, b in itertools.product(values[:4], values):
        for name in ("add", "rsub", "mul", "truediv", "floordiv", "mod", "lt", "eq"):
            yield getattr(a, f"__{name}__"), b
    for a in values[:4]:
        yield from ((function, a) for function in (hash, round, abs, str, float))
        yield a.limit_denominator, 1000
        yield pow, a, -3


def use_heapq(m):
    for items in (
        random.Random(1).choices(range(99), k=400),
        DATA,
        [(2, "b"), (1, "z"), (2, "a")],
        [1, "a"],
        [],
    ):
        heap = list(items)
        yield m.heapify, heap
        for item in items[:6]:
            yield from ((function, heap, item) for function in (m.heappush, m.heappushpop, m.heapreplace))
        yield from [(m.heappop, heap)] * 8
        yield from (
            (function, 3, items, key) for function in (m.nlargest, m.nsmallest) for key in (None, str)
        )
    yield m.merge, [1, 4, 9], range(5), iter([2.5])


def use_textwrap(m):
    for width in (1, 12, 40, 0):
        yield from ((function, TEXT, width) for function in (m.wrap, m.fill, m.shorten))
    yield m.dedent, "    a\n      b\n\n    c"
    yield m.indent, TEXT, "> "
    yield m.TextWrapper(15, max_lines=2, fix_sentence_endings=True).fill, TEXT


def use_difflib(m):
    yield from ((function, OLD, NEW) for function in (m.unified_diff, m.context_diff, m.ndiff))
    yield m.get_close_matches, "hasy", NEW
    matcher = m.SequenceMatcher(None, TEXT, " ".join(NEW))
    yield from (
        (getattr(matcher, name),) for name in ("get_opcodes", "ratio", "quick_ratio", "get_grouped_opcodes")
    )
    yield m.HtmlDiff(wrapcolumn=6).make_table, OLD, NEW


def use_colorsys(m):
    for colour in itertools.product((0, 0.3, 1.0), (0.0, 0.75, 1), (0.0, 0.5)):
        yield from ((getattr(m, name), *colour) for name in m.__all__)


def outcomes(calls):
    for function, *args in calls:
        try:
            result = function(*args)
            result = list(result) if isinstance(result, types.GeneratorType) else result
        except Exception as error:
            result = type(error).__name__
        yield repr(result), [repr(arg) for arg in args if isinstance(arg, list)]


@pytest.mark.parametrize("name", ["statistics", "fractions", "heapq", "textwrap", "difflib", "colorsys"])
def test_a_module_gives_the_same_results_with_jit_on_every_function(name):
    use = globals()[f"use_{name}"]
    module = load(name, jitted=True)

    with warnings.catch_warnings(action="ignore", category=plait.FallbackWarning):
        got = list(outcomes(use(module)))

    assert got == list(outcomes(use(load(name, jitted=False))))
    assert (
        any(_core.without_jit(member) is not member for member in vars(module).values())
        or name == "fractions"
    )
