"""Every operation against NumPy. The specs are in operations/specs/."""

import sys

import numpy as np
import pytest

from operations import all_specs
from operations.bounds import ULPS, roundings
from operations.run import hold_against_numpy
from operations.spec import Spec, numpy_is_before
from operations.strategies import arrays, ordinary
from plait import _core

SPECS = list(all_specs())


@pytest.mark.parametrize("spec", [pytest.param(spec, id=f"{family}: {spec.label}") for family, spec in SPECS])
def test_agrees_with_numpy(spec):
    if numpy_is_before(spec.least_numpy):
        pytest.skip(f"it came with NumPy {spec.least_numpy}")
    hold_against_numpy(spec)


def test_every_routine_has_a_spec():
    mentioned = set().union(*(spec.mentions() for _, spec in SPECS))

    def is_mentioned(name):
        owner, _, member = name.rpartition(".")
        if member.startswith("__"):
            # A protocol of an object is there for the sake of the routine that gives that.
            return "." not in owner or is_mentioned(owner)
        if member == "*":
            return sys.modules.get(owner) in mentioned
        if owner not in sys.modules:
            return f".{member}" in mentioned
        # The tables also have routines that only other versions of NumPy do.
        routine = getattr(sys.modules[owner], member, None)
        return routine is None or routine in mentioned

    tables = [names for _, work, names in _core.routine_tables() if work != "python"]
    assert [name for names in tables for name in names if not is_mentioned(name)] == []


def test_a_refusal_fails_unless_it_is_foreseen():
    with pytest.raises(AssertionError, match="UnsupportedError"):
        hold_against_numpy(Spec("np.savetxt(a)", a=arrays()))


def test_a_spec_that_compares_nothing_fails():
    spec = Spec("-a", a=1.0).unless(lambda a: a > 0, "which leaves none")
    with pytest.raises(Exception, match="Unable to satisfy"):
        hold_against_numpy(spec)


def test_bounds_are_tight():
    want = ordinary(np.random.default_rng(0), np.dtype("f8"), 50)
    step = np.abs(np.spacing(want))
    assert ULPS(want + 4 * step, want, eval).all()
    assert not ULPS(want + 6 * step, want, eval).any()
    assert roundings(3)(want + 2 * step, want, eval).all()
    assert not roundings(3)(want + 8 * step, want, eval).any()
    assert not roundings(3)(np.array(1.0), np.array(np.inf), eval)
