"""The analyses that the compiler runs, for use on their own."""

from plait.analysis import bytecode, calls, loops, source

__all__ = ["bytecode", "calls", "loops", "source"]
