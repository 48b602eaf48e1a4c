"""Holds `plait.jit` against CPython and NumPy on every file under conformance/."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import plait
from conformance import conform

SUITE = Path(conform.__file__).parent
FILES = sorted(SUITE.glob("*/*.py"))


def assert_conforms(*arguments):
    command = [sys.executable, conform.__file__, *arguments]
    environment = os.environ | {"PYTHONPATH": str(Path(plait.__file__).parents[1])}

    run = subprocess.run(command, env=environment, capture_output=True, text=True)

    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_conforms(path):
    assert_conforms(path)


@pytest.mark.parametrize("folder", ["semantics", "workloads"])
def test_conforms_without_source(folder):
    assert_conforms("--no-source", "--in-process", SUITE / folder)


@pytest.mark.parametrize("folder", ["semantics", "workloads"])
def test_conforms_on_vulkan(folder):
    assert_conforms("--device=vulkan", "--in-process", SUITE / folder)
