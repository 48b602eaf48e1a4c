"""Routines of the standard library and NumPy that call back into the program, or iterate on its behalf.

They are written in C, and so have no source to compile. Compiled code is given these instead, which are
written in the Python that compiles. Adding one is adding a function, and a row to `STAND_INS`.
"""

import bisect
import collections
import copy
import dataclasses
import heapq
import itertools
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from plait._containers import NOT_COMPILED, Counter, DefaultDict, Deque, Set, StandIn
from plait._containers import Entries as Entries

_Key = Callable[[Any], Any] | None


def product(*iterables: Iterable[Any], repeat: int = 1) -> Iterator[tuple[Any, ...]]:
    if repeat < 0:
        raise ValueError("repeat argument cannot be negative")
    return _product(tuple([list(iterable) for iterable in iterables]) * repeat)


def _product(pools: tuple[list[Any], ...]) -> Iterator[tuple[Any, ...]]:
    if not pools:
        yield ()
    else:
        for start in _product(pools[:-1]):
            for k in range(len(pools[-1])):
                yield (*start, pools[-1][k])


def combinations(iterable: Iterable[Any], r: int) -> Iterator[tuple[Any, ...]]:
    return _choose(list(iterable), r, 1)


def combinations_with_replacement(iterable: Iterable[Any], r: int) -> Iterator[tuple[Any, ...]]:
    return _choose(list(iterable), r, 0)


def _choose(pool: list[Any], r: int, gap: int) -> Iterator[tuple[Any, ...]]:
    if r < 0:
        raise ValueError("r must be non-negative")
    return _rising(pool, (None,) * r, 0, gap)


def _rising(pool: list[Any], places: tuple[None, ...], first: int, gap: int) -> Iterator[tuple[Any, ...]]:
    if not places:
        yield ()
    else:
        for k in range(first, len(pool)):
            for rest in _rising(pool, places[1:], k + gap, gap):
                yield (pool[k], *rest)


def permutations(iterable: Iterable[Any], r: int | None = None) -> Iterator[tuple[Any, ...]]:
    pool = list(iterable)
    if r is not None and r < 0:
        raise ValueError("r must be non-negative")
    return _arrangements(pool, (None,) * (len(pool) if r is None else r), ())


def _arrangements(pool: list[Any], places: tuple[None, ...], taken: tuple[int, ...]) -> Iterator[Any]:
    if not places:
        yield tuple([pool[k] for k in taken])
    else:
        for k in range(len(pool)):
            if k not in taken:
                yield from _arrangements(pool, places[1:], (*taken, k))


def pairwise(iterable: Iterable[Any], /) -> Iterator[tuple[Any, Any]]:
    previous: tuple[Any, ...] = ()
    for item in iterable:
        if previous:
            yield previous[0], item
        previous = (item,)


def accumulate(iterable: Iterable[Any], func: Any = None, *, initial: Any = None) -> Iterator[Any]:
    total: tuple[Any, ...] = ()
    if initial is not None:
        total = (initial,)
        yield initial
    for item in iterable:
        total = ((func or operator.add)(total[0], item),) if total else (item,)
        yield total[0]


def count(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    while True:
        yield start
        start = start + step


def repeat(object: Any, times: int = 2**62) -> Iterator[Any]:
    return (object for _ in range(times))


def islice(iterable: Iterable[Any], *bounds: Any) -> Iterator[Any]:
    chosen = slice(*bounds)
    start = 0 if chosen.start is None else operator.index(chosen.start)
    stop = 2**62 if chosen.stop is None else operator.index(chosen.stop)
    step = 1 if chosen.step is None else operator.index(chosen.step)
    if start < 0 or stop < 0 or step < 1:
        raise ValueError("the bounds of islice() must not be negative, nor its step zero")
    return _sliced(iterable, start, max(start, stop), step)


def _sliced(iterable: Iterable[Any], start: int, stop: int, step: int) -> Iterator[Any]:
    if stop > 0:
        for k, item in enumerate(iterable):
            if k >= start and (k - start) % step == 0:
                yield item
            if k + 1 == stop:
                break


def takewhile(predicate: Callable[[Any], Any], iterable: Iterable[Any], /) -> Iterator[Any]:
    for item in iterable:
        if not predicate(item):
            break
        yield item


def groupby(iterable: Sequence[Any], key: _Key = None) -> Iterator[tuple[Any, Iterator[Any]]]:
    """It finds the end of a group before it gives that, so it takes only what can be sliced."""
    items = iterable[:]
    keys = list(items if key is None else map(key, items))
    start = 0
    for stop in range(1, len(keys) + 1):
        if stop == len(keys) or (keys[start],) != (keys[stop],):
            yield keys[start], iter(items[start:stop])
            start = stop


def heappush(heap: list[Any], item: Any, /) -> None:
    heap.append(item)
    _lift(heap, item, len(heap) - 1, 0)


def heappop(heap: list[Any], /) -> Any:
    last = heap.pop()
    return heapreplace(heap, last) if heap else last


def heapreplace(heap: list[Any], item: Any, /) -> Any:
    least = heap[0]
    _settle(heap, item, 0)
    return least


def heappushpop(heap: list[Any], item: Any, /) -> Any:
    return heapreplace(heap, item) if heap and heap[0] < item else item


def heapify(heap: list[Any], /) -> None:
    for top in range(len(heap) // 2 - 1, -1, -1):
        _settle(heap, heap[top], top)


def _lift(heap: list[Any], item: Any, hole: int, top: int) -> None:
    while hole > top and item < heap[(hole - 1) // 2]:
        heap[hole] = heap[(hole - 1) // 2]
        hole = (hole - 1) // 2
    heap[hole] = item


def _settle(heap: list[Any], item: Any, top: int) -> None:
    """The hole goes all the way down and the item back up, which places equal items as CPython does."""
    hole = top
    while 2 * hole + 1 < len(heap):
        child = 2 * hole + 1
        if child + 1 < len(heap) and not heap[child] < heap[child + 1]:
            child += 1
        heap[hole] = heap[child]
        hole = child
    _lift(heap, item, hole, top)


def bisect_left(a: Sequence[Any], x: Any, lo: int = 0, hi: int | None = None, *, key: _Key = None) -> int:
    return _first_where(lambda item: not (item if key is None else key(item)) < x, a, lo, hi)


def bisect_right(a: Sequence[Any], x: Any, lo: int = 0, hi: int | None = None, *, key: _Key = None) -> int:
    return _first_where(lambda item: x < (item if key is None else key(item)), a, lo, hi)


def insort_right(a: list[Any], x: Any) -> None:
    a.insert(bisect_right(a, x), x)


def _first_where(holds: Callable[[Any], Any], items: Sequence[Any], low: int, high: int | None) -> int:
    low, high = operator.index(low), len(items) if high is None or high == -1 else operator.index(high)
    if low < 0:
        raise ValueError("lo must be non-negative")
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(items[middle]) else (middle + 1, high)
    return low


def slice_range(whole: range, key: slice) -> range:
    step = 1 if key.step is None else operator.index(key.step)
    if step == 0:
        raise ValueError("slice step cannot be zero")
    first = -1 if step < 0 else 0
    last = len(whole) + first

    def at(bound: Any, absent: int) -> int:
        given = absent if bound is None else operator.index(bound)
        position = max(given + len(whole), first) if bound is not None and given < 0 else min(given, last)
        return whole.start + position * whole.step

    start, stop = (last, first) if step < 0 else (first, last)
    return range(at(key.start, start), at(key.stop, stop), whole.step * step)


def fsum(seq: Iterable[Any], /) -> float:
    """Shewchuk's exact sum, which is kept as floats that do not overlap, the smallest first."""
    partials: list[float] = []
    specials = infinities = 0.0
    for item in seq:
        term = math.fabs(item)  # Which takes only real numbers.
        total = _absorb(partials, math.copysign(term, item))
        if math.isfinite(total):
            continue
        if math.isfinite(term):
            raise OverflowError("intermediate overflow in fsum")
        specials += float(item)
        infinities += float(item) if math.isinf(term) else 0.0
        partials.clear()
    if math.isnan(infinities):
        raise ValueError("-inf + inf in fsum")
    return specials if specials != 0 else _round_once(partials)


def _absorb(partials: list[float], x: float) -> float:
    """Adds a term, and gives the greatest part of the sum."""
    kept = 0
    for k in range(len(partials)):
        y = partials[k]
        x, y = (y, x) if abs(x) < abs(y) else (x, y)
        x, error = x + y, y - (x + y - x)
        if error != 0:
            partials[kept] = error
            kept += 1
    del partials[kept:]
    if x != 0:
        partials.append(x)
    return x


def _round_once(partials: list[float]) -> float:
    total = partials.pop() if partials else 0.0
    error = 0.0
    while partials and error == 0:
        y = partials.pop()
        total, error = total + y, y - (total + y - total)
    # A tie has been broken without regard to the smaller parts.
    if partials and (error < 0) == (partials[-1] < 0) and total + 2 * error - total == 2 * error:
        return total + 2 * error
    return total


_REAL_FIELD = vars(dataclasses)["_FIELD"]


def fields(class_or_instance: Any) -> tuple[Any, ...]:
    if not hasattr(class_or_instance, "__dataclass_fields__"):
        raise TypeError("must be called with a dataclass type or instance")
    return tuple([f for f in class_or_instance.__dataclass_fields__.values() if f._field_type is _REAL_FIELD])


def asdict(obj: Any) -> Any:
    return {name: _taken_apart(value, asdict) for name, value in _named_fields(obj)}


def astuple(obj: Any) -> Any:
    return tuple([_taken_apart(value, astuple) for _, value in _named_fields(obj)])


def _named_fields(obj: Any) -> list[tuple[str, Any]]:
    if isinstance(obj, type):
        raise TypeError("it should be called on dataclass instances")
    return [(field.name, getattr(obj, field.name)) for field in fields(obj)]


def _taken_apart(value: Any, convert: Callable[[Any], Any]) -> Any:
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return type(value)(*[_taken_apart(item, convert) for item in value])
    if isinstance(value, (list, tuple)):
        return type(value)([_taken_apart(item, convert) for item in value])
    if isinstance(value, dict):
        return type(value)((key, _taken_apart(item, convert)) for key, item in value.items())
    if hasattr(value, "__dataclass_fields__") and not isinstance(value, type):
        return convert(value)
    return copy.deepcopy(value)


class Polynomial(StandIn):
    _stands_for = staticmethod(lambda: np.poly1d([0]))
    _coeffs: Any

    def __init__(self, c_or_r: Any) -> None:
        given = np.atleast_1d(c_or_r)
        if given.ndim > 1:
            raise ValueError("Polynomial must be 1d only.")
        trimmed = np.trim_zeros(given, trim="f")
        object.__setattr__(self, "_coeffs", trimmed if len(trimmed) else np.zeros(1, given.dtype))

    __setattr__ = NOT_COMPILED
    c = coef = coefficients = coeffs = property(lambda self: self._coeffs)
    o = order = property(len)
    r = roots = property(lambda self: np.roots(self._coeffs))

    def __len__(self) -> int:
        return len(self._coeffs) - 1

    def __call__(self, val: Any) -> Any:
        return np.polyval(self._coeffs, val)

    def deriv(self, m: int = 1) -> "Polynomial":
        return Polynomial(np.polyder(self._coeffs, m))

    def integ(self) -> "Polynomial":
        return Polynomial(np.polyint(self._coeffs, 1, 0))

    def _copy_to(self, real: Any) -> None:
        vars(real)["coeffs"] = self._coeffs


def fromiter(iter: Iterable[Any], dtype: Any, count: int = -1) -> Any:
    items = list(_sliced(iter, 0, count if count >= 0 else 2**62, 1))
    if len(items) < count:
        raise ValueError("iterator too short")
    result = np.empty(len(items), dtype)
    for k in range(len(items)):
        result[k] = items[k]
    return result


def vectorize(pyfunc: Callable[..., Any], otypes: Any = None) -> Callable[..., Any]:
    return lambda *arguments: call_vectorized(pyfunc, otypes, *arguments)


def call_vectorized(function: Callable[..., Any], otypes: Any, *arguments: Any) -> Any:
    """The function is given Python's numbers, but NumPy's in the extra call that finds the dtype."""
    arrays = np.broadcast_arrays(*[np.asarray(argument) for argument in arguments])
    flat = tuple([array.ravel() for array in arrays])
    if otypes is None:
        if arrays[0].size == 0:
            raise ValueError("cannot call `vectorize` on size 0 inputs unless `otypes` is set")
        dtype = np.asarray(function(*[array[0] for array in flat])).dtype
    else:
        (dtype,) = otypes
    results = np.empty(arrays[0].size, dtype)
    for k in range(len(results)):
        results[k] = function(*[array[k].item() for array in flat])
    return results.reshape(arrays[0].shape)


def apply_along_axis(func1d: Callable[..., Any], axis: int, arr: Any, *args: Any, **kwargs: Any) -> Any:
    lines = np.moveaxis(np.asarray(arr), axis, -1)
    if 0 in lines.shape[:-1]:
        raise ValueError("Cannot apply_along_axis when any iteration dimensions are 0")
    first = np.asarray(func1d(lines[(0,) * (lines.ndim - 1)], *args, **kwargs))
    results = np.zeros(lines.shape[:-1] + first.shape, first.dtype)
    for k, index in enumerate(np.ndindex(lines.shape[:-1])):
        results[(*index, ...)] = first if k == 0 else np.asarray(func1d(lines[index], *args, **kwargs))
    for k in range(first.ndim):
        results = np.moveaxis(results, lines.ndim - 1 + k, axis % lines.ndim + k)
    return results


def fromfunction(function: Callable[..., Any], shape: Any, *, dtype: Any = float, **kwargs: Any) -> Any:
    return function(*np.indices(shape, dtype), **kwargs)


STAND_INS: dict[Any, Any] = {
    set: Set,
    collections.Counter: Counter,
    collections.defaultdict: DefaultDict,
    collections.deque: Deque,
    dataclasses.asdict: asdict,
    dataclasses.astuple: astuple,
    dataclasses.fields: fields,
    math.fsum: fsum,
    itertools.accumulate: accumulate,
    itertools.combinations: combinations,
    itertools.combinations_with_replacement: combinations_with_replacement,
    itertools.count: count,
    itertools.groupby: groupby,
    itertools.islice: islice,
    itertools.pairwise: pairwise,
    itertools.permutations: permutations,
    itertools.product: product,
    itertools.repeat: repeat,
    itertools.takewhile: takewhile,
    heapq.heapify: heapify,
    heapq.heappop: heappop,
    heapq.heappush: heappush,
    heapq.heappushpop: heappushpop,
    heapq.heapreplace: heapreplace,
    bisect.bisect_left: bisect_left,
    bisect.bisect_right: bisect_right,
    bisect.insort_right: insort_right,
    np.apply_along_axis: apply_along_axis,
    np.fromfunction: fromfunction,
    np.fromiter: fromiter,
    np.poly1d: Polynomial,
    np.vectorize: vectorize,
}

_ORIGINALS = {id(stand_in): original for original, stand_in in STAND_INS.items()}


def original_of(value: Any) -> Any:
    """What a function or a class stands in for, or else itself."""
    return _ORIGINALS.get(id(value), value)


def unwrap_vectorized(vectorized: Any) -> tuple[Any, ...] | None:
    """The callee and first arguments for an instance of `numpy.vectorize`, if that is compiled."""
    if vectorized.signature is not None or vectorized.excluded or vectorized.cache:
        return None
    return call_vectorized, (vectorized.pyfunc, vectorized.otypes)
