"""What a build from source says when the system lacks something."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def failure_of_cmake(folder, *options, **environment):
    programs = f"-DCMAKE_MAKE_PROGRAM={shutil.which('ninja')}", f"-DPython_EXECUTABLE={sys.executable}"
    run = subprocess.run(
        [shutil.which("cmake"), "-S", ROOT, "-B", folder, "-G", "Ninja", *programs, *options],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert run.returncode != 0
    assert run.stderr.count("CMake Error") == 1, run.stderr
    return run.stderr


def packages_named(message):
    return set(re.search(r"apt-get install (.*)", message)[1].split())


def test_all_missing_packages_are_named_at_once(tmp_path):
    hidden = (f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("INCLUDE", "LIBRARY", "PACKAGE"))
    named = packages_named(failure_of_cmake(tmp_path, f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", *hidden))

    documented = packages_named((ROOT / "docs/installing.md").read_text())
    assert named | {"python3-dev"} == documented - {"g++", "git"}


def test_an_llvm_of_another_version_will_not_do(tmp_path):
    assert packages_named(failure_of_cmake(tmp_path, "-DPLAIT_LLVM_VERSIONS=99")) == {"llvm-99-dev"}


def test_a_missing_compiler_is_named(tmp_path):
    assert packages_named(failure_of_cmake(tmp_path, CXX=str(tmp_path / "absent"))) == {"g++"}
