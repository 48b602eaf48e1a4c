"""Lists, records, dicts, closures and recursion, where anything may alias anything else of its type."""

from fuzzer.kinds.grammar import Grammar

PARAMETERS = "s, t, a, b, u, v, p, q, d, e, rows, arrays, nodes"
LONGEST = 2000
NODE = """\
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
"""


class Objects(Grammar):
    """No list is ever empty and arrays have one length, so most programs run to their end.

    S is a number, A an array, L a list, R a record, D a dict, and C a condition.
    """

    def __init__(self, seed):
        super().__init__(seed)
        self.callees = []

    def calls(self, kind):
        return [call for returned, call in self.callees if returned == kind] * 2

    def make_I(self):
        return self.pick("0", "-1", *(f"-({name} % 2)" for name in self.counters), "-(s % 2)")

    def make_C(self):
        return self.pick("{S} % 2", "{S} < {S}", "{L} is {L}", "{R} is {R}", "{A} is {A}", "'x' in {D}")

    def make_S(self):
        return self.nested(
            ("s", "t", "1", "2", "p.number", "u[0]", "len(v)", *self.counters),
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
        if level >= 2 or self.chance(0.7):
            return [self.simple()]
        if self.chance(0.4):
            leave = [self.pick("    break", "    continue")] if self.counters and self.chance(0.4) else []
            return [self.pick("if {C}:"), *self.block(level + 1), *leave, "else:", *self.block(level + 1)]
        name = f"i{level}"
        head = self.pick(
            f"for {name} in range({{S}} % 4):",
            f"for {name} in {{L}}[:3]:",
            f"for {name}, p in enumerate(nodes[-3:]):",
            f"for {name}, a in enumerate(arrays[-3:]):",
        )
        return [head, *self.loop_body(name, level + 1)]

    def recursive(self):
        kind = self.random.choice("SALR")
        arguments = "{S}, t, {A}, b, {L}, u, {R}, p, d, e, rows, arrays, nodes"
        lines = [f"def descend(depth, {PARAMETERS}):", *self.block(1), "    if depth > 0:"]
        target = {"S": "s", "A": "a", "L": "u", "R": "p"}[kind]
        lines.append(self.pick(f"        {target} = descend(depth - 1, {arguments})"))
        lines += [*self.block(1), f"    return {self.pick('{' + kind + '}')}"]
        self.callees.append((kind, f"descend(t % 3, {PARAMETERS})"))
        return lines

    def closure(self):
        kind = self.random.choice("SALR")
        lines = [
            "def inner():",
            f"    nonlocal {PARAMETERS}",
            *self.block(1),
            f"    return {self.pick('{' + kind + '}')}",
        ]
        self.callees.append((kind, "inner()"))
        return ["    " + line for line in lines]

    def program(self):
        """Draws again if it is long, since a few long ones would take as long to compile as all the rest."""
        while len(text := super().program()) > LONGEST:
            self.callees = []
        return text

    def function(self):
        lines = self.recursive() if self.random.random() < 0.4 else []
        lines.append(f"def f({PARAMETERS}):")
        if self.random.random() < 0.5:
            lines.append("    a, b, u, v = a + 1, b * 2, [s, t], list(v)")
            lines.append("    p, q, d = Node(s, a, u), Node(t, b, v), dict(n=s, array=a, items=v)")
            lines.append("    e, rows, arrays, nodes = d.copy(), [u, v], [b], [p, q]")
        if self.random.random() < 0.4:
            lines += self.closure()
        lines += self.block(0, 4)
        lines.append(self.pick(f"    return {PARAMETERS}", "    return {S}, {A}, {L}", "    return {R}, {S}"))
        return [NODE, *lines]

    def inputs(self):
        def shared(make, *earlier):
            return self.choose(*earlier) if earlier and self.chance(0.2) else make()

        def some(make, *earlier):
            return f"[{', '.join(shared(make, *earlier) for _ in range(self.choose(1, 2, 6)))}]"

        def number():
            return f"{self.random.randrange(8)} + call"

        def array():
            return self.draw(5, "int64")

        def items():
            return some(number)

        def node():
            link = "Node(0, np.arange(5), [1])"
            return f"Node({number()}, {shared(array, 'a', 'b')}, {shared(items, 'u', 'v')}, {link})"

        def table():
            return f"dict(n={number()}, array={shared(array, 'a', 'b')}, items={shared(items, 'u', 'v')})"

        lines = []
        for (first, second), make in {
            "st": number,
            "ab": array,
            "uv": items,
            "pq": node,
            "de": table,
        }.items():
            lines += [f"{first} = {make()}", f"{second} = {shared(make, first)}"]
        lists = {
            "rows": some(items, "u", "v"),
            "arrays": some(array, "a", "b"),
            "nodes": some(node, "p", "q"),
        }
        return lines + [f"{name} = {value}" for name, value in lists.items()]
