"""Exports the workloads, the semantics cases and random programs, and holds the models against NumPy."""

import re
from pathlib import Path

import numpy as np
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

import plait
from conformance import conform
from fuzzer import program
from fuzzer.kinds import Scalars, Views
from harness import clone, statistics
from onnx_harness import Exported

SUITE = Path(conform.__file__).parent

# What each workload's `inputs` takes from its table of sizes. Lists are as long as in the example.
OTHER_SIZES = {
    "adaptive_ode": [(3, 11.0), (0, 5.0)],
    "binned_statistics": [(901, 5), (77, 1)],
    "binomial_tree": [(3, 20), (1, 1)],
    "black_scholes": [77, 1, 0],
    "bond_yields": [8, 1, 0],
    "checksums": [(55, 400, 9), (0, 1, 1)],
    "cholesky_solve": [12, 1, 0],
    "column_mixing": [(4, 3, 6, 2), (1, 2, 2, 0)],
    "convnet": [(2, 12, 4, (3, 2, 7)), (1, 4, 4, (3, 1, 1))],
    "edit_distance": [(11, 3), (40, 3)],
    "escape_time": [(20, 31, 12), (1, 2, 0)],
    "fdtd_cavity": [(21, 18, 9), (9, 11, 0)],
    "gauss_seidel": [(7, 6, 1.2), (2, 2, 1.0)],
    "gray_scott": [((14, 19), 7), ((1, 2), 3)],
    "greedy_decoder": [(11, 6, 7, 5, 9), (2, 1, 1, 0, 3)],
    "heat3d": [((6, 5, 9), 4), ((2, 3, 2), 2)],
    "iir_filter": [(33, 5), (1, 1)],
    "image_edges": [(30, 57), (2, 3)],
    "kmeans": [(90, 2, 7), (6, 1, 1)],
    "logistic_regression": [(40, 3, 11), (1, 1, 0)],
    "lu_pivoted": [(9, 5), (1, 1)],
    "monte_carlo_paths": [(30, 11), (2, 1)],
    "nbody_leapfrog": [(9, 3), (1, 1), (3, 0)],
    "pairwise_distances": [(40, 3, 6), (4, 1, 2)],
    "shallow_water": [(41, 1.5), (1, 0.0)],
    "shortest_paths": [17, 1],
    "sparse_cg": [30, 4],
    "transformer_block": [(3, 7, 10, 5, 2), (1, 1, 4, 1, 2)],
}
REFUSED_WORKLOADS = {"kalman_filter": "numpy.linalg.inv has no ONNX form"}

REFUSED_CASES = {
    "array_dtype_changes_inside_loop": "int32 of rank 1 or float64 of rank 1",
    "boolean_operators_return_an_operand": "float64 of rank 0 or int64 of rank 0",
    "builtin_min_and_max_return_one_operand": "float64 of rank 0 or int64 of rank 0",
    "double_buffers_swap_names": "known by another name",
    "power_depends_on_sign_and_operand_type": "int64 of rank 0 or float64 of rank 0",
    "ravel_is_a_view_only_when_contiguous": "layout in memory",
    "recursion_over_views": "recursive",
    "write_through_view_of_other_dtype": "another dtype",
}


def workload(name):
    return conform.load(SUITE / "workloads" / f"{name}.py", with_source=True)


def other_inputs(module, size):
    """What the workload's own recipe makes of another size and another seed."""
    source = Path(module.__file__).read_text()
    recipe = (
        source[source.index("def inputs(") :].replace("}[size]", "} and size").replace("_rng(", "_rng(7 * ")
    )
    namespace = dict(vars(module))
    exec(recipe, namespace)
    return namespace["inputs"](size)


def test_every_native_workload_is_accounted_for():
    names = {path.stem for path in (SUITE / "workloads").glob("*.py")}
    assert {name for name in names if workload(name).LEVEL == "native"} == {*OTHER_SIZES, *REFUSED_WORKLOADS}


@pytest.mark.parametrize("name", OTHER_SIZES)
def test_one_model_of_a_workload_serves_all_sizes(name):
    module = workload(name)
    exported = Exported(module.run, module.inputs("test"))

    exported.check(*module.inputs("test"), closeness="workload")
    for size in OTHER_SIZES[name]:
        exported.check(*other_inputs(module, size), closeness="workload")


@pytest.mark.parametrize("name", OTHER_SIZES)
def test_a_workload_with_fixed_shapes(name):
    module = workload(name)
    Exported(module.run, module.inputs("test"), dynamic=False).check(
        *module.inputs("test"), closeness="workload"
    )


@pytest.mark.parametrize(("name", "reason"), REFUSED_WORKLOADS.items())
def test_a_workload_that_is_refused(name, reason):
    module = workload(name)
    with pytest.raises(plait.UnsupportedError, match=reason):
        plait.export_onnx(module.run, module.inputs("test"))


def shorten_loops(module):
    """A model copies an array at each write, so loops over 200,003 elements would take minutes."""
    zeros_with = module.zeros_with
    module.N //= 100
    module.zeros_with = lambda n, positions, value: zeros_with(n, np.array(positions) // 100, value)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("path", sorted((SUITE / "semantics").glob("*.py")), ids=lambda path: path.stem)
def test_semantics(path):
    module = conform.load(path, with_source=True)
    if path.stem == "parallel_loops":
        shorten_loops(module)
    for function, make_args, level in module.CASES:
        if level != "native":
            continue
        want = conform.observe(function, make_args)
        if want["raised"] or any(
            a.startswith("args") and b.startswith("args") for a, _, b in want["aliases"]
        ):
            continue
        try:
            exported = Exported(function, make_args())
        except plait.UnsupportedError as refusal:
            assert re.search(REFUSED_CASES[function.__name__], refusal.reason)
            continue
        rounds = conform.may_round(function, module) or any(map(np.iscomplexobj, want.values()))
        exported.check(*make_args(), closeness="case" if rounds else "exact")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", [Views, Scalars])
def test_random_programs(kind):
    checked = 0
    for seed in range(32):
        function = program.load(kind(seed).program())
        # Copied one by one, no two arguments overlap.
        examples = [tuple(map(clone, program.arguments_of(function, call))) for call in program.CALLS]
        for args in examples:
            if conform.observe(function, lambda args=args: clone(args))["raised"]:
                continue
            try:
                Exported(function, args).check(*clone(args))
                checked += 1
            except plait.UnsupportedError:
                continue
            except InvalidArgument as error:
                jitted = plait.jit(function, cache=False)
                jitted(*args)
                assert "outgrew 64 bits" in str(error) and statistics(jitted)["overflows"]
    assert checked > 20
