"""What the kinds of program have in common."""

import random
import re


class Grammar:
    """Fills in templates, where `{X}` stands for what `make_X` gives.

    A subclass gives the lines of `function`, which defines `f`, and of the body of `inputs`.
    """

    DEEPEST = 2

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.depth = 0
        self.counters = []

    def program(self):
        inputs = ["def inputs(call):", *indented([*self.inputs(), "return locals()"])]
        return "\n".join([*self.function(), "", "", *inputs, ""])

    def chance(self, probability):
        return self.random.random() < probability

    def choose(self, *choices):
        return self.random.choice(choices)

    def pick(self, *templates):
        return re.sub(r"\{(\w+)\}", lambda hole: getattr(self, f"make_{hole[1]}")(), self.choose(*templates))

    def nested(self, leaves, branches):
        self.depth += 1
        text = self.pick(*(leaves if self.depth > self.random.randint(0, self.DEEPEST) else branches))
        self.depth -= 1
        return text

    def block(self, level, most=2):
        """Indented lines, from `statement`."""
        return indented(line for _ in range(self.random.randint(1, most)) for line in self.statement(level))

    def loop_body(self, counter, level, most=2):
        self.counters.append(counter)
        lines = self.block(level, most)
        self.counters.pop()
        return lines

    def make_c(self):
        return self.choose("<", ">", "<=", "!=", "==")

    def draw(self, shape, dtype, awkward=False):
        return f"draw({self.random.randrange(10)} + call, {shape}, '{dtype}'{', True' * awkward})"


def indented(lines):
    return ["    " + line for line in lines]
