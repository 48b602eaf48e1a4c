"""Finds the first difference between the outputs of a plain call and those of a compiled one."""

import collections
import dataclasses
import itertools
import re
import reprlib
import types
from typing import Any

import numpy as np

from plait._objects import Array, is_atom, is_random_generator, overlapping, parts_of, state_of, subscript
from plait._rounding import Rounding

_FLOAT = re.compile(r"([-+]?\d+(?:\.\d*(?:e[-+]?\d+)?|e[-+]?\d+))")
# Bounds the search for an element that two arrays have in common.
_OVERLAP_WORK: Any = 10_000


@dataclasses.dataclass(frozen=True)
class Difference:
    output: str
    aspect: str
    plain: str
    compiled: str
    amount: str = ""


class Differ:
    """Compares pairs of outputs in turn, and remembers their objects, to compare how those are shared."""

    def __init__(self, rounding: Rounding) -> None:
        self.is_exact = True  # Whether no rounding has had to be allowed.
        self._rounding = rounding
        self._met: tuple[dict[int, tuple[str, Any]], ...] = ({}, {})
        self._arrays: dict[str, tuple[Array, ...]] = {}

    def in_objects(self, name: str, plain: Any, compiled: Any) -> Difference | None:
        pending = [(name, plain, compiled)]
        while pending:
            name, plain, compiled = pending.pop()
            if type(plain) is not type(compiled):
                return Difference(name, "type", _with_type(plain), _with_type(compiled))
            first_names = self._meet(name, plain, compiled)
            if first_names[0] != first_names[1]:
                return Difference(name, "identity", *(_as_alias(first, name) for first in first_names))
            if first_names[0] != name or plain is compiled:
                continue
            if difference := self._in_own_values(name, plain, compiled):
                return difference
            ours, theirs = parts_of(plain), parts_of(compiled)
            if list(ours) != list(theirs):
                return _in_outlines(name, plain, list(ours), list(theirs))
            pending += reversed([(name + step, part, theirs[step]) for step, part in ours.items()])
        return None

    def in_sharing(self) -> Difference | None:
        """Among the arrays that have been compared."""
        plain, compiled = (_sharing([pair[side] for pair in self._arrays.values()]) for side in (0, 1))
        if plain == compiled:
            return None
        pair = min(plain ^ compiled)
        first, second = (list(self._arrays)[position] for position in pair)
        verdicts = (
            f"shares {'' if pair in pairs else 'no '}memory with {second}" for pairs in (plain, compiled)
        )
        return Difference(first, "aliasing", *verdicts)

    def in_text(self, name: str, plain: str, compiled: str) -> Difference | None:
        lines = itertools.zip_longest(plain.splitlines(keepends=True), compiled.splitlines(keepends=True))
        for number, pair in enumerate(lines, 1):
            if not self._read_alike(*pair):
                return Difference(
                    name, f"line {number}", *("nothing" if x is None else repr(x) for x in pair)
                )
        return None

    def _read_alike(self, plain: str | None, compiled: str | None) -> bool:
        if plain == compiled or plain is None or compiled is None or not self._rounding.is_allowed:
            return plain == compiled
        ours, theirs = _FLOAT.split(plain), _FLOAT.split(compiled)
        numbers = zip(map(float, ours[1::2]), map(float, theirs[1::2]), strict=True)
        return ours[::2] == theirs[::2] and not any(self._in_own_values("", *pair) for pair in numbers)

    def _meet(self, name: str, *pair: Any) -> list[str]:
        """The name under which each was first met. What cannot change has no identity that matters."""
        if is_atom(pair[0]) or isinstance(pair[0], tuple | frozenset | range | slice | np.generic):
            return [name, name]
        names = [met.setdefault(id(x), (name, x))[0] for met, x in zip(self._met, pair, strict=True)]
        if names == [name, name] and isinstance(pair[0], np.ndarray):
            self._arrays[name] = pair
        return names

    def _in_own_values(self, name: str, plain: Any, compiled: Any) -> Difference | None:
        """Apart from those of the parts."""
        if isinstance(plain, float) and plain == compiled != 0:
            return None
        if isinstance(plain, np.ndarray | np.generic | float | complex):
            return self._in_arrays(name, plain, compiled)
        if is_random_generator(plain):
            states = state_of(plain), state_of(compiled)
            return self.in_objects(f"{name}.state", *states)
        if not _is_compared_whole(plain) or _are_equal(plain, compiled):
            return None
        amount = f"{abs(plain - compiled)} absolute" if type(plain) is int else ""
        return Difference(name, "value", _show(plain), _show(compiled), amount)

    def _in_arrays(self, name: str, plain: Any, compiled: Any) -> Difference | None:
        ours, theirs = np.asarray(plain), np.asarray(compiled)
        for aspect in ("dtype", "shape"):
            if getattr(ours, aspect) != getattr(theirs, aspect):
                return Difference(name, aspect, str(getattr(ours, aspect)), str(getattr(theirs, aspect)))
        if ours.dtype == object or ours.dtype.names or isinstance(plain, np.ma.MaskedArray):
            return None
        wrong = (ours != theirs) & ((ours == ours) | (theirs == theirs))
        if ours.dtype.kind == "f" and self._rounding.zeros_keep_signs:
            wrong |= (ours == 0) & (np.signbit(ours) != np.signbit(theirs))
        if ours.dtype.kind in "fc" and self._rounding.is_allowed and wrong.any():
            self.is_exact = False
            wrong &= ~(_distance(ours, theirs) <= self._rounding.allowance(ours))
        if not wrong.any():
            return None
        first = np.unravel_index(wrong.argmax(), ours.shape)
        output = name + (subscript(first) if first else "")
        return Difference(output, "value", str(ours[first]), str(theirs[first]), _amount(ours, theirs, wrong))


def _is_compared_whole(value: Any) -> bool:
    """Whether `==` tells something of an object that its parts do not."""
    if isinstance(value, types.FunctionType | types.MethodType | tuple | list | dict | collections.deque):
        return False
    has_equality = any("__eq__" in vars(cls) for cls in type(value).__mro__[:-1])
    return is_atom(value) or (has_equality and not parts_of(value))


def _are_equal(plain: Any, compiled: Any) -> bool:
    # The second is for what is not equal to itself, as a NaN is not.
    return bool(np.all(plain == compiled)) or (repr(plain) == repr(compiled) and not np.all(plain == plain))


def _in_outlines(name: str, value: Any, plain: list[str], compiled: list[str]) -> Difference:
    if isinstance(value, tuple | list | collections.deque) and len(plain) != len(compiled):
        return Difference(name, "length", str(len(plain)), str(len(compiled)))
    steps = next(pair for pair in itertools.zip_longest(plain, compiled) if pair[0] != pair[1])
    aspect = "keys" if isinstance(value, dict) else "attributes"
    return Difference(
        name, aspect, *(f"next comes {step}" if step else "there are no more" for step in steps)
    )


def _sharing(arrays: list[Array]) -> set[tuple[int, int]]:
    pairs = (pair for group in overlapping(arrays) for pair in itertools.combinations(sorted(group), 2))
    return {(i, j) for i, j in pairs if np.may_share_memory(arrays[i], arrays[j], _OVERLAP_WORK)}


def _distance(plain: Any, compiled: Any) -> Any:
    """In at least double precision, and exact for integers."""
    dtype = object if plain.dtype.kind in "iu" else np.promote_types(plain.dtype, np.float64)
    return np.abs(np.subtract(plain, compiled, dtype=dtype))


def _amount(plain: Array, compiled: Array, wrong: Any) -> str:
    """Of the first element that is wrong, and then of them all."""
    clauses = []
    if plain.dtype.kind in "iufc":
        values, distances = plain[wrong], _distance(plain[wrong], compiled[wrong]).astype(np.float64)
        clauses.append(f"{distances[0]:.3g} absolute, {distances[0] / abs(values[0] + 0.0):.3g} relative")
        if plain.dtype.kind in "fc":
            clauses[0] += f", {distances[0] / np.spacing(abs(values[0])):.3g} ULP"
    if plain.ndim > 0:
        most = f", by at most {distances.max():.3g}" if clauses and len(distances) > 1 else ""
        clauses.append(f"in {np.count_nonzero(wrong)} of {plain.size} elements{most}")
    return "; ".join(clauses)


def _as_alias(first_name: str, name: str) -> str:
    return "is an object of its own" if first_name == name else f"is the same object as {first_name}"


def _with_type(value: Any) -> str:
    module = type(value).__module__
    prefix = "" if module == "builtins" else f"{module}."
    return f"{prefix}{type(value).__qualname__}, {_show(value)}"


def _show(value: Any) -> str:
    return " ".join(reprlib.repr(value).split())
