"""Runs Python and the `plait` command in processes of their own, on this checkout's package."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import plait


def run_python(*arguments, cwd=None, input=None, **variables):
    path = os.pathsep.join([str(Path(plait.__file__).parents[1]), str(Path(__file__).parent)])
    return subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | {"PYTHONPATH": path} | variables,
        cwd=cwd,
        input=input,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )


def output_of(*arguments, **options):
    run = run_python(*arguments, **options)
    assert (run.returncode, run.stderr) == (0, ""), run.stderr
    return run.stdout


def saved(path, source):
    path.write_text(textwrap.dedent(source).lstrip("\n"), encoding="utf-8")
    return path
