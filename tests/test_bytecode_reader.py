"""The tree that is read from a code object: its shape, its behaviour, and what is declined."""

import ast
import contextlib
import dis
import random
import sys
import types
import warnings

import pytest

import random_syntax
import standard_library
from plait import _core
from printed_trees import Unprintable, recover
from test_source_analysis import parse
from traced_runs import compile_like, trace

# CPython warns of much that these programs do, and a probe may be dropped half-way through a generator.
pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")

HEADER = "def f(a, b, c, /, d, *e, k, **m)"


def code_of(definition):
    """The code of the one function in a text or an `ast.FunctionDef`."""
    module = definition if isinstance(definition, str) else ast.Module([definition], [])
    (code,) = (c for c in compile(module, "<test>", "exec").co_consts if isinstance(c, types.CodeType))
    return code


def text_of(body):
    return ast.unparse(parse(body, HEADER)[0])


def read_back(body):
    return ast.unparse(recover(code_of(parse(body, HEADER)[0])))


@pytest.mark.parametrize(
    "body",
    [
        "pass",
        "return -a + ~b * +c @ d",
        "return a < b <= c, a is not None, b not in c",
        "return a and b or not c, a if b and c else d",
        "return a[1:], a[::2, None, ...], a[b:c].real",
        "return [1, 2, 3], (1, 2.5, 'x'), [a, *b], dict(x=a, y=b)",
        "return g(a, *b, x=c, **m), a.method(b, y=c)",
        "return [x * y for x in a if x for y in b]",
        "return sum(x for x, _ in a), all(x > b for x in a)",
        "return lambda x, y=a: x + y + b",
        "a = b = c; a, b = b, a; a[0], b.x = c, d; (a, b), *c = d",
        "a += 1; a.x -= b; a[b] *= c; a[b:c] //= d; del a[b]; del c",
        "if a {b = 1} elif c {b = 2} else {b = 3}; return b",
        "if a or b and c {return d}; g()",
        "if (n := g(a)) > 0 {return n}; g()",
        "for x in a {if x {continue}; if b {break}; g(x)} else {g()}; return c",
        "for x, y in a {for z in x {if z {return z}}}; return b",
        "for x in a {if x {break}} else {raise E}; g(); g(); return x",
        "while a {a -= 1; if b or c {continue}; g()}; return a",
        "while a < b {a += 1; if c {break}}; return a",
        "while True {a = g(a); if a {break}; g()}; return a",
        "assert a; assert b > 0, c; raise E(d) from k",
        "global u; u = a",
        "def h(x, y=1) {nonlocal a; a += x}; return h",
        "x = yield a; yield from b",
    ],
)
def test_the_tree_is_that_of_the_source(body):
    assert read_back(body) == text_of(body)


@pytest.mark.parametrize(
    ("body", "as_read"),
    [
        ("return 2 * 3 + a", "return 6 + a"),
        ("if a {if b {g()}}; return c", "if a and b {g()}; return c"),
        ("for x in [1, 2] {g(x)}", "for x in (1, 2) {g(x)}"),
        ("if 0 {u = 1}; return u", "u: None; return u"),
        ("return a; yield", "return a; return; yield"),
    ],
)
def test_what_cpython_erases_is_gone(body, as_read):
    assert read_back(body) == text_of(as_read)


def test_statements_keep_their_lines():
    funcdef, _ = parse("x = a; for y in b {if y {x += y} else {g(x)}}; while x {x -= 1}; return x", HEADER)

    def lines(root):
        return [node.lineno for node in ast.walk(root) if isinstance(node, ast.stmt)]

    assert lines(recover(code_of(funcdef))) == lines(funcdef)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("def f():\n try: g()\n except E: pass", "a try statement"),
        ("def f():\n try: g()\n finally: h()", "a try statement"),
        ("def f():\n def h():\n  try: g()\n  finally: g()", "a try statement"),
        ("def f(a):\n with a: g()", "a with statement on line 2"),
        ("def f(a):\n match a:\n  case [b]: g()", "a match statement"),
        ("def f():\n import os", "an import statement on line 2"),
        ("def f():\n class A: pass", "a class statement on line 2"),
        ("async def f(): pass", "await or async"),
        ("class A: pass", "the body of a module or a class"),
    ],
)
def test_what_is_declined(text, reason):
    with pytest.raises(ValueError, match=reason):
        recover(code_of(text))


def test_long_code():
    for body in [
        "return " + " + ".join(["a"] * 900),
        "return " + " or ".join(f"a > {k}" for k in range(900)),
        "; ".join(f"if a > {k} {{b += {k}}}" for k in range(2000)) + "; return b",
        "if a {b = 0} " + " ".join(f"elif a > {k} {{b = {k}}}" for k in range(90)) + "; return b",
    ]:
        assert _core.print_recovered(code_of(parse(body, HEADER)[0]))


def test_damaged_code_is_read_or_declined():
    """The code is never run. Only operands are changed, since CPython itself trusts the opcodes."""
    draw = random.Random(0)
    for seed in range(200):
        code = code_of(random_syntax.function(seed))
        raw = bytearray(code.co_code)
        for instruction in draw.choices(list(dis.get_instructions(code)), k=2):
            raw[instruction.offset + 1] = draw.randrange(6)
        with contextlib.suppress(ValueError):
            _core.print_recovered(code.replace(co_code=bytes(raw)))


def assert_same_behaviour(code, funcdef, runs):
    twin = compile_like(funcdef, code)
    for seed in range(runs):
        assert trace(twin, seed) == trace(code, seed), f"{code}, run {seed}:\n{ast.unparse(funcdef)}"


def check_random_functions(seeds):
    """Gives those that are declined."""
    declined = []
    for seed in seeds:
        code = code_of(random_syntax.function(seed))
        try:
            assert_same_behaviour(code, recover(code), runs=4)
        except ValueError:
            declined.append(seed)
    return declined


def test_random_functions():
    assert len(check_random_functions(range(200))) <= 4


NOT_READ = ast.Try, ast.TryStar, ast.With, ast.Match, ast.Import, ast.ImportFrom, ast.ClassDef
NOT_READ += ast.AsyncFunctionDef, *(getattr(ast, n) for n in ("TypeVar", "TemplateStr") if hasattr(ast, n))


def check_library(initials, one_in):
    """Reads each function with only the constructs that are covered, and runs one in so many."""
    count, declined = 0, []
    for path in standard_library.files(initials):
        tree, codes = standard_library.load(path)
        by_start = {(code.co_name, code.co_firstlineno): code for code in codes}
        for funcdef in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
            code = by_start.get((funcdef.name, min(n.lineno for n in [funcdef, *funcdef.decorator_list])))
            if code is None or any(isinstance(node, NOT_READ) for node in ast.walk(funcdef)):
                continue
            count += 1
            try:
                _core.print_recovered(code)
            except ValueError as error:
                declined.append(f"{path}:{funcdef.lineno}: {error}")
                continue
            # The tree does not show a cell that is captured and never used.
            if count % one_in == 0 and "__closure__" not in code.co_names:
                with contextlib.suppress(Unprintable):
                    assert_same_behaviour(code, recover(code), runs=3)
    return count, declined


def test_the_standard_library():
    count, declined = check_library("d-f", one_in=2)
    assert count > 1000
    assert not declined


if __name__ == "__main__":
    # For a longer search: test_bytecode_reader.py library | FIRST_SEED LAST_SEED
    warnings.simplefilter("ignore")
    if sys.argv[1] == "library":
        print(check_library("_a-z", one_in=1))
    else:
        print("declined:", check_random_functions(range(*map(int, sys.argv[1:]))))
