"""Generators, and the routines of the standard library and NumPy that have stand-ins."""

import bisect
import collections
import enum
import heapq
import itertools
import math
import traceback

import numpy as np
import pytest

import plait
from harness import check, statistics

A = np.array([3.0, 1.0, 4.0, 1.0, 5.0, 9.0, 2.0, 6.0])
KEYS = np.random.default_rng(3).integers(-20, 20, 300)


def running_totals(a, limit):
    total = 0
    for x in a:
        total += x
        if total > limit:
            return
        yield total
    yield from (-1, -2)


def test_a_generator_takes_turns_with_its_consumer():
    def run(a, limit):
        seen = []
        for i, total in enumerate(running_totals(a, limit)):
            seen.append(total)
            if i == 8:
                break
            if i + 1 < len(a):
                a[i + 1] = total
        else:
            seen.append(None)
        return seen, sum(running_totals(a, 99)), list(zip(running_totals(a, 1e9), a[:3], strict=False))

    for limit in (0, 20, 1e9):
        check(run, A, limit)


def test_a_generator_leaves_no_trace():
    def run(a):
        return sum(total * total for total in running_totals(a, 1e9))

    assert statistics(check(run, A))["allocations"] == 0


def test_the_traceback_of_a_consumer_does_not_pass_through_the_generator():
    def run(a):
        for total in itertools.accumulate(running_totals(a, 99)):
            a[int(total)] = 0

    with pytest.raises(IndexError) as error:
        plait.jit(run, strict=True)(A.copy())
    assert [frame.name for frame in traceback.extract_tb(error.tb)][1:] == ["run"]


def test_a_recursive_generator_is_refused():
    def walk(n):
        yield n
        if n:
            yield from walk(n - 1)

    with pytest.raises(plait.UnsupportedError, match="recursive"):
        plait.jit(lambda n: sum(walk(n)), strict=True)(3)


ITERATORS = {
    "product": lambda a, n: itertools.product(a, range(n)),
    "product_repeat": lambda a, n: itertools.product(range(n), repeat=3),
    "combinations": lambda a, n: itertools.combinations(a[:n], 2),
    "with_replacement": lambda a, n: itertools.combinations_with_replacement(range(n), 3),
    "permutations": lambda a, n: itertools.permutations(range(n), 2),
    "pairwise": lambda a, n: itertools.pairwise(a[:n]),
    "accumulate": lambda a, n: itertools.accumulate(a[:n]),
    "accumulate_max": lambda a, n: itertools.accumulate(a[:n], max, initial=2.0),
    "islice": lambda a, n: itertools.islice(itertools.count(n, 2), n, 9, 2),
    "repeat": lambda a, n: itertools.repeat(a[0], n),
    "takewhile": lambda a, n: itertools.takewhile(lambda x: x < n, a),
    "chain": lambda a, n: itertools.chain(a[:n], range(n), [None]),
    "flatten": lambda a, n: itertools.chain.from_iterable(range(k) for k in range(n)),
    "groupby": lambda a, n: ((k, list(g)) for k, g in itertools.groupby(a.tolist(), lambda x: x > n)),
    "columns": lambda a, n: zip(*[(k, a[k]) for k in range(n)]),  # noqa: B905
    "transpose": lambda a, n: zip(*[a[k:] for k in range(n)]),  # noqa: B905
}


@pytest.mark.parametrize("name", ITERATORS)
def test_iterators(name):
    for n in (0, 1, 5):
        check(lambda make, a, n: list(make(a, n)), ITERATORS[name], A, n)


def test_a_dict_with_any_keys():
    def run(keys):
        counts, pairs = {}, {0.5: None}
        for k, key in enumerate(keys):
            counts[key] = counts.get(key, 0) + 1
            pairs[k % 7, int(key) // 9] = k
            if k % 3 == 0:
                counts.pop(int(key) + 1.0, None)
        del pairs[0.5]
        doubled = {key: 2 * count for key, count in counts.items() if key > 0}
        return list(counts), doubled, max(pairs, key=pairs.get), len(pairs), (1, 0) in pairs, counts[keys[0]]

    check(run, KEYS)
    check(run, KEYS[:1])
    check(lambda k: {1: "a", 2.0: "b"}[k], 2)
    check(lambda k: {1: "a", 2.0: "b"}[k], 3)


def test_a_set():
    def run(keys):
        seen, twice = set(), {99}
        for key in keys.tolist():
            (twice if key in seen else seen).add(key)
            seen.discard(-key)
        return seen, sorted(seen | twice), len(twice - seen), {key % 3 for key in keys}, keys[0] in {1, 2}

    check(run, KEYS)


def test_the_order_of_a_set_is_not_guessed():
    with pytest.raises(plait.UnsupportedError, match="iteration"):
        plait.jit(lambda n: list(set(range(n))), strict=True)(5)


def test_a_deque():
    def run(keys, maxlen):
        queue, out = collections.deque(keys[:3], maxlen), []
        for key in keys:
            if key % 5 < 2:
                queue.append(key)
            elif key % 5 == 2:
                queue.appendleft(key)
            elif queue:
                out.append(queue.popleft() if key % 5 == 3 else queue.pop())
        return queue, out, sum(queue), queue[-1], isinstance(queue, collections.deque)

    for maxlen in (None, 4, 0):
        check(run, KEYS, maxlen)


def test_a_defaultdict():
    def run(keys):
        groups = collections.defaultdict(list)
        for k, key in enumerate(keys):
            groups[key % 4].append(k)
        return groups, [len(group) for group in groups.values()], isinstance(groups, dict)

    check(run, KEYS)
    assert plait.jit(run, strict=True)(KEYS)[0].default_factory is list


def test_numpy_takes_a_deque():
    def run(a):
        window, means = collections.deque(maxlen=3), []
        for x in a:
            window.append(x)
            means.append(np.mean(window))
        return means, np.array(window), np.dot(window, a[:3])

    check(run, A)


def test_numpy_takes_no_other_object_for_a_deque():
    class Window:
        def _as_list(self):
            return [1.0]

    with pytest.raises(plait.UnsupportedError, match="Window is passed"):
        plait.jit(lambda window: np.ndim(window), strict=True)(Window())


def test_a_counter():
    def run(keys, n):
        counts = collections.Counter(key % 7 for key in keys.tolist())
        counts[9] += 1
        counts.update({0: 5, 11: -1})
        del counts[12]
        copied = collections.Counter(counts)
        return counts, copied.most_common(n), counts.most_common(), counts[13], counts.total(), len(counts)

    for n in (-1, 1, 3):
        check(run, KEYS, n)
    check(lambda: collections.Counter())


def test_a_slice_of_a_range():
    def run(n, start, stop, step):
        part = range(3, n, 2)[start:stop:step]
        return list(part), part.start, part.stop, part.step

    for bounds in itertools.product((None, -9, -2, 1), (None, -1, 3, 99), (None, -2, 0, 3)):
        check(run, 14, *bounds)
        check(run, 0, *bounds)


@pytest.mark.parametrize(
    "terms",
    [
        [],
        [0.1] * 10,
        [1e100, 1.0, -1e100, 1e-100, 1e50, -1.0, -1e50],
        [2.0**53, 1.0, 2.0**-100],
        [2.0**53 + 10.0, 1.0, -(2.0**-100)],
        [1e16, 1.0, 1e-16],
        [-0.0, -0.0],
        [1.0, np.inf, 2.0],
        [np.inf, np.nan],
        [np.inf, 1.0, -np.inf],
        [1e308, 1e308, -1e308],
        np.random.default_rng(0).normal(size=300) * 10.0 ** np.arange(-150, 150),
    ],
)
def test_fsum(terms):
    check(fsum_of, np.array(terms), exact=True)


def fsum_of(a):
    return math.fsum(a), math.fsum(x / 3 for x in a[::-1]), math.fsum([1, True, np.float32(0.1)])


def test_poly1d():
    def run(coefficients, x, given):
        p = np.poly1d(coefficients)
        return p(x), p(2.5), p.deriv()(x), p.integ().c, p.order, p, type(given) is np.poly1d

    for coefficients in (A[:3], np.array([0, 0, 2, 1]), np.zeros(2), [1, 2.0], np.ones((2, 2))):
        check(run, coefficients, A, np.poly1d([1]))


def test_an_array_gives_the_keys_of_a_sort():
    check(lambda a: sorted(range(len(a)), key=a.__getitem__), A)


def test_heaps_and_bisection():
    def run(keys):
        heap, ordered = [(key / 4, k) for k, key in enumerate(keys[:20])], []
        heapq.heapify(heap)
        for key in keys.tolist():
            heapq.heappush(heap, (key / 4, 0))
            bisect.insort(ordered, heapq.heappop(heap)[1] + heapq.heappushpop(heap, (0.0, key))[1])
        return heap, ordered, bisect.bisect_left(ordered, 3), bisect.bisect(A, 4.5, key=abs)

    check(run, KEYS)


ERF = np.vectorize(math.erf)


def test_numpy_calls_back():
    def run(m):
        clipped = np.vectorize(lambda x, low: x if x > low else 0.5, otypes=[np.float32])
        return (
            ERF(m),
            clipped(m, m[0]),
            np.fromiter((x * x for x in m.flat if x > 1), float),
            np.apply_along_axis(lambda line: np.outer(line, line[:2]), 0, m),
            np.apply_along_axis(np.sum, -1, m),
            np.fromfunction(lambda i, j: i * 10 + j, m.shape),
        )

    check(run, np.arange(30.0).reshape(5, 6) / 7, exact=False)


class Cell(enum.IntEnum):
    EMPTY = 0
    TREE = 1
    FIRE = 2


def test_an_int_enum():
    def run(grid, k):
        state = Cell.FIRE if k > Cell.TREE else Cell.EMPTY
        grid[grid == Cell.TREE] = state
        return (
            grid + Cell.FIRE,
            grid[state],
            state * 2,
            bool(state),
            state,
            np.where(grid, state, 7),
            int(state),
        )

    check(run, np.array([0, 1, 2, 1], np.int8), 2)
    check(run, np.array([0, 1, 2, 1], np.int8), 0)


def test_splitting_into_any_number_of_pieces():
    def run(a, n, cuts):
        return np.array_split(a, n), [piece.sum() for piece in np.split(a, cuts)], np.split(a, n)

    for n in (0, 3, 4):
        check(run, A, n, np.array([1, 1, 3, -2, 7, 99]))
