"""plait.analysis.source: examples, limits, and comparisons with CPython."""

import ast
import contextlib
import random
import re
import symtable
import sys
import sysconfig
import tokenize
import warnings
from pathlib import Path

import numpy as np
import pytest

from plait.analysis import source

needs_type_parameters = pytest.mark.skipif(sys.version_info < (3, 12), reason="needs Python 3.12")


def parse(code, header=None):
    """Parses one-line notation: `;` ends a statement, ` {...}` is a block and `▸` marks a statement.

    Returns the statements, or the function if there is a `header`, and the marked statement.
    """
    lines, depth, marked_line = [], 0, None
    for text, end in re.findall(r"(.*?)( \{|;|\}|$)", f"{header} {{{code}}}" if header else code):
        if "▸" in text:
            marked_line = len(lines) + 1
        if text := text.replace("▸", "").strip():
            lines.append("    " * depth + text + (":" if end == " {" else ""))
        depth += {" {": 1, "}": -1}.get(end, 0)
    module = ast.parse("\n".join(lines))
    marked = [node for node in ast.walk(module) if isinstance(node, ast.stmt) and node.lineno == marked_line]
    return module.body[0] if header else module.body, next(iter(marked), None)


def block(code):
    return parse(code)[0]


def function(code):
    return parse(code, "def f(c, d, m, n, p, u, v)")


def check(found, expected):
    assert type(found) is frozenset
    assert sorted(found) == sorted(expected.split())


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("if c {u = 1; r = u} else {while d {v = 2; r = v}}", "r u v"),
        ("u = v = 0; p[k] = 1; w += 1; (q, *t) = p", "q t u v w"),
        ("u: int = 1; v: int; p.f: int = 2", "u"),
        ("for k, [u, v] in p {pass}; with m as w, n as p.f {pass}", "k u v w"),
        ("try {pass} except E as e {pass}; del u, (v, p[k])", "e u v"),
        ("import a.b, c.d as e; from f import g, h as i; from j import *", "a e g i"),
        ("def fn(q) {t = 1}; class A {u = 1}; async def co() {v = 1}", "fn A co"),
        ("match p {case [a, *b] {pass} case A(c, k=d) | (c, d) as e {pass} case _ {pass}}", "a b c d e"),
        ("[t := e for e in p if [(u := k) for k in e]]; lambda q=(v := 1): (w := q)", "t u v"),
        ("global u; u = 1", "u"),
        pytest.param("type A[T] = list[T]; def fn[U]() {pass}", "A fn", marks=needs_type_parameters),
    ],
)
def test_assigned_vars(code, expected):
    check(source.assigned_vars(block(code)), expected)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("p[k] = 1; q.f = 2; w += 1; t = 3", "p q w"),
        ("p.f[k].g += u[0]; del q[k]; (t, v[0]) = u", "p q v"),
        ("for p[0] in q {pass}; with m as t.f {pass}; u.f: int; v.f: int = 1", "p t v"),
        ("(p if c else q)[0] = 1; g(u)[0] = 1", "p q"),
        ("def fn() {p[0] = 1}; class A {q[0] = 1; t = []; t[0] = 1}", "q"),
        ("[0 for p[0] in q]; [0 for e in q for e.f in q]", "p"),
    ],
)
def test_mutated_vars(code, expected):
    check(source.mutated_vars(block(code)), expected)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("p = p*2; q = 7; r = p + q", "p"),
        ("'docstring'; p = p*2; q = 7; r = p + q", "p"),
        ("if c {t = 1; r = u*t} else {t = 2; r = v*t}; return r", "c u v"),
        ("return p.dot(g(axis=k+1))", "g k p"),
        ("return [e*u for e in p]", "p u"),
        ("for k in p {t = 1}; return k", "k p"),
        ("def fn() {return u}; return p", "p"),
        ("def fn() {return u}; return fn(p)", "p u"),
        ("def fn() {return u}; u = 1; return h(body=fn)", "h"),
        # Reads, in their order of evaluation.
        ("print(u, end=v)", "print u v"),
        ("p[k] = 1; q.f = 2; w += 1; del t", "k p q t w"),
        ("k = p[k] = 0", "p"),
        ("p[k] = k = 0", "k p"),
        ("p[k] = (k := 0)", "p"),
        ("w += (w := 1)", "w"),
        ("g(axis=k, *(k := p))", "g p"),
        ("v: int; u: T = 1; return u", ""),
        ("v: int; return v", "v"),
        ("def fn(q=u, *, k: T = v) -> R {pass}", "R T u v"),
        # A := that may be skipped.
        ("(t := c) and d; return t", "c d"),
        ("c and (t := 1); return t", "c t"),
        ("(t := 1) if c else 0; return t", "c t"),
        ("(t := 1) if c else (t := 2); return t", "c"),
        ("c < d < (t := 1); return t", "c d t"),
        ("[t := e for e in p]; return t", "p t"),
        ("assert c, (t := u); return t", "c t u"),
        # Inner scopes.
        ("return [e for e in e]", "e"),
        ("[e for e in p]; return e", "e p"),
        ("return [k for e in p for k in e if k > u]", "p u"),
        ("return [lambda: e + u for e in p]", "p u"),
        ("return lambda q, k=d: q + k + u", "d u"),
        ("gen = (e*u for e in p); u = 1", "p u"),
        ("@h; def fn() {return u}", "h u"),
        ("class A(B) {t = 1; w = t + u; def m(self) {return v + __q}}", "B u v _A__q"),
        ("def one() {return two()}; def two() {return u}; return one()", "u"),
        ("def fn(q) {return fn(q)}; return fn(1)", ""),
        # Control.
        ("while True {t = 1; if c {break}}; return t", "c"),
        ("while c {t = 1}; return t", "c t"),
        ("if c {break}; else {continue}; return u", "c"),
        ("raise E; return u", "E"),
        ("try {return 0} finally {g(u)}; return v", "g u"),
        pytest.param("def fn[T](q: T) -> U {return T}; return fn", "U", marks=needs_type_parameters),
        pytest.param("type A[T] = (T, u)", "u", marks=needs_type_parameters),
    ],
)
def test_exposed_uses(code, expected):
    check(source.exposed_uses(block(code)), expected)


def test_exposed_uses_in_braces():
    check(
        source.exposed_uses(ast.parse("f'{u!r:{v}}', {(k := 1): k, **q}, {e: t for e in {p}}").body),
        "p q t u v",
    )


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def fn(p, /, *q, k=d) {t = t + p + k; return h(q, u)}", "h u"),
        ("@h; def fn(p: T) -> R {return fn}", "fn"),
        ("def fn(p) {def inner(q=d) {return p + q + u}}", "d u"),
        ("def fn() {global u; nonlocal v; u = v = t = 1}", "u v"),
        ("def fn(u) {def inner() {global u; return u}}", "u"),
        ("def fn(u) {def inner() {nonlocal u; u = 1}}", ""),
        ("def fn() {v: int; return v}", "int"),
        ("def fn() {class A {u = 1; v = u; def m(self) {return u}}}", "u"),
        ("def fn() {class A {u = 1; v = [e for e in u]}}", ""),
        (
            "def fn() {class _A(__b) {def m(self, __p) {return __p + __q + __r__ + super()}}}",
            "__b _A__q __r__ super",
        ),
        ("def fn(self) {return super().f}", "super __class__"),
        ("def fn(p) {[t := e for e in p]; return t, e}", "e"),
        pytest.param("def fn[T]() {class A[U: B](T) {v: U}}", "B T", marks=needs_type_parameters),
    ],
)
def test_outer_scope_variables(code, expected):
    check(source.outer_scope_variables(block(code)[0]), expected)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("q = p*2; ▸ p = 0; return q", "q"),
        ("while c {▸ p = p*2; c = p < 9}; return p", "p"),
        ("for k in range(9) {▸ t = t + k; r = r*t}; return r", "k r t"),
        ("▸ for k in range(n) {t = k}; return 0", "n"),
        ("▸ for k in range(n) {r = k}; return r", "n r"),
        ("while c {r = 1; ▸ if d {break}; r = 2}; return r", "c d r"),
        ("▸ for k in p {t = k} else {return u}; return 0", "p u"),
        ("for k in p {▸ break} else {return u}; return v", "v"),
        ("▸ for k in p {t = 1; continue; g(u)}", "p"),
        ("global t; ▸ t = t + u", "u"),
        # Handlers.
        ("▸ try {v = g(u)} except E {return v}; return 0", "u v"),
        ("▸ try {r = g()} except E {r = 0}; return r", ""),
        ("▸ try {g()} except E as e {return e} else {r = 1}; return r", ""),
        ("try {g()} except E {return u} else {▸ g()}", ""),
        ("try {u = 1; ▸ g()} except d {return u}", "d u"),
        ("▸ try {r = g()} except* E {r = 0}; return r", ""),
        ("try {g()} except* E {▸ raise} except* F {g(u)}", "u"),
        ("try {g()} except E {▸ raise} except F {g(u)}", ""),
        ("▸ with m {r = g()}; return r", "m r"),
        ("▸ with m as r {g()}; return r", "m"),
        ("▸ with m, n as r {g()}; return r", "m n r"),
        # The ways through a finally stay apart.
        ("▸ try {r = g()} finally {h(u)}; return r", "u"),
        ("▸ try {r = g()} finally {h(r)}", "r"),
        ("▸ try {if c {return 0}; r = 1} finally {h()}; return r", "c"),
        ("while c {try {▸ break} finally {u = v}}; return u", "v"),
        ("while c {try {if d {break}; continue} finally {▸ pass}; g(v)}; return u", "c d u v"),
        ("while c {try {▸ return 0} finally {continue}}; return u", "c u"),
        ("for k in p {try {with m {g()}} finally {▸ pass}; return 0}; return u", ""),
        # Patterns.
        ("▸ match p {case [r] {pass}}; return r", "p r"),
        ("▸ match p {case u.f if c {r = 1} case _ {r = 2}}; return r", "c p u"),
        ("▸ match p {case [r] | r if r {pass}}; return r", "p"),
        # Closures read late.
        ("fn = lambda: u; ▸ return fn()", "fn u"),
        ("▸ u = g(); return lambda: u", ""),
        ("def fn() {return u}; ▸ u = 1; return fn()", "fn"),
        ("def fn() {return u}; ▸ g(); u = 1", ""),
        ("g(lambda: u); ▸ yield; u = 1", "u"),
        ("g(lambda: u); u = 1; ▸ pass", "u"),
        ("while c {▸ g(); u = 1; h(lambda: u)}; u = 2", "u c"),
        ("gen = (u for e in p); ▸ for k in gen {pass}; u = 1", "gen u"),
        ("try {g(lambda: u)} except E {▸ h(); u = 1}", "u"),
        ("try {return lambda: u} finally {u = 1; ▸ pass}", "u"),
        ("global fn; def fn() {return u}; ▸ g(); u = 1", "u"),
        ("def fn() {global u; return u}; ▸ fn()", "fn"),
        ("▸ class A {u = u; t = v}", "v"),
    ],
)
def test_live_in(code, expected):
    funcdef, stmt = function(code)
    check(source.liveness(funcdef).live_in(stmt), expected)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("▸ if c {n = 1; r = 2; t = 3}; for k in range(n) {r = k}; return r", "n r"),
        ("while c {▸ t = 1}; return u", "c u"),
        ("while c {if d {▸ break}; g(v)}; return u", "u"),
        ("while c {if d {▸ continue}; break; g(v)}; return u", "c d u"),
        ("▸ return lambda: u; g(v)", ""),
        ("try {▸ raise E; g(v)} except E {return u}", "u"),
        ("try {▸ return v} finally {g(u)}", "u"),
        ("try {▸ u = 1} except E {return u}; return v", "v"),
    ],
)
def test_live_out(code, expected):
    funcdef, stmt = function(code)
    check(source.liveness(funcdef).live_out(stmt), expected)


@pytest.mark.parametrize(
    ("code", "constants", "condition", "live"),
    [
        ("▸ if c {r = u} else {r = v}; return r", {"c": True}, None, "c u v"),
        ("▸ if FLAG {r = u} else {r = v}; return r", {"FLAG": True}, True, "u"),
        ("▸ if FLAG {r = u} else {r = v}; return r", {"FLAG": 0}, False, "v"),
        ("▸ if FLAG {r = u} else {r = v}; return r", {"FLAG": np.ones(2)}, None, "u v"),
        ("▸ if not FLAG {r = u} else {r = v}; return r", {"FLAG": True}, None, "u v"),
        ("▸ if FLAG {FLAG = u}", {"FLAG": False}, None, "FLAG u"),
        ("def fn() {global FLAG; FLAG = 1}; ▸ if FLAG {g(u)}", {"FLAG": False}, None, "u"),
        ("g(lambda FLAG: 0); ▸ if FLAG {g(u)}", {"FLAG": False}, False, ""),
        ("▸ if FLAG {g(lambda: u)}; g()", {"FLAG": False}, False, ""),
        ("if FLAG {▸ g(u)}", {"FLAG": False}, None, "u"),
        ("▸ while FLAG {g(u)}", {"FLAG": False}, None, "u"),
    ],
)
def test_constant_conditions(code, constants, condition, live):
    funcdef, stmt = function(code)
    result = source.liveness(funcdef, constants=constants)
    assert result.constant_condition(stmt) is condition
    check(result.live_in(stmt), live)


def test_every_query_takes_constants():
    funcdef, _ = parse("if FLAG {t = p[0] = u} else {w = q[0] = v}; return w", "def f()")
    constants = {"FLAG": True}
    check(source.assigned_vars(funcdef.body, constants=constants), "t")
    check(source.mutated_vars(funcdef.body, constants=constants), "p")
    check(source.exposed_uses(funcdef.body, constants=constants), "p u w")
    check(source.outer_scope_variables(funcdef, constants=constants), "p u")


def test_a_nested_parameter_hides_a_constant():
    funcdef, _ = parse("def one(FLAG) {if FLAG {u}}; def two() {if FLAG {v}}", "def f()")
    check(source.outer_scope_variables(funcdef, constants={"FLAG": False}), "u")


def test_one_statement_needs_no_list():
    check(source.assigned_vars(block("u = v")[0]), "u")
    check(source.exposed_uses(tuple(block("u = v"))), "v")
    check(source.exposed_uses([]), "")


@pytest.mark.parametrize("code", ["def fn() {▸ return u}", "class A {▸ t = 1}"])
def test_statements_of_other_scopes_are_unknown(code):
    funcdef, nested = function(code)
    result = source.liveness(funcdef)
    for stmt in (nested, funcdef, ast.Pass()):
        for query in (result.live_in, result.live_out, result.constant_condition):
            with pytest.raises(KeyError):
                query(stmt)


def test_a_statement_in_two_places_is_live_for_both():
    funcdef, stmt = function("▸ pass; u = v")
    funcdef.body += [stmt, *block("return u")]
    check(source.liveness(funcdef).live_in(stmt), "u v")


@pytest.mark.parametrize("wrong", [None, "u = 1", ast.Name("u"), ast.parse("u = 1"), [1], [[]]])
def test_wrong_types(wrong):
    live = source.liveness(function("pass")[0])
    queries = [source.assigned_vars, source.mutated_vars, source.exposed_uses, source.outer_scope_variables]
    for query in [*queries, source.liveness, live.live_in, live.live_out, live.constant_condition]:
        with pytest.raises(TypeError):
            query(wrong)


@pytest.mark.parametrize("query", [source.liveness, source.outer_scope_variables])
def test_a_function_is_required(query):
    with pytest.raises(TypeError, match="FunctionDef"):
        query(ast.Pass())


@pytest.mark.parametrize("constants", [["c"], {1: True}])
def test_wrong_constants(constants):
    with pytest.raises(TypeError, match="constants"):
        source.exposed_uses([], constants=constants)


def test_the_input_is_left_alone():
    funcdef, _ = function("class A {__t = 1}; for k in p {try {u = k} finally {g(u)}}")
    before = [dict(vars(node)) for node in ast.walk(funcdef)]
    source.liveness(funcdef)
    assert [vars(node) for node in ast.walk(funcdef)] == before


# Size and depth. These end quickly unless the cost is exponential or the stack overflows.


def nest(code, depth, innermost, field="body"):
    """A function in which the statement `code` holds itself `depth` times over in `field`."""
    funcdef, _ = function("pass")
    funcdef.body = block(innermost)
    text = ast.unparse(block(code)[0])
    for _ in range(depth):
        outer = ast.parse(text).body[0]
        setattr(outer, field, funcdef.body)
        funcdef.body = [outer]
    return funcdef


@pytest.mark.parametrize(
    ("code", "field", "live"),
    [
        ("for k in p {pass}", "body", "p u"),
        ("while c {pass}", "body", "c u"),
        ("if c {return v}", "orelse", "c u v"),
        ("with m {pass}", "body", "m u"),
        ("try {pass} finally {g(v)}", "body", "u v"),
        ("try {if c {return v}} finally {pass}", "finalbody", "c u v"),
        ("class A {pass}", "body", "u"),
    ],
)
@pytest.mark.parametrize("depth", [19, 3000])
def test_deep_statements(code, field, live, depth):
    funcdef = nest(code, depth, "t = u", field)
    check(source.liveness(funcdef).live_in(funcdef.body[0]), live)


@pytest.mark.parametrize(
    ("code", "field"),
    [("u + u", "left"), ("lambda q: u", "body"), ("[u for e in u]", "elt"), ("u.f", "value")],
)
def test_deep_expressions(code, field):
    funcdef, stmt = function("▸ return u")
    for _ in range(30_000):
        outer = ast.parse(code, mode="eval").body
        setattr(outer, field, stmt.value)
        stmt.value = outer
    check(source.liveness(funcdef).live_in(stmt), "u")
    check(source.outer_scope_variables(funcdef), "")


def test_long_functions():
    branches = "".join(f"  if c: t{k + 1} = t{k}\n  else: t{k + 1} = 0\n" for k in range(10_000))
    funcdef = ast.parse(f"def f(c, t0):\n while c:\n{branches} return t10000").body[0]
    loop = funcdef.body[0]
    check(source.liveness(funcdef).live_in(loop.body[5000]), "c t0 t5000")
    assert len(source.assigned_vars(loop)) == 10_000


# Soundness, against runs of random programs.


class Run:
    """What a random program calls. It records accesses, and decides branches and failures by chance."""

    def __init__(self, rng):
        self.rng = rng
        self.events = []
        self.closures = []

    def __call__(self, kind=None, subject=None, *values):
        if kind == "read" or kind == "at":
            self.events.append((kind, subject))
        if kind == "keep":
            self.closures.append(subject)
        if kind is None and self.closures:
            self.rng.choice(self.closures)()
        if self.rng.random() < 0.08:
            raise self.rng.choice([KeyError, ValueError])
        if kind == "bind":
            self.events.append((kind, subject))
        return self.rng.random() < 0.5 and len(self.events) < 200


def random_block(rng, depth, in_loop=False):
    lines = []
    for _ in range(rng.randint(1, 3)):
        name = rng.choice("abcd")
        simple = [f"{name} = run('bind', '{name}')"] * 4 + [f"run('read', '{name}', {name})"] * 3
        simple += [
            f"run() and ({name} := run('bind', '{name}'))",
            f"run('keep', lambda: run('read', '{name}', {name}))",
        ]
        simple += ["return", "raise KeyError", *(["break", "continue"] * in_loop)]
        compound = [
            ["if run():", "else:"],
            ["while run():", "else:"],
            ["for _ in range(run() + run()):"],
            ["with suppress(KeyError):"],
            ["try:", "finally:"],
            ["try:", "except KeyError:", "else:", "finally:"],
            ["try:", "except KeyError:", "except:"],
        ]
        lines.append("run('at', LINE)")
        if depth == 0 or rng.random() < 0.5:
            lines.append(rng.choice(simple))
            continue
        for header in rng.choice(compound):
            body = random_block(rng, depth - 1, in_loop or header.startswith(("for", "while")))
            lines += [header, *("  " + line for line in body)]
    return lines


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("seed", range(10))
def test_whatever_a_run_reads_is_live(seed):
    rng = random.Random(seed)
    for _ in range(20):
        lines = ["def f(a, b, c, d):", *("  " + line for line in random_block(rng, depth=3))]
        text = "\n".join(line.replace("LINE", str(number)) for number, line in enumerate(lines, 1))
        funcdef = ast.parse(text).body[0]
        result = source.liveness(funcdef)
        live = {stmt.lineno: result.live_in(stmt) for stmt in ast.walk(funcdef) if isinstance(stmt, ast.Expr)}
        namespace = {"suppress": contextlib.suppress}
        exec(text, namespace)
        for _ in range(30):
            namespace["run"] = run = Run(rng)
            with contextlib.suppress(KeyError, ValueError):
                namespace["f"](0, 0, 0, 0)
            needed = set()
            for kind, subject in reversed(run.events):
                if kind == "at":
                    assert needed <= live[subject], f"line {subject} of\n{text}"
                else:
                    needed = needed | {subject} if kind == "read" else needed - {subject}


# The standard library, against CPython's symbol table.

LIBRARY = Path(sysconfig.get_path("stdlib"))
PATTERNS = [
    "[a-f]*.py",
    "typing.py",
    "asyncio/*.py",
    "test/test_scope.py",
    "test/test_patma.py",
    "test/test_except_star.py",
]
SAMPLE = sorted(str(path.relative_to(LIBRARY)) for pattern in PATTERNS for path in LIBRARY.glob(pattern))


def resolved_outside(table):
    """The names that a function's symbol table, or one nested in it, resolves outside the function."""
    names, pending = set(), [table]
    while pending:
        scope = pending.pop()
        pending += scope.get_children()
        # `is_global` mistakes every local of a function called `top` for a global.
        names |= {s.get_name() for s in scope.get_symbols() if s.is_global() and not s.is_local()}
    return names


@pytest.mark.parametrize("name", SAMPLE)
def test_the_standard_library(name):
    with tokenize.open(LIBRARY / name) as file, warnings.catch_warnings(action="ignore"):
        module = ast.parse(file.read())
    functions = [
        node for node in ast.walk(module) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    ]
    # From 3.14 the symbol table leaves out the annotations of local variables.
    for node in ast.walk(module):
        if isinstance(node, ast.AnnAssign):
            node.annotation = ast.Constant(None)
    assert source.exposed_uses(module.body) >= source.exposed_uses(module.body[:1])
    for funcdef in functions:
        text = ast.unparse(funcdef)
        if "nonlocal " in text or getattr(funcdef, "type_params", None):
            continue  # It may not compile apart from its surroundings.
        table = symtable.symtable(text, name, "exec").get_children()[-1]
        where = f"{name}:{funcdef.lineno}"
        outer = source.outer_scope_variables(funcdef)
        assert outer == resolved_outside(table), where
        variables = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_local()}
        live = source.liveness(funcdef).live_in(funcdef.body[0])
        assert live <= variables, where
        assert source.assigned_vars(funcdef.body) <= variables | outer, where
        assert source.exposed_uses(funcdef.body) <= variables | outer, where
