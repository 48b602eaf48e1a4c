// Sums of multiples of integer variables.
#pragma once

#include <compare>
#include <vector>

namespace plait::dependence {

__extension__ using Integer = __int128;

/// Variables are numbered from zero in the order of their making.
enum class Variable : int {};

struct Linear {
  struct Term {
    Variable variable;
    Integer coefficient;
    auto operator<=>(const Term&) const = default;
  };
  std::vector<Term> terms;  ///< Oldest variable first; no coefficient is zero.
  Integer constant = 0;

  static Linear of(Variable variable) { return {{{variable, 1}}}; }
  static Linear of(Integer number) { return {{}, number}; }

  /// Adds `factor * other`.
  Linear& add(const Linear& other, Integer factor = 1);
  /// Whether its numbers fit 64 bits, and its coefficients are so few and small that no `Integer` overflows
  /// when it is evaluated at 64-bit values or scaled by a 64-bit factor.
  [[nodiscard]] bool is_modest() const;

  auto operator<=>(const Linear&) const = default;
};

inline Linear operator+(Linear a, const Linear& b) { return a.add(b); }
inline Linear operator-(Linear a, const Linear& b) { return a.add(b, -1); }
inline Linear operator+(Linear a, Integer b) { return a.add(Linear::of(b)); }
inline Linear operator-(Linear a, Integer b) { return a.add(Linear::of(-b)); }
inline Linear operator*(const Linear& a, Integer factor) { return Linear().add(a, factor); }

}  // namespace plait::dependence
