"""Runs exported models in ONNX Runtime, and holds them against the functions that they came from."""

import copy
import inspect
import warnings
from collections import Counter

import numpy as np
import onnx
import onnxruntime

import plait
from conformance import conform
from plait._onnx_inputs import Names

onnxruntime.set_default_logger_severity(4)


def graphs_of(graph):
    """A graph, and all within it."""
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.type == onnx.AttributeProto.GRAPH:
                yield from graphs_of(attribute.g)


def nodes_of(model):
    return [node for graph in graphs_of(model.graph) for node in graph.node]


def operators(model):
    return Counter(node.op_type for node in nodes_of(model))


def assert_well_formed(model):
    """It passes the checker, has nothing that is dead, and has a line for each node."""
    onnx.checker.check_model(model, full_check=True)
    assert all(node.doc_string for node in nodes_of(model))
    used = {name for node in nodes_of(model) for name in node.input}
    used |= {output.name for graph in graphs_of(model.graph) for output in graph.output}
    assert [node.name for node in nodes_of(model) if used.isdisjoint(node.output)] == []
    assert [constant.name for constant in model.graph.initializer if constant.name not in used] == []


def as_tensor(value):
    array = np.asarray(value)
    return np.stack([array.real, array.imag], axis=-1) if array.dtype.kind == "c" else array


def inputs_of(function, args):
    """The arrays and numbers within the arguments, by the names of the model's inputs."""
    arguments = inspect.signature(function).bind(*args).arguments
    return Names(arguments, arguments).leaves


def start(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def within(value, name):
    """Each part of a result, by the name that its output would have."""
    yield name, value
    if isinstance(value, tuple | list):
        fields = zip(getattr(value, "_fields", range(len(value))), value, strict=True)
    else:
        fields = (value if isinstance(value, dict) else getattr(value, "__dict__", {})).items()
    for key, item in fields:
        yield from within(item, f"{name}.{key}")


def agrees(got, want, closeness):
    if isinstance(got, list):
        return len(got) == len(want) and all(agrees(*pair, closeness) for pair in zip(got, want, strict=True))
    if isinstance(want, np.ndarray | np.generic | complex) and np.iscomplexobj(want):
        got = np.ascontiguousarray(got).view(np.result_type(got, 1j))[..., 0]
    # An output has one dtype, though a Python number or an empty array may stand in its place on some path.
    if not isinstance(want, np.ndarray | np.generic) or np.shape(want) == (0,):
        converted = np.asarray(want).astype(got.dtype)
        want = converted if np.array_equal(converted, want, equal_nan=True) else want
    return conform.same(np.asarray(got), np.asarray(want), closeness)


class Exported:
    """A function, its model, and a session that runs that."""

    def __init__(self, function, args, **options):
        self.function = function
        self.model = plait.export_onnx(function, args, **options)
        assert_well_formed(self.model)
        self.session = start(self.model)
        self.operators = operators(self.model)

    def feed(self, *args):
        return {name: as_tensor(value) for name, value in inputs_of(self.function, args).items()}

    def by_name(self, outputs):
        return dict(zip((output.name for output in self.model.graph.output), outputs, strict=True))

    def run(self, *args):
        return self.by_name(self.session.run(None, self.feed(*args)))

    def check(self, *args, closeness="case"):
        self.compare(self.session.run(None, self.feed(*args)), args, closeness)

    def compare(self, outputs, args, closeness):
        """Requires the same results as NumPy's, and the same final values of the arguments."""
        got = self.by_name(outputs)
        before = copy.deepcopy(inputs_of(self.function, args))
        with warnings.catch_warnings(action="ignore"):
            want = dict(within(self.function(*args), "result"))
        for name, value in inputs_of(self.function, args).items():
            want[f"{name}.final"] = value
            assert f"{name}.final" in got or np.array_equal(value, before[name], equal_nan=True), (
                f"{name} is written"
            )
        for name, value in want.items():
            if not name.endswith(".final") and (np.isscalar(value) or isinstance(value, np.ndarray)):
                assert name in got or name.rpartition(".")[0] in got, f"{name} is missing"
        for name, value in got.items():
            assert agrees(value, want[name], closeness), f"{name}: {value!r}, expected {want[name]!r}"


def check(function, *examples, closeness="case", **options):
    """Exports for the first tuple of arguments, and checks the one model on each."""
    exported = Exported(function, examples[0], **options)
    for args in examples:
        exported.check(*copy.deepcopy(args), closeness=closeness)
    return exported
