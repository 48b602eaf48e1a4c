"""The subcommands of ``plait``.

Each is a module with ``register(parser)``, which adds the option ``--json`` and sets the default ``run``: a
function from the parsed arguments to an ``Outcome``, which raises ``ValueError`` or ``OSError`` if it fails.
"""

from dataclasses import dataclass
from typing import ClassVar, Self


@dataclass(frozen=True)
class Outcome:
    FAILED: ClassVar[int] = 2

    text: str
    data: dict[str, object]
    """What ``--json`` prints in place of the text."""
    status: int = 0

    @classmethod
    def failure(cls, message: str) -> Self:
        return cls(message, {"error": message}, cls.FAILED)
