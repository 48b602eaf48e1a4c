"""Runs a function that cannot be compiled whole as Python code that calls compiled regions.

Where to cut is decided in src/breaks. Here the `ast` is edited to match, and given to CPython to compile.
"""
