"""Writes the polynomials and constants of src/shaders/mathematics/. After a change:

python scripts/fit_shader_coefficients.py && make format

A polynomial is a weighted least-squares fit at Chebyshev nodes, which is close to the minimax one, with
the fewest terms that are accurate enough.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from mpmath import mp, mpf

HEADER = Path(__file__).parents[1] / "src/shaders/mathematics/coefficients.h"
DIGITS = (24, 53)
NODES = 120

mp.prec = 400


def rounded(number: mpf, digits: int) -> mpf:
    with mp.workprec(digits):
        return +number


@dataclass
class Fit:
    name: str
    meaning: str
    function: Callable[[mpf], mpf]
    interval: tuple[float, float]
    weight: Callable[[mpf], mpf]  # What an error in the polynomial does to the relative error of its user.
    bits: tuple[int, int] = (27, 56)  # The accuracy wanted, for float32 and float64.

    def coefficients(self, digits: int, bits: int) -> list[mpf]:
        low, high = map(mpf, self.interval)
        nodes = [low + (high - low) * mp.cospi(mpf(2 * k + 1) / (4 * NODES)) ** 2 for k in range(NODES)]
        weights = [self.weight(x) for x in nodes]
        rest = [self.function(x) * weight for x, weight in zip(nodes, weights, strict=True)]
        columns = []
        for degree in count():
            columns.append([x**degree * weight for x, weight in zip(nodes, weights, strict=True)])
            if max(map(abs, subtract(rest, columns, solve(columns, rest)))) < mpf(2) ** -bits:
                break
        # Rounding one coefficient at a time lets the later ones make up for it.
        chosen = []
        while columns:
            chosen.append(rounded(solve(columns, rest)[0], digits))
            rest = subtract(rest, [columns.pop(0)], chosen[-1:])
        return chosen


def solve(columns: list[list[mpf]], target: list[mpf]) -> list[mpf]:
    gram = [[mp.fdot(a, b) for b in columns] for a in columns]
    return list(mp.lu_solve(gram, [mp.fdot(column, target) for column in columns]))


def subtract(target: list[mpf], columns: list[list[mpf]], factors: list[mpf]) -> list[mpf]:
    return [value - mp.fdot(row, factors) for value, *row in zip(target, *columns, strict=True)]


def odd_tail(function: Callable[[mpf], mpf], *leading: mpf) -> Callable[[mpf], mpf]:
    """What follows the `leading` terms of an odd function's series, in terms of the argument's square."""

    def tail(z: mpf) -> mpf:
        rest = function(mp.sqrt(z)) / mp.sqrt(z)
        for coefficient in leading:
            rest = (rest - coefficient) / z
        return rest

    return tail


def scaled_erfc(t: mpf) -> mpf:
    x = 3 * (1 + t) / (1 - t)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x) - 1


def stirling_rest(w: mpf) -> mpf:
    x = 1 / w
    return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2


THIRD = mpf(1) / 3

# fmt: off
FITS = [
    Fit("Exp", "exp(x) = 1 + x + x^2 P(x)", lambda x: (mp.expm1(x) - x) / x**2, (-0.35, 0.35), abs),
    Fit("Atanh", "atanh(x) = x + x^3 P(x^2)", odd_tail(mp.atanh, 1), (0, 0.0295), abs),
    Fit("AtanhTail", "atanh(x) = x + x^3 / 3 + x^5 P(x^2)", odd_tail(mp.atanh, 1, THIRD), (0, 0.0295),
        lambda z: z * z, (35, 67)),
    Fit("Atan", "atan(x) = x + x^3 P(x^2)", odd_tail(mp.atan, 1), (0, 0.172), abs),
    Fit("AtanTail", "atan(x) = x - x^3 / 3 + x^5 P(x^2)", odd_tail(mp.atan, 1, -THIRD), (0, 0.172),
        lambda z: z * z, (33, 62)),
    Fit("Sin", "sin(x) = x + x^3 P(x^2)", odd_tail(mp.sin, 1), (0, 0.626), abs),
    Fit("Cos", "cos(x) = 1 - x^2 / 2 + x^4 P(x^2)", lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2,
        (0, 0.626), lambda z: z * z),
    Fit("Cbrt", "cbrt(1.5 + x) = P(x), to half the digits", lambda x: mp.cbrt(1.5 + x), (-0.5, 0.5),
        lambda x: 1, (15, 29)),
    Fit("Erf", "erf(x) = x + x P(x^2)", odd_tail(lambda x: mp.erf(x) - x), (0, 0.5625), lambda z: 1),
    Fit("Erfc", "(1 + 2x) exp(x^2) erfc(x) = 1 + P((x - 3) / (x + 3))", scaled_erfc, (-0.6, 0.81),
        lambda t: 1),
    Fit("Stirling", "log(gamma(x)) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x",
        odd_tail(stirling_rest), (0, 1 / 36), mp.sqrt, (29, 58)),
]
# fmt: on

CONSTANTS = {
    "Third": THIRD,
    "Ln2": mp.ln2,
    "Log2E": 1 / mp.ln2,
    "Log10E": 1 / mp.ln10,
    "HalfPi": mp.pi / 2,
    "HalfLogTwoPi": mp.log(2 * mp.pi) / 2,
}


def parts(number: mpf, places: list[int], digits: int) -> list[mpf]:
    """Terms whose sum is `number`: one that ends at each binary place, and the rest."""
    terms = []
    for place in places:
        terms.append(mp.ldexp(mp.nint(mp.ldexp(number - sum(terms), place)), -place))
    return [*terms, rounded(number - sum(terms), digits)]


def words_of_two_over_pi(width: int, words: int) -> list[str]:
    with mp.workprec(width * words + 64):
        bits = int(mp.ldexp(2 / mp.pi, width * (words - 1)))
    return [hex((bits >> (width * k)) % 2**width) for k in reversed(range(words))]


def literals(numbers: list[mpf]) -> list[str]:
    halves = (float(number).hex().split("p") for number in numbers)
    return [f"{mantissa.rstrip('0').rstrip('.')}p{exponent}" for mantissa, exponent in halves]


def braced(items: list[str]) -> str:
    return "{" + ", ".join(items) + "}"


def table(element: str, name: str, comment: str, rows: list[list[str]]) -> str:
    return f"/// {comment}\ninline constexpr Table<{element}> k{name}{braced(list(map(braced, rows)))};\n"


def declarations() -> list[str]:
    lines = [
        f"inline constexpr Constant k{name}{braced(literals([rounded(+x, 53), x - rounded(+x, 53)]))};"
        for name, x in CONSTANTS.items()
    ]
    lines.append("")
    for name, comment, number, places in [
        ("Ln2Parts", "The first times an exponent is exact.", mp.ln2, ([15], [41])),
        ("HalfPiParts", "All but the last times a number below 2^12, or 2^22 in float64, are exact.",
         mp.pi / 2, ([11, 24, 37], [30, 53, 85])),
    ]:  # fmt: skip
        rows = [literals(parts(number, *each)) for each in zip(places, DIGITS, strict=True)]
        lines.append(table("double", name, comment, rows))
    rows = [words_of_two_over_pi(32, 8), words_of_two_over_pi(64, 20)]
    comment = "A word of zeros and then the bits of 2 / pi, in words as wide as the float."
    lines.append(table("std::uint64_t", "TwoOverPi", comment, rows))
    for fit in FITS:
        rows = [literals(fit.coefficients(*each)) for each in zip(DIGITS, fit.bits, strict=True)]
        low, high = fit.interval
        lines.append(table("double", fit.name, f"{fit.meaning}; P on [{low:.3g}, {high:.3g}].", rows))
    return lines


if __name__ == "__main__":
    body = "\n".join(declarations())
    HEADER.write_text(f"""\
// Written by scripts/{Path(__file__).name}: do not edit. Polynomials begin with their constant term.
#pragma once

#include "shaders/mathematics/floats.h"

namespace plait::shaders::mathematics {{

{body}
}}  // namespace plait::shaders::mathematics
""")
