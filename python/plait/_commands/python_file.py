"""A file of Python source, read as the interpreter would read it."""

import ast
import importlib.util
from pathlib import Path
from types import CodeType
from typing import Any


class PythonFile:
    """Raises ``ValueError``, with one line that gives the position, if the file is not Python."""

    def __init__(self, path: str) -> None:
        self.path = path  # As the user wrote it.
        self.filename = str(Path(path).absolute())
        self._contents = Path(path).read_bytes()

    def code(self) -> CodeType:
        code: CodeType = self._compile(0)
        return code

    def tree(self) -> ast.Module:
        tree: ast.Module = self._compile(ast.PyCF_ONLY_AST)
        return tree

    def text(self) -> str:
        try:
            return importlib.util.decode_source(self._contents)
        except UnicodeDecodeError as error:
            line = self._contents.count(b"\n", 0, error.start) + 1
            raise ValueError(
                f"{self.path}:{line}: {error}; save it as UTF-8, or give it a coding line"
            ) from None
        except SyntaxError as error:
            raise ValueError(f"{self.path}:1: {error.msg}") from None

    def _compile(self, flags: int) -> Any:
        try:
            return compile(self.text(), self.filename, "exec", flags, dont_inherit=True)
        except SyntaxError as error:
            position = "".join(
                f":{number}" for number in (error.lineno, error.offset) if number and number > 0
            )
            raise ValueError(f"{self.path}{position}: {type(error).__name__}: {error.msg}") from None
        except (RecursionError, MemoryError):
            raise ValueError(f"{self.path}: it is nested too deeply for Python to compile") from None
