"""A jitted function, and the functions that its breaks call: their options, plans and warnings."""

import contextlib
import os
import sys
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType

from plait import _core, _source
from plait._blame import is_programs_own
from plait._breaks.plan import Plan
from plait._breaks.residual import Residual
from plait._errors import CompilerBugWarning, Failure, FallbackWarning, UnsupportedError
from plait._isolation import is_from_signal
from plait._names import is_known_by_name

_OUR_FILES = os.path.dirname(os.path.dirname(__file__)) + os.sep


class Family:
    """What is shared by all that is compiled on account of one `jit`."""

    def __init__(
        self, root: object, *, strict: bool, fast_math: bool, device: int | None, cache: bool, warns: bool
    ) -> None:
        self.strict = strict
        self.fast_math = fast_math
        self.device = device
        self.cache = cache
        self.changes = 0  # Grows whenever it may have become better to cut some function otherwise.
        self._root = root
        self._callees: dict[int, tuple[CodeType, Callee]] = {}
        self._warned = set() if warns else {"declined", "exhausted"}

    @property
    def name(self) -> str:
        return getattr(self._root, "__qualname__", type(self._root).__name__)

    def callee(self, function: FunctionType) -> "Callee | None":
        """None for a function of a library, which is left alone."""
        code = function.__code__
        assert isinstance(self._root, FunctionType)
        if not is_programs_own(code, self._root.__code__):
            return None
        if id(code) not in self._callees:
            self._callees[id(code)] = code, Callee(self)
        return self._callees[id(code)][1]

    def note_change(self) -> None:
        self.changes += 1

    def note_declined(self, failure: Failure | str) -> None:
        """Some code runs in the interpreter. ``failure`` may be the text of a fault in the compiler."""
        if not isinstance(failure, str):
            _core.note_break(failure)
            return
        fault = CompilerBugWarning(
            f"Plait failed to compile {self.name}(); please report this bug: {failure}"
        )
        if self.strict:
            raise fault
        self.warn(fault, "fault")

    def note_exhausted(self, failure: Failure) -> None:
        _core.note_break(failure)
        error = UnsupportedError(*failure)
        self.warn(FallbackWarning(f"some of {self.name}() runs in the interpreter: {error}"), "exhausted")

    def warn(self, warning: Warning, topic: str) -> None:
        """Warns once of each topic, from the nearest line that is not Plait's own."""
        if topic in self._warned:
            return
        frame, level = sys._getframe(), 1
        while frame.f_back is not None and frame.f_code.co_filename.startswith(_OUR_FILES):
            frame, level = frame.f_back, level + 1
        warnings.warn(warning, stacklevel=level)
        self._warned.add(topic)

    @contextlib.contextmanager
    def guarding_faults(self) -> Iterator[None]:
        """Turns a fault in cutting up a function into a warning. The interpreter then runs that code."""
        try:
            yield
        except RecursionError:
            pass  # The code is nested too deeply, or the program's own stack is nearly full.
        except Exception as error:
            if is_from_signal(error):
                raise
            self.note_declined(f"{type(error).__name__}: {error}")


class Owner:
    """Hears what becomes of the calls of one function: see src/bindings/owner.h."""

    def __init__(self, family: Family) -> None:
        self.family = family
        self.plans: dict[tuple[int, int | None, int], Residual] = {}

    def split(
        self, function: FunctionType, failure: Failure, culprit: int | None, glance: int
    ) -> Residual | None:
        """A plan for a function that cannot be compiled whole, shared by the calls that look alike."""
        if self.family.strict or is_known_by_name(function):
            self.declined(failure)
            return None
        key = id(function.__code__), culprit, glance
        if key not in self.plans:
            with self.family.guarding_faults():
                try:
                    self.plans[key] = Plan(self.family, function, failure, culprit).residual
                except _source.SourceUnavailable as missing:
                    file, line, reason = failure
                    if "source" not in reason:
                        reason = f"{reason}, and nothing around that can be compiled since {missing}"
                    self.declined((file, line, reason))
        return self.plans.get(key)

    def settled(self, pays: bool) -> None:
        pass

    def declined(self, failure: Failure | str) -> None:
        self.family.note_declined(failure)

    def exhausted(self, failure: Failure) -> None:
        self.family.note_exhausted(failure)


class Entry(Owner):
    """The function that was jitted. Of this one alone, the user hears if it runs whole in the interpreter."""

    def declined(self, failure: Failure | str) -> None:
        super().declined(failure)
        if isinstance(failure, str):
            return
        error = UnsupportedError(*failure)
        if self.family.strict:
            raise error
        self.family.warn(
            FallbackWarning(f"{self.family.name}() runs in the interpreter: {error}"), "declined"
        )

    def exhausted(self, failure: Failure) -> None:
        self.declined(failure)


class Callee(Owner):
    """A function of the program's own that is called from a break."""

    def __init__(self, family: Family) -> None:
        super().__init__(family)
        self.hook = _core.make_callee(self, family.fast_math, family.device, family.cache)
        self._is_tried = False
        self._is_compiled = False

    def split(
        self, function: FunctionType, failure: Failure, culprit: int | None, glance: int
    ) -> Residual | None:
        self.settled(False)
        return super().split(function, failure, culprit, glance)

    def settled(self, pays: bool) -> None:
        if not self._is_tried or (pays and not self._is_compiled):
            self._is_tried = True
            self._is_compiled = pays
            self.family.note_change()

    def pays(self, visited: set[object]) -> bool:
        if self in visited:
            return False
        visited.add(self)
        plans = list(self.plans.values())
        return self._is_compiled or not self._is_tried or any(plan.pays(visited) for plan in plans)
