"""Which functions a call can reach.

Answers are sound while the ``assumptions`` hold: a site calls nothing but its callees and its external
callables, or else it is not complete. A function is identified by its code object.

An argument of the wrong type raises ``TypeError``, and one that is no part of the graph ``ValueError``.
"""

import builtins as _builtins
import dataclasses as _dataclasses
import inspect as _inspect
import types as _types
import typing as _typing
from collections import abc as _abc

from plait import _core
from plait.analysis import _world

__all__ = ["Argument", "Assumption", "CallGraph", "Closure", "Site", "analyze"]

_Code = _types.CodeType
_Follow = _abc.Callable[[_types.FunctionType], object]
_MISSING = object()


@_dataclasses.dataclass(frozen=True, repr=False)
class Site:
    """A call in the function ``code``, or a decorator there. The position is that of its ``ast`` node."""

    code: _Code = _dataclasses.field(hash=False)  # Hashing code takes time in proportion to its size.
    line: int
    column: int
    _number: int

    def __repr__(self) -> str:
        return f"<Site {self.code.co_qualname} {self.line}:{self.column}>"


@_dataclasses.dataclass(frozen=True)
class Argument:
    """What feeds a parameter."""

    site: Site | None
    """The call or the ``partial`` that supplied it. ``None`` for a default, or if it was bound beforehand."""
    key: int | str | None
    """Its position among the callee's arguments there, or its keyword."""
    name: str | None
    """Its name, if it is a plain variable."""


@_dataclasses.dataclass(frozen=True)
class Closure:
    """One way in which a callee arrives at a site."""

    code: _Code
    bound: tuple[Argument, ...]
    """The arguments that ``functools.partial`` fixed, innermost first."""


@_dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Assumption:
    """A variable whose present value was relied on."""

    kind: _typing.Literal["global", "cell", "attribute"]
    owner: _typing.Any
    """The dict of globals, the cell or the module."""
    name: str
    value: object

    def holds(self) -> bool:
        """Whether the variable still has that very value."""
        if self.kind == "cell":
            try:
                return self.owner.cell_contents is self.value
            except ValueError:
                return False
        variables = vars(self.owner) if self.kind == "attribute" else self.owner
        if self.kind == "global" and self.name not in variables:
            builtins = variables.get("__builtins__", _builtins)
            variables = builtins if type(builtins) is dict else vars(builtins)
        return variables.get(self.name, _MISSING) is self.value

    def _identity(self) -> tuple[int, str, int]:
        return id(self.owner), self.name, id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Assumption) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return f"<Assumption {self.kind} {self.name}>"


class CallGraph:
    """What `analyze` finds. Functions are listed with the root first, and then by file and position."""

    def __init__(self, func: _abc.Callable[..., object], follow: _Follow | None = None) -> None:
        root = _core.without_jit(func.__func__ if type(func) is _types.MethodType else func)
        if type(root) is not _types.FunctionType:
            raise TypeError(f"expected a Python function, got {type(root).__name__}")
        if follow is not None and not callable(follow):
            raise TypeError(f"follow must be callable or None, not {type(follow).__name__}")
        self._solution = _core.CallAnalysis(
            root, follow=_world.is_outside_libraries if follow is None else follow
        )
        self._codes = self._solution.functions()
        self._functions = tuple(self._codes.values())
        # By identity, since the code objects of two files can be equal.
        self._numbers = {id(code): number for number, code in self._codes.items()}

    # Functions

    @property
    def functions(self) -> tuple[_Code, ...]:
        """The root, and the followed functions that may be called or that escape."""
        return self._functions

    def sites(self, code: _Code) -> tuple[Site, ...]:
        """The call sites of a reached function in source order; `f(x)` comes before `f(x)(y)`."""
        return tuple(map(self._site, self._solution.sites(self._reached(code))))

    def callers(self, code: _Code) -> tuple[Site, ...]:
        """The sites that have ``code`` among their callees."""
        number = self._find(code)
        return () if number is None else tuple(map(self._site, self._solution.callers(number)))

    def escapes(self, code: _Code) -> bool:
        """Whether the function may reach code that is not followed, or the root's caller."""
        number = self._find(code)
        return number is not None and self._solution.escapes(number)

    def unused_parameters(self, code: _Code) -> frozenset[str]:
        """The parameters of a reached function whose arguments it never reads."""
        return frozenset(self._solution.unused_parameters(self._reached(code)))

    # Sites

    def callees(self, site: Site) -> tuple[_Code, ...]:
        """The followed functions that the site may call."""
        return tuple(self._codes[number] for number in self._solution.callees(self._own(site)))

    def external(self, site: Site) -> tuple[_abc.Callable[..., _typing.Any], ...]:
        """The known callables that the site may call, and that are not followed."""
        return tuple(filter(callable, self._solution.external(self._own(site))))

    def is_complete(self, site: Site) -> bool:
        """False if some value of unknown origin may be called there."""
        return self._solution.is_complete(self._own(site))

    def closures(self, site: Site) -> tuple[Closure, ...]:
        """One entry for each distinct way in which a callee arrives."""
        return tuple(
            Closure(self._codes[number], tuple(self._argument(*argument) for argument in bound))
            for number, bound, _ in self._solution.closures(self._own(site))
        )

    def arguments(self, site: Site, code: _Code, param: str) -> tuple[Argument, ...]:
        """What feeds ``param``, for each closure of ``code`` whose signature can take the arguments."""
        closures, callee = self._solution.closures(self._own(site)), self._find(code)
        if not isinstance(param, str):
            raise TypeError(f"expected the name of a parameter, got {type(param).__name__}")
        parameters = _parameters(code)
        if param not in parameters:
            raise ValueError(f"{code.co_qualname}() has no parameter {param!r}")
        return tuple(
            self._argument(*sources[parameters.index(param)])
            for number, _, sources in closures
            if number == callee and sources is not None
        )

    # The whole graph

    @property
    def has_indirect_calls(self) -> bool:
        """Whether some callee arrives through a parameter, or as the result of a followed function."""
        return self._solution.has_indirect_calls()

    @property
    def has_closures(self) -> bool:
        """Whether some callee carries values bound in a function other than the one that calls it."""
        return self._solution.has_closures()

    @property
    def recursive_groups(self) -> tuple[frozenset[_Code], ...]:
        """The sets of functions that form call cycles."""
        groups = self._solution.recursive_groups()
        return tuple(frozenset(self._codes[number] for number in group) for group in groups)

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        """The globals, cells and module attributes whose present values were relied on."""
        return tuple(Assumption(*assumption) for assumption in self._solution.assumptions())

    def dump(self) -> str:
        """Each function and the sites that call it, as text that is the same on every run."""
        lines = []
        for code in self._functions:
            lines.append(
                f"{code.co_qualname} (line {code.co_firstlineno}){', escapes' * self.escapes(code)}\n"
            )
            lines += (
                f"  called by {site.code.co_qualname} at {site.line}:{site.column}\n"
                for site in self.callers(code)
            )
        return "".join(lines)

    # Between numbers and objects

    def _find(self, code: _Code) -> int | None:
        if not isinstance(code, _Code):
            raise TypeError(f"expected a code object, got {type(code).__name__}")
        return self._numbers.get(id(code))

    def _reached(self, code: _Code) -> int:
        number = self._find(code)
        if number is None:
            raise ValueError(f"{code.co_qualname}() is not in the call graph")
        return number

    def _site(self, number: int) -> Site:
        code, line, column = self._solution.place(number)
        return Site(self._codes[code], line, column, number)

    def _own(self, site: Site) -> int:
        if not isinstance(site, Site):
            raise TypeError(f"expected a call site, got {type(site).__name__}")
        try:
            own = self._site(site._number)
        except IndexError:
            own = None
        if own is None or own.code is not site.code or own != site:
            raise ValueError(f"{site!r} is a site of another call graph")
        return site._number

    def _argument(self, site: int | None, key: int | str | None, name: str | None) -> Argument:
        return Argument(None if site is None else self._site(site), key, name)


def analyze(func: _abc.Callable[..., object], follow: _Follow | None = None) -> CallGraph:
    """The call graph of everything reachable from ``func``. Runs none of it.

    Args:
        func: A Python function, plain, jitted or bound. It must have source, or ``ValueError`` is raised.
        follow: Chooses the other functions to enter; by default, all outside the standard library and NumPy.
            A function that an entered one defines is entered too, and one without source never is.
    """
    return CallGraph(func, follow)


def _parameters(code: _Code) -> list[str]:
    """In the order of the signature, which ``co_varnames`` leaves for ``*args``."""
    named = code.co_argcount + code.co_kwonlyargcount
    has_rest, has_options = (
        bool(code.co_flags & _inspect.CO_VARARGS),
        bool(code.co_flags & _inspect.CO_VARKEYWORDS),
    )
    names = list(code.co_varnames[: named + has_rest + has_options])
    if has_rest:
        names.insert(code.co_argcount, names.pop(named))
    return names
