"""Every call that really happens is one that the call graph allows."""

import argparse
import ast
import collections
import contextlib
import copy
import difflib
import functools
import inspect
import itertools
import linecache
import random
import sys
import textwrap

import pytest

from plait.analysis import calls


class Writer:
    """Writes programs in which every function takes a function or two, and returns one.

    The variables ``f`` and ``g`` hold functions, ``t`` a sequence of two or more, and ``d`` a dict.
    """

    FUNCTIONS = 5

    def __init__(self, seed):
        self._random = random.Random(seed)
        # Programs that hide nothing have complete sites, which are the ones that can be wrong.
        self._hides = seed % 3 == 0

    def module(self):
        functions = [
            f"def f{k}(f, g={self._random.choice(['same', 'other'])}):\n flip()\n"
            f" t = [f, g]; d = {{'a': g}}\n{self._block(2)} return {self._function(2)}\n"
            for k in range(self.FUNCTIONS)
        ]
        helpers = "def same(f, g=None): return f\ndef other(f, g=None): return other\nsaved = same\n"
        helpers += "def store(f):\n global saved; saved = f\n"
        return f"{helpers}{''.join(functions)}def root(): f0(f1)(f2)\n"

    def _fill(self, depth, plain, hiding=()):
        """A template with its holes filled: F a function, T a sequence, V a variable, B a block."""
        fillers = {
            "F": lambda: self._function(depth - 1),
            "T": lambda: self._sequence(depth - 1),
            "V": lambda: self._random.choice("fg"),
            "B": lambda: "\n" + self._block(depth - 1).rstrip(),
        }
        template = self._random.choice([*plain, *hiding * self._hides])
        return "".join(fillers[letter]() if letter in fillers else letter for letter in template)

    def _function(self, depth):
        named = f"f{self._random.randrange(self.FUNCTIONS)}"
        if depth <= 0:
            return self._random.choice(["f", "g", "t[0]", "t[-1]", "d['a']", "same", "other", "saved", named])
        plain = [
            *[
                "F",
                "F",
                "F(F)",
                "F(F, F)",
                "F(g=F, f=F)",
                "F(*T[:2])",
                "F(**{'f': F})",
                "(F if flip() else F)",
            ],
            *["(flip() is None or F and F)", "T[1]", "T[flip()]", "partial(F, g=F)", "d.get(flip(), F)"],
            *[
                "(lambda f, g=F: F)",
                "(lambda *a, **k: F(*a, **k))",
                "(lambda *a, g=F: a[0])",
                "{1: F, 2: F}[2]",
            ],
        ]
        return self._fill(depth, plain, ["hide(F)", "next(iter(T))", "next(map(F, T))"])

    def _sequence(self, depth):
        if depth <= 0:
            return "t"
        plain = ["t", "(F, F)", "[F, F, F]", "[*T, F]", "T[::-1]", "[e(F) for e in T]", "([F] + [F])"]
        return self._fill(depth, [*plain, "[*(e(V) for e in T)]", "[F, *d.values()]"], ["hide(T)"])

    def _block(self, depth):
        statements = (self._statement(depth) for _ in range(self._random.randint(1, 3)))
        return textwrap.indent("\n".join(statements), " ") + "\n"

    def _statement(self, depth):
        simple = [
            *["V = F", "V = F", "F(F)", "t = T", "f, g = F, F", "V, *_, V = T", "d = {**d, 'b': F}"],
            *["if flip(): return F", "if flip(): raise oops", "flip() and (V := same)"],
            *["def swap(e):\n nonlocal g; g = e\nif flip(): swap(F)", "@F\ndef V(f, g=F): return F"],
            "def each():\n yield F\n yield from T\nfor e in each(): V = e",
        ]
        hiding = ["t[0] = F", "t.append(F)", "t.reverse()", "t += [F]", "d['a'] = F", "store(F)", "t[:1] = T"]
        compound = [
            *["if flip():B", "if flip():B\nelse:B", "while flip():B\n if flip(): break\nelse:B"],
            *["for V in T[:2]:B\n if flip(): continue\n V = F", "with suppress(oops):B"],
            *[
                "try:B\nexcept oops:B",
                "try:B\nfinally:B",
                "match T:\n case [V, _]: pass\n case [*_, V]: pass",
            ],
        ]
        if depth > 0 and self._random.random() < 0.5:
            return self._fill(depth, compound)
        return self._fill(self._random.randint(1, 2), simple, hiding)


class Observer:
    """Holds each call that the profiler reports against a graph."""

    def __init__(self, graph):
        self.graph = graph
        self.wrong = []
        self.checked = 0  # Calls at sites where nothing but a callee is allowed.
        self._sites = collections.defaultdict(list)
        self._files = {code.co_filename for code in graph.functions}
        for file in self._files:
            self._index(file)

    def _index(self, file):
        """Files the sites by their whole extent, which is how an instruction names its call."""
        ends = collections.defaultdict(list)
        for node in ast.walk(ast.parse("".join(linecache.getlines(file)))):
            if isinstance(node, ast.Call):
                ends[node.lineno, node.col_offset].append((node.end_lineno, node.end_col_offset))
        for code in self.graph.functions:
            starts = collections.defaultdict(list)
            for site in self.graph.sites(code) if code.co_filename == file else ():
                starts[site.line, site.column].append(site)
            for (line, column), sites in starts.items():
                extents = sorted(ends[line, column])
                # A decorator that is itself a call is a second site with the same extent.
                for (end_line, end_column), site in zip(extents + extents[-1:], sites, strict=False):
                    self._sites[file, line, end_line, column, end_column].append(site)

    def run(self, function):
        sys.setprofile(self._see)
        try:
            function()
        finally:
            sys.setprofile(None)

    def _see(self, frame, event, _):
        code, caller = frame.f_code, frame.f_back
        if event != "call" or code.co_flags & inspect.CO_GENERATOR or code.co_name.endswith("comp>"):
            return
        position = next(itertools.islice(caller.f_code.co_positions(), caller.f_lasti // 2, None))
        sites = self._sites.get((caller.f_code.co_filename, *position))
        if not sites or code.co_filename not in self._files:
            return
        is_closed = all(self.graph.is_complete(site) and not self.graph.external(site) for site in sites)
        self.checked += is_closed
        is_callee = any(code in self.graph.callees(site) for site in sites)
        if not is_callee and (is_closed or not self.graph.escapes(code)):
            self.wrong.append((sites, code))


class Oops(Exception):
    pass


def run_program(seed):
    text, file = Writer(seed).module(), f"<random program {seed}>"
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    bits = collections.deque()
    module = {"flip": bits.pop, "hide": copy.copy, "oops": Oops}
    module |= {"partial": functools.partial, "suppress": contextlib.suppress}
    exec(compile(text, file, "exec"), module)
    observer = Observer(calls.analyze(module["root"]))
    coin = random.Random(seed)
    for _ in range(6):
        bits.extend(coin.random() < 0.5 for _ in range(100))
        module["saved"] = module["same"]
        # Most runs end by using up their bits.
        with contextlib.suppress(Oops, IndexError, TypeError, AttributeError, RecursionError):
            observer.run(module["root"])
    assert not observer.wrong, text
    return observer.checked


@pytest.mark.parametrize("first", range(0, 75, 25))
def test_random_programs(first):
    assert sum(map(run_program, range(first, first + 25))) > 500


def compare_texts():
    return list(difflib.ndiff(["one\n", "two\n"], ["ore\n", "two\n", "three\n"]))


def parse_options():
    parser = argparse.ArgumentParser(prog="tool")
    parser.add_argument("--count", type=int, help="how many")
    return parser.parse_args(["--count", "3"]), parser.format_help()


def unparse():
    return ast.unparse(ast.parse("def f(x, *, k=1): return [x + k for x in f'{x}']"))


@pytest.mark.parametrize("function", [compare_texts, parse_options, unparse])
def test_the_standard_library(function):
    modules = {"argparse", "ast", "contextlib", "difflib"}
    observer = Observer(
        calls.analyze(function, follow=lambda other: other.__globals__["__name__"] in modules)
    )
    observer.run(function)
    assert observer.checked > 0
    assert not observer.wrong
