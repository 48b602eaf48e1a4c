"""plait.analysis.bytecode: examples, limits, and comparisons with the source analysis."""

import ast
import dis
import gc
import operator
import re
import subprocess
import sys
import weakref

import pytest

import standard_library
from plait.analysis import bytecode, source
from plait.analysis.bytecode import used_names
from test_source_analysis import check, parse

LOOP = "for k in range(4) {acc *= 2; if k == 1 {continue; acc = u}; acc -= k}; return acc"


def build(body, header="def f(acc, c, d, e, m, n, p, t, u, v)"):
    """The code of a function in the notation of `parse`, and the offset of its marked statement."""
    funcdef, marked = parse(body, header)
    namespace = {}
    exec(compile(ast.Module([funcdef], []), "<test>", "exec"), namespace)
    code = namespace["f"].__code__
    return code, marked and start_of_line(code, marked.lineno)


def start_of_line(code, number):
    return next(start for start, _, line in code.co_lines() if line == number)


def offsets(code, prefix):
    return [found.offset for found in dis.get_instructions(code) if found.opname.startswith(prefix)]


@pytest.mark.parametrize(
    ("body", "reads", "writes"),
    [
        ("q = p*2; spare = p-1; ▸ tail = p*3; return q", "p q", "tail"),
        ("q = p*2; tail = p*3; ▸ return q", "q", ""),
        ("▸ p *= 2; q = p; return 0", "p", "p q"),
        ("p *= 2; ▸ return 0", "", ""),
        ("▸ if c {r = 5} else {r = 6}; return r", "c", "r"),
        ("▸ if c {r = u} else {r = v}; return r", "c u v", "r"),
        ("▸ if c {u = 5} else {v = 6}; return c", "c", "u v"),
        ("▸ if c {t = 0} else {t *= 2}; return c", "c t", "t"),
        ("▸ if c {t *= 2} else {t = 0}; return c", "c t", "t"),
        ("▸ if c {if d {t = 0} else {t *= 2}} else {if d {t *= 3} else {t = 1}}; return c", "c d t", "t"),
        ("▸ if c {if d {t *= 2} else {t = 0}} else {if d {t = 1} else {t *= 3}}; return c", "c d t", "t"),
        (f"▸ {LOOP}", "acc", "acc k"),
        ("▸ for k in range(n) {last = k; w = last}; return last", "last n", "k last w"),
        ("▸ try {v = g(u)} except E {return v}; return 0", "u v", "v"),
        ("▸ with m {r = g()}; return r", "m r", "r"),
        ("▸ del u", "u", "u"),
        ("if c {▸ return 0}; return u", "", ""),
        ("if c {▸ raise E}; return u", "", ""),
        ("fn = lambda: u; ▸ return fn()", "fn u", ""),
        ("▸ u = g(); return lambda: u", "", "u"),
        ("▸ r = [e for e in p]; return r, e", "e p", "r"),
        ("▸ if c {u = 5} else {v = 6}; for k in c {g(k)}; return c", "c", "k u v"),
        # Handlers
        ("▸ try {u = 1; v = 2} finally {g(u)}", "u", "u v"),
        ("▸ try {g()} except E as x {u = x}; return u", "u", "u x"),
        ("try {g()} except E {▸ raise}; return u", "", ""),
        # Fused instructions, and operands of more than a byte
        ("▸ u = g(v := 1, v, u)", "u", "u v"),
        ("▸ u, v = p; return u, v, t", "p t", "u v"),
        ("".join(f"x{k} = 0; " for k in range(300)) + "▸ x299 = x298", "x298", "x299"),
        # Closures and generators
        ("▸ return lambda: u", "u", ""),
        ("fn = lambda: u; ▸ u = 1; return fn()", "fn", "u"),
        ("fn = lambda: u; ▸ g(); u = 1", "u", "u"),
        ("fn = lambda: u; ▸ yield; u = 1", "u", "u"),
        ("r = (u for k in p); ▸ for u in r {pass}; u = 1", "r u", "u"),
        ("▸ g(); u = 1; fn = lambda: u", "", "fn u"),
        ("while c {▸ g(); u = 1; fn = lambda: u}; u = 2", "c u", "fn u"),
        ("▸ t = yield; yield from p; return t, u", "p u", "t"),
        # Comprehensions
        ("▸ e = [e for e in p]; return e", "p", "e"),
        ("▸ return [[e for e in k] for k in p], e", "e p", ""),
        ("▸ r = [lambda: e for e in p]; e = 1; return r", "p", "e r"),
        ("▸ try {r = [g(e) for e in p]} except E {return e}", "e p", "r"),
        ("▸ for k in p {r = dict([(e, t) for e, t in k]); g(t)}", "p t", "k r"),
    ],
)
def test_examples(body, reads, writes):
    names = used_names(*build(body))
    check(names.reads, reads)
    check(names.writes, writes)


def test_a_path_goes_on_across_await():
    code, offset = build(
        "▸ t = await p; async for k in m {u = [e async for e in k]}; return t, v, e",
        "async def f(e, m, p, v)",
    )
    names = used_names(code, offset)
    check(names.reads, "e m p v")
    check(names.writes, "k t u")


def test_the_offset_of_a_calling_frame():
    code, _ = build(f"acc = g(acc); {LOOP}", "def f(acc, u)")
    seen = []

    def g(value):
        seen.append(used_names(code, sys._getframe(1).f_lasti))
        return value

    for _ in range(100):  # Until CPython has specialised the call.
        type(g)(code, {"g": g})(1, 2)
    assert set(seen) == {used_names(code, offsets(code, "CALL")[0])}
    check(seen[0].reads, "")
    check(seen[0].writes, "acc k")


def test_an_offset_in_a_cache_means_its_instruction():
    code, _ = build("return g, h")
    first, second = offsets(code, "LOAD_GLOBAL")
    assert second - first > 2
    assert all(used_names(code, offset).globals == {"g", "h"} for offset in range(first, second, 2))
    check(used_names(code, second).globals, "h")


@pytest.mark.skipif(sys.version_info < (3, 12), reason="comprehensions are inlined from Python 3.12")
def test_from_inside_a_comprehension():
    code, _ = build("r = [g(e) for e in p]; return r, e")
    in_body, at_head = (
        used_names(code, offsets(code, "LOAD_GLOBAL")[0]),
        used_names(code, offsets(code, "FOR_ITER")[0]),
    )
    assert (in_body.reads, in_body.writes) == ({"e"}, {"e", "r"})
    assert (at_head.reads, at_head.writes) == (set(), {"e", "r"})


def test_globals():
    code, offset = build("global a, b; before(); ▸ a = len(p.size); del b; import os; return np.sum(u)")
    check(used_names(code, offset).globals, "a b len np")
    check(used_names(compile("x = y.z", "<test>", "exec"), 0).globals, "x y")


def test_cells():
    outer, _ = build("def inner(w) {nonlocal v; v = u; return lambda: w}; return t")
    inner = next(constant for constant in outer.co_consts if isinstance(constant, type(outer)))
    check(used_names(outer, len(outer.co_code) - 2).cells, "u v")
    names = used_names(inner, 0)
    assert (names.cells, names.reads, names.writes) == ({"u", "v", "w"}, {"u", "w"}, {"v"})


def test_stop():
    code, start = build("t = 0; ▸ for k in p {if k {t += u}; r = g(t)}; w = h(v); return w, r")
    after = start_of_line(code, 7)
    names = used_names(code, start, after)
    assert (names.reads, names.writes, names.globals) == ({"p", "t", "u"}, {"k", "r", "t"}, {"g"})
    # A path may still jump back to before where it started.
    check(used_names(code, start_of_line(code, 6), stop=after).reads, "t u")
    check(used_names(code, start, start_of_line(code, 5)).reads, "p")
    check(used_names(code, start, start).reads, "")
    assert (
        used_names(code, start, len(code.co_code))
        == used_names(code, start, 2**70)
        == used_names(code, start)
    )


def test_stop_cuts_off_a_handler():
    code, start = build("▸ try {g(u)} except E {return v}")
    check(used_names(code, start, offsets(code, "PUSH_EXC_INFO")[0]).reads, "u")


def test_wrong_arguments():
    code, _ = build("return u")
    for arguments in [(1,), (-1,), (-2,), (len(code.co_code),), (2**70,), (0, -2)]:
        with pytest.raises(ValueError):
            used_names(code, *arguments)
    for arguments in [(build, 0), (code.co_code, 0), (None, 0), (code, "0"), (code, 0.0), (code, 0, 2.0)]:
        with pytest.raises(TypeError):
            used_names(*arguments)


def patched(code, offset, opname, operand):
    raw = bytearray(code.co_code)
    raw[offset : offset + 2] = dis.opmap[opname], operand
    return code.replace(co_code=bytes(raw))


@pytest.mark.parametrize(
    ("opname", "operand", "message"),
    [
        ("CACHE", 0, "unknown opcode CACHE"),
        ("JUMP_FORWARD", 200, "a jump leaves the code"),
        ("LOAD_FAST", 200, "a variable does not exist"),
        ("STORE_GLOBAL", 200, "a name does not exist"),
    ],
)
def test_damaged_code(opname, operand, message):
    code, offset = build("▸ return u")
    with pytest.raises(ValueError, match=message):
        used_names(patched(code, offset, opname, operand), 0)


def test_a_damaged_exception_table():
    with pytest.raises(ValueError, match="exception table"):
        used_names(build("return u")[0].replace(co_exceptiontable=b"\xc0"), 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("opcode.opname[opcode.opmap['UNARY_INVERT']] = 'NOVELTY'", "unknown opcode NOVELTY"),
        ("sys.version_info = (3, 99)", "does not know the bytecode of Python 3.99"),
    ],
)
def test_another_python(change, message):
    query = "plait.analysis.bytecode.used_names((lambda u: ~u).__code__, 0)"
    program = f"import opcode, sys, plait.analysis; {change}; {query}"
    errors = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert re.search(f"ValueError: .*{message}", errors)


def test_the_cache_neither_keeps_nor_confuses_code():
    for name in "uvt" * 20:
        code, offset = build(f"▸ return {name}")
        check(used_names(code, offset).reads, name)
    assert id(code) in bytecode._analyses._notes
    reference, key = weakref.ref(code), id(code)
    del code
    gc.collect()
    assert reference() is None
    assert key not in bytecode._analyses._notes


def test_many_branches_asked_about_everywhere():
    """There are 2**5000 paths, and solving afresh for each offset would take hours."""
    count = 5000
    code, _ = build("; ".join(f"if c {{x{k % 50} = u}} else {{v = x{(k + 1) % 50}}}" for k in range(count)))
    answers = [used_names(code, offset) for offset in range(0, len(code.co_code), 2)]
    assert len(answers[0].reads) == 52
    assert len(answers[0].writes) == 51
    assert not answers[-1].reads


def test_many_variables_and_deep_loops():
    branches = "; ".join(f"if c {{x{k} = x{k + 1}}}" for k in range(5000))
    code, _ = build("for k in p {" * 19 + branches + "}" * 19)
    names = used_names(code, 0)
    assert len(names.writes) == 5001
    assert len(names.reads) == 5001


HANDLERS = ast.Try | ast.TryStar | ast.With | ast.AsyncWith | ast.AsyncFor
FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef


def is_constant(test):
    """Whether CPython may know the truth of a test, or of a part of it."""
    if isinstance(test, ast.BoolOp | ast.UnaryOp | ast.IfExp):
        return any(is_constant(part) for part in ast.iter_child_nodes(test) if isinstance(part, ast.expr))
    return isinstance(test, ast.Constant) or getattr(test, "id", "") == "__debug__"


def should_agree(funcdef, code):
    """Whether it has no closures, handlers or constant tests, nor a `super()` to read its first argument."""
    for node in ast.walk(funcdef):
        if isinstance(node, ast.While) and isinstance(node.test, ast.Constant) and node.test.value in (1,):
            continue
        tests = node.values[:-1] if isinstance(node, ast.BoolOp) else [getattr(node, "test", None)]
        if isinstance(node, HANDLERS) or any(map(is_constant, tests)):
            return False
    return not code.co_cellvars and "super" not in code.co_names


def own_statements(funcdef):
    """Those that do something, and start a line."""
    pending = [funcdef]
    for parent in pending:
        for field in ("body", "orelse", "cases"):
            last_line = getattr(parent, "lineno", None) or parent.pattern.lineno
            for node in getattr(parent, field, []):
                if not isinstance(node, FUNCTIONS | ast.ClassDef):
                    pending.append(node)
                if isinstance(node, ast.stmt) and node.lineno > last_line:
                    yield node
                last_line = getattr(node, "end_lineno", last_line)


def first_line(stmt):
    return min(node.lineno for node in [stmt, *getattr(stmt, "decorator_list", [])])


def unmangled(names):
    return {re.sub(r"^_[^_]\w*?(?=__\w*[^_]_?$)", "", name) for name in names}


@pytest.mark.parametrize("initials", standard_library.INITIALS)
def test_both_analyses_on_the_standard_library(initials):
    compared = 0
    for path in standard_library.files(initials):
        tree, codes = standard_library.load(path)
        at_entry = {(code.co_name, code.co_firstlineno): (code, used_names(code, 0)) for code in codes}
        for funcdef in (node for node in ast.walk(tree) if isinstance(node, FUNCTIONS)):
            live = source.liveness(funcdef)
            code, names = at_entry.get((funcdef.name, first_line(funcdef)), (None, None))
            if code is None or not should_agree(funcdef, code):
                continue
            starts = {line: start for start, _, line in reversed(list(code.co_lines()))}
            points = [(funcdef.body[0], names)]
            for stmt in own_statements(funcdef):
                found = [
                    starts[line] for line in range(first_line(stmt), stmt.end_lineno + 1) if line in starts
                ]
                points += [(stmt, used_names(code, min(found)))] if found else []
            # The source analysis lets no `:=` that may be skipped end a live range.
            agree = (
                operator.le if any(isinstance(n, ast.NamedExpr) for n in ast.walk(funcdef)) else operator.eq
            )
            for stmt, names in points:
                reads, live_in = unmangled(names.reads - names.cells), unmangled(live.live_in(stmt))
                assert agree(reads, live_in), f"{path}:{stmt.lineno}"
            compared += len(points)
    assert compared > 1000
