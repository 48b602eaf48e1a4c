"""Holds for the wheel of `make wheel`. scripts/test_installed.sh runs it outside the checkout."""

import importlib.metadata
import re
import subprocess
import sys
from pathlib import Path

import pytest

DISTRIBUTION = importlib.metadata.distribution("plait")
BUNDLED = DISTRIBUTION.locate_file("plait.libs")
# What the manylinux policy lets a wheel expect of a system, and Plait uses.
OF_EVERY_SYSTEM = {"libc", "libdl", "libgcc_s", "libm", "libmvec", "libpthread", "librt", "libstdc++", "libz"}

# It calls a routine of SLEEF and one of glibc's, which are looked up by name.
PROGRAM = """
import numpy as np

def mapped():
    return {line.split(maxsplit=5)[-1].strip() for line in open("/proc/self/maps")}

def waves(x):
    return np.sin(x) + np.tanh(x)

before = mapped()
import plait

x = np.linspace(0, 1, 1_000_000)
np.testing.assert_allclose(plait.jit(waves, strict=True, cache=False)(x), waves(x), rtol=1e-14)
print(*mapped() - before, sep="\\n")
"""


def name_of(library):
    return re.match(r"[^-.]+", library.name)[0]


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    """The shared libraries that Plait adds to a process, leaving out Python's extension modules."""
    script = tmp_path_factory.mktemp("program") / "program.py"
    script.write_text(PROGRAM)
    files = map(Path, subprocess.check_output([sys.executable, script], text=True).splitlines())
    return [file for file in files if re.fullmatch(r"lib.*\.so.*", file.name)]


def test_it_loads_its_own_libraries(loaded):
    own = {name_of(library) for library in loaded if library.parent == BUNDLED.resolve()}
    assert own >= {"libisl", "libpthreadpool", "libsleef"}


def test_it_loads_nothing_else_that_a_system_may_lack(loaded):
    others = {name_of(library) for library in loaded if library.parent != BUNDLED.resolve()}
    assert "libmvec" in others
    # Python's own modules bring these.
    assert others - {"libbz2", "libcrypto", "libffi", "liblzma"} <= OF_EVERY_SYSTEM


def test_it_bundles_neither_vulkan_nor_the_c_library():
    assert not {name_of(library) for library in BUNDLED.iterdir()} & {"libvulkan", *OF_EVERY_SYSTEM}


def test_it_has_the_licences_of_what_it_holds():
    texts = {
        name: DISTRIBUTION.read_text(f"licenses/{name}")
        for name in DISTRIBUTION.metadata.get_all("License-File")
    }
    compiled_in = ["llvm", "nanobind", "robin-map", "spirv-headers", "volk", "vulkan"]
    for library in (*compiled_in, *(name_of(file).removeprefix("lib") for file in BUNDLED.iterdir())):
        assert any(library in name and "copyright" in text.lower() for name, text in texts.items()), library
    for cited in re.findall(r"common-licenses/([\w.-]*\w)", "".join(texts.values())):
        assert texts[f"bundled/common/{cited}"]
