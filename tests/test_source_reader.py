"""Finding the source of a code object, and refusing source that is not its own."""

import __future__

import argparse
import ast
import dataclasses
import inspect
import itertools
import linecache
import os
import subprocess
import sys
import textwrap
import zipimport
from zipfile import ZipFile

import pytest

from plait import _source
from plait._source import SourceUnavailable, read_function


def read(function):
    return read_function(function.__code__, function.__globals__)


def body(function):
    return ast.unparse(read(function).body)


def run_python(*arguments):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.check_output([sys.executable, *arguments], env=environment, text=True)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "module.py"


@pytest.fixture
def load(path):
    """Writes a file and runs it as a module. Returns its globals."""

    def load(text, flags=0):
        content = text if isinstance(text, bytes) else textwrap.dedent(text).encode()
        path.write_bytes(content)
        namespace = {"__name__": "module"}
        exec(compile(content, str(path), "exec", flags, dont_inherit=True), namespace)
        return namespace

    return load


def test_functions_in_every_place(load):
    module = load("""
        import functools
        import math

        @functools.cache
        @(lambda f: f)
        def decorated(x):
            return math.sin(x)

        def make(u):
            def nested():
                return u
            return nested

        class A:
            def method(self):
                return super().method()

        if True:
            def twice(): return 1
            first = twice
            def twice(): return 2
    """)
    assert body(module["decorated"].__wrapped__) == "return math.sin(x)"
    assert body(module["make"](1)) == "return u"
    assert body(module["A"].method) == "return super().method()"
    assert [body(module[name]) for name in ("first", "twice")] == ["return 1", "return 2"]


def test_a_lambda_becomes_a_function(load):
    funcdef = read(load("f = (\n  lambda x, *, k=1:\n    x + k)")["f"])
    assert type(funcdef) is ast.FunctionDef
    assert ast.unparse(funcdef) == "def <lambda>(x, *, k=1):\n    return x + k"
    assert [(node.lineno, node.col_offset) for node in (funcdef, *funcdef.body)] == [(2, 2), (3, 4)]


def test_lambdas_on_one_line(load):
    functions = load("fs = [lambda: 1, lambda: 1.0, lambda: lambda: True, lambda: u, lambda: u]")["fs"]
    assert [body(f) for f in functions[:3]] == ["return 1", "return 1.0", "return lambda: True"]
    assert body(functions[2]()) == "return True"
    assert read(functions[3]).col_offset < read(functions[4]).col_offset


def test_private_names_are_mangled(load):
    module = load("""
        class _A:
            def __method(self, __p):
                global __g
                import __m
                __t = self.__f + self.__x__
                class __B(__base):
                    __u = 1
                return g(__k=lambda: __t)
    """)
    assert ast.unparse(read(module["_A"]._A__method)).replace("\n\n", "\n").splitlines() == [
        "def __method(self, _A__p):",
        "    global _A__g",
        "    import __m as _A__m",
        "    _A__t = self._A__f + self.__x__",
        "    class _A__B(_A__base):",
        "        _B__u = 1",
        "    return g(__k=lambda: _A__t)",
    ]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffdef f():\n return 'é'".encode(),
        "def f():\r\n return 'é'\r\n".encode(),
        "\f\ndef f():\r return 'é'\r".encode(),
        "# coding: latin-1\ndef f():\n return 'é'\n".encode("latin-1"),
        "from __future__ import annotations\ndef f():\n return 'é'".encode(),
    ],
)
def test_forms_of_file(load, content):
    assert body(load(content)["f"]) == "return 'é'"


def test_inherited_future_flags(load):
    module = load("def f():\n def g(x: T): pass", __future__.annotations.compiler_flag)
    assert body(module["f"]) == "def g(x: T):\n    pass"


def test_a_notebook_cell(monkeypatch):
    cell = "import math\nawait g()\ndef f(x):\n    return math.sin(x)"
    monkeypatch.setitem(linecache.cache, "<cell>", (len(cell), None, cell.splitlines(), "<cell>"))
    namespace = {}
    exec(compile(ast.Module(ast.parse(cell).body[2:], []), "<cell>", "exec"), namespace)
    assert body(namespace["f"]) == "return math.sin(x)"


@pytest.mark.skipif(sys.version_info < (3, 13), reason="older versions keep no source for -c")
def test_a_command_line():
    command = "import plait._source as s\ndef f(): pass\nprint(s.read_function(f.__code__, {}).name)"
    assert run_python("-c", command) == "f\n"


def test_a_zipped_module(tmp_path):
    with ZipFile(tmp_path / "modules.zip", "w") as archive:
        archive.writestr("zipped.py", "def f(): return 1")
    loader = zipimport.zipimporter(str(tmp_path / "modules.zip"))
    namespace = {"__name__": "zipped", "__loader__": loader}
    exec(loader.get_code("zipped"), namespace)
    assert body(namespace["f"]) == "return 1"


def test_a_frozen_module():
    assert read(os.path.join).name == "join"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("return u + v", "return u - v"),
        ("return u", "return v"),
        ("return g", "return h"),
        ("return 1", "return 1.0"),
        ("return 1", "return True"),
        ("return 0.0", "return -0.0"),
        ("return (0j, 1)", "return (-0j, 1)"),
        ("return u in {1, 2}", "return u in {1, 2.0}"),
        ("return lambda: 1", "return lambda: 2"),
        ("t = 1", "w = 1"),
        ("return u", "\n return u"),
        ("return u", "return ("),
    ],
)
def test_edited_source_is_refused(load, path, old, new):
    function = load(f"def f(u, v):\n {old}")["f"]
    path.write_text(f"def f(u, v):\n {new}")
    with pytest.raises(SourceUnavailable, match="does not match"):
        read(function)


def test_an_edit_elsewhere_does_no_harm(load, path):
    function = load("def f(): return 1e999 - 1e999")["f"]
    path.write_text("def f(): return 1e999 - 1e999  # Not a number.\nu = 1")
    assert read(function).name == "f"


def test_linecache_and_the_file_may_each_be_stale(load, path):
    old = load("def f(): return 1")["f"]
    assert linecache.getline(str(path), 1) == "def f(): return 1\n"
    new = load("def f(): return 2")["f"]
    assert (body(old), body(new)) == ("return 1", "return 2")


def test_no_source(load, path):
    deleted = load("def f(): pass")["f"]
    path.unlink()
    for function in (deleted, eval(compile("lambda: 1", "<nowhere>", "eval"))):
        with pytest.raises(SourceUnavailable) as raised:
            read(function)
        assert raised.value.reason == "its source is not available"


def test_generators_and_coroutines(load):
    module = load("def f(): yield 1\nasync def g(): return 2")
    assert (body(module["f"]), body(module["g"])) == ("yield 1", "return 2")
    assert type(read(module["g"])) is ast.AsyncFunctionDef


def test_mangling_leaves_the_shared_tree_alone(load):
    outer = load("def f():\n class A:\n  def g(self): return __u\n return A.g")["f"]
    assert body(outer()) == "return _A__u"
    assert "return __u" in body(outer)


@pytest.mark.parametrize("gap", ["", "   "])
def test_nested_codes(load, path, gap):
    text = """def f(p):
 @g
 def inner(): return lambda: 0
 return [{}(lambda: e, lambda: e) for e in p]
 return lambda: "dead"
"""
    function = load(text.format(""))["f"]
    path.write_text(text.format(gap))
    codes = _source.nested_codes(function.__code__, function.__globals__)
    codes.pop((5, 8), None)  # Only some versions of Python drop it.
    assert {place: code.co_name for place, code in codes.items()} == {
        (3, 1): "inner",
        (3, 21): "<lambda>",
        (4, 10 + len(gap)): "<lambda>",
        (4, 21 + len(gap)): "<lambda>",
    }
    assert len(set(map(id, codes.values()))) == 4


def test_a_long_expression(load):
    function = load("def f(u): return " + " + ".join(["u"] * 900))["f"]
    assert sum(isinstance(node, ast.Name) for node in ast.walk(read(function))) == 900


def test_a_file_is_parsed_once(load):
    module = load("".join(f"def f{k}(): return 'once'\n" for k in range(5)))
    _source._parse.cache_clear()
    for k in range(5):
        read(module[f"f{k}"])
    assert _source._parse.cache_info().misses == 1


def test_warnings_are_not_repeated(load, recwarn):
    function = load("def f(u): return u is 1")["f"]
    recwarn.clear()
    assert body(function) == "return u is 1"
    assert not recwarn.list


def test_asserts_that_python_dropped_are_dropped(path):
    lines = ["import ast, plait._source", "def f(u): assert u"]
    path.write_text(
        "\n".join([*lines, "print(ast.unparse(plait._source.read_function(f.__code__, {}).body))"])
    )
    assert run_python("-O", path) == "pass\n"


@pytest.mark.parametrize("module", [argparse, dataclasses, inspect, textwrap])
def test_the_standard_library(module):
    classes = [value for value in vars(module).values() if isinstance(value, type)]
    values = itertools.chain.from_iterable(vars(owner).values() for owner in [module, *classes])
    codes = [
        f.__code__ for f in values if inspect.isfunction(f) and f.__code__.co_filename == module.__file__
    ]
    assert len(codes) > 10
    for code in codes:
        funcdef = read_function(code, vars(module))
        assert [arg.arg for arg in funcdef.args.posonlyargs + funcdef.args.args] == list(
            code.co_varnames[: code.co_argcount]
        )
