"""What the compiler says of arrays that it stores and loops that it leaves apart."""

import numpy as np
import pytest

from harness import check, define, statistics

A, B = np.random.default_rng(0).uniform(1, 2, (2, 30, 30))


def remarks_on(*lines):
    """The first of the lines is number 2."""
    function = define("\n    ".join(["def f(a, b):", *lines]))
    return [(remark["lines"], remark["reason"]) for remark in statistics(check(function, A, B))["not_fused"]]


@pytest.mark.parametrize(
    ("body", "lines", "reason"),
    [
        (["t = np.exp(a)", "for k in range(len(a)):", "    b += t * k"], [2, 4], "used again in a loop"),
        (["t = a + b", "return t @ b"], [2, 3], "a matrix product needs its operand"),
        (["t = a @ b", "return t + 1"], [2, 3], "a matrix product gives its result"),
        (["t = a + b", "return np.sort(t)"], [2, 3], "a library routine needs"),
        (["t = a + b", "t[0] = 0", "return t.sum()"], [2, 3], "written to after it is made"),
        (["t = a + b", "a[0, 0] = 0", "return t * 2"], [2, 4], "may be written to before it is used"),
        (["t = np.exp(a)", "return t[1:] - t[:-1]"], [2, 3], "each element is used several times"),
        (["t = np.exp(a[0])", "return b * t"], [2, 3], "broadcast"),
        (["t = a.cumsum(axis=0)", "return t * b"], [2, 3], "running sum"),
        (["t = a[a > b]", "return np.sort(t)"], [2, 2], "the positions that a mask selects"),
        (["for k in range(len(a)):", "    a = a.T * b", "return a.sum()"], [3, 2], "next trip"),
        (["s = a.sum()", "return a / s"], [2, 3], "needs a total that the first computes"),
        (["a *= 2", "return a[::-1] + 1"], [2, 3], "may read elements that the first writes later"),
        (["t = a[::-1] + 1", "a *= 2", "return t"], [2, 3], "may overwrite elements that the first uses"),
        (["a *= 2", "return a[1:] + 1"], [2, 3], "same shape"),
        (["a *= 2", "a += b[20, int(b[0, 0])]"], [2, 3], "an error may be raised between"),
    ],
)
def test_a_remark_names_the_lines_and_the_reason(body, lines, reason):
    remarks = remarks_on(*body)
    assert [found for found, text in remarks if reason in text] == [lines], remarks


@pytest.mark.parametrize(
    "body",
    [
        ["return np.sqrt(a * a + b)"],
        ["return a @ b"],
        ["t = np.exp(a)", "return t + b, t - b"],
        ["t = np.exp(a)", "return t, t.sum()"],
        ["t = a * b", "t[0, 0] = 1", "return {'t': [t]}"],
        ["return a + b if a[0, 0] > 1.5 else a - b"],
    ],
)
def test_nothing_is_said_of_what_is_fused_merged_or_returned(body):
    assert remarks_on(*body) == []


def test_copies_of_a_line_give_one_remark():
    remarks = remarks_on("for m in (a, b, a.T):", "    b[0, 0] += np.median(m + 1)")
    assert remarks == [([3, 3], "a library routine needs its argument in memory")]
