"""Random programs of lists, records, dicts, closures and recursion, for comparing with CPython.

Everything may alias everything else of its type, among the arguments too. Numbers stay small integers, so
every result must match exactly.
Run this file with a range of seeds to search further than the tests do: `random_objects.py 1000 2000`.
"""

import random
import sys

import numpy as np

import plait
from harness import define

PARAMETERS = "s, t, a, b, u, v, p, q, d, e, rows, arrays, nodes"


class Node:
    def __init__(self, number, array, items, link=None):
        self.number, self.array, self.items = number, array, items
        self.link = self if link is None else link

    def bump(self, by):
        self.number = (self.number + by) % 97
        self.array += 1
        return self.link

    @property
    def last(self):
        return self.items[-1]


class Generator:
    """No list is ever empty and arrays have one length, so most programs run to their end."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.depth = 0
        self.loops = []
        self.callees = []

    def pick(self, *choices):
        """Fills in one template: S is a number, A an array, L a list, R a record, D a dict, C a condition."""
        return self.random.choice(choices).format_map(self)

    def __getitem__(self, key):
        return getattr(self, f"make_{key}")()

    def nested(self, leaves, branches):
        self.depth += 1
        text = self.pick(*(leaves if self.depth > self.random.randint(0, 2) else branches))
        self.depth -= 1
        return text

    def calls(self, kind):
        return [call for returned, call in self.callees if returned == kind] * 3

    def make_I(self):
        return self.pick("0", "-1", *(f"-({name} % 2)" for name in self.loops), "-(s % 2)")

    def make_C(self):
        return self.pick("{S} % 2", "{S} < {S}", "{L} is {L}", "{R} is {R}", "{A} is {A}", "'x' in {D}")

    def make_S(self):
        return self.nested(
            ("s", "t", "1", "2", "p.number", "u[0]", "len(v)", *self.loops),
            (
                "({S} + {S}) % 97",
                "{L}[{I}]",
                "len({L})",
                "{R}.number",
                "{R}.last",
                "{D}['n']",
                "sum({L}) % 97",
                "int({A}[{I}] % 97)",
                "int({A}.sum() % 97)",
                "{D}.get('x', {S})",
                *self.calls("S"),
            ),
        )

    def make_A(self):
        return self.nested(
            ("a", "b", "p.array", "arrays[0]"),
            (
                "({A} + {A})",
                "({A} * 3 + {S})",
                "{A}[::-1]",
                "{A}.copy()",
                "{R}.array",
                "{D}['array']",
                "arrays[{I}]",
                "({A} if {C} else {A})",
                "np.where({A} % 2, {A}, 5)",
                *self.calls("A"),
            ),
        )

    def make_L(self):
        return self.nested(
            ("u", "v", "q.items", "rows[0]"),
            (
                "[{S}, {S}]",
                "{L}[:3]",
                "{L}[::-1]",
                "({L} + {L})[-6:]",
                "{R}.items",
                "{D}['items']",
                "rows[{I}]",
                "[(x + {S}) % 97 for x in {L}[:5]]",
                "({L} if {C} else {L})",
                "sorted({L})",
                "[x.number for x in nodes]",
                *self.calls("L"),
            ),
        )

    def make_R(self):
        return self.nested(
            ("p", "q", "nodes[-1]"),
            (
                "Node({S}, {A}, {L})",
                "Node({S}, {A}, {L}, {R})",
                "{R}.link",
                "{R}.bump({S})",
                "nodes[{I}]",
                "({R} if {C} else {R})",
                *self.calls("R"),
            ),
        )

    def make_D(self):
        return self.nested(
            ("d", "e"), ("dict(n={S}, array={A}, items={L})", "{D}.copy()", "({D} if {C} else {D})")
        )

    def simple(self):
        return self.pick(
            *("s = {S}", "t = {S}", "a = {A}", "b = {A}", "u = {L}", "v = {L}", "p = {R}", "q = {R}"),
            *("d = {D}", "a, b = b, {A}", "u, v = v, {L}", "p, q = q, {R}", "a += {A}", "b[:] = {A}"),
            *("{A}[{I}] = {S}", "{A}[1:] += {A}[:-1]", "{A}[{A} % 2 == 0] = {S}", "{R}.array += {A}"),
            *("{L}.append({S})", "{L}[{I}] = {S}", "{L}.insert({I}, {S})", "{L}.extend({L}[:2])"),
            *("del {L}[2:]", "{L}.reverse()", "{L}[1:2] = {L}[:2]", "t = u.pop({I}) if len(u) > 1 else t"),
            *("{R}.number = {S}", "{R}.array = {A}", "{R}.items = {L}", "{R}.link = {R}", "{R}.bump({S})"),
            *("{D}['n'] = {S}", "{D}['x'] = {S}", "{D}.pop('x', 0)", "{D}['array'] = {A}"),
            *("{D}['items'] = {L}", "rows.append({L})", "rows[{I}] = {L}", "rows = [{L}, {L}]"),
            *("arrays.append({A})", "arrays[{I}] = {A}", "arrays[{I}] += {A}", "arrays = [{A}] * 2"),
            *("nodes.append({R})", "nodes[{I}] = {R}", "nodes = [{R}, {R}]"),
            *[call for _, call in self.callees] * 5,
        )

    def statement(self, level):
        chance = self.random.random()
        if level >= 2 or chance < 0.7:
            return [self.simple()]
        if chance < 0.82:
            leave = [self.pick("    break", "    continue")] if self.loops and chance < 0.75 else []
            return [self.pick("if {C}:"), *self.block(level + 1), *leave, "else:", *self.block(level + 1)]
        name = f"i{level}"
        head = self.pick(
            f"for {name} in range({{S}} % 4):",
            f"for {name} in {{L}}[:3]:",
            f"for {name}, p in enumerate(nodes[-3:]):",
            f"for {name}, a in enumerate(arrays[-3:]):",
        )
        self.loops.append(name)
        body = self.block(level + 1)
        self.loops.pop()
        return [head, *body]

    def block(self, level, most=2):
        count = self.random.randint(1, most)
        return ["    " + line for _ in range(count) for line in self.statement(level)]

    def recursive(self):
        kind = self.random.choice("SALR")
        arguments = "{S}, t, {A}, b, {L}, u, {R}, p, d, e, rows, arrays, nodes"
        lines = [f"def descend(depth, {PARAMETERS}):", *self.block(1), "    if depth > 0:"]
        target = {"S": "s", "A": "a", "L": "u", "R": "p"}[kind]
        lines.append(self.pick(f"        {target} = descend(depth - 1, {arguments})"))
        lines += [*self.block(1), f"    return {self[kind]}"]
        self.callees.append((kind, f"descend(t % 3, {PARAMETERS})"))
        return lines

    def closure(self):
        kind = self.random.choice("SALR")
        lines = ["def inner():", f"    nonlocal {PARAMETERS}", *self.block(1), f"    return {self[kind]}"]
        self.callees.append((kind, "inner()"))
        return ["    " + line for line in lines]

    def program(self):
        lines = self.recursive() if self.random.random() < 0.4 else []
        lines.append(f"def program({PARAMETERS}):")
        if self.random.random() < 0.5:
            lines.append("    a, b, u, v = a + 1, b * 2, [s, t], list(v)")
            lines.append("    p, q, d = Node(s, a, u), Node(t, b, v), dict(n=s, array=a, items=v)")
            lines.append("    e, rows, arrays, nodes = d.copy(), [u, v], [b], [p, q]")
        if self.random.random() < 0.4:
            lines += self.closure()
        lines += self.block(0, 5)
        lines.append(self.pick(f"    return {PARAMETERS}", "    return {S}, {A}, {L}", "    return {R}, {S}"))
        return "\n".join(lines)


def make_arguments(seed):
    """The same objects, sharing in the same way, for each call with one seed."""
    rng = random.Random(seed)

    def source(make):
        made = []

        def give():
            made.append(rng.choice(made) if made and seed % 2 and rng.random() < 0.2 else make())
            return made[-1]

        return give

    def number():
        return rng.randrange(9)

    def some(give):
        return [give() for _ in range(rng.choice((1, 2, 6)))]

    array = source(lambda: np.array([number() for _ in range(5)]))
    items = source(lambda: some(number))
    node = source(lambda: Node(number(), array(), items(), Node(0, np.arange(5), [1])))
    table = source(lambda: {"n": number(), "array": array(), "items": items()})
    pairs = [give() for give in (number, array, items, node, table) for _ in range(2)]
    return [*pairs, some(items), some(array), some(node)]


def describe(value, seen):
    """Nested tuples that are equal for objects with the same contents and the same sharing."""
    if isinstance(value, tuple):
        return tuple(describe(item, seen) for item in value)
    if not isinstance(value, list | dict | Node | np.ndarray):
        return repr(value)
    if id(value) in seen:
        return "seen", list(seen).index(id(value))
    seen[id(value)] = value
    if isinstance(value, np.ndarray):
        others = [other for other in seen.values() if isinstance(other, np.ndarray)]
        return value.tolist(), [np.shares_memory(value, other) for other in others]
    if isinstance(value, Node):
        return "node", describe((value.number, value.array, value.items, value.link), seen)
    return type(value), describe(tuple(value.items() if isinstance(value, dict) else value), seen)


def observe(function, seed):
    arguments = make_arguments(seed)
    try:
        result = function(*arguments)
    except (IndexError, KeyError) as error:
        result = type(error)
    return describe((result, arguments), {})


def check_seed(seed):
    """Raises `UnsupportedError` if the program is refused."""
    source = Generator(seed).program()
    function = define(source, Node=Node)
    jitted = plait.jit(function, strict=True)
    for inputs in (2 * seed, 2 * seed + 1):
        assert observe(jitted, inputs) == observe(function, inputs), f"inputs {inputs} of\n{source}"


if __name__ == "__main__":
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        try:
            check_seed(seed)
        except (AssertionError, plait.UnsupportedError) as fault:
            print(f"seed {seed}: {fault}", flush=True)
