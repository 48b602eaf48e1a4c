"""Random programs in which compiled work and breaks are mixed, and in which any change of order shows.

Run this file with two numbers to compare the programs of those seeds.
"""

import contextlib
import random
import sys
import warnings

import numpy as np

import plait
from conformance import conform
from harness import define

PRELUDE = """\
G = 1.0
def note(tag, value):
    print(tag, np.round(value, 6))
    return value
def bump(a):
    global G
    G += 1
    a[0] += 1
    return G
def pure(a, s):
    return a * 0.5 + s
def touch(a):
    a[1] -= 1
    return a[1]
class Box:
    pass
"""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.tags = 0

    def pick(self, *options):
        """One of the options, with `{A}` an array, `{S}` a scalar and `{C}` a condition."""
        return self.random.choice(options)

    def fill(self, template, depth):
        while "{" in template:
            start = template.index("{")
            part = getattr(
                self, {"A": "array", "S": "scalar", "C": "condition", "T": "tag"}[template[start + 1]]
            )
            template = template[:start] + part(depth - 1) + template[start + 3 :]
        return template

    def tag(self, _):
        self.tags += 1
        return str(self.tags)

    def array(self, depth):
        if depth <= 0:
            return self.pick("a", "b", "a", "b", "c", "box.v")
        options = ["({A} + {A})", "({A} * {S})", "np.minimum({A}, {S})", "note({T}, {A})", "pure({A}, {S})"]
        options += [
            "{A}[::-1]",
            "({A} if {C} else {A})",
            "({A} - 1).clip(-9, {S})",
            "np.maximum(*[{A}, {A}])",
        ]
        return self.fill(self.pick(*options, "a", "b"), depth)

    def scalar(self, depth):
        if depth <= 0:
            return self.pick("s", "t", "G", "2.0", "u", "s", "t")
        options = [
            "({S} - {S})",
            "{A}.max()",
            "note({T}, {S})",
            "bump(a)",
            "touch(b)",
            "{A}[n]",
            "(t := {S})",
        ]
        options += ["({S} or {S})", "len(str(n * 5))", "max([{S} for _ in range(2)])", "peek()", "a[0]"]
        template = self.pick(*options)
        return self.fill(template, 1 if "for" in template else depth)

    def condition(self, depth):
        return self.fill(
            self.pick("{S} > {S}", "({C} and {C})", "0 < {S} < {S}", "n % 2") if depth > 0 else "s > t", depth
        )

    def block(self, depth, in_loop):
        lines = []
        for _ in range(self.random.randint(1, 4)):
            lines += self.statement(depth, in_loop)
        return ["    " + line for line in lines]

    def statement(self, depth, in_loop):
        simple = [
            "a = {A}",
            "b = {A}",
            "c = {A}",
            "s = {S}",
            "u = {S}",
            "a += {A}",
            "b[1:] -= {S}",
            "b[n] += {S}",
        ]
        simple += [
            "s += {S}",
            "box.v = {A}",
            "box.v += {S}",
            "print(np.round({A}, 6))",
            "n += 1",
            "s, t = {S}, {S}",
        ]
        simple += ["G = {S}", "G += {S}", "if {C}: return {A}", "if {C}: del u"]
        simple += ["if {C}: break", "if {C}: continue"] * in_loop
        if depth == 0 or self.random.random() < 0.6:
            return [self.fill(self.pick(*simple), 3)]
        inner = depth - 1
        match self.pick("if", "for", "while", "try", "finally", "with"):
            case "if":
                return [
                    self.fill("if {C}:", 3),
                    *self.block(inner, in_loop),
                    "else:",
                    *self.block(inner, in_loop),
                ]
            case "for":
                return [
                    "for n in range(n % 3, 3):",
                    *self.block(inner, True),
                    "else:",
                    *self.block(0, in_loop),
                ]
            case "while":
                header = self.fill("while ({A}.min() < 1e6) & (fuel > 0):", 2)
                return [header, "    fuel -= 1", *self.block(inner, True)]
            case "try":
                handler = "except (IndexError, UnboundLocalError):"
                return ["try:", *self.block(inner, in_loop), handler, *self.block(0, in_loop)]
            case "finally":
                return ["try:", *self.block(inner, in_loop), "finally:", *self.block(0, False)]
        return ["with contextlib.suppress(IndexError):", *self.block(inner, in_loop)]

    def program(self):
        start = ["global G", "G, t, u, c, fuel, box = 1.0, 0.5, 0.25, a + b, 3, Box()", "box.v = b * 2"]
        start.append(self.pick("peek = lambda: s", "peek = float"))
        body = [
            *start,
            *(line for _ in range(4) for line in self.statement(2, False)),
            "return a, c, s, t, G, box",
        ]
        return PRELUDE + "def f(a, b, s, n):\n" + "".join(f"    {line}\n" for line in body)


def compare(seed):
    """Asserts that the first call of a program, and the later ones, do as the interpreter does."""
    source = Writer(seed).program()
    function = define(source, contextlib=contextlib)
    jitted = plait.jit(function)
    for n in (1, 1, 4):

        def arguments(n=n):
            return np.arange(6.0) / 4, np.arange(6.0)[::-1] - 2, 1.5, n

        with warnings.catch_warnings(action="error", category=plait.CompilerBugWarning):
            warnings.simplefilter("ignore", SyntaxWarning)
            want, got = conform.observe(function, arguments), conform.observe(jitted, arguments)
        fault = conform.difference(want, got, "case")
        assert fault is None, f"seed {seed}, n = {n}: {fault}\n{source.removeprefix(PRELUDE)}"


if __name__ == "__main__":
    for each in range(*map(int, sys.argv[1:])):
        try:
            compare(each)
        except AssertionError as error:
            print(error)
