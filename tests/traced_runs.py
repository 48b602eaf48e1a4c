"""Runs any function on objects that allow everything and log it, so that two functions can be compared.

Every global, builtin, argument and cell is such an object, so the function can touch nothing real.
"""

import ast
import inspect
import random
import types

MAX_EVENTS = 300


class Exhausted(BaseException):
    pass


class Run:
    def __init__(self, seed):
        self.log, self.random, self.tests, self.is_calling = [], random.Random(seed), 0, False

    def note(self, *event):
        if len(self.log) >= MAX_EVENTS:
            raise Exhausted
        described = [self.describe(part) for part in event]
        self.log.append(described)
        return Probe(self, f"#{len(self.log)}")

    def describe(self, value):
        """Text for a value. A function is called and a generator is run, so that their bodies count too."""
        if type(value) is Probe:
            return object.__getattribute__(value, "name")
        if type(value) in (tuple, list):
            return type(value).__name__, *map(self.describe, value)
        if type(value) in (set, frozenset):
            return sorted(str(self.describe(member)) for member in value)
        if type(value) is dict:
            return self.describe(list(value.items()))
        if type(value) is slice:
            return "slice", self.describe((value.start, value.stop, value.step))
        if type(value) is types.GeneratorType:
            return "generator", [self.describe(self.note("yield", item)) for item in self.drain(value)]
        if type(value) is types.FunctionType:
            return self.describe_function(value)
        return repr(value) if type(value).__module__ == "builtins" and not callable(value) else "other"

    def drain(self, generator):
        return () if generator.gi_running else generator

    def describe_function(self, function):
        if self.is_calling:
            return "function"
        self.is_calling = True
        try:
            defaults = self.describe((function.__defaults__, function.__kwdefaults__))
            return defaults, self.describe(self.call(function))
        finally:
            self.is_calling = False

    def call(self, function):
        code = function.__code__
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        probes = [Probe(self, name) for name in names]
        extra = [Probe(self, "*")] if code.co_flags & inspect.CO_VARARGS else []
        keywords = dict(zip(names[code.co_argcount :], probes[code.co_argcount :], strict=True))
        return function(*probes[: code.co_argcount], *extra, **keywords)

    def truth(self, name):
        """Each object has one truth, and a repeated test is not logged: CPython may or may not repeat it."""
        if not self.log or self.log[-1][:2] != ["bool", name]:
            self.note("bool")
            self.log[-1] = ["bool", name, self.random.random() < 0.6]
        self.tests += 1
        if self.tests > 100 * MAX_EVENTS:
            raise Exhausted  # As in `while a: pass`.
        return self.log[-1][2]


def parts(probe):
    return object.__getattribute__(probe, "run"), object.__getattribute__(probe, "name")


class Probe:
    def __init__(self, run, name):
        object.__setattr__(self, "run", run)
        object.__setattr__(self, "name", name)

    def __getattribute__(self, name):
        run = parts(self)[0]
        if name == "keys":
            return list
        result = run.note("getattr", self, name)
        return None if run.random.random() < 0.05 else result

    def __bool__(self):
        run, name = parts(self)
        return run.truth(name)

    def __iter__(self):
        run = parts(self)[0]
        run.note("iter", self)
        return (run.note("next", self) for _ in range(run.random.choice([0, 1, 2, 2, 2, 2, 3])))

    def __call__(self, /, *args, **keywords):
        return parts(self)[0].note("call", self, args, keywords)

    def __contains__(self, item):
        return parts(self)[0].note("in", item, self)

    def __hash__(self):
        return hash(parts(self)[1])

    def __repr__(self):
        return f"<{parts(self)[1]}>"

    def __format__(self, spec):
        parts(self)[0].note("format", self, spec)
        return f"<{parts(self)[1]}:{spec}>"


def logged(name):
    return lambda self, *operands: parts(self)[0].note(name, self, *operands)


BINARY = [
    "add",
    "sub",
    "mul",
    "matmul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "lshift",
    "rshift",
    "and",
    "or",
    "xor",
]
OTHERS = ["neg", "pos", "invert", "eq", "ne", "lt", "le", "gt", "ge"]
PARTS = ["getitem", "setitem", "delitem", "setattr", "delattr"]
for method in [*(prefix + name for name in BINARY for prefix in ("", "r", "i")), *OTHERS, *PARTS]:
    setattr(Probe, f"__{method}__", logged(method))


class Globals(dict):
    def __init__(self, run):
        super().__init__(__builtins__={})
        self.run = run

    def __missing__(self, name):
        return self.run.note("global", name)


def trace(code, seed):
    """All that a call does. The seed decides which way each test goes and how long each iterable is."""
    run = Run(seed)
    cells = {name: types.CellType(Probe(run, name)) for name in code.co_freevars}
    namespace = Globals(run)
    function = types.FunctionType(code, namespace, "f", None, tuple(cells.values()))
    try:
        run.note("return", run.call(function))
        run.note("globals", {name: value for name, value in namespace.items() if name != "__builtins__"})
    except (Exception, Exhausted) as error:
        run.log.append(type(error).__name__)
    return run.log


def compile_like(funcdef, code):
    """The code of a definition, with the free variables of `code`."""
    outer = ast.parse(f"def outer({', '.join(code.co_freevars)}): pass")
    outer.body[0].body = [funcdef]
    funcdef.name = "a function"
    (outer_code,) = (c for c in compile(outer, "<tree>", "exec").co_consts if isinstance(c, types.CodeType))
    return next(c for c in outer_code.co_consts if getattr(c, "co_name", None) == "a function")
