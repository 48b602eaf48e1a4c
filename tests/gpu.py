"""Runs a function on the Vulkan device, and tells what ran where."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import plait
from conformance import conform
from harness import clone, statistics


def on_device(function, *args, make_args=None, closeness="exact", **options):
    """Asserts that the device agrees with NumPy. Gives the facts about one more call."""
    make_args = make_args or (lambda: clone(args))
    jitted = plait.jit(function, device="vulkan", **{"strict": True} | options)
    want = conform.observe(function, make_args)
    fault = conform.difference(want, conform.observe(jitted, make_args), closeness)
    assert fault is None, fault
    if want["raised"]:
        return statistics(jitted)
    report = plait.explain(jitted, *make_args())
    shapes = {kernel.shape for kernel in report._kernels}
    return statistics(jitted) | report.to_dict() | {"shapes": shapes - {None}, "text": str(report)}


def assert_all_on_device(facts):
    assert {kernel["device"] for kernel in facts["kernels"]} == {"vulkan"}
    assert not facts["on_cpu"]


def reasons(facts):
    return " ".join(each["reason"] for each in facts["on_cpu"])


def run_with_limits(limits, body):
    """Runs statements in a process whose device is that much less able."""
    source = "import numpy as np\nfrom gpu import *\nfrom harness import define\n" + textwrap.dedent(body)
    folders = (Path(plait.__file__).parents[1], Path(__file__).parent)
    environment = {"PLAIT_VULKAN_LIMITS": limits, "PYTHONPATH": os.pathsep.join(map(str, folders))}
    run = subprocess.run(
        [sys.executable, "-c", source], env=os.environ | environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
