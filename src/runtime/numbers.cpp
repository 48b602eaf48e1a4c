#include "runtime/numbers.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <string_view>
#include <utility>

namespace plait::runtime {
namespace {

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

std::uint64_t magnitude(std::int64_t n) { return n < 0 ? -static_cast<std::uint64_t>(n) : n; }

/// The remainder with the sign of the divisor.
Wide floor_mod(Wide a, Wide b) { return (a % b + b) % b; }

/// By the extended Euclidean algorithm.
Wide inverse(Wide a, Wide modulus) {
  Wide factor = 1;
  Wide next_factor = 0;
  for (Wide b = modulus; b != 0; a = std::exchange(b, a % b)) {
    factor = std::exchange(next_factor, factor - a / b * next_factor);
  }
  return floor_mod(factor, modulus);
}

/// Rounding to more decimal places than this changes no float.
constexpr int kMostPlaces = 323;

/// Holds any float to that many places.
class Decimal {
 public:
  Decimal(double x, std::chars_format format, int places)
      : size_(std::to_chars(text_.begin(), text_.end(), x, format, places).ptr - text_.data()) {}

  [[nodiscard]] std::string_view text() const { return {text_.data(), size_}; }
  [[nodiscard]] double value() const {
    double x = HUGE_VAL;
    std::from_chars(text_.data(), text_.data() + size_, x);
    return x;
  }

 private:
  std::array<char, 2 * kMostPlaces> text_{};
  std::size_t size_;
};

/// Requires: `x` is finite and not negative.
double round_to_tens(double x, double zeros) {
  const Decimal whole(std::trunc(x), std::chars_format::fixed, 0);
  const std::string_view digits = whole.text();
  const double kept = static_cast<double>(digits.size()) - zeros;
  if (kept > 0) return Decimal(x, std::chars_format::scientific, static_cast<int>(kept) - 1).value();
  // No digit is left, so the result is zero or, from above one half of it, the next power of ten.
  const bool is_tie =
      digits[0] == '5' && digits.find_first_not_of('0', 1) == std::string_view::npos && x == std::trunc(x);
  if (kept < 0 || digits[0] < '5' || is_tie) return 0;
  return Decimal(std::pow(10.0, zeros), std::chars_format::scientific, 0).value();
}

}  // namespace

double ratio(std::int64_t a, std::int64_t b) noexcept {
  if (a == 0 || b == 0) return b < 0 ? -0.0 : 0.0;
  // The quotient has at least 63 bits, and its last stands for the remainder, so converting it rounds
  // correctly.
  const int shift = 63 + std::countl_zero(magnitude(a));
  const UnsignedWide scaled = UnsignedWide{magnitude(a)} << shift;
  const UnsignedWide quotient = scaled / magnitude(b) | (scaled % magnitude(b) != 0 ? 1 : 0);
  const double size = std::ldexp(static_cast<double>(quotient), -shift);
  return (a < 0) != (b < 0) ? -size : size;
}

std::int64_t modular_power(std::int64_t base, std::int64_t exponent, std::int64_t modulus) noexcept {
  if (modulus == 0) return 0;
  const Wide size = magnitude(modulus);
  Wide square = exponent < 0 ? inverse(floor_mod(base, size), size) : floor_mod(base, size);
  Wide power = 1;
  for (std::uint64_t bits = magnitude(exponent); bits != 0; bits >>= 1, square = square * square % size) {
    if ((bits & 1) != 0) power = power * square % size;
  }
  return static_cast<std::int64_t>(floor_mod(power, modulus));
}

double round_decimal(double x, double digits) noexcept {
  if (!std::isfinite(x) || !(digits <= kMostPlaces)) return x;
  if (digits < 0) return std::copysign(round_to_tens(std::fabs(x), -digits), x);
  return Decimal(x, std::chars_format::fixed, static_cast<int>(digits)).value();
}

}  // namespace plait::runtime
