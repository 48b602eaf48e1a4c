"""plait.analysis.loops: examples, errors and limits."""

import ast
import textwrap

import pytest

from plait.analysis import loops


def loop(body, *ranges, names="ijk"):
    """A perfect nest over the ranges, by default `range(n)`."""
    for name, bounds in reversed(list(zip(names, ranges or ["n"], strict=False))):
        body = f"for {name} in range({bounds}):\n{textwrap.indent(body, ' ')}"
    return ast.parse(body).body[0]


def found(first, second, aliases=()):
    return [(each.name, each.kind, *each.distance) for each in loops.dependences(first, second, aliases)]


def text(statements):
    return "\n".join(map(ast.unparse, statements))


def test_a_tree_holds_the_nearest_inner_loops():
    node = loop("for j in range(1, m, 2):\n for k in range(j): pass\nif c:\n for j in range(3, 9): pass")
    tree = loops.loop_tree(node)

    def describe(tree):
        bounds = tuple(map(ast.unparse, (tree.start, tree.stop, tree.step)))
        return (tree.var, *bounds, tree.guarded, [describe(child) for child in tree.children])

    assert describe(tree) == (
        *("i", "0", "n", "1", False),
        [("j", "1", "m", "2", False, [("k", "0", "j", "1", False, [])]), ("j", "3", "9", "1", True, [])],
    )
    assert (tree.node, tree.stop, tree.children[0].node) == (node, node.iter.args[0], node.body[0])


SIX_BY_FOUR = "for j in range(6):\n for k in range(4): pass\n"
TWO = "for j in range(2): pass\n"


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (loop("pass", 6, 4), loop("x = 1", 6, 4, names="ab"), True),
        (loop("pass", 6, 4), loop("pass", 6, 3), False),
        (loop("pass", 6, 4), loop("pass", 4, 6), False),
        (loop("pass", 6, 4), loop("pass", 6), False),
        (loop("pass", 6, 4), loop("pass", 24), False),
        (loop(SIX_BY_FOUR + TWO), loop(SIX_BY_FOUR + TWO), True),
        (loop(SIX_BY_FOUR + TWO), loop(TWO + SIX_BY_FOUR), False),
        (loop(SIX_BY_FOUR + TWO), loop(SIX_BY_FOUR), False),
        (loop("pass", "n"), loop("pass", "0, 1 + n - 1, 1"), True),
        (loop("pass", "n"), loop("pass", "1, n + 1"), False),
        (loop("pass", "2 * (len(P) - n // 2)"), loop("pass", "len(P) * 2 - 2 * (n // 2)"), True),
        (loop("pass", "n", "i + 1"), loop("pass", "n", "1 + j", names="ji"), True),
        (loop("pass", "n", "i"), loop("pass", "n", "i", names="ab"), False),
        (loop(TWO), loop("if c:\n " + TWO), False),
    ],
)
def test_shapes(first, second, same):
    assert loops.same_shape(first, second) is loops.same_shape(second, first) is same
    assert (loops.can_merge(first, second).reason == "shape") is not same


@pytest.mark.parametrize("answer", [True, False])
def test_a_callers_comparison_decides(answer):
    first, second, calls = loop("pass", 6, 4), loop("pass", 6, 3 if answer else 4), []

    def equal(*trees):
        calls.append([tree.node for tree in trees])
        return answer

    assert loops.same_shape(first, second, equal) is answer
    assert calls == [[first, second]]


@pytest.mark.parametrize(
    ("bounds", "first", "second", "legal", "dependences"),
    [
        ("n", "Q[i] = P[i]*2", "R[i] = Q[i] + 1", True, [("Q", "flow", 0)]),
        ("n", "Q[i] = P[i]*2", "R[i] = Q[i+1]", False, [("Q", "flow", -1)]),
        ("1, n", "Q[i] = P[i]*2", "R[i] = Q[i-1]", True, [("Q", "flow", 1)]),
        ("n", "Q[i] = P[i]*2", "R[i] = Q[i-1]", False, [("Q", "flow", None)]),
        ("n-1, -1, -1", "Q[i] = P[i]", "R[i] = Q[i+1]", True, [("Q", "flow", 1)]),
        ("1, n", "Q[i] = P[i-1]", "P[i] = 0", False, [("P", "anti", -1)]),
        ("n", "Q[i] = 1", "Q[i+1] = 2", False, [("Q", "output", -1)]),
        ("n", "Q[2*i] = 1", "R[i] = Q[2*i+3]", True, []),
        ("n", "s += P[i]", "R[i] = P[i]/s", False, [("s", "flow", None)]),
        ("n", "Q[i] = 1", "R[i] = Q[i+n]", True, []),
        ("10", "Q[i] = 1", "R[i] = Q[i+10]", True, []),
        ("10", "Q[i] = 1", "R[i] = Q[i+9]", False, [("Q", "flow", -9)]),
        ("0, n, 2", "Q[i] = 1", "R[i] = Q[i+4]", False, [("Q", "flow", -2)]),
        ("n", "Q[2*i] = 1", "R[i] = Q[i]", True, [("Q", "flow", None)]),
        ("n", "Q[i] = 1", "R[i] = Q[K[i]]", False, [("Q", "flow", None)]),
        ("n", "Q[i] = 1", "R[i] = Q[i+k]", False, [("Q", "flow", None)]),
        ("n", "M[i][0] = 1", "R[i] = M[i+1][1]", True, []),
        ("n", "M[:, i] = 1", "R[i] = M[0, i]", True, [("M", "flow", 0)]),
        ("n", "M[..., i] = 1", "N[i] = M[0, i]", False, [("M", "flow", None)]),
        ("n", "t = P[i]; Q[i] = t", "t = P[i]; R[i] = t", True, []),
        ("n", "t = P[i]", "R[i] = t", False, [("t", "flow", None)]),
        ("n", "Q[i] = 1", "R[i] = len(Q) + Q.shape[0]", True, []),
        ("n", "n = 2", "R[i] = 1", False, [("n", "flow", None)]),
        ("K[0]", "K[i] = 2", "R[i] = 1", False, [("K", "flow", None)]),
    ],
)
def test_merging(bounds, first, second, legal, dependences):
    first, second = loop(first, bounds), loop(second, bounds)
    assert found(first, second) == dependences
    verdict = loops.can_merge(first, second)
    assert (bool(verdict), verdict.reason) == (legal, None if legal else "dependence")
    if not legal:
        with pytest.raises(ValueError, match="dependence"):
            loops.merge(first, second)


def test_depth():
    first, second = loop("M[i,j] = P[i]", "n", "n"), loop("N[i,j] = M[i,j+1]", "n", "n")
    assert found(first, second) == [("M", "flow", 0, -1)]
    reasons = [loops.can_merge(first, second, depth).reason for depth in (1, 2, None, 3, 10**30)]
    assert reasons == [None, "dependence", "dependence", "shape", "shape"]

    narrower = loop("N[i,j] = M[i,j+1]", "n", "n - 1")
    assert [loops.can_merge(first, narrower, depth).reason for depth in (1, 2, None)] == [
        None,
        *["shape"] * 2,
    ]


def test_bounds_and_divisibility_count_together():
    first, second = loop("Q[5*i + 7*j] = 1", 3, 3), loop("R[i, j] = Q[11]", 3, 3)
    assert found(first, second) == []
    assert found(loop("M[i, j] = 1", "n", "i"), loop("N[i, j] = M[j, i]", "n", "i")) == []


def test_aliases():
    first, second = loop("Q[i] = P[i]"), loop("R[i] = Q[i] * c")
    assert loops.can_merge(first, second).assumes_disjoint == (("P", "R"), ("Q", "R"))
    assert loops.can_merge(first, second, aliases=[("P", "Q")])
    assert loops.can_merge(first, second, aliases=[("R", "P")]).reason == "dependence"
    assert found(first, second, [("R", "P")]) == [("P", "anti", None), ("Q", "flow", 0)]
    assert loops.is_parallel(first).assumes_disjoint == (("P", "Q"),)
    assert loops.is_parallel(first, [{"P", "Q"}]).reason == "dependence"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        *((body, "control") for body in ("break", "if c: continue", "return", "raise E", "yield i")),
        ("for j in range(2): pass\nelse: pass", "control"),
        *((f"x = {call}", "effect") for call in ("g(i)", "print(i)", "P.sort()", "min(P, key=g)")),
        *((f"np.add(1, 2, {out})", "effect") for out in ("P", "out=P", "**options")),
        ("abs = g; x = abs(i)", "effect"),
        ("x = math.sqrt(i) + np.hypot(i, 2) + abs(min(i, 1) - max(i, len(range(3))))", None),
    ],
)
def test_control_and_effects(body, reason):
    busy, idle = loop(body), loop("pass")
    verdicts = [loops.is_parallel(busy), loops.can_merge(busy, idle, 1), loops.can_merge(idle, busy, 1)]
    assert [verdict.reason for verdict in verdicts] == [reason] * 3


@pytest.mark.parametrize(
    ("body", "parallel", "reductions"),
    [
        ("Q[i] = P[i+1]", True, {}),
        ("t = P[i]; Q[i] = t*t", True, {}),
        ("s += P[i]", True, {"s": "+"}),
        ("Q[i] = Q[i+1]", False, {}),
        ("Q[K[i]] += 1", False, {}),
        ("p = P[i] * p; a = min(a, P[i]); b = max(P[i], b)", True, {"p": "*", "a": "min", "b": "max"}),
        ("if P[i] > 0: s = s - P[i] + 1", True, {"s": "+"}),
        ("s += P[i]; Q[i] = s", False, {}),
        ("s += P[i]; s *= 2", False, {}),
        ("s = P[i] - s", False, {}),
        ("s += [P[i]]", False, {}),
        ("s = (i,) + s", False, {}),
        ("s = 0\nfor j in range(i): s += M[i, j]\nQ[i] = s", True, {}),
        ("for j in range(1, m): M[i, j] += M[i, j-1]", True, {}),
        ("for j in range(m): Q[j] += M[i, j]", False, {}),
        ("if P[i] > 0: last = i", False, {}),
        ("row = M[i+1]; row[0] = M[i, 0]", False, {}),
        ("i = 0; Q[i] = 1", False, {}),
    ],
)
def test_parallel_loops(body, parallel, reductions):
    verdict = loops.is_parallel(loop(body))
    assert (bool(verdict), verdict.reductions) == (parallel, reductions)


def test_a_merged_nest_is_new_and_can_be_analysed_in_turn():
    first, second = loop("Q[i] = P[i]"), loop("R[k] = Q[k]", names="k")
    before = ast.dump(first), ast.dump(second)
    (merged,) = loops.merge(first, second)
    assert text([merged]) == "for i in range(n):\n    k = i\n    Q[i] = P[i]\n    R[i] = Q[i]"
    assert loops.is_parallel(merged) and loops.can_merge(merged, loop("P[i] = R[i]"))
    assert (ast.dump(first), ast.dump(second)) == before
    assert not {*ast.walk(merged)} & {*ast.walk(first), *ast.walk(second)}


QUERIES = [
    loops.loop_tree,
    loops.is_parallel,
    *(
        lambda node, query=query: query(loop("pass"), node)
        for query in (loops.same_shape, loops.dependences, loops.can_merge, loops.merge)
    ),
]


@pytest.mark.parametrize("query", QUERIES)
def test_what_is_no_loop_over_a_range(query):
    for wrong in (None, "for i in range(n): pass", [loop("pass")], ast.parse("while c: pass").body[0]):
        with pytest.raises(TypeError):
            query(wrong)
    for header in ("i in P", "i in range()", "i in range(*b)", "i in range(1, 2, 3, 4)", "i, j in range(n)"):
        with pytest.raises(ValueError, match="the loop at line 1"):
            query(ast.parse(f"for {header}: pass").body[0])
    with pytest.raises(ValueError, match="the loop at line 2"):
        query(loop("for x in P: pass"))


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"depth": 0}, ValueError),
        ({"depth": 1.0}, TypeError),
        ({"aliases": None}, TypeError),
        ({"aliases": ("PQ", "RS")}, TypeError),
        ({"aliases": [("P", 1)]}, TypeError),
        ({"aliases": [("P", "Q", "R")]}, ValueError),
    ],
)
def test_bad_options(options, error):
    with pytest.raises(error):
        loops.can_merge(loop("pass"), loop("pass"), **options)


def test_a_comparison_must_be_callable():
    with pytest.raises(TypeError):
        loops.same_shape(loop("pass"), loop("pass"), equal=True)


def deep_nest(body, depth):
    node = loop(body, names=["i0"])
    for level in range(1, depth):
        outer = loop("pass", names=[f"i{level}"])
        outer.body = [node]
        node = outer
    return node


def test_deep_nests():
    first, second = deep_nest("Q[i0] = P[i0]", 3000), deep_nest("R[i0] = 1", 3000)
    assert loops.same_shape(first, second) and loops.same_shape(first, second, lambda a, b: a.var == b.var)
    assert len(loops.merge(first, second)) == 1
    assert loops.is_parallel(first).reason == "dependence"
    assert not loops.can_merge(first, deep_nest("R[i0] = Q[i0]", 3000))
    assert found(deep_nest("Q[i0] = 1", 300), deep_nest("R[i0] = Q[i0]", 300)) == [
        ("Q", "flow", *[None] * 299, 0)
    ]


def test_deep_expressions():
    first, second = loop("Q[i] = 1"), loop("R[i] = Q[i]")
    read = second.body[0].value
    for step in range(50_000):
        read.slice = ast.BinOp(read.slice, ast.Sub() if step % 2 else ast.Add(), ast.Constant(1))
    assert found(first, second) == [("Q", "flow", 0)]
    assert loops.is_parallel(loops.merge(first, second)[0])


def test_cost_follows_the_names_and_not_the_trips():
    first = loop("\n".join(f"Q{k}[i] = 1" for k in range(5000)), 10**18)
    second = loop("\n".join(f"x = Q{k}[i + {k}]" for k in range(5000)), 10**18)
    assert sorted(each.distance for each in loops.dependences(first, second)) == [
        (k,) for k in range(-4999, 1)
    ]
