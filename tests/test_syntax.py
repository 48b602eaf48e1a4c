"""Reading `ast` objects into the syntax tree, seen through its printer."""

import ast
import sys
import textwrap

import pytest

from plait._core import print_syntax


def printed(text):
    return print_syntax(ast.parse(textwrap.dedent(text).strip()).body)


def printed_expression(node):
    return print_syntax(ast.Expr(node)).removeprefix("ExprStmt(value=").removesuffix(") @0:0\n")


def test_statements_keep_their_blocks_and_positions():
    text = """
        def f(a, /, b=1, *c, d, e=2, **g):
            for k in a:
                b += k
            else:
                return
            try:
                import x.y
            except* E as error:
                raise
    """
    parameters = [
        "name=a, kind=positional-only",
        "name=b, kind=plain, default_value=1",
        "name=c, kind=*",
        "name=d, kind=keyword-only",
        "name=e, kind=keyword-only, default_value=2",
        "name=g, kind=**",
    ]
    assert printed(text).splitlines() == [
        f"FunctionDef(name=f, parameters=[{', '.join(f'Parameter({p})' for p in parameters)}]) @1:0",
        "  body:",
        "    For(iter=a, target=k) @2:4",
        "      body:",
        "        AugAssign(target=b, op=+, value=k) @3:8",
        "      orelse:",
        "        Return @5:8",
        "    Try(is_star=True) @6:4",
        "      body:",
        "        Import(names=[Alias(name=x.y, binds=x)]) @7:8",
        "      handlers:",
        "        ExceptHandler(type=E, name=error)",
        "          body:",
        "            Raise @9:8",
    ]


def test_async_statements_are_flagged():
    assert printed("async def f():\n async for k in p:\n  async with m: pass").count("is_async=True") == 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("p[1:, ::k]", "Subscript(value=p, slice=Tuple(elts=[Slice(lower=1), Slice(step=k)]))"),
        (
            "g(*p, k=1, **q)",
            "Call(func=g, args=[Starred(value=p)], keywords=[Keyword(arg=k, value=1), Keyword(value=q)])",
        ),
        ("{k: 1, **q}", "Dict(items=[DictItem(key=k, value=1), DictItem(value=q)])"),
        ("[e for e in p if c]", "ListComp(generators=[Comprehension(iter=p, target=e, ifs=[c])], elt=e)"),
        ("f'{u!r}'", "JoinedStr(values=[FormattedValue(value=u, conversion=114)])"),
    ],
)
def test_expressions(text, expected):
    assert printed_expression(ast.parse(text, mode="eval").body) == expected


def test_every_operator_keeps_its_spelling():
    binary = (
        "+, -, *, @, /, %, **, <<, >>, |, ^, &, //, and, or, ==, !=, <, <=, >, >=, is, is not, in, not in"
    )
    for op in binary.split(", "):
        assert f"op={op}," in printed(f"u {op} v")
    for op in ["~", "not", "+", "-"]:
        assert f"op={op}," in printed(f"{op} u")


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (None, "None"),
        (..., "..."),
        (False, "False"),
        (1, "1"),
        (1.0, "1.0"),
        (-0.0, "-0.0"),
        (0.1j, "complex(0.0, 0.1)"),
        (-(2**63), "-9223372036854775808"),
        (2**63, "uint64(9223372036854775808 ~ 9223372036854775808.0)"),
        (10**30, f"bigint({10**30} ~ 1e+30)"),
        pytest.param(-(10**5000), f"bigint(-1{'0' * 5000} ~ -inf)", id="huge"),
        pytest.param('é\0"\ud800', '"é\0\\"\ud800"', id="str"),
        (b"", "<bytes>"),
    ],
)
def test_constants(value, expected):
    assert printed_expression(ast.Constant(value)) == expected


def test_private_names_are_mangled_inside_classes():
    text = printed("class __A(__base):\n def __m(self, __p): return g(__k=self.__f.__x__)\n class B: __t")
    for name in ["name=__A,", "[__base]", "=_A__m", "=_A__p", "arg=__k", "=_A__f", "=__x__", "=_B__t"]:
        assert name in text


@pytest.mark.skipif(sys.version_info < (3, 13), reason="needs Python 3.13")
def test_type_parameters():
    assert printed("type A[T: int = u, *V] = T") == (
        "TypeAlias(name=A, type_params=[TypeParam(name=T, kind=TypeVar, bound=int, default_value=u), "
        "TypeParam(name=V, kind=TypeVarTuple)], value=T) @1:0\n"
    )


@pytest.mark.skipif(sys.version_info < (3, 14), reason="needs Python 3.14")
def test_template_strings():
    assert "TemplateStr(values=[Interpolation(value=u, conversion=-1)])" in printed("t'{u}'")


def test_a_subclass_counts_as_its_base():
    class Variable(ast.Name):
        pass

    assert printed_expression(Variable("u")) == "u"


def test_an_unknown_kind_is_named():
    class Unless(ast.stmt):
        pass

    with pytest.raises(ValueError, match="unknown kind of ast node: Unless"):
        print_syntax(Unless())


def test_a_cycle_is_refused():
    loop = ast.While(ast.Name("c"), [], [])
    loop.body.append(loop)
    with pytest.raises(ValueError, match="contains itself"):
        print_syntax(loop)


@pytest.mark.parametrize(
    ("text", "field", "value", "error", "message"),
    [
        ("u = 1", "targets", [ast.Constant(1)], ValueError, "Assign on line 1 has a constant as a target"),
        ("u += 1", "target", ast.Tuple([]), ValueError, "has a tuple as a target"),
        ("u = 1", "targets", [], ValueError, "has no target"),
        ("u", "value", ast.ListComp(ast.Name("u"), []), ValueError, "has no for clause"),
        ("u", "value", ast.Dict([ast.Name("u")], []), ValueError, "differ in length"),
        ("u = 1", "value", None, TypeError, "expected an ast.expr, got NoneType"),
        ("u = 1", "targets", ast.Name("u"), TypeError, "expected a list"),
        ("u", "value", ast.Name(1), TypeError, "expected a str"),
        ("u += 1", "op", ast.Eq(), TypeError, "expected an ast.operator, got Eq"),
        ("def f(): pass", "args", None, TypeError, "expected an ast.arguments"),
    ],
)
def test_malformed_trees(text, field, value, error, message):
    stmt = ast.parse(text).body[0]
    setattr(stmt, field, value)
    with pytest.raises(error, match=message):
        print_syntax(stmt)


def test_depth_costs_no_stack():
    node = ast.Name("u")
    for _ in range(100_000):
        node = ast.Await(node)
    assert printed_expression(node) == "Await(value=" * 100_000 + "u" + ")" * 100_000
