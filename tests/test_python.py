"""Python's statements and objects."""

import numpy as np
import pytest

from harness import check, define

A = np.array([3.0, -1.0, 4.0, -1.5, 5.0, 9.0, 2.0])

# Each is called as f(A, n) for several n.
PROGRAMS = {
    "while_else": """
        while n < 5:
            n += 1
            if a[n] > 8: break
        else:
            n = None
        return n
    """,
    "continue_and_return_in_nested_loops": """
        for i in range(n):
            for j in range(i, -1, -2):
                if j == 1: continue
                if a[j] * i > 15: return i, j
                a[i] += j
    """,
    "type_changes_on_later_trips": """
        x, y, z = 0, None, (1, 2)
        for i in range(n):
            x, y = (x + a[i] if y is not None else 0.5), x
            if i == 3: z = a[:i]
        return x, y, z
    """,
    "optional_array": """
        best = None
        for i in range(n):
            if best is None or a[i] > best[0]:
                best = a[i:] * 2
        return -1 if best is None else best + 1
    """,
    "none_in_arithmetic": """
        x = None if n > 2 else 1
        return x + 1
    """,
    "loop_over_a_mixed_tuple": """
        total = 0
        for k, x in enumerate((1, 2.5, a, np.float32(2))):
            if k == n: break
            total = total + x
        return total
    """,
    "zip_of_tuple_and_slice": """
        for w, x in zip((1, 2, 3), reversed(a[:n])):
            a[0] += w * x
    """,
    "tuple_indexed_at_run_time": "return (1, 2.5, a, 'four', None)[n]",
    "unpacking": """
        (x, y), *rest, z = a[:n], 1, 2, n
        return x, y, len(rest), rest[1], z
    """,
    "strings": """
        kind = 'put' if n > 2 else 'call'
        return kind, kind == 'put', kind not in ('call', 'other'), not kind
    """,
    "comparisons": "return 0 < n <= 3 < a[n], (n, 1) < (2, 2), a.shape == (n + 4,), n in range(1, 3), n in a",
    "boolean_operators": "return n and a[n] or None, not n or n > 2.5",
    "identity": """
        b = a if n > 2 else a[:]
        c = b
        for _ in range(n): b, c = b + 1, b
        return b is a, c is a, b is not c, b is None, (n > 1) is True
    """,
    "walrus": """
        while (n := n - 1) > 0 and a[n] < 9: a[n] = n
        return n
    """,
    "deleted_name": """
        x = 1
        if n > 2: del x
        return x
    """,
    "assertion": """
        a[0] = 0
        assert n < 3, f'n is {n}'
    """,
    "slices_and_ranges_as_values": """
        s, r = slice(n, None, 2), range(n, 9, 3)
        return a[s], s, s.step, r, len(r), r[-1], a.dtype, np.sin, ...
    """,
    "range_step": "return len(range(10, -n, 2 - n))",
    "types": "return isinstance(a[n], float), isinstance(n, (str, np.integer)), type(a[0]), a.dtype == float",
    "array_grows": """
        for _ in range(n): a = np.concatenate((a, a[1:] - 1))
        return a
    """,
    "sum_that_starts_as_an_int": """
        total = 0
        for i in range(n):
            total += a * i
        a[0] = total.sum()
    """,
    "previous_value_starts_as_none": """
        previous = None
        for i in range(n):
            if i > 0: a += previous
            previous = a * 2
    """,
    "none_is_ruled_out": """
        x = y = None if n > 2 else a[::-1]
        if x is None: x = np.zeros(len(a))
        if n and y is not None and a[0] > 0: a[:] = np.maximum(x, y)
        if y is None or y[0] > 5: return x
        a[:] = np.minimum(x, y)
    """,
    "type_changes_on_every_one_of_few_trips": """
        t = ()
        for i in range(3): t += (a[i],)
        m = a[:, None, None] * a[:, None]
        for _ in range(m.ndim): m = m.max(axis=0)
        return t, m
    """,
    "many_unions_in_one_array": """
        p = q = r = s = t = u = v = w = 0
        for i in range(n):
            p += a[i]; q += 1; r += a[0]; s -= 0.5; t += p; u += r; v += s; w += t
        return np.array([p, q, r, s, t, u, v, w])
    """,
    "method_of_a_union": "return (a if n > 2 else a.astype(np.int8)).max()",
    "long_tuple_indexed_at_run_time": "return (tuple(range(60)) * 4)[n * 47 - 41]",
    "layout_changes": """
        m = a[:, None] * a[:5]
        for _ in range(n): m = m.T + 1
        return m
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name):
    function = define(f"def f(a, n): {PROGRAMS[name]}")
    for n in (0, 1, 2, 3, 4, 6):
        check(function, A, n)


def test_calls_with_defaults_keywords_and_several_returns():
    function = define(
        """
        def first_above(a, limit=4, /, *others, start=0):
            for i in range(start, len(a)):
                if a[i] > limit + len(others):
                    return a[i:]
            if limit > 50:
                return

            return -1

        def f(a, n):
            return first_above(a), first_above(a, n, start=1), first_above(*(a, n, 0, 0))
        """
    )
    for n in (0, 8, 20, 60):
        check(function, A, n)


def test_takes_tuples_lists_slices_and_dtypes():
    function = define("def f(a, key, rows, dtype, mode): return a[key], a[rows].astype(dtype), mode")
    check(function, A, (slice(1, None, 2), None), [0, -1, 3], np.float32, "same")
    check(function, A, ..., [2], np.dtype("i2"), "other")
