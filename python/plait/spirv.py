"""SPIR-V modules, and the decorations of their ids.

An argument of the wrong type raises ``TypeError``, and a bad value ``ValueError``. A kind of decoration is a
number, or its name in the SPIR-V specification.
"""

import dataclasses as _dataclasses
import operator as _operator
import typing as _typing
from collections import abc as _abc

from plait import _core

__all__ = ["Decoration", "DecorationManager", "Instruction", "Module"]


@_dataclasses.dataclass(frozen=True, slots=True)
class Instruction:
    opcode: int
    words: tuple[int, ...]
    """All of them: the first holds the word count and the opcode."""


@_dataclasses.dataclass(frozen=True, slots=True)
class Decoration:
    """What is said of an id or of one of its members. Equality and hash ignore ``target`` and ``group``."""

    kind: int
    member: int | None
    form: _typing.Literal["literal", "id", "string"]
    operands: tuple[int, ...]
    """The words after the kind."""
    target: int = _dataclasses.field(compare=False)
    group: int | None = _dataclasses.field(compare=False)
    """The group through which it applies, if any."""


class DecorationManager:
    """``Module.decorations``. Each edit changes the module, and returns whether anything changed."""

    __slots__ = ("_core",)

    def __init__(self, module: "Module") -> None:
        if not isinstance(module, Module):
            raise TypeError(f"expected a Module, not {type(module).__name__}")
        self._core: _core.SpirvDecorations = module._core.decorations()

    def get(self, id: int, linkage: bool = True) -> list[Decoration]:
        """What applies to ``id`` or its members: directly, in module order, and then through groups."""
        if not isinstance(linkage, bool):
            raise TypeError(f"linkage must be a bool, not {type(linkage).__name__}")
        return [Decoration(*row) for row in self._core.get(_word(id, "an id"), linkage)]

    def find(self, id: int, kind: int | str, member: int | None = None) -> _abc.Iterator[Decoration]:
        """Those of one kind, and of one member if that is given."""
        rows = self._core.find(_word(id, "an id"), _kind(kind), _member(member))
        return (Decoration(*row) for row in rows)

    def has(self, id: int, kind: int | str, member: int | None = None) -> bool:
        """Whether ``find`` finds any."""
        return any(self.find(id, kind, member))

    def same(self, a: int, b: int) -> bool:
        """Whether two ids have equal sets of decorations. Order, repeats, groups and linkage do not count."""
        return self._core.same(_word(a, "an id"), _word(b, "an id"))

    def subset(self, a: int, b: int) -> bool:
        """Whether ``b`` has every decoration of ``a``, counted as by ``same``."""
        return self._core.subset(_word(a, "an id"), _word(b, "an id"))

    def add(self, id: int, kind: int | str, *operands: int | str, member: int | None = None) -> bool:
        """Decorates ``id``, unless an equal decoration applies already.

        An operand is a word, a string, or the name of an enumerant such as ``"GlobalInvocationId"``.
        """
        checked = [_text(each) if isinstance(each, str) else _word(each, "an operand") for each in operands]
        return self._core.add(_word(id, "an id"), _kind(kind), checked, _member(member))

    def remove(self, id: int, predicate: _abc.Callable[[Decoration], object] | None = None) -> bool:
        """Takes all decorations, or the chosen ones, off ``id``. If it is a group, its targets lose them."""
        if predicate is None:
            return self._core.remove(_word(id, "an id"), None)
        if not callable(predicate):
            raise TypeError(f"the predicate must be callable, not {type(predicate).__name__}")
        return self._core.remove(_word(id, "an id"), lambda row: bool(predicate(Decoration(*row))))

    def clone(self, source: int, target: int, kinds: _abc.Iterable[int | str] | None = None) -> bool:
        """Gives ``target`` the decorations of ``source`` that it lacks. Linkage is copied only if listed."""
        if isinstance(kinds, str | bytes):
            raise TypeError(f"kinds must be a collection of kinds, such as [{kinds!r}]")
        numbers = None if kinds is None else [_kind(kind) for kind in kinds]
        return self._core.clone(_word(source, "an id"), _word(target, "an id"), numbers)

    def remove_duplicates(self) -> bool:
        """Drops repeated decorations, except those that two different groups supply."""
        return self._core.remove_duplicates()

    def flatten_groups(self) -> bool:
        """Replaces all groups by direct decorations."""
        return self._core.flatten_groups()


class Module:
    """A SPIR-V module. Until it is edited, ``to_bytes`` gives what ``from_bytes`` was given."""

    __slots__ = ("_core", "_decorations")
    _core: _core.SpirvModule
    _decorations: DecorationManager

    def __init__(self) -> None:
        raise TypeError("a Module is made by Module.from_bytes")

    @classmethod
    def from_bytes(cls, b: bytes | bytearray | memoryview) -> _typing.Self:
        """Reads a binary of either byte order, and validates only enough to index the annotations."""
        module = cls.__new__(cls)
        module._core = _core.SpirvModule.from_bytes(memoryview(b).tobytes())
        module._decorations = DecorationManager(module)
        return module

    def to_bytes(self) -> bytes:
        """The binary, in the byte order in which it was read."""
        return self._core.to_bytes()

    @property
    def instructions(self) -> list[Instruction]:
        """A new list of the instructions as they are now."""
        return [Instruction(words[0] & 0xFFFF, words) for words in self._core.instructions()]

    @property
    def bound(self) -> int:
        """The number that all ids are below."""
        return self._core.bound()

    @property
    def decorations(self) -> DecorationManager:
        return self._decorations

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        return type(self).from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<SPIR-V module with ids below {self.bound}>"


def _word(value: int, role: str) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{role} cannot be of type {type(value).__name__}")
    number = _operator.index(value)
    if not 0 <= number < 2**32:
        raise ValueError(f"{role} must fit in an unsigned 32-bit word, and {number} does not")
    return number


def _text(text: str) -> str:
    text.encode()  # Raises a ValueError for a lone surrogate.
    return text


def _kind(kind: int | str) -> int:
    return _core.spirv_kind_named(_text(kind)) if isinstance(kind, str) else _word(kind, "a kind")


def _member(member: int | None) -> int | None:
    return None if member is None else _word(member, "a member")
