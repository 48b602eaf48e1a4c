"""The kinds of random program."""

from fuzzer.kinds.breaks import Breaks
from fuzzer.kinds.loops import Loops
from fuzzer.kinds.objects import Objects
from fuzzer.kinds.routines import Routines
from fuzzer.kinds.rows import Rows
from fuzzer.kinds.scalars import Scalars
from fuzzer.kinds.views import Views

# Those that take long to compile come seldom.
_TURNS = [*[Routines, Views, Routines, Scalars, Routines] * 7, Loops, Rows, Loops, Objects, Breaks]


def write(seed):
    """The name of a kind, and the text of a program of it."""
    kind = _TURNS[seed % len(_TURNS)]
    return kind.__name__.lower(), kind(seed).program()
