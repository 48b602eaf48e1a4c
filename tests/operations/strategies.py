"""What a spec can draw. Hypothesis picks the signature, and each signature is tried with several contents.

So `arrays` and `scalars` give a `Recipe`, which is made afresh for each round. To shape the contents, pass
`values=` or `then=`, and not Hypothesis's `map`. The first choice of each strategy is the most ordinary one.
"""

import dataclasses
import math
from collections.abc import Callable

import numpy as np
from hypothesis import strategies as st

from numerics import specials
from samples import LAYOUTS, laid_out

BOOL = ["?"]
SIGNED = ["i8", "i1", "i2", "i4"]
UNSIGNED = ["u1", "u2", "u4", "u8"]
INTEGER = SIGNED + UNSIGNED
FLOAT = ["f8", "f4"]
COMPLEX = ["c16", "c8"]
INEXACT = FLOAT + COMPLEX
# Floats come twice, or the many integers would crowd them out.
REAL = FLOAT + INTEGER + FLOAT
NUMERIC = REAL + COMPLEX
ALL = NUMERIC + BOOL

WRITEABLE = [layout for layout in LAYOUTS if layout != "broadcast"]

# Extents of at most 4 are compiled as constants, and 19 and 37 leave a remainder after whole vectors.
_EXTENTS = [5, 3, 1, 2, 7, 4, 6, 0, 19, 37]


# Contents: functions of a random generator, a dtype and a shape.


def _from_parts(part, dtype):
    return np.asarray(part() + 1j * part() if dtype.kind == "c" else part()).astype(dtype)


def between(low, high):
    """Numbers from a range, ends included, or as much of it as the dtype has."""

    def values(random, dtype, shape):
        if dtype.kind in "fc":
            return _from_parts(lambda: random.uniform(low, high, shape), dtype)
        least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        ends = (min(max(end, least), most) for end in (math.ceil(low), math.floor(high)))
        return np.asarray(random.integers(*ends, shape, endpoint=True)).astype(dtype)

    return values


ordinary = between(-9, 9)


def whole(random, dtype, shape):
    """Small whole numbers, with ties and zeros. Their sums, and sums of products, are exact in any order."""
    low, high = {"b": (0, 2), "u": (0, 6)}.get(dtype.kind, (-4, 6))
    return _from_parts(lambda: random.integers(low, high, shape), dtype)


def _sprinkled(random, array, rarities):
    chosen = random.random(array.shape) < random.choice([0, 1 / (array.size + 1), 0.3, 1])
    return np.where(chosen, random.choice(rarities, array.shape), array)


def summable(random, dtype, shape):
    """As `whole`, with the special values that keep a sum independent of its order.

    Those are NaN, infinities and -0.0 among real floats, and the extremes of integers. Such integers are not
    exact as floats, so take `summable_floats` where they would be converted.
    """
    array = summable_floats(random, dtype, shape)
    return _sprinkled(random, array, specials(dtype)) if dtype.kind in "iu" else array


def summable_floats(random, dtype, shape):
    array = whole(random, dtype, shape)
    rarities = [np.nan, np.inf, -np.inf, -0.0]
    return _sprinkled(random, array, np.array(rarities, dtype)) if dtype.kind == "f" else array


def anything(random, dtype, shape):
    """Whole numbers or fractions, among which none, a few or all are the dtype's special values."""
    usual = whole if random.random() < 0.5 else ordinary
    return _sprinkled(random, usual(random, dtype, shape), specials(dtype))


def tame(random, dtype, shape):
    """As `anything`, but complex numbers are finite, and so are their products."""
    return (ordinary if dtype.kind == "c" else anything)(random, dtype, shape)


# Arrays and scalars.


@dataclasses.dataclass(frozen=True)
class Recipe:
    dtype: str
    shape: tuple[int, ...]
    layout: str
    values: Callable
    then: Callable | None = None

    def make(self, random):
        array = np.asarray(self.values(random, np.dtype(self.dtype), self.shape))
        array = self.then(array) if self.then else array
        return laid_out(array, self.layout) if np.ndim(array) else array


def _drawn(draw, choice):
    if isinstance(choice, st.SearchStrategy):
        return draw(choice)
    return draw(st.sampled_from(choice)) if isinstance(choice, list) else choice


def extents(least=0):
    return st.sampled_from([extent for extent in _EXTENTS if extent >= least])


@st.composite
def shapes(draw, rank=(0, 3), least=0):
    """`rank` is a number, or the least and the most. No extent is below `least`."""
    low, high = (rank, rank) if isinstance(rank, int) else rank
    ranks = [r for r in (2, 1, 3, 2, 1, 0, 4, 5) if low <= r <= high]
    shape = [draw(extents(least)) for _ in range(draw(st.sampled_from(ranks)))]
    while math.prod(shape) > 2000:
        shape[shape.index(max(shape))] = 5
    return tuple(shape)


@st.composite
def broadcastable(draw, shape):
    """A shape that broadcasts to this one."""
    kept = shape[draw(st.sampled_from([0, 0, *range(len(shape) + 1)])) :]
    return tuple(draw(st.sampled_from([extent, extent, extent, 1])) for extent in kept)


@st.composite
def _named_shape(draw, names, least):
    shape = []
    for name in names.split():
        if name in ("...", "...?"):
            batch = draw(st.shared(shapes((0, 2), least), key="..."))
            shape += batch if name == "..." else draw(broadcastable(batch))
        else:
            shape.append(int(name) if name.isdigit() else draw(st.shared(extents(least), key=name)))
    return tuple(shape)


@st.composite
def arrays(
    draw, dtypes=ALL, shape=None, *, rank=(0, 3), least=0, layouts=LAYOUTS, values=anything, then=None
):
    """`dtypes`, `shape` and `layouts` are each one choice, a list of them, or a strategy.

    `shape` may also be text such as "... m 3". A name stands for one extent throughout an example, `...` for
    up to two, and `...?` for a shape that broadcasts to those. Without it, `rank` and `least` go to `shapes`.
    `then` changes the contents before they are laid out, as `np.sort` would.
    """
    if shape is None:
        shape = shapes(rank, least)
    elif isinstance(shape, str):
        shape = _named_shape(shape, least)
    return Recipe(_drawn(draw, dtypes), _drawn(draw, shape), _drawn(draw, layouts), values, then)


def scalars(dtypes=ALL, *, values=anything):
    """NumPy's scalars."""
    return arrays(dtypes, (), layouts="C", values=values, then=lambda array: array[()])


def numbers(dtypes=("f8", "i8", "c16", "?"), *, values=anything):
    """Python's numbers."""
    return arrays(list(dtypes), (), layouts="C", values=values, then=np.ndarray.item)


@st.composite
def operands(draw, dtypes=ALL, shape=None, *, values=anything, **options):
    """Mostly arrays, and now and then a NumPy scalar or a Python number."""
    array = arrays(dtypes, shape, values=values, **options)
    pythonic = [dtype for dtype in ("f8", "i8", "c16", "?") if dtype in dtypes]
    others = [scalars(dtypes, values=values), numbers(pythonic, values=values) if pythonic else array]
    return draw(draw(st.sampled_from([array] * 4 + others)))


def dtypes(among=ALL):
    return st.sampled_from(among).map(np.dtype)


def one_of(*choices):
    return st.sampled_from(choices)


integers = st.integers
booleans = st.booleans


# What depends on an earlier argument. One that is named `a` is passed without being asked for.


def _axis(rank):
    """Now and then, one that is out of range."""
    return st.sampled_from([*range(rank), *range(-rank, 0)] * 4 + [rank, -rank - 1])


def axis_of(a):
    return _axis(np.ndim(a))


def axis_or_none(a):
    return st.one_of(axis_of(a), st.none()) if np.ndim(a) else st.none()


def axes_of(a):
    """`None`, an axis, or a tuple of axes."""
    rank = np.ndim(a)
    several = st.permutations(range(rank)).flatmap(
        lambda order: st.integers(0, rank).map(lambda count: tuple(order[count:]))
    )
    return st.one_of(axis_or_none(a), several)


def mask_of(a):
    """Bools that broadcast to the shape of `a`."""
    return arrays(BOOL, broadcastable(np.shape(a)), values=whole)


def indices_into(extent, shape=None, dtypes=SIGNED, **options):
    """Arrays of valid subscripts, negative ones among them. For an extent of 0, they are all out of range."""
    return arrays(dtypes, shape, values=between(-extent, max(extent - 1, 0)), **options)
