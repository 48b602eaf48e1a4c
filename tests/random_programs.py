"""Random programs of views, updates, masks, loops and branches, for comparing with NumPy.

They compute on integers, which wrap the same way in any order, so every result must match exactly.
Run this file with a range of seeds to search further than the tests do: `random_programs.py 1000 2000`.
"""

import random
import sys

import numpy as np

from harness import check_with, define

VECTORS, MATRICES, SCALARS = ("a", "b", "c"), ("p", "q"), ("s", "t")


class Generator:
    """Vectors have `n` elements and matrices `n` by `n`, so most programs run to their end."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.loops = []

    def pick(self, *choices):
        """Fills in one template: V is a vector, M a matrix, S a scalar and I an index; v and m are places."""
        template = self.random.choice(choices)
        return template.format_map(self)

    def __getitem__(self, key):
        return getattr(self, f"make_{key}")()

    def nested(self, leaves, branches):
        self.depth += 1
        text = self.pick(*(leaves if self.depth > self.random.randint(0, 3) else branches))
        self.depth -= 1
        return text

    def make_o(self):
        return self.pick("+", "+", "-", "*", "^", "&", "|")

    def make_c(self):
        return self.pick("<", ">", "<=", "!=", "==")

    def make_I(self):
        counters = [f"{name}{tail}" for name in self.loops for tail in ("", " - 1", " // 2")]
        return self.pick("0", "-1", "k", "n - 1", "n // 2", "-k", *counters, *counters)

    def make_cut(self):
        return self.pick("{I}:", ":{I}", "{I}:{I}", "::2", "::-1", "1:", "{I}::-1", "1:-1", "::k + 1")

    def make_v(self):
        name, matrix = self.random.choice(VECTORS), self.random.choice(MATRICES)
        return self.pick(name, name, name, f"{name}[::-1]", matrix + "[{I}]", matrix + "[:, {I}]")

    def make_m(self):
        name = self.random.choice(MATRICES)
        return self.pick(name, name, name, f"{name}.T", f"{name}[::-1]", f"{name}[:, ::-1]")

    def make_S(self):
        return self.nested(
            ("np.int64(3)", "np.int64({I})", *SCALARS, "{v}[{I}]", "{m}[{I}, {I}]"),
            (
                "({S} {o} {S})",
                "{V}.sum()",
                "{M}.max()",
                "{V}[{cut}].sum()",
                "{V}.argmax()",
                "{M}.argmin()",
                "({V} @ {V})",
                "{V}[{V} {c} {S}].sum()",
                "max({S}, {S})",
                "({S} if {S} {c} {S} else {S})",
            ),
        )

    def make_V(self):
        return self.nested(
            ("{v}", "{v}", "{v}", "np.arange(n)", "np.full(n, {S})"),
            (
                "({V} {o} {V})",
                "({V} {o} {V})",
                "({V} {o} {S})",
                "({V} {o} {V}[:1])",
                "({V} // 3)",
                "np.minimum({V}, {V})",
                "np.where({V} {c} {V}, {V}, {S})",
                "np.roll({V}, {I})",
                "{V}[::-1]",
                "{V}[{V} % n]",
                "{V}.cumsum()",
                "{V}.copy()",
                "{M}.sum(axis=0)",
                "{M}.min(axis=1)",
                "{M}.argmax(axis=0)",
                "{M}[{I}]",
                "({M} @ {V})",
                "({V} @ {M})",
                "np.diag({M}).copy()",
            ),
        )

    def make_M(self):
        return self.nested(
            ("{m}",),
            (
                "({M} {o} {M})",
                "({M} {o} {V})",
                "({M} {o} {V}[:, None])",
                "({M} {o} {S})",
                "np.outer({V}, {V})",
                "{M}.T",
                "np.roll({M}, {I}, axis=1)",
                "np.triu({M}).copy()",
                "np.where({M} {c} {V}, {M}, {M})",
                "{M}.cumsum(axis=0)",
                "({M} - {M}.max(axis=1, keepdims=True))",
                "{M}[{V} % n]",
            ),
        )

    def simple_statement(self):
        self.depth = 0
        a, b = self.random.sample(VECTORS, 2)
        p, s, cut = self.random.choice(MATRICES), self.random.choice(SCALARS), self.make_cut()
        return self.pick(
            a + " = {V}",
            a + " = {V}",
            p + " = {M}",
            s + " = {S}",
            s + " {o}= {S}",
            a + " {o}= {V}",
            p + " {o}= {M}",
            p + " {o}= {V}",
            f"{a}, {b} = {b}, {a}",
            "p, q = q, p",
            "{v}[:] = {V}",
            "{v}[1:] {o}= {V}[:-1]",
            "{v}[:-1] = {V}[1:] {o} {V}[:-1]",
            f"{{v}}[{cut}] {{o}}= {{V}}[{cut}]",
            "{v}[{cut}] = {S}",
            "{v}[{I}] {o}= {S}",
            "{m}[{I}, {I}] = {S}",
            "{m}[{I}] {o}= {V}",
            "{m}[1:, :-1] = {M}[:-1, 1:]",
            "{m}[...] = {M}",
            "{v}[{V} {c} {V}] {o}= {S}",
            "{m}[{M} {c} {V}] = {S}",
            "mask = {V} {c} {S}; {v}[mask] = {V}[mask] {o} {V}[mask]",
            "{v}[{V} % n] = {V}",
            "{v}[{V} % n] += 1",
            "np.add({V}, {V}, out={v})",
        )

    def block(self, indent, most):
        return [line for _ in range(self.random.randint(1, most)) for line in self.statement(indent)]

    def statement(self, indent):
        margin, roll = "    " * indent, self.random.random()
        self.depth = 1
        if indent > 3 or roll < 0.72:
            return [margin + self.simple_statement()]
        if roll < 0.8:
            exits = ["return a, q, s", *(["break", "continue"] * 2 if self.loops else [])]
            return [margin + self.pick("if {S} % 3 == 0: ") + self.random.choice(exits)]
        if roll < 0.9:
            lines = [margin + self.pick("if {S} {c} {S}:"), *self.block(indent + 1, 2)]
        else:
            bounds = self.pick("min(n, 3)", "1, min(n, 4)", "k", "min(n, 3) - 1, -1, -1")
            self.loops.append(f"i{indent}")
            lines = [f"{margin}for i{indent} in range({bounds}):", *self.block(indent + 1, 3)]
            self.loops.pop()
        return [*lines, margin + "else:", *self.block(indent + 1, 2)] if roll * 100 % 1 < 0.3 else lines

    def source(self):
        results = self.random.sample(VECTORS + MATRICES + SCALARS, self.random.randint(1, 4))
        body = ["    n = len(a)", "    s = t = np.int64(1)", *self.block(1, 7)]
        return "\n".join(["def f(a, b, c, p, q, k):", *body, f"    return {', '.join(results)}", ""])


def make_arguments(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([1, 2, 4, 5, 7, 19, 37, 70, 333]))
    a, b, c = (rng.integers(-9, 10, 2 * n + 1) for _ in VECTORS)
    p, q = (rng.integers(-9, 10, (n, n)) for _ in MATRICES)
    layouts = [
        (a[:n], b[:n], c[:n], p, q),
        (a[:n], b[:n], c[:n], p, q),
        (a[1::2], b[:n][::-1], c[:n], p.T, q),
        (a[:n], a[1 : n + 1], p[0], p, p.T),
    ]
    return *layouts[rng.integers(len(layouts))], int(rng.integers(0, min(n, 3)))


def check_seed(seed):
    source = Generator(seed).source()
    try:
        check_with(define(source), lambda: make_arguments(seed), exact=True)
    except AssertionError as error:
        raise AssertionError(f"seed {seed}, n = {len(make_arguments(seed)[0])}: {error}\n{source}") from None


if __name__ == "__main__":
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        try:
            check_seed(seed)
        except AssertionError as error:
            print(error, flush=True)
