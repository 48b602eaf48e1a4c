"""`plait run` and `plait info`."""

import json
import platform
import re
import tomllib
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

import plait
from commands import output_of, run_python, saved
from plait.__main__ import main

SCRIPT = """
    import threading, time, numpy as np, plait

    @plait.jit
    def whole(x):
        return (x * x).sum()

    @plait.jit
    def sleepy(x):
        time.sleep(0.2)
        y = np.sqrt(x) + 1
        return print("<b>&", y[0])

    @plait.jit
    def outer(x):
        with np.printoptions():
            return eval("sleepy")(x)

    @plait.jit
    def frames(x):
        for _ in range(3):
            x = np.exp(x) / 4
            yield x

    @plait.jit
    def never(x):
        return x

    def late():
        threading.main_thread().join()
        whole(x)

    x = np.ones(100)
    for k in range(3):
        whole(x)
        plait.jit(lambda: k)()
    outer(x)
    list(frames(x))
    print(len(plait.explain(whole, x).to_dict()["kernels"]))
    threading.Thread(target=late).start()
"""


def plait_run(*arguments, **options):
    return run_python("-m", "plait", "run", *arguments, **options)


def rows_of(text):
    """The cells after the name of each function."""
    table = text.split("\n\n")[1].splitlines()
    return {name: cells for name, *cells in (re.split(r"\s{2,}", line) for line in table[1:])}


def seconds(cell):
    number, _, unit = cell.partition(" ")
    return 0 if cell == "-" else float(number) * {"s": 1, "ms": 1e-3, "us": 1e-6}[unit]


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("run") / "script.py", SCRIPT)


@pytest.fixture(scope="module")
def run(script):
    return plait_run(script)


def test_each_jitted_function_has_a_row_with_its_calls(run):
    assert (run.returncode, run.stdout) == (0, "<b>& 2.0\n1\n")
    assert {name: cells[:2] for name, cells in rows_of(run.stderr).items()} == {
        "whole": ["script.py:3", "4"],
        "sleepy": ["script.py:7", "1"],
        "outer": ["script.py:13", "1"],
        "frames": ["script.py:18", "1"],
        "never": ["script.py:24", "0"],
        "<lambda>": ["script.py:35", "3"],
    }
    assert "leaked" not in run.stderr


def test_time_goes_to_the_function_and_the_activity_that_took_it(run):
    times = {name: list(map(seconds, cells[2:])) for name, cells in rows_of(run.stderr).items()}
    assert [[time > 0 for time in times[name]] for name in ("whole", "sleepy", "frames", "never")] == [
        [True, True, False],
        [True, True, True],
        [True, True, True],
        [False, False, False],
    ]
    assert times["sleepy"][2] >= 0.2
    # No time is counted twice, though `outer` calls `sleepy`.
    total, within = re.match(r"plait: script.py ran for (.*), with (.*) in jitted", run.stderr).groups()
    assert sum(map(sum, times.values())) == pytest.approx(seconds(within), rel=0.02)
    assert seconds(within) <= seconds(total)


def test_the_breaks_are_listed_and_the_source_is_not(run):
    assert re.search(r"Breaks of sleepy\(\):\n  script.py:9: .*sleep.*\n  script.py:11: .*print", run.stderr)
    assert "np.sqrt(x)" not in run.stderr and "Breaks of whole" not in run.stderr


def test_explain_shows_each_line(script):
    report = plait_run("--explain", script).stderr
    assert re.search(r"10 compiled \|     y = np.sqrt\(x\) \+ 1\n.*kernel 1", report)
    assert re.search(r"21 compiled \|         x = np.exp\(x\) / 4", report)
    assert "never():" not in report


def test_the_calls_of_all_threads_are_counted_and_one_may_outlast_the_report(tmp_path):
    script = """
        import threading, time, numpy as np, plait
        from concurrent.futures import ThreadPoolExecutor

        @plait.jit
        def work(x):
            time.sleep(0)
            return np.sqrt(x).sum()

        @plait.jit
        def stuck():
            started.set()
            time.sleep(1000)

        started = threading.Event()
        threading.Thread(target=stuck, daemon=True).start()
        started.wait()
        print(sum(ThreadPoolExecutor(4).map(work, [np.ones(1000)] * 200)))
    """
    run = plait_run(saved(tmp_path / "s.py", script))
    assert (run.returncode, run.stdout) == (0, "200000.0\n")
    assert {name: cells[1] for name, cells in rows_of(run.stderr).items()} == {"work": "200", "stuck": "1"}


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.open, self.tags, self.links, self.ids, self.texts = [], set(), set(), set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.open += [tag] * (tag not in ("meta", "br"))
        self.tags.add(tag)
        self.links |= {attributes[name] for name in ("href", "src") if name in attributes}
        self.ids |= {f"#{attributes.get('id')}"}

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_the_page_stands_alone_and_escapes_the_source(script, tmp_path):
    run = plait_run("--explain", "--html", "page.html", script, cwd=tmp_path)
    assert run.stderr == f"plait: wrote {tmp_path / 'page.html'}\n"
    page = Page((tmp_path / "page.html").read_text("utf-8"))
    assert not page.open and page.links and page.links <= page.ids
    assert page.tags.isdisjoint({"b", "script", "link", "lambda"})
    assert {"<lambda>", "in breaks", "script.py:7", 'return print("<b>&", y[0])'} <= set(page.texts)


def test_a_script_runs_as_it_does_under_python(tmp_path):
    (tmp_path / "folder").mkdir()
    saved(tmp_path / "folder" / "sibling.py", "NAME = 'sibling'")
    script = """
        'The docstring.'
        import atexit, os, sys, __main__, plait, sibling
        print(sys.argv, sys.path[0], __name__, __file__, __doc__, __spec__, sibling.NAME, input())
        atexit.register(lambda: print(sys.modules["__main__"] is __main__, vars(__main__) is globals()))

        class Farewell:
            def __del__(self):
                print("finalised")

        farewell = Farewell()

        @plait.jit
        def fail(n):
            for k in range(n):
                n += k * k
            print(n)
            return [n][n]

        os.chdir("/")
        fail(3)
    """
    saved(tmp_path / "folder" / "s.py", script)
    command = "folder/s.py", "--explain", "--", "--h", "a b"
    want = run_python(*command, cwd=tmp_path, input="typed\n")
    got = plait_run("--html", "page.html", *command, cwd=tmp_path, input="typed\n")
    assert "finalised" in want.stdout and "IndexError" in want.stderr
    assert (got.returncode, got.stdout) == (want.returncode, want.stdout)
    assert got.stderr == f"{want.stderr}plait: wrote {tmp_path / 'page.html'}\n"


@pytest.mark.parametrize(
    ("ending", "status"),
    [("sys.exit(7)", 7), ("raise KeyboardInterrupt", 130), ("os.fork() and os.wait()", 0)],
)
def test_there_is_one_report_however_the_script_ends(tmp_path, ending, status):
    run = plait_run(saved(tmp_path / "s.py", f"import os, sys\n{ending}"))
    assert (run.returncode, run.stderr.count("No function was jitted.")) == (status, 1)


def test_a_page_that_cannot_be_written_at_the_end_gives_the_text(tmp_path):
    (tmp_path / "out").mkdir()
    run = plait_run(
        "--html", "out/p.html", saved(tmp_path / "s.py", "import os; os.rmdir('out')"), cwd=tmp_path
    )
    assert "No function was jitted." in run.stderr
    assert run.stderr.endswith("out/p.html: No such file or directory\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "run needs a script"),
        (["missing.py"], "missing.py: No such file or directory"),
        (["."], ".: Is a directory"),
        (["--html", "no/p.html", "s.py"], "no/p.html: there is no folder no"),
        (["--html", ".", "s.py"], ".: --html takes the page to write, and this is a folder"),
        (["--html", "s.py", "s.py"], "s.py: --html takes the page to write, and this is a Python file"),
    ],
)
def test_mistakes_are_named_before_the_script_runs(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "s.py", "print('ran')")
    assert (main(["run", *arguments]), *capsys.readouterr()) == (2, "", f"plait: {message}\n")


def test_info(capsys):
    facts = json.loads(output_of("-m", "plait", "info", "--json", PLAIT_NUM_THREADS="3"))
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    versions = facts["versions"]
    assert versions["plait"].split()[0] == project["version"]
    assert (versions["python"], versions["numpy"]) == (platform.python_version(), np.__version__)
    assert re.match(r"\d\d\.\d", versions["llvm"])
    assert facts["threads"] == 3
    assert [each["id"] for each in facts["devices"]] == [each.id for each in plait.devices()]

    assert main(["info"]) == 0
    text = capsys.readouterr().out
    assert all(each in text for each in [*versions.values(), *(each.name for each in plait.devices())])
    assert f"Threads   {plait.get_num_threads()}\n" in text
