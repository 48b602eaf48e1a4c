"""Compiled work mixed with breaks, such that any change of order shows."""

from fuzzer.kinds.grammar import Grammar, indented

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


class Breaks(Grammar):
    """A is an array, S a scalar, C a condition, and T a tag by which to tell what is printed."""

    DEEPEST = 3

    def make_T(self):
        return str(self.random.randrange(100))

    def make_A(self):
        work = ["({A} + {A})", "({A} * {S})", "np.minimum({A}, {S})", "({A} - 1).clip(-9, {S})", "{A}[::-1]"]
        calls = ["note({T}, {A})", "pure({A}, {S})", "np.maximum(*[{A}, {A}])"]
        return self.nested(("a", "b", "a", "b", "c", "box.v"), (*work, *calls, "({A} if {C} else {A})"))

    def make_s(self):
        return self.choose("s", "t", "G", "2.0", "u", "s", "t")

    def make_S(self):
        work = ["({S} - {S})", "{A}.max()", "{A}[n]", "a[0]", "(t := {S})", "({S} or {S})"]
        calls = ["note({T}, {S})", "bump(a)", "touch(b)", "peek()", "len(str(n * 5))"]
        return self.nested(["{s}"], (*work, *calls, "max([{s} for _ in range(2)])"))

    def make_C(self):
        return self.nested(["s > t"], ("{S} > {S}", "({C} and {C})", "0 < {S} < {S}", "n % 2"))

    def simple(self, in_loop):
        return self.pick(
            *("a = {A}", "b = {A}", "c = {A}", "s = {S}", "u = {S}", "s, t = {S}, {S}", "n += 1"),
            *("a += {A}", "b[1:] -= {S}", "b[n] += {S}", "s += {S}", "box.v = {A}", "box.v += {S}"),
            *("print(np.round({A}, 6))", "G = {S}", "G += {S}", "if {C}: return {A}", "if {C}: del u"),
            *["if {C}: break", "if {C}: continue"] * in_loop,
        )

    def statement(self, level):
        if level >= 2 or self.chance(0.6):
            return [self.simple(bool(self.counters))]
        inner = level + 1
        match self.choose("if", "for", "while", "try", "finally", "with"):
            case "if":
                return [self.pick("if {C}:"), *self.block(inner), "else:", *self.block(inner)]
            case "for":
                return ["for n in range(n % 3, 3):", *self.loop_body("n", inner, 3), "else:", *self.block(2)]
            case "while":
                header = self.pick("while ({A}.min() < 1e6) & (fuel > 0):")
                return [header, "    fuel -= 1", *self.loop_body("fuel", inner, 3)]
            case "try":
                return ["try:", *self.block(inner, 3), "except (IndexError, NameError):", *self.block(2)]
            case "finally":
                return ["try:", *self.block(inner, 3), "finally:", *indented([self.simple(False)])]
        return ["with contextlib.suppress(IndexError):", *self.block(inner, 3)]

    def function(self):
        start = ["global G", "G, t, u, c, fuel, box = 1.0, 0.5, 0.25, a + b, 3, Box()", "box.v = b * 2"]
        start.append(self.choose("peek = lambda: s", "peek = float"))
        body = [*indented(start), *self.block(0, 2), *self.block(0, 2), "    return a, c, s, t, G, box"]
        return [PRELUDE, "def f(a, b, s, n):", *body]

    def inputs(self):
        return ["a = np.arange(6.0) / 4", "b = np.arange(6.0)[::-1] - 2", "s = 1.5", "n = (1, 4)[call]"]
