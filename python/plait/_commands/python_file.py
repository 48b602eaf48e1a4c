"""A file of Python source, read as the interpreter would read it."""

import ast
import importlib.util
from pathlib import Path
from types import CodeType
from typing import Any

_ADVICE = "save the file as UTF-8, or name its encoding in a coding line"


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
            text = importlib.util.decode_source(self._contents)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise ValueError(f"{self.path}:{line}: this is not {error.encoding}; {_ADVICE}") from None
        except (SyntaxError, LookupError) as error:
            raise ValueError(f"{self.path}:1: {error}; {_ADVICE}") from None
        if "\0" in text:  # `compile` would not say where.
            line = text.count("\n", 0, text.index("\0")) + 1
            raise ValueError(f"{self.path}:{line}: SyntaxError: source code cannot contain null bytes")
        return text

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
