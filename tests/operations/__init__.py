"""Holds each compiled operation against NumPy, on arguments that Hypothesis draws.

Each file in `specs/` lists one family in `SPECS`:

    Spec("np.roll(a, shift, {axis})", a=arrays(), shift=integers(-9, 9), axis=axis_of)
    Spec("np.{f}(a)", f=each("sin cos"), a=arrays(INEXACT)).within(ULPS)
    Spec("a @ b", a=arrays(shape="m k", values=summable), b=arrays(shape="k n", values=summable))

`spec.py` tells how a spec is written, `strategies.py` what can be drawn, and `bounds.py` how far a result may
be from NumPy's. The examples are the same on every run, unless these say otherwise:

    PLAIT_TEST_EXAMPLES=100   signatures to try for each spec
    PLAIT_TEST_SEED=1         other examples
    PLAIT_TEST_SHRINK=1       look for the simplest example that fails
"""

import importlib
import pkgutil

from operations import specs


def all_specs():
    """Each spec with the name of its family."""
    for module in pkgutil.iter_modules(specs.__path__):
        for spec in importlib.import_module(f"{specs.__name__}.{module.name}").SPECS:
            for variant in spec.variants():
                yield module.name, variant
