"""Holds for any installed copy of Plait. scripts/test_installed.sh runs it outside the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import plait

PACKAGE = Path(plait.__file__).parent


def test_this_is_the_installed_copy_and_there_is_no_compiler():
    assert PACKAGE.is_relative_to(sys.prefix)
    assert not any(map(shutil.which, ("cc", "c++", "ld", "llvm-config")))


def test_it_has_one_extension_with_its_stub():
    assert sorted(file.suffix for file in PACKAGE.glob("_core.*")) == [".pyi", ".so"]


def test_a_type_checker_sees_the_signatures():
    subprocess.run(["mypy", "--strict", Path(__file__).with_name("signatures.py")], check=True)


def test_the_command_is_on_the_path():
    assert "usage: plait" in subprocess.check_output(["plait", "--help"], text=True)
