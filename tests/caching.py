"""What the tests of the cache share."""

import os
import subprocess
import sys
from pathlib import Path

import plait
from harness import clone

# Checks its result, and prints whether it compiled anything.
PROGRAM = """\
import numpy as np, plait
def f(x):
    return np.sqrt(x * x + 1) - x.max()
x = np.arange(99.0)
fast = plait.jit(f, strict=True)
print("hit" if plait.explain(fast, x).to_dict()["cache_hit"] else "miss")
assert np.array_equal(fast(x), f(x))
"""


def is_hit(function, *args, **options):
    return plait.explain(plait.jit(function, **options), *clone(args)).to_dict()["cache_hit"]


def entries(folder):
    return sorted(folder.glob("plait-entries/*/*"))


def start(program, cwd=None, **environment):
    return subprocess.Popen(
        [sys.executable, "-W", "error", "-c", program],
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": str(Path(plait.__file__).parents[1])} | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def run(program, status=0, **settings):
    with start(program, **settings) as process:
        stdout, stderr = process.communicate(timeout=120)
    assert process.returncode == status, stderr
    return subprocess.CompletedProcess(program, status, stdout, stderr)
