"""Plait compiles Python and NumPy functions into fused, vectorised, threaded machine code."""

import typing as _typing

from plait import _lazy, analysis
from plait._errors import CompilerBugWarning, FallbackWarning, UnsupportedError
from plait._jit import get_num_threads, jit, set_num_threads

# Whatever `jit` does not need is imported on first use.
if _typing.TYPE_CHECKING:
    from plait import spirv
    from plait._devices import devices
    from plait._explain import explain
    from plait._onnx import export_onnx
    from plait._spirv_export import export_spirv
    from plait._verify import verify
else:
    __getattr__, __dir__ = _lazy.members(
        __name__,
        devices="_devices",
        explain="_explain",
        export_onnx="_onnx",
        export_spirv="_spirv_export",
        spirv="spirv",
        verify="_verify",
    )

__all__ = [
    "CompilerBugWarning",
    "FallbackWarning",
    "UnsupportedError",
    "analysis",
    "devices",
    "explain",
    "export_onnx",
    "export_spirv",
    "get_num_threads",
    "jit",
    "set_num_threads",
    "spirv",
    "verify",
]
