"""The analyses that the compiler runs, for use on their own."""

from plait.analysis import source

__all__ = ["source"]
