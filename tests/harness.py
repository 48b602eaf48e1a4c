"""Runs a function plain and compiled, and compares all that a caller can see."""

import copy
import itertools
import linecache
import math
import textwrap
import warnings

import numpy as np

import plait
from conformance import conform
from plait import _core

_numbers = itertools.count()
_compiled = {}


def define(source, **names):
    """The last function that `source` defines, with that text as its source. It sees `np` and `math`."""
    text, filename = textwrap.dedent(source), f"<test source {next(_numbers)}>"
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)
    namespace = {"np": np, "math": math, **names}
    exec(compile(text, filename, "exec"), namespace)
    return [value for value in namespace.values() if getattr(value, "__globals__", None) is namespace][-1]


def clone(value):
    """A deep copy in which arrays keep their strides and their writeability."""
    if type(value) in (tuple, list):
        return type(value)(map(clone, value))
    if type(value) is not np.ndarray:
        return copy.deepcopy(value)
    reach = [stride * max(extent - 1, 0) for stride, extent in zip(value.strides, value.shape, strict=True)]
    storage = np.zeros(sum(map(abs, reach)) + value.itemsize, np.uint8)
    twin = np.ndarray(value.shape, value.dtype, storage, -sum(min(r, 0) for r in reach), value.strides)
    twin[...] = value
    twin.flags.writeable = value.flags.writeable
    return twin


def check_with(function, make_args, *, exact=None, overflows=False):
    """As `check`, with arguments made afresh by `make_args`, so that they can overlap."""
    if function not in _compiled:
        _compiled[function] = plait.jit(function, strict=True)
    jitted = _compiled[function]
    earlier_overflows = statistics(jitted)["overflows"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        want, got = conform.observe(function, make_args), conform.observe(jitted, make_args)
    if exact is None:
        module = type("Module", (), function.__globals__)
        exact = not conform.may_round(function, module) and not any(map(np.iscomplexobj, want.values()))
    assert got["raised"] not in (plait.UnsupportedError, plait.CompilerBugWarning), got["message"]
    fault = conform.difference(want, got, "exact" if exact else "case")
    assert fault is None, fault
    assert statistics(jitted)["overflows"] - earlier_overflows == overflows
    return jitted


def check(function, *args, exact=None, overflows=False):
    """Asserts that `function` compiles whole, and returns, writes, aliases and raises as it does uncompiled.

    Floats must match to the bit, unless the function uses something that may round differently or `exact` is
    false. `overflows` says whether a big int sends the call to the interpreter. Gives the jitted function,
    which is the same for each check of one function.
    """
    return check_with(function, lambda: clone(args), exact=exact, overflows=overflows)


def statistics(jitted):
    """So far: `versions`, `kernels`, and `overflows`, the calls that a big int has sent to the interpreter.

    Of the last call: `allocations`, `threaded_launches`, and `saved_bytes`, the size of its undo log.
    """
    return _core.statistics(jitted)
