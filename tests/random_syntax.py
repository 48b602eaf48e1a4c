"""Random functions that nest every construct which the bytecode reader covers, whatever their types."""

import random
import re

NAMES = ["a", "b", "c", "x", "y"]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.may_bind = True

    def fill(self, template, depth):
        """`E` is an expression, `T` a test, `N` a name, `L` a target and `C` a comprehension's clauses."""
        parts = {"E": self.expression, "T": self.test, "N": self.name, "L": self.target, "C": self.clauses}
        return re.sub(r"\b[ETNLC]\b", lambda found: parts[found[0]](depth - 1), template)

    def name(self, _):
        return self.random.choice(NAMES)

    def target(self, depth):
        nested = ["N", "N", "g.p", "N[E]", "N[E:E]", "(L, L)", "(N, *N)"]
        return self.fill(self.random.choice(nested if depth > 0 else ["N"]), depth)

    def clauses(self, depth):
        first = self.random.choice(["for N in g(E)", "for N, N in g(E)"])
        more = self.random.choices([" if T", " for N in g(E)", " for N in [E]"], k=self.random.randrange(3))
        return self.fill(first + "".join(more), depth)

    def test(self, depth):
        forms = [
            "E",
            "E",
            "(T and T)",
            "(T or T)",
            "(not T)",
            "(T if T else T)",
            "(g(E) < E <= E)",
            "g.p is None",
        ]
        return self.fill(self.random.choice(forms), depth) if depth > 0 else f"g({self.random.randrange(99)})"

    def expression(self, depth):
        if depth <= 0:
            return self.random.choice([*NAMES, *NAMES, "g.q", "g()", "1", "None"])
        plain = [
            "N",
            "g(E)",
            "(N + E)",
            "(-E)",
            "g(E, k=E)",
            "g(*N, E, **{'k': E})",
            "N[E]",
            "N[E:, ::E]",
            "N.m(E)",
        ]
        displays = ["(E, E)", "[E, *N]", "{'k': E, 'j': E}", "f'{N!r:>9} {N:{N}}'", "(E in g)"]
        choices = ["(E and E)", "(E or E)", "(E if T else E)", "(not E)", "(N < E < N)", "(T)"]
        scopes = ["[E C]", "g(E C)", "{N: E C}", "g(lambda z=E: E)", "all(T C)"]
        form = self.random.choice(
            [*plain, *displays, *choices, *choices, *scopes, *["(N := E)"] * self.may_bind]
        )
        outer, self.may_bind = self.may_bind, self.may_bind and form not in scopes
        text = self.fill(form, depth)
        self.may_bind = outer
        return text

    def block(self, depth, in_loop):
        lines = [line for _ in range(self.random.randint(1, 3)) for line in self.statement(depth, in_loop)]
        if self.random.random() < 0.35:
            jumps = ["return E", "return", "raise g(E)", *["break", "continue"] * (3 * in_loop)]
            lines.append(self.fill(self.random.choice(jumps), self.random.randrange(1, 4)))
        return ["    " + line for line in lines]

    def statement(self, depth, in_loop):
        size = self.random.randrange(1, 5)
        if depth <= 0 or self.random.random() < 0.5:
            simple = [
                "L = E",
                "N = E",
                "E",
                "g(E)",
                "L = L = E",
                "L, L = E, E",
                "N, N, L = E, E, E",
                "N += E",
            ]
            rare = [
                "g.p *= E",
                "N[E] -= E",
                "N[E:E] += E",
                "assert T",
                "assert T, E",
                "del N[E], g.p",
                "pass",
            ]
            return [self.fill(self.random.choice(simple * 2 + rare), size)]
        head = self.random.choice(
            ["if T:"] * 4 + ["while T:", "while 1:", "for L in g(E):", "for N in N:", "def"]
        )
        if head == "def":
            return [
                "@g",
                self.fill("def h(z, *, k=E):", size),
                "    nonlocal a",
                *self.block(depth - 1, False),
            ]
        lines = [self.fill(head, size), *["    g()"] * (head == "while 1:")]
        lines += self.block(depth - 1, in_loop or head != "if T:")
        while head == "if T:" and self.random.random() < 0.2:
            lines += [self.fill("elif T:", size), *self.block(depth - 1, in_loop)]
        if self.random.random() < 0.35:
            lines += ["else:", *self.block(depth - 1, in_loop)]
        return lines


def function(seed):
    return "\n".join([f"def f({', '.join(NAMES)}):", *Writer(seed).block(seed % 4, False)])
