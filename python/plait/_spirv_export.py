"""Exports the compute shaders of a function."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from plait import _core
from plait._example import Example, bind_example
from plait.spirv import Module

if TYPE_CHECKING:
    from plait._core import _Shader


@dataclass(frozen=True)
class Constant:
    """A number that the host passes."""

    offset: int
    dtype: np.dtype[Any]
    role: Literal["number", "start", "first_group"]
    value: int | float | None  # For the example, unless it depends on the data or on a trip of a loop.
    binding: int | None  # For a start: it is how many bytes into this binding the array's first element is.


@dataclass(frozen=True)
class Binding:
    """A storage buffer of set 0."""

    binding: int
    role: Literal["array", "status", "constants"]
    dtype: np.dtype[Any]
    reads: bool
    writes: bool
    array: int | None = None  # The same for each kernel that uses this array.
    argument: str | None = None  # The parameter whose array it is, if any.
    nbytes: int | None = None  # For the example, if the function makes it and its size is known.
    zeroed: bool = False  # Whether it is made full of zeros.
    constants: tuple[Constant, ...] = ()  # Those that do not fit among the push constants.


@dataclass(frozen=True)
class Kernel:
    """A compute shader for Vulkan 1.1, whose entry point is ``main``."""

    name: str
    line: int
    module: Module
    bindings: tuple[Binding, ...]
    push_constants: tuple[Constant, ...]
    workgroup_size: int
    workgroups: int | None  # As the value of a constant.


def export_spirv(fn: Callable[..., Any], args: Sequence[Any]) -> list[Kernel]:
    """The kernels that ``device="vulkan"`` may dispatch for these arguments, in the order of the program.

    The function is not called, and no device is needed.

    Args:
        fn: A plain function or a jitted one, or a method or a partial of one.
        args: Example arguments.

    Raises:
        UnsupportedError: The function cannot be compiled whole.
    """
    example = bind_example("export_spirv", fn, args)
    fast_math = _core.without_jit(fn) is not fn and _core.statistics(fn)["fast_math"]
    shaders, failure = _core.export_spirv(example.function, tuple(example.arguments.values()), fast_math)
    if failure is not None:
        example.fail(failure)
    return [_kernel(number, shader, example) for number, shader in enumerate(shaders)]


def _kernel(number: int, shader: "_Shader", example: Example) -> Kernel:
    names = {id(value): name for name, value in reversed(example.arguments.items()) if value is not None}
    bindings = [
        Binding(binding, "array", dtype, reads, writes, array, names.get(id(given)), *(made or ()))
        for binding, (dtype, reads, writes, array, given, made) in enumerate(shader["bindings"])
    ]
    pushed, spilled = (
        tuple(Constant(*fields) for is_pushed, *fields in shader["constants"] if is_pushed is wanted)
        for wanted in (True, False)
    )
    word = np.dtype(np.uint32)
    if shader["may_give_up"]:
        bindings.append(Binding(len(bindings), "status", word, reads=False, writes=True))
    if spilled:
        bindings.append(
            Binding(len(bindings), "constants", word, reads=True, writes=False, constants=spilled)
        )
    return Kernel(
        name=f"{example.function.__name__.strip('<>')}_{number}_{shader['shape']}",
        line=shader["line"],
        module=Module.from_bytes(shader["module"]),
        bindings=tuple(bindings),
        push_constants=pushed,
        workgroup_size=shader["group_size"],
        workgroups=shader["groups"],
    )
