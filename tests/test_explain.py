"""`plait.explain` tells what became of each line."""

import functools
import html.parser
import json

import numpy as np
import pytest

import plait
from harness import define

X = np.linspace(1.0, 2.0, 64)

SOURCE = """\
def scaled(x):
    return x / x.sum()

def f(x, m):
    t = x * x + 1
    y = scaled(np.sqrt(t))
    print("<b>\\x1b[2J", end="")  # \x1b[2J <script>alert(1)</script>
    return np.linalg.eigvalsh(m)[0] * y
"""


@pytest.fixture
def report(empty_cache):
    return plait.explain(define(SOURCE), X, m=np.eye(9))


def test_the_facts(report):
    facts = json.loads(json.dumps(report.to_dict()))

    (only_break,) = facts["breaks"]
    assert (only_break["line"], only_break["reason"]) == (7, "print is not compiled")
    assert only_break["file"].startswith("<test source")
    assert [(each["line"], each["name"]) for each in facts["library_calls"]] == [(8, "numpy.linalg.eigvalsh")]
    assert facts["kernels"][0]["lines"] == [2, 5, 6]
    assert {each["device"] for each in facts["kernels"]} == {"cpu"}
    assert any(2 in each["lines"] and "total" in each["reason"] for each in facts["not_fused"])
    assert facts["cache_hit"] is False


def test_the_text_annotates_the_source(report):
    lines = str(report).splitlines()

    assert "     5 compiled |     t = x * x + 1" in lines
    at = next(k for k, line in enumerate(lines) if line.startswith("     7 break"))
    assert lines[at + 1].endswith("^ break: print is not compiled")
    assert "^ to change: keep output" in lines[at + 2]
    assert "\x1b" not in str(report)


def test_source_stays_text_in_html(report):
    class Reader(html.parser.HTMLParser):
        def __init__(self):
            super().__init__()
            self.tags, self.text = set(), ""

        def handle_starttag(self, tag, _):
            self.tags.add(tag)

        def handle_data(self, data):
            self.text += data

    reader = Reader()
    reader.feed(report._repr_html_())

    assert reader.tags <= {"div", "p", "table", "caption", "tr", "td", "br"}
    assert "<script>alert(1)</script>" in reader.text


def test_the_function_is_called_once_and_its_errors_are_passed_on():
    function, x = define("def f(x, fn):\n x += 1\n return x[fn]"), np.zeros(8)

    plait.explain(function, x, fn=0)
    with pytest.raises(IndexError):
        plait.explain(function, x, fn=8)

    assert x[0] == 2


def test_a_jitted_function_keeps_its_code_and_its_options(empty_cache):
    jitted = plait.jit(define("def f(x): return x * x"))
    assert [plait.explain(jitted, X).to_dict()["cache_hit"] for _ in range(2)] == [False, True]

    with pytest.raises(plait.UnsupportedError):
        plait.explain(plait.jit(define("def f(): print()"), strict=True))


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("return np.sqrt(x * x + 1)", 0),
        ("return (x * x + 1).sum()", 0),
        ("return np.cumsum(x)[::2] * 2", 1),
        ("return np.cumsum(x)[::2]", 0),
        ("y = x * x; print(end=''); return y + 1", 1),
        (
            "found = []\n for k in range(len(x)): found.append(x[k])\n return len(found) + x[len(found) - 1]",
            0,
        ),
    ],
)
def test_temporaries_are_the_arrays_that_do_not_outlive_the_call(body, count):
    assert plait.explain(define(f"def f(x):\n {body}"), X).to_dict()["temporaries"] == count


def test_a_loop_that_must_keep_its_order_is_not_parallel():
    def kernel(body):
        (only,) = plait.explain(define(f"def f(x): return {body}"), X).to_dict()["kernels"]
        return only["parallel"], only["vectorized"]

    assert kernel("x * x + 1") == (True, True)
    assert kernel("np.cumsum(x)") == (False, False)


def test_methods_partials_and_other_callables():
    class Model:
        def step(self, x):
            return x * x + 1

    assert len(plait.explain(Model().step, X).to_dict()["kernels"]) == 1
    assert len(plait.explain(functools.partial(Model.step, None), X).to_dict()["kernels"]) == 1
    assert "ufunc" in str(plait.explain(np.negative, X))
    with pytest.raises(TypeError, match="needs a function"):
        plait.explain(3)


def test_an_int_that_overflows_is_named():
    function = plait.jit(define("def f(h):\n h += 1\n return h * h % 7"))
    small, large = plait.explain(function, 2), plait.explain(function, 2**40)

    assert small.to_dict()["overflows"] == []
    assert [each["line"] for each in large.to_dict()["overflows"]] == [3]
    assert "an int outgrew 64 bits" in str(large)


def test_an_errstate_that_raises_is_named():
    function = define("def f(x):\n with np.errstate(all='raise'):\n  return x * x + 1")
    facts = plait.explain(function, X).to_dict()

    assert any(each["line"] == 3 and "errstate" in each["reason"] for each in facts["breaks"])
    assert facts["kernels"] == []


def test_a_break_inside_a_library_is_blamed_on_the_line_that_calls_it():
    function = define(
        "import fractions\ndef f(x):\n return x * float(fractions.Fraction(1, 3).limit_denominator(2))"
    )

    assert [each["line"] for each in plait.explain(function, X).to_dict()["breaks"]] == [3]
