"""Plait compiles Python and NumPy functions into fused, vectorised, threaded machine code."""

from plait import analysis, spirv
from plait._devices import devices
from plait._errors import CompilerBugWarning, FallbackWarning, UnsupportedError
from plait._explain import explain
from plait._jit import get_num_threads, jit, set_num_threads
from plait._spirv_export import export_spirv
from plait._verify import verify

__all__ = [
    "CompilerBugWarning",
    "FallbackWarning",
    "UnsupportedError",
    "analysis",
    "devices",
    "explain",
    "export_spirv",
    "get_num_threads",
    "jit",
    "set_num_threads",
    "spirv",
    "verify",
]
