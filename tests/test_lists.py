"""Lists, comprehensions and generator expressions."""

import itertools
import operator

import numpy as np
import pytest

import plait
from harness import check, check_with, statistics

A = np.array([3.0, 1.0, 4.0, 1.5, 5.0, 9.0, 2.0, 6.0])
LISTS = [[], [2], [3, 1, 2], [5, 3, 8, 3, 1, 9, 7], [1.5, 2, np.float32(3), True, 0.5, 7]]

METHODS = {
    "append": lambda x, k: x.append(k),
    "extend": lambda x, k: x.extend(range(k)),
    "extend_itself": lambda x, k: x.extend(x),
    "extend_filtered": lambda x, k: x.extend(i for i in range(k) if i not in x),
    "insert": lambda x, k: x.insert(k, -1.5),
    "pop": lambda x, k: x.pop(),
    "pop_at": lambda x, k: x.pop(k),
    "remove": lambda x, k: x.remove(k),
    "clear": lambda x, k: x.clear(),
    "copy": lambda x, k: (x.copy(), x.copy() is x),
    "reverse": lambda x, k: x.reverse(),
    "index": lambda x, k: x.index(k),
    "count": lambda x, k: x.count(k),
    "contains": lambda x, k: (k in x, not x),
    "item": lambda x, k: x[k],
    "slices": lambda x, k: (x[k:], x[:k], x[::-2]),
    "add": lambda x, k: x + [k] + x,  # noqa: RUF005
    "repeat": lambda x, k: (x * k, [0] * k),
    "compare": lambda x, k: (x == [3, 1, k], x < [3, k], x != x[:k]),
    "sort": lambda x, k: x.sort(reverse=k > 0),
    "sorted_by_key": lambda x, k: sorted(x, key=lambda v: v % 3, reverse=k > 2),
    "aggregates": lambda x, k: (sum(x), any(x), all(x), min(x, default=k), max(x)),
    "tuple": lambda x, k: (tuple(x), tuple(v for v in x if v > k)),
    "zip": lambda x, k: [(i, p, q) for i, (p, q) in enumerate(zip(x, reversed(x), strict=False), k)],
    "array": lambda x, k: (np.array(x), np.array(x, dtype=np.float32)),
}


@pytest.mark.parametrize("name", METHODS)
def test_methods(name):
    for items, k in itertools.product(LISTS, (-9, -1, 0, 2, 3)):
        check(METHODS[name], items, k)


def test_changing_items_and_slices():
    def run(x, k):
        x[k] = "first"
        x[1:k] = [None] * 3
        del x[0]
        del x[-2:]
        x += (k, k)
        head, *middle, tail = x
        return head, middle, tail

    for items, k in itertools.product(LISTS, (0, 2, 5)):
        check(run, items, k)


def test_aliases_see_a_change():
    def run(n, flag):
        a, b = [0], [1]
        either = a if flag else b
        both = (a, [b, a])
        for i in range(n):
            either.append(i)
            both[1][i % 2][0] += 1
            a, b = b, a
        return a, b, either is a, both

    check(run, 7, True)
    check(run, 4, False)


def test_arguments_that_are_one_list():
    def run(a, b):
        a.append(len(b))
        b[0] = a[-1]
        return a is b, b

    check_with(run, lambda: ([1, 2],) * 2)
    check_with(run, lambda: (list(range(9)),) * 2)
    check(run, [1, 2], [1, 2])


def test_changes_are_kept_when_the_function_raises():
    def run(log, a):
        for i in range(99):
            log.append(a[i])

    check(run, ["start"], A)


def test_a_list_holds_its_arrays_and_not_copies():
    def run(n):
        x, kept = np.zeros(3), []
        for i in range(n):
            kept.append(x)
            if i % 3 == 0:
                x = x + 1
            x += 10
        kept[0][1] = -1
        return kept, [v[1:] for v in kept], np.array(kept), np.stack(kept, axis=1), np.concatenate(kept)

    for n in (0, 1, 8):
        check(run, n)


def test_ragged_lists():
    def run(rows, k):
        rows[k] += 1
        return np.hstack(rows), sum(len(row) for row in rows), np.array(rows)

    check(run, [np.arange(float(n)) for n in range(9)], 3)
    check(run, [np.arange(2) + n for n in range(9)], -1)
    check(run, [np.arange(2), np.arange(2.0)] * 4, 2)


def test_lists_of_lists():
    def run(a, b, neighbours):
        table = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]
        for i, x in enumerate(a, 1):
            for j, y in enumerate(b, 1):
                table[i][j] = table[i - 1][j - 1] + 1 if x == y else max(table[i - 1][j], table[i][j - 1])
        order = [0]
        for node in order:
            order.extend([other for other in neighbours[node] if other not in order])
            neighbours[node].append(-1)
        return table, np.array(table), order

    check(run, A, A[::-1], [[1, 2], [3], [], [4, 0, 5, 1, 2], [], [0]])


def test_lists_as_operands_and_indices():
    def run(a, n):
        picked = [i for i in range(n) if a[i] > 2]
        a[: len(picked)] = picked
        return a[picked], a[:n] * [k / 2 for k in range(n)], np.sum(picked), np.zeros([n, 2]).shape

    check(run, A, 6)
    check(run, A, 0)


def test_comprehensions_have_their_own_variables():
    def run(a, n):
        x = i = -1
        pairs = [(i, j) for i in range(n) if i != 2 for j in range(i) if (i + j) % 2]
        return x, i, pairs, [[x * y for y in a[:2]] for x in a], {k: v * n for k, v in (("p", 1), ("q", 2.5))}

    check(run, A, 6)


def test_a_generator_is_lazy_and_reads_late():
    def run(a, n):
        k = 1
        scaled = (x * k for x in a)
        total = 0.0
        for x in scaled:
            total += x
            k += 1
        for i in (i for i in range(n) if a[i] > 2):
            if i > 4:
                break
            a[i + 1] = 0
        return total, any(a[i] > 4 for i in range(99))

    check(run, A, 8)


def test_sorting_tuples():
    def run(a):
        pairs = [(x % 2, -i) for i, x in enumerate(a)]
        return sorted(pairs), sorted(pairs, key=operator.itemgetter(0)), min(pairs)

    check(run, np.random.default_rng(0).integers(0, 9, 77) / 2)


def test_a_sort_of_nans_is_left_to_the_interpreter():
    with pytest.warns(plait.FallbackWarning, match="NaN"):
        assert str(plait.jit(lambda x: sorted(x))([2.0, np.nan, 1.0])) == str(sorted([2.0, np.nan, 1.0]))


def test_the_length_of_a_long_list_is_not_compiled_in():
    jitted = plait.jit(lambda rows: sum(row.sum() for row in rows), strict=True)
    for n in range(5, 40):
        assert jitted([np.ones(k + 2) for k in range(n)]) == sum(range(2, n + 2))
    assert statistics(jitted)["versions"] == 1


def test_a_list_that_stays_inside_costs_nothing():
    def run(a):
        terms = [a * k for k in (1, 2, 3)]
        terms.append(a)
        return (terms[0] + terms[2] * terms[-1]).sum()

    assert statistics(check(run, np.arange(100.0)))["allocations"] == 0


def test_a_tuple_of_unknown_length_is_one_index():
    def write(n, a):
        a[tuple([i % 2 for i in range(n)])] = 9

    check(lambda n, a: a[tuple([i % 2 for i in range(n)])], 2, np.arange(4.0).reshape(2, 2))
    check(write, 2, np.zeros((2, 2)))


def test_a_list_as_a_queue():
    def run(queue, n):
        total = 0.0
        for k in range(n):
            first = queue.pop(0)
            total += first[0]
            queue.insert(k % 5, first + k)
            queue.append(queue.pop())
        return total

    check(run, [A * k for k in range(7)], 23)
    check(run, [A, A + 1], 3)


def overwritten(k, kept):
    rows = [np.full(125_000, 1.0 * i) for i in range(8)]
    rows[k % 8] = rows[0] + 1
    return rows[k % 7][k]


def dropped(k, kept):
    kept.append([np.full(125_000, 1.0 * i) for i in range(8)])
    last = kept[-1].pop()
    kept[-1].clear()
    return last[k]


def captured(k, kept):
    a = np.full(1_000_000, 1.0 * k)

    def total(n):
        return a[n] + (total(n - 1) if n else 0.0)

    return total(k % 4)


@pytest.mark.parametrize("step", [overwritten, dropped, captured])
def test_arrays_are_freed_with_what_holds_them(step):
    def run(step, rounds):
        kept = []
        return sum(step(k, kept) for k in range(rounds))

    def peak():
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))

    jitted = check(run, step, 3)
    before = peak()
    jitted(step, 200)
    assert peak() - before < 200_000  # In KiB. All of them together take 1.6 GB.


def test_a_list_is_repeated_in_place():
    def run(items, times):
        alias = items
        items *= times
        return items is alias, len(alias)

    for times in (-1, 0, 1, 3):
        check(run, [1, 2.5], times)
        check(run, list(range(9)), times)


def test_a_tuple_grows_in_a_loop():
    def run(n):
        forwards, backwards = (), (None,)
        for k in range(n):
            forwards += (k, k / 2)
            if k % 3:
                backwards = (k,) + backwards  # noqa: RUF005
        return forwards, backwards, sum(forwards), forwards[1:3], len(backwards)

    for n in (0, 1, 3, 4, 5, 40):
        check(run, n)
