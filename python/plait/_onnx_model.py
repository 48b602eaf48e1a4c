"""From the core's description of a model to the protocol buffers of the `onnx` package."""

import os
from collections.abc import Iterator, Mapping, Sequence
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from plait import _core

_IR_VERSION = 10
# A protocol buffer holds less than 2 GiB. This leaves room for the nodes.
_MOST_INLINE_BYTES = 2**31 - 2**26
_LEAST_EXTERNAL_BYTES = 1024
# Lets a runtime map external arrays into memory.
_PAGE_BYTES = 4096

_Shape = Sequence[int | str | None]


class _Tensor(NamedTuple):
    dtype: np.dtype[Any]
    rank: int
    is_sequence: bool
    name: str  # of an input or a captured array
    value: Any  # its example, or a constant


class _Node(NamedTuple):
    op: str
    inputs: list[int]  # -1 for one that is left out
    outputs: list[int]
    attributes: dict[str, Any]
    graphs: list[Any]
    code: CodeType | None
    line: int
    note: str


class _Graph(NamedTuple):
    inputs: list[int]
    nodes: list[Any]
    outputs: list[int]


class _Output(NamedTuple):
    name: str
    shape: _Shape
    argument: str  # the input or the field whose final value it is; empty for a result


class Description(NamedTuple):
    main: _Graph
    tensors: dict[int, _Tensor]
    outputs: list[_Output]
    written: list[str]  # the input arrays that may be written
    containers: list[Any]  # all that the function is given or finds
    assigned: list[Any]  # those of them that have a field assigned

    @classmethod
    def of(cls, fields: tuple[Any, ...]) -> "Description":
        main, tensors, outputs, *objects = fields
        tensors = {k: _Tensor(*tensor) for k, tensor in tensors.items()}
        return cls(_Graph(*main), tensors, [_Output(*output) for output in outputs], *objects)

    def arrays(self) -> dict[str, Any]:
        return {tensor.name: tensor.value for tensor in self.tensors.values() if tensor.name}


def _as_real(value: Any) -> NDArray[Any]:
    array = np.asarray(value)
    return np.stack([array.real, array.imag], axis=-1) if array.dtype.kind == "c" else array


def _declare(
    name: str, dtype: np.dtype[Any], shape: _Shape, is_sequence: bool = False
) -> onnx.ValueInfoProto:
    make = helper.make_tensor_sequence_value_info if is_sequence else helper.make_tensor_value_info
    return make(name, helper.np_dtype_to_tensor_dtype(dtype), shape)


def _declare_input(name: str, example: Any, dynamic: bool) -> onnx.ValueInfoProto:
    array = np.asarray(example)
    shape: _Shape = [f"{name}_dim{axis}" for axis in range(array.ndim)] if dynamic else array.shape
    return _declare(name, array.real.dtype, [*shape, 2] if array.dtype.kind == "c" else shape)


class _Writer:
    def __init__(self, description: Description, inputs: Mapping[str, Any]) -> None:
        self.tensors = description.tensors
        self.taken = set(inputs)
        self.names = {-1: ""} | {k: self.tensors[k].name for k in description.main.inputs}
        for k, output in zip(description.main.outputs, description.outputs, strict=True):
            self.names[k] = self.unique(output.name)
        self.constants = {
            k: tensor
            for k, tensor in self.tensors.items()
            if tensor.value is not None and k not in self.names
        }
        for k, tensor in self.constants.items():
            is_number = tensor.rank == 0 and not tensor.name
            self.names[k] = self.unique(
                f"{tensor.dtype}({tensor.value})" if is_number else tensor.name or "constant"
            )

    def unique(self, name: str) -> str:
        if name in self.taken:
            return self.unique(f"{name}_{len(self.taken)}")
        self.taken.add(name)
        return name

    def declare(self, k: int, stem: str, shape: _Shape = ()) -> onnx.ValueInfoProto:
        dtype, rank, is_sequence, *_ = self.tensors[k]
        return _declare(self.name(k, stem), dtype, [*shape, *[None] * (rank - len(shape))], is_sequence)

    def name(self, k: int, stem: str) -> str:
        if k not in self.names:
            self.names[k] = self.unique(stem)
        return self.names[k]

    def nodes(self, graph: _Graph) -> Iterator[onnx.NodeProto]:
        for node in map(_Node._make, graph.nodes):
            attributes: dict[str, Any] = {
                name: helper.np_dtype_to_tensor_dtype(value) if isinstance(value, np.dtype) else value
                for name, value in node.attributes.items()
            }
            roles = ["body"] if node.op == "Loop" else ["then_branch", "else_branch"]
            attributes |= {
                role: self.subgraph(_Graph(*inner), role)
                for role, inner in zip(roles, node.graphs, strict=False)
            }
            file = node.code.co_filename if node.code else ""
            place = f"{os.path.basename(file)}:{node.line}: " if file else ""
            yield helper.make_node(
                node.op,
                [self.names[k] for k in node.inputs],
                [self.name(k, node.op.lower()) for k in node.outputs],
                name=self.unique(place + (node.note or node.op)),
                doc_string=f"{file}:{node.line}" if file else None,
                **attributes,
            )

    def subgraph(self, graph: _Graph, role: str) -> onnx.GraphProto:
        stems = ["trip", "condition", *["state"] * len(graph.inputs)]
        inputs = [self.declare(k, stem) for k, stem in zip(graph.inputs, stems, strict=False)]
        nodes = list(self.nodes(graph))
        return helper.make_graph(
            nodes, self.unique(role), inputs, [self.declare(k, "") for k in graph.outputs]
        )


def _store_apart(arrays: Mapping[str, NDArray[Any]], path: str) -> Iterator[onnx.TensorProto]:
    with open(path, "wb") as file:
        for name, array in arrays.items():
            if array.nbytes < _LEAST_EXTERNAL_BYTES:
                yield numpy_helper.from_array(array, name)
                continue
            offset = file.seek(-file.tell() % _PAGE_BYTES, os.SEEK_CUR)
            array.tofile(file)
            place = {"location": os.path.basename(path), "offset": offset, "length": array.nbytes}
            yield onnx.TensorProto(
                name=name,
                dims=array.shape,
                data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
                data_location=onnx.TensorProto.EXTERNAL,
                external_data=[
                    onnx.StringStringEntryProto(key=key, value=str(value)) for key, value in place.items()
                ],
            )


def serialise(
    description: Description,
    function: FunctionType,
    inputs: Mapping[str, Any],
    path: str | None,
    *,
    dynamic: bool,
) -> onnx.ModelProto:
    """The model, which is also saved if there is a path."""
    writer = _Writer(description, inputs)
    outputs = list(zip(description.main.outputs, description.outputs, strict=True))
    places = {name: place for place, name in enumerate(["", *inputs])}
    outputs.sort(key=lambda output: places.get(output[1].argument, len(places)))
    graph = helper.make_graph(
        list(writer.nodes(description.main)),
        function.__qualname__,
        [_declare_input(name, example, dynamic) for name, example in inputs.items()],
        [writer.declare(k, name, shape) for k, (name, shape, _) in outputs],
        doc_string=function.__doc__,
    )
    opsets = [helper.make_opsetid("", _core.ONNX_OPSET)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="plait")

    arrays = {writer.names[k]: _as_real(tensor.value) for k, tensor in writer.constants.items()}
    if sum(array.nbytes for array in arrays.values()) <= _MOST_INLINE_BYTES:
        model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in arrays.items())
    elif path is not None:
        model.graph.initializer.extend(_store_apart(arrays, path + ".data"))
    else:
        raise ValueError(
            "the captured arrays come to more than 2 GB, so export_onnx needs a path to save them beside"
        )
    if path is not None:
        onnx.save_model(model, path)
    return model
