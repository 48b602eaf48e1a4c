"""Which functions a call can reach. In the programs, ``▸`` marks the call that is asked about."""

import collections
import functools
import gc
import itertools
import linecache
import math
import sys
import textwrap
import types
import weakref

import numpy as np
import pytest

import plait
from plait import _core
from plait.analysis import calls

PRELUDE = """\
import functools, math, numpy as np
from functools import partial
def inc(x): return x + 1
def dec(x): return x - 1
def mul(x, y): return x * y
"""

FILES = (f"<program {k}>" for k in itertools.count())


def load(text):
    """Runs a module whose source can be found. Returns it."""
    file = next(FILES)
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    module = types.ModuleType("program")
    exec(compile(text, file, "exec"), vars(module))
    return module


def names(codes):
    return " ".join(code.co_name for code in codes)


class Program:
    """A module with a function ``root``, or just the body of one, and its call graph."""

    def __init__(self, text, follow=None):
        text = textwrap.dedent(text).strip("\n")
        if "def root(" not in text:
            text = "def root(c, k, p, u, v):\n" + textwrap.indent(text, "    ")
        text = f"{PRELUDE}{text}\n"
        before = text.partition("▸")[0]
        self._mark = before.count("\n") + 1, len(before.rpartition("\n")[2])
        self.module = load(text.replace("▸", ""))
        self.graph = calls.analyze(self.module.root, follow)

    @property
    def site(self):
        """The outermost call that starts at the mark."""
        sites = [site for code in self.graph.functions for site in self.graph.sites(code)]
        return [site for site in sites if (site.line, site.column) == self._mark][-1]

    @property
    def answer(self):
        """The callees, the external callables in brackets, and ``?`` if the site is not complete."""
        external = (f"[{getattr(f, '__name__', type(f).__name__)}]" for f in self.graph.external(self.site))
        unknown = [] if self.graph.is_complete(self.site) else ["?"]
        return " ".join([*names(self.graph.callees(self.site)).split(), *external, *unknown])

    @property
    def escaping(self):
        return names(filter(self.graph.escapes, self.graph.functions))

    def code(self, name):
        return next(code for code in self.graph.functions if code.co_name == name)

    def feeding(self, function, parameter):
        arguments = self.graph.arguments(self.site, self.code(function), parameter)
        return [(argument.key, argument.name) for argument in arguments]


RUN = "def run(fn, p): return ▸fn(p)\n"
MAKE = "def make(u): return partial(mul, u)\n"
PICK = "def pick(n): return inc if n == 0 else pick(n - 1)\n"
SPIN = "def spin(t, n):\n  ▸t[0](n)\n  if n: spin((t[1], t[0]), n - 1)\n"


@pytest.mark.parametrize(
    ("text", "answer", "is_indirect", "has_closures"),
    [
        ("fn = inc if c else dec; ▸fn(p)", "inc dec", False, False),
        ("fn = inc; fn = dec; ▸fn(p)", "dec", False, False),
        ("t = (inc, (dec, mul)); ▸t[1][0](p)", "dec", False, False),
        ("t = (inc, dec); ▸t[k](p)", "inc dec", False, False),
        (RUN + "run(inc, 1); run(dec, 2)", "inc dec", True, False),
        ("fn = partial(mul, u) if c else partial(mul, v); ▸fn(p)", "mul", False, False),
        (MAKE + "▸make(2)(p)", "mul", True, True),
        (PICK + "def root(p): ▸pick(3)(p)", "inc", True, False),
        (SPIN + "def root(): spin((inc, dec), 3)", "inc dec", True, False),
        ("def root(fn, p): return ▸fn(p)", "?", False, False),
        ("def own(): return u\n▸own()", "own", False, False),
        ("def make(u): return lambda: u\n▸make(1)()", "<lambda>", True, True),
        ("def make(): return lambda: u\n▸make()()", "<lambda>", True, False),
        ("def a(): return u\ndef b(): return ▸a()\nb()", "a", False, True),
        ("def run(fn): return ▸fn(p)\nrun(partial(mul, u))", "mul", True, True),
        ("def run(fn): return ▸partial(fn, 1)(2)\nrun(mul)", "mul", True, False),
        ("def run(fn=inc): return ▸fn(1)\nrun()", "inc", True, False),
        ("def keep(fn): pass\nkeep(inc); ▸inc(p)", "inc", False, False),
        ("twice = partial(mul, 2)\ndef root(p): ▸twice(p)", "mul", False, True),
    ],
)
def test_examples(text, answer, is_indirect, has_closures):
    program = Program(text)
    graph = program.graph
    assert (program.answer, graph.has_indirect_calls, graph.has_closures) == (
        answer,
        is_indirect,
        has_closures,
    )


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("fn = inc\nif c: fn = dec\n▸fn(p)", "inc dec"),
        ("fn = mul\nif c: fn = inc\nelse: fn = dec\n▸fn(p)", "inc dec"),
        ("fn = inc\nif c:\n  fn = dec\n  return\n▸fn(p)", "inc"),
        ("fn = inc; ▸fn(p); fn = dec", "inc"),
        ("fn = inc\nwhile c:\n  ▸fn(p)\n  fn = dec", "inc dec"),
        ("fn = inc\nwhile True:\n  fn = dec\n  if c: break\n  fn = mul\n▸fn(p)", "dec"),
        ("fn = inc\nfor _ in p:\n  if c: break\nelse: fn = dec\n▸fn(p)", "inc dec"),
        ("fn = inc\ntry:\n  fn = dec; p(); fn = mul\nexcept Exception: ▸fn(p)", "inc dec mul"),
        ("fn = inc\ntry: p()\nfinally: fn = dec\n▸fn(p)", "dec"),
        ("fn = inc\nwith p: fn = dec\n▸fn(p)", "inc dec"),
        ("fn = inc\ntry: p()\nexcept Exception as fn: ▸fn(p)", "?"),
        ("with p as fn: ▸fn(p)", "?"),
        ("fn = inc; del fn; fn = dec; ▸fn(p)", "dec"),
        ("p = inc; ▸p(1)", "inc"),
        ("if c: p = inc\n▸p(1)", "inc ?"),
        ("fn = None\nif c: fn = inc\nif fn is not None: ▸fn(p)", "inc"),
        ("fn = inc; c and (fn := dec); ▸fn(p)", "inc dec"),
        ("fn = inc; ▸fn(fn := dec)", "inc"),
        ("fn: object = c and inc or dec; ▸fn(p)", "inc dec ?"),
        ("fn = inc; [fn for fn in (dec,)]; ▸fn(p)", "inc"),
        ("[▸fn(p) for fn in (inc, dec)]", "inc dec"),
        ("match inc, dec, mul:\n  case fn, *_: ▸fn(p)", "inc"),
        ("match inc, dec, mul:\n  case *_, fn: ▸fn(p)", "mul"),
        ("match {'a': inc, 'b': dec}:\n  case {'b': fn}: ▸fn(p)", "dec"),
        ("match p:\n  case complex(real=fn): ▸fn(p)", "?"),
        ("import math as m; ▸m.sin(p)", "[sin]"),
        ("from functools import partial as bind; ▸bind(mul, u)(p)", "mul"),
        ("import not_loaded; ▸not_loaded.fn(p)", "?"),
    ],
)
def test_locals(text, answer):
    assert Program(text).answer == answer


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("fn = inc\ndef late(): ▸fn(p)\nfn = dec; late()", "inc dec"),
        ("fn = inc; fn = dec; g = lambda: fn; ▸fn(p)", "dec"),
        ("fn = inc\ndef swap():\n  nonlocal fn; fn = dec\nswap(); ▸fn(p)", "inc dec"),
        ("fn = inc\ndef swap():\n  nonlocal fn; fn = dec\n▸fn(p)", "inc"),
        ("fn = inc; g = (▸fn(e) for e in p); fn = dec; list(g)", "inc dec"),
        ("fn = inc; list((fn := dec) for e in p); ▸fn(p)", "inc dec"),
        ("gs = [lambda: ▸fn(p) for fn in (inc, dec)]; gs[0]()", "inc dec"),
        ("fn = inc\nclass A:\n  fn = dec\n  def m(self): ▸fn(p)", "inc"),
        ("fn = inc\nclass A:\n  nonlocal fn; fn = dec\n▸fn(p)", "inc dec"),
        ("def make(fn):\n  def root(p): ▸fn(p)\n  return root\nroot = make(inc)", "inc"),
        ("def root(p):\n  global inc; inc = dec; ▸inc(p)", "inc dec"),
        ("globals()['inc'] = p; ▸inc(p)", "inc ?"),
        ("▸undefined(p)", "?"),
        ("def root(p, fn=inc): ▸fn(p)", "inc ?"),
        ("def wrap(fn): return lambda x: ▸fn(x)\n@wrap\ndef g(x): pass\ng(p)", "g"),
        ("def wrap(fn): return inc\n@wrap\ndef g(x): pass\n▸g(p)", "inc"),
        ("def wrap(fn): return inc\n@▸wrap\ndef g(x): pass", "wrap"),
        ("def each():\n  yield inc\n  yield from (dec,)\nfor fn in each(): ▸fn(p)", "inc dec"),
        ("def each(): ▸(yield)(p)\neach()", "?"),
        ("async def g(): return inc\nasync def h(): ▸(await g())(p)\nh()", "?"),
        ("a, b = lambda: inc, lambda: dec; ▸b()(p)", "dec"),
    ],
)
def test_closures_globals_and_generators(text, answer):
    assert Program(text).answer == answer


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("t = [inc, dec]; ▸t[1](p)", "dec"),
        ("t = (inc, dec, mul); ▸t[-2](p)", "dec"),
        ("d = {'a': inc, 1: dec}; ▸d['a'](p)", "inc"),
        ("d = {'a': inc, 1: dec}; ▸d[True](p)", "dec"),
        ("d = {'a': inc, k: dec, 'b': mul}; ▸d['a'](p)", "inc dec"),
        ("d = {**{'a': inc}, 'b': dec}; ▸d['a'](p)", "inc"),
        ("d = {'a': inc}; ▸d.get(k, dec)(p)", "inc dec"),
        ("for key, fn in {mul: inc, 'b': dec}.items(): ▸fn(p)", "inc dec"),
        ("for fn in {inc: dec}: ▸fn(p)", "inc"),
        ("d = {'a': inc}\nif k in d: ▸d[k](p)", "inc"),
        ("a, (b, *r), z = inc, (dec, mul), inc; ▸b(p)", "dec"),
        ("a, *r, z = inc, dec, mul; ▸z(p)", "mul"),
        ("t = (*[inc], dec); ▸t[1](p)", "inc dec"),
        ("t = (inc,) + (dec,); ▸t[1:][0](p)", "inc dec"),
        ("t = [inc]; t[0] = dec; ▸t[0](p)", "inc dec ?"),
        ("t = [inc]; s = t; s.append(dec); ▸t[-1](p)", "inc dec ?"),
        ("t = [inc]; s = t; s += [dec]; ▸t[-1](p)", "inc dec ?"),
        ("t = [inc, dec]; t.reverse(); ▸t[0](p)", "inc dec ?"),
        ("t = [inc, dec]; del t[0]; ▸t[0](p)", "inc dec ?"),
        ("t = [inc]; print(t); ▸t[0](p)", "inc ?"),
        ("t = [inc]; print((t,)); ▸t[0](p)", "inc ?"),
        ("t = [inc]; print(*t); ▸t[0](p)", "inc"),
        ("t = (inc,); print(t); ▸t[0](p)", "inc"),
        ("def put(t): t[0] = dec\nt = [inc]; put(t); ▸t[0](p)", "inc dec ?"),
        ("def get(t): return t[0]\n▸get([inc])(p)", "inc"),
        ("t = []; ▸t.append(inc)", "[append]"),
        ("T = (inc, (dec, 1))\ndef root(p): ▸T[1][0](p)", "dec"),
        ("T = (*range(1000), inc)\ndef root(p): ▸T[-1](p)", "inc"),
        ("D = {'a': inc, 'b': dec}\ndef root(p): ▸D['a'](p)", "inc ?"),
    ],
)
def test_containers(text, answer):
    assert Program(text).answer == answer


CLASS = """
class A:
    def method(self, fn): return fn
    @staticmethod
    def static(): pass
    @property
    def computed(self): return inc
a = A(); a.held = dec; bound = a.method
"""


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("▸np.sin(p)", "[sin]"),
        ("fn = math.cos if c else inc; ▸fn(p)", "inc [cos]"),
        ("▸np.add.reduce(p)", "[reduce]"),
        ("▸p.sum()", "?"),
        ("▸functools.reduce(mul, p)", "[reduce]"),
        ("▸functools.wraps(inc)", "[wraps]"),
        ("▸functools.partial(np.add, 1)(p)", "[add]"),
        ("▸partial(p, 1)()", "?"),
        ("bare = eval('lambda: 0')\ndef root(): ▸bare()", "<lambda>"),
        ("exec('def bare(): import os')\ndef root(): ▸bare()", "[bare]"),
        ("import plait; fast = plait.jit(inc)\ndef root(p): ▸fast(p)", "inc"),
        (CLASS + "def root(p): ▸bound(inc)(p)", "inc"),
        (CLASS + "def root(p): ▸a.method(inc)", "method ?"),
        (CLASS + "def root(p): ▸a.held(p)", "dec ?"),
        (CLASS + "def root(p): ▸A.static()", "static ?"),
        (CLASS + "def root(p): ▸a.computed(p)", "?"),
        (CLASS + "def root(p): ▸A()", "[A]"),
    ],
)
def test_other_callables(text, answer):
    assert Program(text).answer == answer


@pytest.mark.parametrize(
    ("signature", "arguments", "answer"),
    [
        ("a, fn", "inc, dec", "dec"),
        ("a, fn", "fn=inc, a=dec", "inc"),
        ("fn=inc", "dec", "dec"),
        ("*, fn=inc", "", "inc"),
        ("a, fn", "*(inc, dec)", "dec"),
        ("a, fn", "*p, dec", "dec ?"),
        ("a, fn", "**{'a': inc, 'fn': dec}", "dec"),
        ("fn, /, **kw", "inc, fn=dec", "inc"),
        ("fn", "inc, dec", ""),
        ("fn, a", "inc", ""),
        ("fn", "inc, fn=dec", ""),
        ("fn", "inc, other=dec", ""),
    ],
)
def test_signatures(signature, arguments, answer):
    program = Program(f"def g({signature}): ▸fn(1)\ndef root(p): g({arguments})")
    assert program.answer == answer
    assert names(program.graph.callees(program.graph.sites(program.code("root"))[0])) == "g"


def test_variadic_parameters():
    assert Program("def g(a, *rest): ▸rest[1](a)\ng(1, inc, dec)").answer == "dec"
    assert Program("def g(**options): ▸options['b'](1)\ng(a=inc, b=dec)").answer == "dec"
    wrapper = "def g(a, b, c): ▸b(1)\ndef w(*args, **kw): g(*args, **kw)\n"
    assert Program(wrapper + "w(inc, dec, c=mul)").answer == "dec"
    assert Program("def g(*a): ▸a[k](1); g(dec, *a)\ng(inc)").answer == "inc dec"


def test_a_choice_of_partials():
    program = Program("fn = partial(mul, u) if c else partial(mul, v); ▸fn(p)")
    graph, mul = program.graph, program.code("mul")
    first, second, call = graph.sites(program.code("root"))
    u, v = calls.Argument(first, 0, "u"), calls.Argument(second, 0, "v")
    assert graph.closures(call) == (calls.Closure(mul, (u,)), calls.Closure(mul, (v,)))
    assert graph.arguments(call, mul, "x") == (u, v)
    assert graph.arguments(call, mul, "y") == (calls.Argument(call, 0, "p"),) * 2
    assert (graph.callers(mul), graph.external(first)) == ((call,), (functools.partial,))
    assert not graph.escapes(mul)


def test_partials_of_partials():
    program = Program("""
        def g(a, b, c, *rest, d, e=1, f=2, **options): pass
        inner = partial(g, u, d=u, f=u)
        ▸partial(inner, v + 1, d=v)(p, k, f=c)
    """)
    (closure,) = program.graph.closures(program.site)
    assert [(bound.key, bound.name) for bound in closure.bound] == [
        *[(0, "u"), ("d", "u"), ("f", "u")],
        *[(0, None), ("d", "v")],
    ]
    feeding = [program.feeding("g", name) for name in ("a", "b", "c", "rest", "d", "e", "f", "options")]
    assert list(itertools.chain(*feeding)) == [
        *[(0, "u"), (0, None), (0, "p"), (1, "k")],
        *[("d", "v"), (None, None), ("f", "c"), (None, None)],
    ]
    assert program.graph.arguments(program.site, closure.code, "e")[0].site is None


def test_a_closure_that_cannot_take_the_arguments():
    program = Program("fn = partial(mul, u) if c else mul; ▸fn(p)")
    assert len(program.graph.closures(program.site)) == 2
    assert program.feeding("mul", "x") == [(0, "u")]


def test_a_partial_that_wraps_itself():
    assert Program("fn = mul\nfor e in p: fn = partial(fn, e)\n▸fn()").answer == "mul ?"
    assert Program("fn = mul; fn = partial(fn, u); fn = partial(fn, v); ▸fn()").answer == "mul"


@pytest.mark.parametrize(
    ("text", "escaping"),
    [
        ("return inc", "inc"),
        ("return [(inc,)], partial(mul, dec)", "inc dec mul"),
        ("list(map(inc, p)); dec(p)", "inc"),
        ("p(inc)", "inc"),
        ("p.field = inc; p[k] = dec", "inc dec"),
        ("raise ValueError(inc)", "inc"),
        ("yield inc", "inc"),
        ("return lambda: inc", "inc <lambda>"),
        ("fn = inc; return locals()", "inc"),
        ("t = [inc]; t[0] = dec; return inc.__name__, inc is p", ""),
        ("def root():\n  global saved; saved = inc", "inc"),
        ("L = []\ndef root(): L.append(inc)", "inc"),
        ("cached = functools.cache(inc)\ndef root(p): cached(p)", "inc"),
        (CLASS + "def root(): A()", "inc method static computed"),
        (CLASS + "def root(p): p(a)", "inc dec method static computed"),
    ],
)
def test_escapes(text, escaping):
    assert Program(text).escaping == escaping


def test_an_escaping_function_has_unknown_parameters():
    assert Program(RUN + "run(inc, p); return run").answer == "inc ?"
    assert Program(RUN + "def root(p): run(inc, p); globals()['run'](dec, p)").answer == "inc ?"


def test_follow():
    asked = []
    text = "def run(fn): return dec(fn)\ndef root(): ▸run(inc)"
    program = Program(text, lambda function: asked.append(function.__name__) or function.__name__ != "run")
    assert (program.answer, names(program.graph.functions), program.escaping) == ("[run]", "root inc", "inc")
    assert asked == ["run", "inc"]
    assert Program("▸functools.wraps(inc)", lambda function: True).answer == "wraps"
    with pytest.raises(ZeroDivisionError):
        Program("inc(p)", lambda function: 1 / 0)


def test_sites_and_callers():
    program = Program("def unused(): mul(1, 2)\nreturn inc(dec(p))(k), [inc(e) for e in dec(p)]")
    graph, root = program.graph, program.module.root.__code__
    assert names(graph.functions) == "root inc dec"
    sites = graph.sites(root)
    assert [(site.code, site.line, site.column) for site in sites] == [
        (root, 8, k) for k in (11, 11, 15, 28, 44)
    ]
    assert [names(graph.callees(site)) for site in sites] == ["inc", "", "dec", "inc", "dec"]
    assert graph.callers(program.code("inc")) == (sites[0], sites[3])
    assert graph.callers(root) == graph.callers(program.module.mul.__code__) == ()


def test_recursive_groups():
    program = Program(f"""{PICK}
def even(n): return n == 0 or odd(n - 1)
def odd(n): return n != 0 and apply(even, n - 1)
def apply(fn, n): return fn(n)
def root(n): return pick(n)(n), even(n)
""")
    groups = [{code.co_name for code in group} for group in program.graph.recursive_groups]
    assert groups == [{"pick"}, {"even", "odd", "apply"}]
    assert Program("inc(inc(p))").graph.recursive_groups == ()


@pytest.mark.parametrize(
    ("body", "unused"),
    [
        ("return a", "b rest"),
        ("a = 1; return a, rest", "a b"),
        ("if b: a = 1\n  return a", "rest"),
        ("return lambda: a, [b for b in rest]", "b"),
        ("del a; b += 1", "rest"),
        ("return locals()", ""),
        ("return super().m()", "b rest"),
    ],
)
def test_unused_parameters(body, unused):
    program = Program(f"def root(a, b, *rest):\n  {body}")
    assert program.graph.unused_parameters(program.code("root")) == frozenset(unused.split())


def test_assumptions():
    program = Program("""
        def make(fn):
            def root(p): return fn(inc(math.sin(abs(p))))
            return root
        root = make(dec)
    """)
    assumptions = {(one.kind, one.name): one for one in program.graph.assumptions}
    assert {key: one.value for key, one in assumptions.items()} == {
        ("cell", "fn"): program.module.dec,
        ("global", "inc"): program.module.inc,
        ("global", "math"): math,
        ("global", "abs"): abs,
        ("attribute", "sin"): math.sin,
    }
    assert all(one.holds() for one in assumptions.values())
    program.module.abs = program.module.root.__closure__[0].cell_contents = None
    assert {one.name for one in assumptions.values() if not one.holds()} == {"abs", "fn"}


def test_one_code_with_two_sets_of_globals():
    program = Program("""
        def step(p): ▸inc(p)
        twin = type(step)(step.__code__, {"inc": dec})
        def root(p): step(p); twin(p)
    """)
    assert program.answer == "inc dec"


def test_a_store_into_a_module():
    program = Program(
        "import types; m = types.ModuleType('m'); m.fn = inc\ndef root(p): m.fn = dec; ▸m.fn(p)"
    )
    assert program.answer == "inc dec"


def test_dump():
    program = Program("inc(p); inc(k)\nreturn dec")
    assert program.graph.dump() == (
        "root (line 6)\n"
        "inc (line 3)\n  called by root at 7:4\n  called by root at 7:12\n"
        "dec (line 4), escapes\n"
    )
    again = calls.analyze(program.module.root)
    assert again.sites(again.functions[0]) == program.graph.sites(again.functions[0])
    assert again.assumptions == program.graph.assumptions


def test_none_of_the_program_runs():
    program = Program("""
        ran = []
        class Meta(type):
            def __getattribute__(cls, name): ran.append(name); return super().__getattribute__(name)
        class Spy(metaclass=Meta):
            def __getattribute__(self, name): ran.append(name)
            def __call__(self): ran.append("call")
            def __eq__(self, other): ran.append("eq")
            def __bool__(self): ran.append("bool")
        class Lazy:
            def __get__(self, *_): ran.append("get")
        class Holder:
            lazy = Lazy()
            chained = classmethod(lazy)
        spy, holder = Spy(), Holder()
        ran.clear()
        def root(): ran.append(0); spy.a(); Spy.b(); holder.lazy(); Holder.chained(); ▸spy(Spy, [spy])
    """)
    assert len(program.graph.external(program.site)) == 1
    assert program.module.ran == []


def test_roots():
    module = load(PRELUDE + CLASS)
    assert names(calls.analyze(plait.jit(module.inc)).functions) == "inc"
    assert names(calls.analyze(module.bound).functions) == "method"
    assert names(calls.analyze(textwrap.dedent, lambda function: False).functions) == "dedent"


def test_bad_input():
    for func in (None, 1, len, np.sin, int, "inc"):
        with pytest.raises(TypeError, match="Python function"):
            calls.analyze(func)
    with pytest.raises(ValueError, match="no usable source"):
        calls.analyze(load("exec('def bare(): import os')").bare)
    with pytest.raises(TypeError, match="follow"):
        Program("pass", follow=1)

    program = Program("▸inc(p)")
    graph, inc = program.graph, program.module.inc
    for query in (graph.sites, graph.callers, graph.escapes, graph.unused_parameters):
        with pytest.raises(TypeError, match="code object"):
            query(inc)
    for query in (graph.sites, graph.unused_parameters):
        with pytest.raises(ValueError, match="not in the call graph"):
            query(program.module.dec.__code__)
    for query in (graph.callees, graph.external, graph.closures, graph.is_complete):
        with pytest.raises(TypeError, match="call site"):
            query(None)
        for other in ("▸inc(p)", "inc(p); ▸inc(p)"):
            with pytest.raises(ValueError, match="another call graph"):
                query(Program(other).site)
    with pytest.raises(TypeError, match="parameter"):
        graph.arguments(program.site, inc.__code__, 0)
    with pytest.raises(ValueError, match="no parameter"):
        graph.arguments(program.site, inc.__code__, "y")


def test_a_graph_in_a_cycle_is_collected():
    program = Program("inc(p)")
    program.module.graph = program.graph
    function = weakref.ref(program.module.inc)
    del program
    gc.collect()
    assert function() is None


# As the compiler runs it


class Seeded:
    def __init__(self, function, *arguments):
        self.solution = _core.CallAnalysis(function, arguments=arguments)

    def sites(self, name):
        functions = self.solution.functions()
        return self.solution.sites(next(k for k, code in functions.items() if code.co_name == name))

    def answer(self, site):
        functions = self.solution.functions()
        return names(functions[k] for k in self.solution.callees(site)), self.solution.is_complete(site)


def test_arguments_seed_the_root():
    module = load(PRELUDE + "def root(fn, x, *rest): fn(x); rest[1](x)")
    seeded = Seeded(module.root, module.inc, np.ones(3), (module.inc, module.dec))
    assert [seeded.answer(site) for site in seeded.sites("root")] == [("inc", True), ("dec", True)]
    huge = Seeded(module.root, None, None, (module.inc,) * 10**6)
    assert huge.answer(huge.sites("root")[1]) == ("", False)


def test_connecting_a_method():
    module = load(PRELUDE + "def root(p): p.m()\ndef m(self): inc(1); root(self)")
    seeded = Seeded(module.root, collections.deque())
    (site,) = seeded.sites("root")
    assert seeded.solution.recursive_groups() == []
    for _ in range(2):
        seeded.solution.connect(site, module.m)
    assert [seeded.answer(site), seeded.answer(seeded.sites("m")[0])] == [("m", False), ("inc", True)]
    assert list(map(len, seeded.solution.recursive_groups())) == [2]


def test_connecting_a_function_that_was_not_followed():
    module = load(PRELUDE + "import copy\ndef root(): copy._reconstruct(0, None, inc, ())")
    seeded = Seeded(module.root)
    (site,) = seeded.sites("root")
    assert seeded.solution.external(site) == [module.copy._reconstruct]
    seeded.solution.connect(site, module.copy._reconstruct)
    assert (seeded.answer(site), seeded.solution.external(site)) == (("_reconstruct", True), [])
    assert ("inc", True) in map(seeded.answer, seeded.sites("_reconstruct"))


# Scale. An algorithm of the wrong order would not finish.


def test_chained_choices():
    choices = "".join(f"f{k + 1} = f{k} if c else f{k} if k else dec\n" for k in range(1000))
    assert Program(f"f0 = inc\n{choices}▸f1000(p)").answer == "inc dec"
    branches = "".join(f"if c: fn = lambda x: {k}\n" for k in range(1000))
    program = Program(f"fn = inc\n{branches}▸fn(p)")
    assert len(program.graph.callees(program.site)) == 1001


def test_a_deep_expression():
    assert Program("▸(" + "inc if c else " * 900 + "dec)(" + "p + " * 900 + "1)").answer == "inc dec"


def test_deep_statements_and_scopes():
    assert Program("fn = inc\nif c: pass\n" + "elif c: fn = dec\n" * 900 + "▸fn(p)").answer == "inc dec"
    assert Program("fn = inc\n▸(" + "lambda: " * 150 + "fn)" + "()" * 150 + "(p)").answer == "inc"


def test_a_deep_chain_of_calls():
    chain = "".join(f"def f{k}(fn): return f{k + 1}(fn)\n" for k in range(10_000))
    program = Program(f"{chain}def f10000(fn): return f0(fn) if p else fn\np = 0\ndef root(): ▸f0(inc)(1)")
    assert program.answer == "inc"
    assert list(map(len, program.graph.recursive_groups)) == [10_001]


def test_choices_among_partials_of_partials():
    def chain(length):
        return Program("fn = mul\n" + "fn = partial(fn, u) if c else partial(fn, v)\n" * length + "▸fn()")

    program = chain(8)
    assert (program.answer, len(program.graph.closures(program.site))) == ("mul", 256)
    assert chain(200).answer == "mul ?"


def test_deep_live_objects():
    program = Program("""
        nest = inc
        for _ in range(50_000): nest = (partial(print, nest),)
        def root(): return nest
    """)
    assert program.escaping == "inc"


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs type parameters")
def test_type_parameters():
    text = "T = inc\ndef g[T](x: T, fn=T): T(x); ▸fn(x)\ntype Alias[U] = dec(U)\nclass A[V]: pass\ng(p)"
    program = Program(text)
    assert program.answer == "inc"
    assert not program.graph.is_complete(program.graph.sites(program.code("g"))[0])
