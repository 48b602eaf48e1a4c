"""Chains of NumPy's routines and updates, on arrays of any dtype, rank and layout.

Each line is run as it is written, and most that raise are dropped, so the grammar needs no rules of shape.
"""

import numpy as np

from fuzzer.kinds.grammar import Grammar, indented
from fuzzer.kinds.rehearsal import Rehearsal

INTEGERS = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
DTYPES = [*INTEGERS, *["int64", "float32", "float64"] * 3, "complex64", "complex128"]
SMALL_SHAPES = [
    (0,),
    (1,),
    (3,),
    (7,),
    (33,),
    (0, 3),
    (1, 5),
    (3, 3),
    (5, 2),
    (6, 6),
    (7, 9),
    (2, 3, 4),
    (5, 5, 5),
]
# Past the sizes from which threads share a loop, or a device takes tiles, rows, blocks of a scan or scatters.
LARGE_SHAPES = [(1100,), (4200,), (70001,), (17, 17), (33, 18), (5, 300), (300, 3), (260, 260), (3, 17, 17)]

ELEMENTWISE = [
    *["({A} {o} {A})"] * 8,
    *["({A} {o} {S})", "({S} {o} {A})", "({A} {c} {A})", "np.where({B}, {A}, {S})"] * 2,
    *("np.where({B}, {A}, {A})", "np.{binary}({A}, {A})", "np.{binary}({A}, {S})", "(-{A})", "(~{A})"),
    *("np.{unary}({A})", "np.{unary}({A})", "np.clip({A}, {n}, {S})", "({A} / 4)", "({A} ** 2)"),
    *("({A} + 0).astype(np.{wide})", "{integers}.astype(np.{dtype})", "{integers}.astype(np.{dtype})"),
    *("np.select([{B}, {B}], [{A}, {A}], {n})", "np.isin({A}, {A}.ravel()[:5])", "{A}.copy()"),
]
VIEWS = [
    *["{A}[{key}]"] * 6,
    *(
        "{A}.T",
        "{A}.T",
        "{A}.ravel()",
        "{A}.reshape(-1, {m})",
        "{A}.reshape({m}, -1)",
        "{A}.real",
        "{A}.imag",
    ),
    *("np.flip({A}, {axis})", "np.swapaxes({A}, 0, -1)", "np.diagonal({A}, {n})", "np.squeeze({A})"),
    *("np.broadcast_to({A}, {a}.shape)", "np.lib.stride_tricks.sliding_window_view({A}, {m}, {axis})"),
]
REARRANGEMENTS = [
    *("np.roll({A}, {n}, {axis})", "np.roll({A}, k)", "np.concatenate(({A}, {A}), {axis})", "{A}.flatten()"),
    *(
        "np.stack(({A}, {A}), {axis})",
        "np.repeat({A}, {m}, {axis})",
        "np.tile({A}, {m})",
        "np.triu({A}, {n})",
    ),
    *("np.pad({A}, {m}, '{mode}')", "np.diff({A}, axis={axis})", "np.delete({A}, {n}, {axis})"),
    *("np.append({A}, {S})", "np.sort({integers}, {axis})", "np.repeat({A}.ravel(), {J}.ravel() % 3)"),
    *("{A}[{B}]", "{A}[{B}]", "{a}[{J}]", "{a}[{J}]", "np.take({A}, {J}, {axis}, mode='wrap')"),
    *("np.take_along_axis({a}, {J} % 2, {axis})", "np.nonzero({B})[-1]", "np.argwhere({B})"),
    *(
        "np.zeros_like({A})",
        "np.full({a}.shape, {S})",
        "np.arange({a}.shape[-1])",
        "np.eye({m}, {a}.shape[-1])",
    ),
]
REDUCTIONS = [
    *["{A}.{total}(axis={axis})"] * 4,
    *["{A}.{total}()", "{A}.{total}(axis={axis}, keepdims=True)", "np.cumsum({A}, {axis})", "({A} @ {A})"]
    * 2,
    *("{A}.sum(axis=(0, -1))", "{A}.sum({axis}, where={B})", "{A}.max({axis}, initial={n})", "{A}.cumsum()"),
    *(
        "np.{ufunc}.accumulate({A}, {axis})",
        "np.{ufunc}.reduce({A}, {axis})",
        "np.{ufunc}.outer({A}, {A}[:3])",
    ),
    *("np.count_nonzero({A}, {axis})", "np.nan{total}({A}, {axis})", "{integers}.prod({axis})"),
    *("({A} @ {A}.T)", "({A}.T @ {A})", "np.dot({A}, {A})", "np.trace({A})", "{A}.mean({axis})"),
    *(
        "np.einsum('{subscripts}', {A}, {A})",
        "np.convolve({A}, {A}[:{m}], 'same')",
        "np.bincount({J}.ravel())",
    ),
    *(
        "np.bincount({J}, {A})",
        "np.searchsorted(np.arange(-4, 5), {A}.real)",
        "np.add.reduceat({A}, [0, {m}])",
    ),
]
# The copies and the ravels keep clear of the slips of NumPy that docs/differences.md lists.
UPDATES = [
    *["{a} {o}= {A}", "{a}[{key}] {o}= {A}", "{a}[{key}] = {A}.copy()", "{a}[{B}] = {S}", "{a}[{J}] = {A}"]
    * 2,
    *("{a} {o}= {S}", "{a}[{key}] = {S}", "{a}[...] = {A}[::-1]", "{a}[{B}] {o}= {S}", "{a}[{J}] {o}= {S}"),
    *("{a}[1:] {o}= {A}[:-1]", "{a}[..., :-1] = {A}[..., 1:]", "{a}[1:-1] = {a}[2:] + {a}[:-2]"),
    *(
        "np.{ufunc}.at({a}, {J}.ravel(), {A}.ravel())",
        "np.{ufunc}.at({a}, {J}, {S})",
        "np.copyto({a}, {A}.copy(), where={B})",
    ),
    *("np.{ufunc}({A}, {A}, out={a})", "np.{ufunc}({A}, {S}, out={a}, where={B})", "{a}.fill({n})"),
    *("np.putmask({a}, {B}, {A})", "np.fill_diagonal({a}, {n})", "np.cumsum({A}, {axis}, out={a})"),
]
WORDS = {
    "o": "+ + + - - * * // % & | ^ >> <<",
    "n": "0 1 -1 2 -3 5 k k",
    "m": "1 2 3 3",
    "axis": "0 0 -1 -1 1",
    "unary": "abs sign square floor ceil rint trunc isnan isfinite logical_not conj sqrt bitwise_count",
    "binary": "minimum maximum fmin fmax fmod logical_and logical_xor gcd divide",
    "ufunc": "add add add subtract maximum minimum bitwise_xor bitwise_or logical_and",
    "total": "sum sum sum max min argmax argmin any all",
    "dtype": " ".join(DTYPES),
    "wide": "bool float32 float64 complex128",
    "mode": "constant edge wrap reflect",
    "subscripts": "ij,ij->i ij,kj->ik ij,ik->jk ...i,...i i,i ij,j bij,bjk->bik",
    "cut": ": : 1: :-1 ::-1 ::2 1:-1 k: :k :3 k::-2 0 -1 k None ...",
}


class Routines(Grammar):
    """A is an array, a a variable that holds one, B a mask, J subscripts, and S a number."""

    def __init__(self, seed):
        super().__init__(seed)
        self.names = ["a", "b", "c"]
        self.setup = self.arguments()
        self.rehearsal = Rehearsal(self.setup)

    def __getattr__(self, name):
        words = WORDS[name.removeprefix("make_")].split()
        return lambda: self.choose(*words)

    def make_a(self):
        return self.choose(*self.names, self.names[-1])

    def make_A(self):
        return self.nested(["{a}"], ["{a}", "{value}"])

    def make_value(self):
        return self.pick(
            *self.choose(ELEMENTWISE, ELEMENTWISE, VIEWS, REARRANGEMENTS, REDUCTIONS, REDUCTIONS)
        )

    def make_integers(self):
        """Since a float that does not fit an integer dtype may be cast to anything."""
        names = [name for name in self.names if np.asarray(self.rehearsal.values[name]).dtype.kind in "biu"]
        return self.pick(*names * 2, "({B})")

    def make_B(self):
        return self.pick("{A} {c} {n}", "{A} {c} {a}", "{A} % 3 == 1")

    def make_J(self):
        return self.pick("({integers} % np.int16(len({a})))", "({integers} % 3)", "np.arange(len({a}))[::-1]")

    def make_S(self):
        return self.pick(
            "{n}", "{n}", "{n}", "0.5", "True", "300", "np.{dtype}(3)", "{a}.flat[0]", "{A}.max()"
        )

    def make_key(self):
        return self.pick("{cut}", "{cut}", "{cut}, {cut}", "..., {cut}")

    def statement(self, level):
        for _ in range(30):
            name = self.make_a() if level else f"v{len(self.names)}"
            is_update = self.chance(0.6 if level else 0.3)
            line = self.pick(*UPDATES) if is_update else f"{name} = {self.make_value()}"
            error = self.rehearsal.run(line)
            if error is None:
                self.names += [name] * (not is_update and not level)
            if error is None or (
                isinstance(error, IndexError | ValueError | TypeError) and self.chance(0.01)
            ):
                return [line]
        return ["pass"]

    def function(self):
        body = self.block(0, 3)
        if self.chance(0.25):
            head = self.pick("for _ in range(3):", "for k in range(k + 1):", "if {A}.any():", "if k:")
            body += indented([head, *self.block(1)])
        unread = [name for name in self.names[3:] if "".join(body).count(name) == 1]
        results = dict.fromkeys([*unread, self.make_a()])
        return ["def f(a, b, c, k):", *body, f"    return {', '.join(results)}"]

    def arguments(self):
        shape = self.choose(*(LARGE_SHAPES if self.chance(0.3) else SMALL_SHAPES))
        # Extents of at most 4 are compiled in, so only the others change between the calls.
        other = tuple(extent if extent <= 4 else extent % 7 + 5 for extent in shape)
        dtypes, awkward = self.random.sample(DTYPES, self.choose(1, 2, 3)), self.chance(0.25)

        def draw(shape):
            return self.draw(shape, self.choose(*dtypes), awkward)

        whole, doubled = draw("shape"), draw("(*shape, 2)")
        return [
            f"shape = ({shape}, {other})[call]",
            f"k = ({self.choose(0, 1, 2)}, {self.choose(0, 1, 2, -1)})[call]",
            "a = " + self.choose(*[draw("shape")] * 5, draw("shape[::-1]") + ".T", doubled + "[..., 0]"),
            "b = " + self.choose(*[whole] * 5, whole + "[::-1]", "a", "a[::-1]", "a[...]"),
            "c = "
            + self.choose(draw("shape"), draw("shape[-1]"), draw("shape[-1]"), draw("shape[0]"), "a[1:]"),
        ]

    def inputs(self):
        return self.setup
