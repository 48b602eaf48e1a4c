"""Views, updates, masks, loops, branches and closures, on arguments that may overlap."""

from fuzzer.kinds.grammar import Grammar, indented

VECTORS, MATRICES, SCALARS = ("a", "b", "c"), ("p", "q"), ("s", "t")
DTYPES = [["int64"]] * 3 + [
    ["float64"],
    ["float32", "float64"],
    ["int8", "int32", "int64"],
    ["uint8", "int16"],
]


class Views(Grammar):
    """Vectors have `n` elements and matrices `n` by `n`, so most programs run to their end."""

    def __init__(self, seed):
        super().__init__(seed)
        self.dtypes = self.choose(*DTYPES)
        self.has_floats = "float64" in self.dtypes
        self.has_closure = False

    def make_o(self):
        return self.choose("+", "+", "-", "*", *([] if self.has_floats else "^&|"))

    def make_J(self):
        return self.pick("({V} % n).astype(int)" if self.has_floats else "{V} % np.int64(n)")

    def make_I(self):
        counters = [f"{name}{tail}" for name in self.counters for tail in ("", " - 1", " // 2")]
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
                *["g({V})"] * 4 * self.has_closure,
                "np.minimum({V}, {V})",
                "np.where({V} {c} {V}, {V}, {S})",
                "np.roll({V}, {I})",
                "{V}[::-1]",
                "{V}[{J}]",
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
                "{M}[{J}]",
            ),
        )

    def simple_statement(self):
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
            "{v}[:] = +{V}",  # Without the sign, NumPy may overwrite a column while it reads it into a row.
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
            "{v}[{J}] = {V}",
            "{v}[{J}] += 1",
            "np.add({V}, {V}, out={v})",
            "np.add.at({v}, {J}, {V})",
        )

    def statement(self, level):
        if level > 2 or self.chance(0.75):
            return [self.simple_statement()]
        if self.chance(0.3):
            exits = ["return a, q, s", "raise ValueError", *["break", "continue"] * 2 * bool(self.counters)]
            return [self.pick("if {S} % 3 == 0: ") + self.choose(*exits)]
        if self.chance(0.4):
            lines = [self.pick("if {S} {c} {S}:"), *self.block(level + 1)]
        else:
            bounds = self.choose("min(n, 3)", "1, min(n, 4)", "k", "min(n, 3) - 1, -1, -1")
            lines = [f"for i{level} in range({bounds}):", *self.loop_body(f"i{level}", level + 1)]
        return [*lines, "else:", *self.block(level + 1, 1)] if self.chance(0.3) else lines

    def closure(self):
        effect = self.pick("pass", "s = {S}", "x[{I}] = {S}", "a = {V}")
        result = self.pick("x", "x {o} {V}", "x[::-1] {o} s")
        self.has_closure = True
        return ["def g(x):", *indented(["nonlocal a, s", effect, f"return {result}"])]

    def function(self):
        start = ["n = len(a)", "s = t = np.int64(1)", *(self.closure() if self.chance(0.2) else [])]
        results = ", ".join(self.random.sample(VECTORS + MATRICES + SCALARS, self.random.randint(1, 3)))
        return ["def f(a, b, c, p, q, k):", *indented(start), *self.block(0, 3), f"    return {results}"]

    def inputs(self):
        def draw(shape):
            return self.draw(shape, self.choose(*self.dtypes))

        sizes = self.choose(*[(5, 7), (19, 6), (37, 16)] * 2, (1, 1), (2, 2), (4, 4), (70, 9), (270, 17))
        layouts = ["a = " + draw("2 * n") + "[1::2]", "b = b[::-1]", "p = p.T"]
        overlaps = ["b = a", "b = a[::-1]", "c = p[0]", "c = q[:, -1]", "q = p.T", "q = p"]
        overlaps.append(f"w = {draw('n + 1')}; a = w[:-1]; b = w[1:]")
        return [
            f"n = {sizes}[call]",
            f"k = {self.random.randrange(min(*sizes, 3))}",
            *(f"{name} = {draw('n')}" for name in VECTORS),
            *(f"{name} = {draw('(n, n)')}" for name in MATRICES),
            *self.random.sample(layouts + overlaps, self.choose(0, 0, 1, 2, 3)),
        ]
