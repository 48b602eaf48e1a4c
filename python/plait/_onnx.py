"""Exports a function as an ONNX model."""

import importlib.util
import os
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from plait import _core
from plait._example import bind_example
from plait._onnx_folding import fold
from plait._onnx_inputs import Names

if TYPE_CHECKING:
    import onnx

    from plait._onnx_model import Description


def export_onnx(
    fn: Callable[..., Any],
    args: Sequence[Any],
    path: str | os.PathLike[str] | None = None,
    *,
    dynamic: bool = True,
) -> "onnx.ModelProto":
    """Translate a function, with its branches and loops, to an ONNX model. The function is not called.

    Args:
        fn: A plain function or a jitted one, or a method or a partial of one.
        args: Example arguments. Each array and number within them becomes an input of its dtype and rank.
        path: Where to save the model. Captured arrays of over 2 GB in all go into ``path + ".data"``.
        dynamic: Whether the inputs may have other shapes than the examples.

    Raises:
        UnsupportedError: Something that the outputs depend on has no ONNX form. No file is written.
    """
    if importlib.util.find_spec("onnx") is None:
        raise ImportError("export_onnx needs the package onnx: pip install 'plait[onnx]'", name="onnx")
    from plait._onnx_model import Description, serialise

    example = bind_example("export_onnx", fn, args)
    path = os.fsdecode(path) if path is not None else None
    names = Names(example.arguments, example.passed)
    described, failure = _core.export_onnx(example.function, names.arguments, names, bool(dynamic), fold)
    if failure is not None:
        example.fail(failure)

    description = Description.of(described)
    code = example.function.__code__
    for reason in _troubles_of_sharing(description, names):
        example.fail((code.co_filename, code.co_firstlineno, reason))
    return serialise(description, example.function, names.leaves, path, dynamic=bool(dynamic))


def _troubles_of_sharing(description: "Description", names: Names) -> Iterator[str]:
    """A model's inputs share nothing, with one another or with its constants."""
    for container in description.containers:
        if reason := names.why_not_copied(container):
            yield reason
    for container in description.assigned:
        owner = names.of_container(container)
        for other in names.aliases_of(container, description.containers):
            yield f"'{owner}' is assigned to and is also {other}, which inputs cannot be"
    arrays = description.arrays() | names.leaves
    for name in description.written:
        for other, array in arrays.items():
            if other != name and np.shares_memory(arrays[name], array):
                yield f"'{name}' is written to and shares memory with '{other}', which tensors cannot"
