"""What Plait raises and warns of."""

# Why some code runs in the interpreter: a file, a line and a reason.
Failure = tuple[str, int, str]


class UnsupportedError(Exception):
    """A function that was jitted with ``strict=True`` uses something that Plait does not compile."""

    __module__ = "plait"

    def __init__(self, filename: str, lineno: int, reason: str) -> None:
        super().__init__(filename, lineno, reason)
        self.filename = filename
        self.lineno = lineno
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.filename}:{self.lineno}: {self.reason}"


class FallbackWarning(UserWarning):
    """A function runs whole in the interpreter, or has been compiled too many times."""

    __module__ = "plait"


class CompilerBugWarning(UserWarning):
    """A function runs in the interpreter, because of a fault in Plait."""

    __module__ = "plait"
