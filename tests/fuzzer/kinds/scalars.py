"""Python's and NumPy's numbers, in variables whose types change along branches and loops."""

from fuzzer.kinds.grammar import Grammar, indented

INTS = ["0", "1", "-1", "2", "3", "-7", "63", "255", "2**31", "2**62", "-(2**63)"]
FLOATS = ["0.0", "-0.0", "0.5", "-2.5", "3.0", "0.1", "1e300", "math.inf", "math.nan"]
DTYPES = ["int64", "int64", "int32", "int8", "uint8", "uint64", "float32", "float64", "bool"]


class Scalars(Grammar):
    """N is a Python int, S a number of any type, and C a condition."""

    def make_N(self):
        return self.nested(
            ("i", "j", "i", "j", "len(a)", *INTS[:7], self.choose(*INTS), *self.counters * 3),
            (
                *("({N} + {N})", "({N} - {N})", "({N} * {N} % 1000003)", "({N} * {d})", "(-{N})", "(~{N})"),
                *("({N} // {d})", "({N} % {d})", "({N} // {N})", "({N} % {N})", "abs({N})"),
                *("({N} & {N})", "({N} | {N})", "({N} ^ {N})", "({N} >> {N} % 70)", "({N} << {N} % 9)"),
                *("min({N}, {N})", "max({N}, {N})", "({N} if {C} else {N})", "int({S})", "round({S})"),
                *("len(range({N} % 9, {N} % 7, {d}))", "len(a[{N}:{N}:{d}])", "math.floor({S})"),
            ),
        )

    def make_d(self):
        return self.choose("1", "2", "3", "8", "-1", "-2", "-5")

    def make_S(self):
        return self.nested(
            ("x", "y", "x", "y", "{N}", "{element}", self.choose(*FLOATS)),
            (
                *("({S} + {S})", "({S} - {S})", "({S} * {d})", "({S} * x)", "({S} / {S})", "abs({S})"),
                *("({S} // {S})", "({S} % {S})", "min({S}, {S})", "max({S}, {S})", "float({S})"),
                *("({S} if {C} else {S})", "({S} or {S})", "({S} and {S})", "({C})", "np.float32({S})"),
                *("np.minimum({S}, {S})", "math.sqrt(abs({S}))", "divmod({S}, {d})[1]", "{element}.item()"),
            ),
        )

    def make_element(self):
        return self.pick(
            "a[{N} % 5]", "a[{N} % 5]", "a[-1]", *(f"a[{name}]" for name in self.counters), "a[j]"
        )

    def make_C(self):
        return self.nested(
            ("{N} {c} {N}", "{S} {c} {S}"),
            ("{S} {c} {S}", "{N} {c} {N} {c} {N}", "(not {S})", "({C} and {C})", "({C} or {C})"),
        )

    def statement(self, level):
        if level >= 2 or self.chance(0.6):
            leaps = ["if {C}: break", "if {C}: continue"] * bool(self.counters)
            usual = ["i = {N}", "j = {N}", "i += {N}", "y = {S}", "y += {S}", "i, j = j, {N}"] * 2
            rare = ["{element} = {N}", "{element} += {d}", "if {C}: return {S}", "assert {C} or i"]
            return [self.pick(*usual, *rare, *leaps)]
        name = f"k{level}"
        match self.choose("if", "for", "for", "while"):
            case "if":
                return [self.pick("if {C}:"), *self.block(level + 1), "else:", *self.block(level + 1, 1)]
            case "for":
                bounds = self.pick("len(a)", "{N} % 6", "{N} % 5, {N} % 5, {d}", "len(a) - 1, -1, -1")
                return [f"for {name} in range({bounds}):", *self.loop_body(name, level + 1)]
        head = [f"{name} = 0", self.pick(f"while {name} < 4 and {{C}}:"), *indented([f"{name} += 1"])]
        return head + self.loop_body(name, level + 1)

    def function(self):
        return ["def f(a, i, j, x, y):", *self.block(0, 4), self.pick("    return i, j, y, {S}")]

    def inputs(self):
        def pair(values):
            return f"({self.choose(*values)}, {self.choose(*values)})[call]"

        def number():
            return self.choose(pair(INTS), pair(FLOATS), f"{self.draw(3, self.choose(*DTYPES), True)}[0]")

        array = self.draw(self.choose(5, 6, 9), self.choose(*DTYPES), self.chance(0.3))
        return [
            f"a = {array}",
            f"i = {pair(INTS)}",
            f"j = {pair(INTS[:5])}",
            f"x = {number()}",
            f"y = {number()}",
        ]
