"""The analyses that the compiler runs, for use on their own."""

from plait.analysis import calls, source

__all__ = ["calls", "source"]
