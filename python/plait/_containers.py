"""Hash tables and queues for compiled code, written in the Python that compiles. See `_stand_ins`."""

import collections
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np

# Reading a member that is this refuses the function.
NOT_COMPILED: Any = object()

_EMPTY = -1
_REMOVED = -1


def _fingerprint(key: Any) -> int:
    """A number below 2**31 that is the same for equal keys."""
    if key is None or isinstance(key, str):
        return len(key or "")
    if isinstance(key, tuple):
        mixed = 0
        for part in key:
            mixed = (mixed * 1_000_003 + _fingerprint(part)) & 0x7FFF_FFFF
        return mixed
    if isinstance(key, (int, float, np.integer, np.floating, np.bool_)):
        bits = np.full(1, key + 0.0, np.float64).view(np.uint64)[0]  # Adding makes one zero of the two.
        return int((bits ^ bits >> 32) * 0x9E37_79B9_7F4A_7C15 >> 33)
    return hash(key)  # Which is not compiled.


class Entries:
    """The entries of a dict whose keys are no constant strings, in order, with an index of open addresses."""

    def __init__(self) -> None:
        self.keys: list[Any] = []
        self.values: list[Any] = []
        self.marks: list[int] = []
        self.size = 0
        self.slots = np.full(8, _EMPTY)

    def find(self, key: Any) -> int:
        """The position of the key among `keys`, or a negative number."""
        mark, slots = _fingerprint(key), self.slots
        slot = mark
        while True:
            position = int(slots[slot & (len(slots) - 1)])
            if position == _EMPTY or (self.marks[position] == mark and (self.keys[position],) == (key,)):
                return position
            slot += 1

    def put(self, key: Any, value: Any) -> None:
        position = self.find(key)
        if position >= 0:
            self.values[position] = value
            return
        if 2 * len(self.keys) >= len(self.slots):
            self._rebuild()
        self.keys.append(key)
        self.values.append(value)
        self.marks.append(_fingerprint(key))
        self.size += 1
        self._index(len(self.keys) - 1)

    def remove(self, key: Any) -> None:
        position = self.find(key)
        if position >= 0:
            self.marks[position] = _REMOVED
            self.size -= 1

    def compact(self) -> None:
        """Leaves nothing in `keys` and `values` that has been removed."""
        if self.size < len(self.keys):
            self._rebuild()

    def _rebuild(self) -> None:
        self.slots = np.full(8 << self.size.bit_length(), _EMPTY)
        kept = 0
        for position in range(len(self.keys)):
            if self.marks[position] != _REMOVED:
                self.keys[kept], self.values[kept] = self.keys[position], self.values[position]
                self.marks[kept] = self.marks[position]
                self._index(kept)
                kept += 1
        while len(self.keys) > kept:
            self.keys.pop(), self.values.pop(), self.marks.pop()

    def _index(self, position: int) -> None:
        slot, slots = self.marks[position], self.slots
        while slots[slot & (len(slots) - 1)] != _EMPTY:
            slot += 1
        slots[slot & (len(slots) - 1)] = position

    def _copy_to(self, real: dict[Any, Any]) -> None:
        self.compact()
        real.update(zip(self.keys, self.values, strict=True))


class StandIn:
    """An object that compiled code has in place of an instance of `_stands_for`.

    One that leaves is made by calling that class, and filled by `_copy_to` once all that it holds exists.
    """

    _stands_for: ClassVar[Any]
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = NOT_COMPILED


class Set(StandIn):
    """It cannot be iterated over, since CPython's order depends on the history of its table."""

    _stands_for = set

    def __init__(self, iterable: Iterable[Any] = (), /) -> None:
        self._entries = Entries()
        self.update(iterable)

    def __len__(self) -> int:
        return self._entries.size

    def __contains__(self, item: Any) -> bool:
        return self._entries.find(item) >= 0

    def add(self, item: Any, /) -> None:
        self._entries.put(item, None)

    def discard(self, item: Any, /) -> None:
        self._entries.remove(item)

    def remove(self, item: Any, /) -> None:
        if item not in self:
            raise KeyError(item)
        self._entries.remove(item)

    def update(self, *iterables: Iterable[Any]) -> None:
        for iterable in iterables:
            for item in iterable._in_any_order() if isinstance(iterable, Set) else iterable:
                self.add(item)

    def copy(self) -> "Set":
        return Set(self._in_any_order())

    __copy__ = copy

    def __or__(self, other: "Set") -> "Set":
        return Set(self._in_any_order() + other._in_any_order())

    def __sub__(self, other: "Set") -> "Set":
        return Set([item for item in self._in_any_order() if other._entries.find(item) < 0])

    __ior__ = __isub__ = NOT_COMPILED

    def _in_any_order(self) -> list[Any]:
        self._entries.compact()
        return self._entries.keys

    def _copy_to(self, real: set[Any]) -> None:
        real.update(self._in_any_order())


class Deque(StandIn):
    """The items from `_first` on. Those before are room to grow to the left."""

    _stands_for = collections.deque

    def __init__(self, iterable: Iterable[Any] = (), maxlen: int | None = None) -> None:
        if maxlen is not None and maxlen < 0:
            raise ValueError("maxlen must be non-negative")
        self._items: list[Any] = []
        self._first = 0
        self._changes = 0
        self.maxlen = maxlen
        self.extend(iterable)

    def __len__(self) -> int:
        return len(self._items) - self._first

    def _position(self, index: int) -> int:
        if not -len(self) <= index < len(self):
            raise IndexError("deque index out of range")
        return index + self._first if index >= 0 else index

    def __getitem__(self, index: int) -> Any:
        return self._items[self._position(index)]

    def __setitem__(self, index: int, item: Any) -> None:
        self._items[self._position(index)] = item

    def __iter__(self) -> Iterator[Any]:
        changes = self._changes
        return (item for item in self._until_changed(changes))

    def _until_changed(self, changes: int) -> Iterator[Any]:
        for index in range(len(self) + 1):
            if self._changes != changes:
                raise RuntimeError("deque mutated during iteration")
            if index < len(self):
                yield self._items[self._first + index]

    def __contains__(self, item: Any) -> bool:
        return item in self._as_list()

    def _as_list(self) -> list[Any]:
        """Also what NumPy's routines are given."""
        return self._items[self._first :]

    def append(self, item: Any, /) -> None:
        self._changes += 1
        self._items.append(item)
        if self.maxlen is not None and len(self) > self.maxlen:
            self.popleft()

    def appendleft(self, item: Any, /) -> None:
        self._changes += 1
        if self._first == 0:
            self._first = len(self._items) + 1
            self._items = [item] * self._first + self._items
        self._first -= 1
        self._items[self._first] = item
        if self.maxlen is not None and len(self) > self.maxlen:
            self.pop()

    def extend(self, iterable: Iterable[Any], /) -> None:
        for item in iterable._as_list() if isinstance(iterable, Deque) else iterable:
            self.append(item)

    def pop(self) -> Any:
        if not self:
            raise IndexError("pop from an empty deque")
        self._changes += 1
        return self._items.pop()

    def popleft(self) -> Any:
        if not self:
            raise IndexError("pop from an empty deque")
        item = self._items[self._first]
        self._changes += 1
        self._first += 1
        if self._first > 2 * len(self):
            self._items, self._first = self._items[self._first :], 0
        return item

    def _copy_to(self, real: Any) -> None:
        real.__init__(self._as_list(), self.maxlen)


class _Mapping(StandIn):
    """What the subclasses of `dict` have in common."""

    _dict: dict[Any, Any]

    def __len__(self) -> int:
        return len(self._dict)

    def __contains__(self, key: Any) -> bool:
        return key in self._dict

    def __iter__(self) -> Iterator[Any]:
        return iter(self._dict)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._dict[key] = value

    def __delitem__(self, key: Any) -> None:
        del self._dict[key]

    def get(self, key: Any, default: Any = None, /) -> Any:
        return self._dict.get(key, default)

    def keys(self) -> Iterable[Any]:
        return self._dict.keys()

    def values(self) -> Iterable[Any]:
        return self._dict.values()

    def items(self) -> Iterable[tuple[Any, Any]]:
        return self._dict.items()


class DefaultDict(_Mapping):
    _stands_for = collections.defaultdict

    def __init__(self, default_factory: Callable[[], Any], /) -> None:
        self.default_factory = default_factory
        self._dict = {}

    def __getitem__(self, key: Any) -> Any:
        if key not in self._dict:
            if self.default_factory is None:
                raise KeyError(key)
            self._dict[key] = self.default_factory()
        return self._dict[key]

    def _copy_to(self, real: Any) -> None:
        real.__init__(self.default_factory, self._dict)


class Counter(_Mapping):
    _stands_for = collections.Counter

    def __init__(self, iterable: Any = None, /) -> None:
        self._dict = {}
        self.update(iterable)

    def __getitem__(self, key: Any) -> Any:
        return self._dict.get(key, 0)

    def __delitem__(self, key: Any) -> None:
        self._dict.pop(key, None)

    def update(self, iterable: Any = None, /) -> None:
        if isinstance(iterable, Mapping):
            was_empty = not self._dict
            for key, count in iterable.items():
                self._dict[key] = count if was_empty else count + self[key]
        elif not isinstance(iterable, type(None)):  # `is` would count as a use of an iterator.
            for key in iterable:
                self._dict[key] = self[key] + 1

    def total(self) -> Any:
        return sum(self._dict.values())

    def most_common(self, n: int | None = None) -> list[tuple[Any, Any]]:
        ranked = sorted(self._dict.items(), key=lambda entry: entry[1], reverse=True)
        return ranked if n is None else ranked[: max(n, 0)]

    def _copy_to(self, real: Any) -> None:
        real.update(self._dict)
