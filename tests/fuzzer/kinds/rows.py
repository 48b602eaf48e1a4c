"""Statements on matrices of which most, but not all, keep to their rows, so that they merge in bands."""

from fuzzer.kinds.grammar import Grammar, indented

SIZE = 260


class Rows(Grammar):
    def __init__(self, seed):
        super().__init__(seed)
        self.matrices = ["a", "b"]

    def matrix(self):
        name = self.choose(*self.matrices, self.matrices[-1])
        return self.choose(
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
        return self.choose(*by_rows * 3, *across, f"{x} + {y}[k:]", f"{x} + {y}[k]")

    def update(self):
        target = self.choose(*self.matrices[1:])
        return self.choose(
            [f"{target} += {self.value()}"],
            [f"{target}[:] = {self.value()}"],
            [f"{target}[:, k] -= {self.matrix()}.sum(axis=1)"],
            [f"{target}[1:] += {self.matrix()}[:-1]"],
            ["for j in range(1, 9):", f"    {target}[:, j] += {self.matrix()}[:, j - 1 + k]"],
        )

    def statement(self, _):
        if self.chance(0.5):
            name, value = f"t{len(self.matrices)}", self.value()
            self.matrices.append(name)
            return [f"{name} = {value}"]
        if self.chance(0.6):
            return self.update()
        header = self.choose("for step in range(k + 2):", "for step in range(6):", "if k:", "if v[0] > 0:")
        return [header, *indented(self.update() + self.update())]

    def function(self):
        body = self.block(0, 1) + self.block(0, 3)
        results = f"{self.choose(*self.matrices)}.sum(axis=1), {self.choose('0', *self.matrices)}"
        return ["def f(a, b, v, k):", *body, f"    return {results}"]

    def inputs(self):
        order = self.choose("", "", "", ".T")
        return [
            f"n = ({SIZE}, 12)[call]",
            f"k = {self.choose(0, 0, 0, 1, '(1, n - 1)[call]', 'n')}",
            *(f"{name} = {self.draw('(n, n)', 'int64')}{order}" for name in "ab"),
            "v = a[0].copy()",
            *self.choose(*[[]] * 4, ["a = b"], ["v = b[3]"]),
        ]
