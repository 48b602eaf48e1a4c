"""Holds Plait's back ends against CPython on random programs, and shrinks those on which they differ."""
