"""`plait.export_spirv`, and the validity of all that the back end emits."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

import plait
from conformance import conform

SUITE = Path(conform.__file__).parent
OP_F_ADD, OP_EXT_INST, OP_TYPE_STRUCT, FMA = 129, 12, 30, 50


def decorated(module, kind, member=None):
    return [each for id in range(1, module.bound) for each in module.decorations.find(id, kind, member)]


def assert_valid(modules):
    for binary in {module.to_bytes() for module in modules}:
        run = subprocess.run(
            ["spirv-val", "--target-env", "vulkan1.1", "-"], input=binary, capture_output=True
        )
        assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("folder", ["semantics", "workloads"])
def test_every_module_is_valid(folder):
    modules = []
    for path in sorted((SUITE / folder).glob("*.py")):
        module = conform.load(path, with_source=True)
        cases = getattr(module, "CASES", None) or [
            (module.run, lambda m=module: m.inputs("test"), module.LEVEL)
        ]
        for function, make_args, level in cases:
            if level == "native":
                modules += [kernel.module for kernel in plait.export_spirv(function, make_args())]
    assert len(modules) > 200
    assert_valid(modules)


def axpy(a, x, y):
    y += a * x


def test_a_kernel_describes_its_interface():
    x, y = np.ones((2, 1000), np.float32)
    (kernel,) = plait.export_spirv(axpy, (np.float32(2.5), x, y))

    assert (kernel.name, kernel.line) == ("axpy_0_map", axpy.__code__.co_firstlineno + 1)
    assert (kernel.workgroup_size, kernel.workgroups) == (256, 4)
    uses = {each.argument: (each.dtype, each.reads, each.writes) for each in kernel.bindings}
    assert uses == {"x": (np.float32, True, False), "y": (np.float32, True, True)}
    assert {each.value for each in kernel.push_constants if each.role == "number"} == {2.5, 1000}
    assert {each.binding for each in kernel.push_constants if each.role == "start"} == {0, 1}
    assert (y == 1).all()

    module = kernel.module
    assert sorted(each.operands for each in decorated(module, "Binding")) == [(0,), (1,)]
    assert len(decorated(module, "Restrict")) == 2
    offsets = {each.operands[0] for member in range(9) for each in decorated(module, "Offset", member)}
    assert offsets == {each.offset for each in kernel.push_constants}
    assert len(decorated(module, "NoContraction")) == 2


def test_buffer_types_are_merged_only_if_decorated_alike():
    (kernel,) = plait.export_spirv(lambda a, b, c: a + b + c, tuple(np.ones((3, 100))))
    structs = [each for each in kernel.module.instructions if each.opcode == OP_TYPE_STRUCT]
    assert len(structs) == 3  # For those that are read, the one that is written, and the constants.
    assert sum(kernel.module.decorations.has(each.words[1], "NonWritable", 0) for each in structs) == 1
    assert len(decorated(kernel.module, "Block")) == 3


def test_memory_in_two_dtypes_has_one_binding_and_may_alias():
    (kernel,) = plait.export_spirv(lambda a: a + a.view(np.int64), (np.ones(100),))
    assert sorted(each.operands for each in decorated(kernel.module, "Binding")) in (
        [(0,), (0,), (1,)],
        [(0,), (1,), (1,)],
    )
    assert len(decorated(kernel.module, "Aliased")) == 2
    assert_valid([kernel.module])


@pytest.mark.parametrize("fastmath", [False, True])
def test_only_fastmath_contracts(fastmath):
    (kernel,) = plait.export_spirv(plait.jit(axpy, fastmath=fastmath), (2.0, *np.ones((2, 100))))
    fused = [
        each for each in kernel.module.instructions if each.opcode == OP_EXT_INST and each.words[4] == FMA
    ]
    assert len(fused) == fastmath


def test_constants_that_do_not_fit_get_a_buffer():
    def polynomial(x, coefficients):
        y = x
        for c in coefficients:
            y = y * x + c
        return y

    coefficients = tuple(k + 0.5 for k in range(16))
    (kernel,) = plait.export_spirv(polynomial, (np.ones(100), coefficients))
    assert kernel.bindings[-1].role == "constants"
    assert {each.value for each in kernel.push_constants + kernel.bindings[-1].constants} >= set(coefficients)
    assert max(each.offset + each.dtype.itemsize for each in kernel.push_constants) <= 128
    assert_valid([kernel.module])


def test_the_steps_of_a_job_can_be_wired_up():
    def scatter(a, places):
        a[places] = places

    compete, write = plait.export_spirv(scatter, (np.zeros(70, int), np.zeros(5000, int)))[-2:]
    (winners,) = (each for each in compete.bindings if each.writes)
    assert (winners.argument, winners.nbytes, winners.zeroed) == (None, 70 * 4, True)
    assert winners.array in {each.array for each in write.bindings if not each.writes}


def test_the_example_chooses_the_shape():
    def shapes(rows, columns):
        return [
            each.name for each in plait.export_spirv(lambda a: a.sum(axis=1), (np.ones((rows, columns)),))
        ]

    assert (shapes(9, 5000), shapes(5000, 9)) == (["lambda_0_rows"], ["lambda_0_map"])


def test_what_cannot_be_exported_is_refused_by_name():
    def noisy(a):
        print(a)

    assert plait.export_spirv(lambda x: x + 1, (1,)) == []
    with pytest.raises(plait.UnsupportedError, match="print"):
        plait.export_spirv(noisy, (np.ones(9),))
    with pytest.raises(TypeError, match="do not fit"):
        plait.export_spirv(axpy, (1,))
    with pytest.raises(TypeError, match="tuple of example arguments"):
        plait.export_spirv(noisy, np.ones(9))
