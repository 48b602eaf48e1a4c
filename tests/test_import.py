"""What `import plait` loads, and the company that it can keep."""

import importlib.util
import sys

import pytest

import plait
from commands import output_of, saved


def printed_by(program, folder):
    return output_of(saved(folder / "program.py", program))


def test_importing_loads_only_what_jit_needs(tmp_path):
    program = """
import sys, numpy
before = set(sys.modules)
import plait
print(*set(sys.modules) - before)
"""
    loaded = set(printed_by(program, tmp_path).split())

    ours = {name for name in loaded if name.partition(".")[0] == "plait"}
    assert "plait._jit" in ours
    assert {name for name in ours if "._" not in name} == {"plait", "plait.analysis"}
    assert not ours & {"plait._commands", "plait._explain", "plait._host", "plait._onnx", "plait._verify"}
    packages = {name.partition(".")[0] for name in loaded - ours}
    assert packages <= sys.stdlib_module_names
    assert not packages & {
        "argparse",
        "asyncio",
        "hashlib",
        "html",
        "json",
        "logging",
        "random",
        "subprocess",
    }


@pytest.mark.parametrize("package", ["plait", "plait.analysis"])
def test_the_public_names_are_listed_before_their_first_use(package, tmp_path):
    program = f"""
import {package} as package
assert [name for name in dir(package) if not name.startswith("_")] == sorted(package.__all__)
print(*(getattr(package, name).__name__.rpartition(".")[2] for name in package.__all__))
"""
    assert printed_by(program, tmp_path).split() == sys.modules[package].__all__


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="module 'plait' has no attribute 'njit'"):
        _ = plait.njit


def test_a_jitted_function_can_be_the_first_to_use_a_name(tmp_path):
    program = """
import plait

@plait.jit
def count(n):
    return len(plait.analysis.loops.__all__) * n

print(count(2))
"""
    assert int(printed_by(program, tmp_path)) == 2 * len(plait.analysis.loops.__all__)


# Numba brings an LLVM of its own, and PyTorch a SLEEF, a pthreadpool and an OpenMP.
WORK = {
    "plait": "plait.jit(waves, strict=True, cache=False)(x)",
    "numba": "numba.njit(waves, parallel=True)(x)",
    "torch": "(torch.from_numpy(x).sin() + torch.from_numpy(x).tanh()).numpy()",
}
WAVES = """
import numpy as np

def waves(x):
    return np.sin(x) + np.tanh(x)

x = np.linspace(0, 1, 1_000_000)
"""


@pytest.mark.parametrize(
    "order", [("plait", "numba"), ("numba", "plait"), ("plait", "torch"), ("torch", "plait")], ids="-".join
)
def test_it_works_beside_another_compiler(order, tmp_path):
    if "torch" in order and not importlib.util.find_spec("torch"):
        pytest.skip("PyTorch is too large to install for each run of the tests")
    first, second = order
    # The first compiles again when both are loaded.
    steps = (
        f"import {name}\nprint(np.allclose({WORK[name]}, waves(x), rtol=1e-14, atol=0))\n"
        for name in (first, second, first)
    )
    assert printed_by(WAVES + "".join(steps), tmp_path).split() == ["True"] * 3
