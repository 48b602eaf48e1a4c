"""Random loops and runs of array statements, on arrays large enough to be vectorised, threaded and banded."""

import random

import numpy as np


class Loops:
    """Python loops over elements, some of whose trips depend on each other, wrap, or raise."""

    ROWS, COLUMNS = 150, 130

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.counters = []

    def pick(self, *choices):
        return self.random.choice(choices)

    def subscript(self, usual):
        if usual not in self.counters:
            return self.pick("0", "k", "-1", "2")
        if self.random.random() < 0.85:
            return usual
        other = self.pick(*self.counters)
        return self.pick(
            f"{usual} - 1", f"{usual} + 1", f"{usual} + k", f"{usual} // 2", f"-{usual}", other, "k"
        )

    def element(self, *arrays):
        name = self.pick(*arrays)
        if name in "vw":
            return f"{name}[{self.subscript('i')}]"
        return f"{name}[{self.subscript('i')}, {self.subscript('j')}]"

    def number(self, depth=2):
        if depth == 0:
            return self.pick(
                *[self.element("a", "a", "b", "z", "v", "w")] * 4, "0.5", self.pick(*self.counters)
            )
        x, y = self.number(depth - 1), self.number(self.random.randrange(depth))
        usual = [
            f"({x} + {y})",
            f"({x} - {y})",
            f"{x} * 0.25",
            f"abs({x})",
            f"({x} if {self.test()} else {y})",
        ]
        return self.pick(*usual * 3, f"math.sqrt({x} + 0.9999)", f"1 / float({x} + 3)", f"max({x}, {y})")

    def test(self):
        return self.pick(f"{self.number(0)} > 0.3", f"{self.pick(*self.counters)} % 3", "i > k")

    def statement(self, indent):
        target = self.element("b", "z") if "j" in self.counters else self.element("w", "w", "b")
        store = f"{target} {self.pick('=', '=', '+=')} {self.number()}"
        rare = [
            [f"if {self.test()}:", f" {store}"],
            [f"if {self.test()}:", " continue"],
            [f"if {self.test()}:", " count += 1"],
            [
                f"t = {self.number()}",
                "for _ in range(3):",
                f" t = t * 0.5 + {self.number(0)}",
                f"{target} = t",
            ],
            [f"z[i] = a[{self.subscript('i')}] * {self.number(0)}"],
        ]
        return [" " * indent + line for line in self.pick(*[[store]] * 6, *rare)]

    def loop(self, counter, extent, indent):
        bounds = self.pick(
            extent, extent, f"1, {extent} - 1", f"{extent} - 2, 0, -1", f"k, {extent}, 2", "i + 1"
        )
        lines = [
            " " * indent
            + f"for {counter} in range({extent if bounds == 'i + 1' and indent == 1 else bounds}):"
        ]
        self.counters.append(counter)
        nests = counter == "i" and self.random.random() < 0.8
        for _ in range(self.pick(0, 0, 0, 1) if nests else self.pick(1, 1, 2, 3)):
            lines += self.statement(indent + 1)
        if nests:
            lines += self.loop("j", "m", indent + 1)
        self.counters.pop()
        return lines

    def source(self):
        head = ["def f(a, b, v, k):", " (n, m), count = a.shape, 0", " z, w = np.zeros(a.shape), np.ones(n)"]
        return "\n".join([*head, *self.loop("i", "n", 1), " return z, w, count"])

    def arguments(self):
        rng = np.random.default_rng(0)
        a, b = rng.uniform(-1, 1, (2, self.ROWS, self.COLUMNS))
        sharing, k = self.pick(None, None, None, "same", "column"), self.pick(0, 1, 1, -1, 5)

        def make():
            own = b.copy()
            return (
                own if sharing == "same" else a,
                own,
                own[:, 0] if sharing == "column" else a[:, 1].copy(),
                k,
            )

        return make


class Rows:
    """Array statements of which most, but not all, keep to their rows. All are exact in integers."""

    SIZE = 260

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.matrices = ["a", "b"]

    def pick(self, *choices):
        return self.random.choice(choices)

    def matrix(self):
        name = self.pick(*self.matrices, self.matrices[-1])
        return self.pick(
            *[name] * 12, f"{name}.T", f"{name}[::-1]", f"{name}[:, ::-1]", f"np.roll({name}, 1, 0)"
        )

    def value(self):
        x, y = self.matrix(), self.matrix()
        by_rows = [
            f"{x} - {y}.max(axis=1, keepdims=True)",
            f"{x} ^ {y}.sum(axis=1)[:, None]",
            f"np.cumsum({x}, axis=1) + {y}",
            f"{x} * 3 + {y} % 7",
            f"np.where({x} > {y}, v, {y}[:, :1])",
            f"{x}.copy()",
        ]
        across = [f"{x} + {y}.min(axis=0)", f"np.cumsum({x}, axis=0)", f"{x} + {y}[k, k]", f"{x} - {y}.sum()"]
        return self.pick(*by_rows * 3, *across, f"{x} + {y}[k:]", f"{x} + {y}[k]")

    def update(self):
        target = self.pick(*self.matrices[1:])
        return self.pick(
            [f"{target} += {self.value()}"],
            [f"{target}[:] = {self.value()}"],
            [f"{target}[:, k] -= {self.matrix()}.sum(axis=1)"],
            [f"{target}[1:] += {self.matrix()}[:-1]"],
            ["for j in range(1, 9):", f" {target}[:, j] += {self.matrix()}[:, j - 1 + k]"],
        )

    def statement(self):
        if self.random.random() < 0.5:
            name, value = f"t{len(self.matrices)}", self.value()
            self.matrices.append(name)
            return [f"{name} = {value}"]
        if self.random.random() < 0.6:
            return self.update()
        header = self.pick("for step in range(k + 2):", "for step in range(6):", "if k:", "if v[0] > 0:")
        return [header, *(" " + line for line in self.update() + self.update())]

    def source(self):
        lines = [line for _ in range(self.random.randint(2, 6)) for line in self.statement()]
        results = f"{self.pick(*self.matrices)}.sum(axis=1), {self.pick('0', *self.matrices)}"
        return "\n ".join(["def f(a, b, v, k):", *lines, f"return {results}"])

    def arguments(self):
        a, b = np.random.default_rng(0).integers(-99, 99, (2, self.SIZE, self.SIZE))
        sharing, k = self.pick(*[None] * 4, "same", "row"), self.pick(0, 0, 0, 1, self.SIZE - 1, self.SIZE)
        order = self.pick("C", "C", "C", "F")

        def make():
            own = b.copy(order)
            return own if sharing == "same" else a.copy(order), own, own[3] if sharing == "row" else a[0], k

        return make
