"""plait.analysis.loops: random nests are run before and after each transformation that it allows."""

import ast
import collections
import copy
import itertools
import random
import textwrap

import numpy as np
import pytest

from plait.analysis import loops

SIZE = 24
COUNTERS = "ijk"
SIZES = [(0, 2), (1, 3), (3, 0), (4, 3)]


class Nests:
    """Writes nests that reuse a few names in every way."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def pick(self, *options):
        return self.random.choice(options)

    def bounds(self, level):
        """With `{0}`, `{1}` and so on for the outer variables."""
        plain = ("n", "n", "m", "3", "1, n", "n - 1, -1, -1", "0, n, 2", "-1, m", "K[0]")
        outer = f"{{{self.random.randrange(level)}}}" if level else None
        return self.pick(*plain, *((outer, f"{outer}, n", f"2 - {outer}") if outer else ()))

    def subscript(self, counters):
        i = self.pick(*counters)
        rare = (f"{i} - 1", f"2 * {i}", f"2 * {i} + 1", f"{i} + n", f"n - {i}", f"K[{i}]", "0", "t % 3")
        return self.pick(i, i, i, i, f"{i} + 1", f"{i} + {self.pick(*counters)}", self.pick(*rare))

    def element(self, counters):
        first, second = self.subscript(counters), self.subscript(counters)
        return self.pick(
            *(f"{name}[{first}]" for name in "PQR"), f"M[{first}, {second}]", f"N[{first}][{second}]"
        )

    def value(self, counters):
        element = self.element(counters)
        return self.pick(element, element, f"{element} * 3 + {self.pick(*counters, *counters, *'stij')}", "7")

    def statement(self, counters):
        value, target = self.value(counters), self.element(counters)
        match self.random.randrange(14):
            case 0:
                return f"t = {value}\n{target} = t + 1"
            case 1:
                return self.pick(f"s += {value}", f"s = max(s, {value})", f"s = {value} - s", f"t = {value}")
            case 2:
                return f"if {value} % 2:\n{textwrap.indent(self.statement(counters), ' ')}"
            case 3 | 4 if len(counters) < 3:
                return self.nest([self.bounds(len(counters))], counters)
            case 5 if self.random.random() < 0.4:
                return f"{self.pick(*'ijnm', f'K[{counters[0]}]')} = ({value}) % 3"
            case _:
                return f"{target} {self.pick('=', '=', '+=')} {value}"

    def nest(self, shape, counters=()):
        if not shape:
            return "\n".join(self.statement(counters) for _ in range(self.pick(1, 1, 2)))
        name = self.pick(*(name for name in COUNTERS if name not in counters or self.random.random() < 0.05))
        body = textwrap.indent(self.nest(shape[1:], (*counters, name)), " ")
        return f"for {name} in range({shape[0].format(*counters)}):\n{body}"

    def pair(self):
        shape = [self.bounds(level) for level in range(self.pick(1, 1, 2, 2, 3))]
        return self.nest(shape) + "\n" + self.nest(shape)


def run(statements, sizes, overlap=None):
    """The variables afterwards, or `None` if something raises. The arrays named in `overlap` share memory."""
    numbers = np.random.default_rng(0).integers(100, size=(4 + 2 * SIZE, SIZE))
    variables = {"M": numbers[4::2], "N": numbers[5::2], "K": numbers[3] % 4}
    variables |= dict(zip("PQR", numbers, strict=False)) | dict(
        zip("nmstijk", (*sizes, 5, 6, 1, 2, 0), strict=True)
    )
    if overlap:
        variables[overlap[0]] = variables[overlap[1]][1:]
    try:
        exec(compile(ast.Module(statements, []), "<nests>", "exec"), {"shuffled": shuffled}, variables)
    except IndexError:
        return None
    return {name: np.asarray(value).tolist() for name, value in variables.items()}


def shuffled(trips):
    return random.Random(len(trips)).sample(trips, len(trips))[::-1]


def overlaps_allowed_by(verdict):
    return [
        None,
        *(pair for pair in itertools.combinations("PQR", 2) if pair not in verdict.assumes_disjoint),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_merged_nests_do_the_same(seed):
    nests, merges = Nests(seed), collections.Counter()
    for _ in range(400):
        source = nests.pair()
        pair = ast.parse(source).body
        for depth in (1, 2, 3, None):
            if verdict := loops.can_merge(*pair, depth):
                merged = loops.merge(*pair, depth)
                merges[depth] += 1
                overlaps = overlaps_allowed_by(verdict)
                for sizes in SIZES:
                    overlap = nests.pick(*overlaps)
                    if before := run(pair, sizes, overlap):
                        assert run(merged, sizes, overlap) == before, (
                            f"{depth=} {sizes=} {overlap=}\n{source}"
                        )
    assert len(merges) == 4 and merges[1] > 80


@pytest.mark.parametrize("seed", range(4))
def test_parallel_iterations_may_be_permuted(seed):
    nests, parallel = Nests(seed), 0
    for _ in range(200):
        for loop in ast.parse(nests.pair()).body:
            if not (verdict := loops.is_parallel(loop)):
                continue
            parallel += 1
            permuted = copy.deepcopy(loop)
            permuted.iter = ast.parse(f"shuffled({ast.unparse(loop.iter)})", mode="eval").body
            for sizes in SIZES:
                overlap = nests.pick(*overlaps_allowed_by(verdict))
                if before := run([loop], sizes, overlap):
                    after = run([permuted], sizes, overlap)
                    # An iteration's own variables are left as the last one to run leaves them.
                    for name in (*"PQRMNK", *verdict.reductions):
                        assert after[name] == before[name], f"{sizes=} {overlap=}\n{ast.unparse(loop)}"
    assert parallel > 40


@pytest.mark.parametrize("seed", range(4))
def test_linear_subscripts_get_exact_answers(seed):
    draw = random.Random(seed)
    for _ in range(150):
        outer = draw.choice(["4", "1, 6, 2", "5, 0, -1"])
        inner = draw.choice(["3", "i", "i, 6", "6, i, -2"])
        written, read = (
            f"({draw.randint(-3, 7)} * i + {draw.randint(-3, 7)} * j + {draw.randint(36, 42)})"
            for _ in range(2)
        )
        header = f"for i in range({outer}):\n for j in range({inner}):\n  "
        pair = ast.parse(f"{header}Q[{written}] = 1\n{header}x = Q[{read}]").body
        trips = f"for a, i in enumerate(range({outer})) for b, j in enumerate(range({inner}))"
        points = eval(f"[(a, b, {written}, {read}) {trips}]")
        distances = [(q[0] - p[0], q[1] - p[1]) for p in points for q in points if p[2] == q[3]]
        constant = tuple(along[0] if len({*along}) == 1 else None for along in zip(*distances, strict=True))

        assert [each.distance for each in loops.dependences(*pair)] == ([constant] if distances else [])
        for depth in (1, 2):
            assert bool(loops.can_merge(*pair, depth)) == all(
                each[:depth] >= (0,) * depth for each in distances
            )
