"""Python loops over elements, some of whose trips depend on each other, wrap, or raise."""

from fuzzer.kinds.grammar import Grammar, indented


class Loops(Grammar):
    """The arrays are large enough for vectors and threads."""

    def subscript(self, usual):
        if usual not in self.counters:
            return self.choose("0", "k", "-1", "2")
        if self.chance(0.85):
            return usual
        other = self.choose(*self.counters)
        return self.choose(
            f"{usual} - 1", f"{usual} + 1", f"{usual} + k", f"{usual} // 2", f"-{usual}", other, "k"
        )

    def element(self, *arrays):
        name = self.choose(*arrays)
        if name in "vw":
            return f"{name}[{self.subscript('i')}]"
        return f"{name}[{self.subscript('i')}, {self.subscript('j')}]"

    def number(self, depth=2):
        if depth == 0:
            return self.choose(
                *[self.element("a", "a", "b", "z", "v", "w")] * 4, "0.5", self.choose(*self.counters)
            )
        x, y = self.number(depth - 1), self.number(self.random.randrange(depth))
        usual = [
            f"({x} + {y})",
            f"({x} - {y})",
            f"{x} * 0.25",
            f"abs({x})",
            f"({x} if {self.test()} else {y})",
        ]
        return self.choose(*usual * 3, f"math.sqrt({x} + 2)", f"1 / float({x} + 3)", f"max({x}, {y})")

    def test(self):
        return self.choose(f"{self.number(0)} > 0.3", f"{self.choose(*self.counters)} % 3", "i > k")

    def statement(self):
        target = self.element("b", "z") if "j" in self.counters else self.element("w", "w", "b")
        store = f"{target} {self.choose('=', '=', '+=')} {self.number()}"
        rare = [
            [f"if {self.test()}:", f"    {store}"],
            [f"if {self.test()}:", "    continue"],
            [f"if {self.test()}:", "    count += 1"],
            [
                f"t = {self.number()}",
                "for _ in range(3):",
                f"    t = t * 0.5 + {self.number(0)}",
                f"{target} = t",
            ],
            [f"z[i] = a[{self.subscript('i')}] * {self.number(0)}"],
        ]
        return self.choose(*[[store]] * 6, *rare)

    def loop(self, counter, extent):
        triangle = "i + 1" if self.counters else extent
        bounds = self.choose(
            extent, extent, f"1, {extent} - 1", f"{extent} - 2, 0, -1", f"k, {extent}, 2", triangle
        )
        self.counters.append(counter)
        nests = counter == "i" and self.chance(0.8)
        count = self.choose(0, 0, 0, 1) if nests else self.choose(1, 1, 2, 3)
        body = [line for _ in range(count) for line in self.statement()]
        if nests:
            body += self.loop("j", "m")
        self.counters.pop()
        return [f"for {counter} in range({bounds}):", *indented(body)]

    def function(self):
        start = ["(n, m), count = a.shape, 0", "z, w = np.zeros(a.shape), np.ones(n)"]
        return ["def f(a, b, v, k):", *indented([*start, *self.loop("i", "n"), "return z, w, count"])]

    def inputs(self):
        return [
            f"shape = ({self.choose((150, 130), (135, 140), (33, 40))}, (9, 11))[call]",
            f"k = {self.choose(0, 1, 1, -1, 5)}",
            *(f"{name} = {self.draw('shape', 'float64')} / 8" for name in "ab"),
            "v = a[:, 1].copy()",
            *self.choose([], [], [], ["a = b"], ["v = b[:, 0]"]),
        ]
