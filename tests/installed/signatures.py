"""What a type checker makes of Plait. It is given to `mypy --strict`, and never run.

Each `type: ignore` marks an error that must be found, since mypy reports one that is not needed.
"""

from typing import TypeVar, assert_type

import plait

T = TypeVar("T")


@plait.jit
def bare(count: int, /, *, scale: float = 1.0) -> float:
    return count * scale


@plait.jit(strict=True, device="cpu")
def with_options(values: list[T]) -> T:
    return values[0]


class Body:
    @plait.jit
    def energy(self, speed: float) -> complex:
        return speed


assert_type(bare(1, scale=2.0), float)
assert_type(with_options(["a"]), str)
assert_type(Body().energy(speed=1.0), complex)
assert_type(plait.jit(bare, fastmath=True)(1), float)

bare("1")  # type: ignore[arg-type]
bare(1, size=2.0)  # type: ignore[call-arg]
with_options()  # type: ignore[call-arg]
Body().energy("fast")  # type: ignore[arg-type]
plait.jit(nopython=True)  # type: ignore[call-overload]

# Members that are imported on first use have their types, and no others are made up.
assert_type(plait.devices()[0].name, str)
plait.spirv.Module.absent()  # type: ignore[attr-defined]
plait.analysis.bytecode.used_names()  # type: ignore[call-arg]
plait.njit(bare)  # type: ignore[attr-defined]
