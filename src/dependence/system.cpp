#include "dependence/system.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "dependence/exact.h"

namespace plait::dependence {
namespace {

/// Long loops, well inside which most dependences show.
constexpr Integer kRoomy = 1 << 20;
/// How many bounds may be substituted in the attempt to refute one constraint.
constexpr int kRefutationSteps = 32;

Integer magnitude(Integer number) { return number < 0 ? -number : number; }

Integer floor_divide(Integer number, Integer positive) {
  return number / positive - (number % positive < 0 ? 1 : 0);
}

std::size_t newest_of(const Linear& form) { return static_cast<std::size_t>(form.terms.back().variable); }

/// Divides a modest `form >= 0` by the common factor of its coefficients, rounding to integers. This is the
/// GCD test: the two halves of an equation that fails it are rounded apart.
void tighten(Linear& form) {
  std::int64_t factor = 0;
  for (const auto& term : form.terms) factor = std::gcd(factor, static_cast<std::int64_t>(term.coefficient));
  if (factor <= 1) return;
  for (auto& term : form.terms) term.coefficient /= factor;
  form.constant = floor_divide(form.constant, factor);
}

}  // namespace

Integer value_at(const Linear& form, const Point& point) {
  Integer sum = form.constant;
  for (const auto& [variable, coefficient] : form.terms) {
    sum += coefficient * point[static_cast<std::size_t>(variable)];
  }
  return sum;
}

Variable System::add_variable() {
  bounds_.emplace_back();
  return static_cast<Variable>(bounds_.size() - 1);
}

void System::require_natural(Linear form) {
  if (form.terms.empty()) {
    contradictory_ |= form.constant < 0;
  } else if (form.is_modest()) {
    tighten(form);
    bounds_[newest_of(form)].push_back(std::move(form));
  }
}

void System::require_zero(const Linear& form) {
  require_natural(form);
  require_natural(form * -1);
}

Outcome System::solve() const {
  if (contradictory_) return {.may_be_solvable = false};
  for (const Integer preferred : {kRoomy, Integer{0}}) {
    if (auto point = guess(preferred)) return {.solution = std::move(point)};
  }
  if (is_refuted_by_bounds()) return {.may_be_solvable = false};
  return solve_exactly(bounds_);
}

/// Gives each variable in turn a value within its bounds, and never goes back. The value is `preferred` if
/// that leaves room on both sides.
std::optional<Point> System::guess(Integer preferred) const {
  Point point(bounds_.size());
  for (std::size_t variable = 0; variable < point.size(); ++variable) {
    Integer low = -INT64_MAX;
    Integer high = INT64_MAX;
    for (const Linear& bound : bounds_[variable]) {
      const Integer slope = bound.terms.back().coefficient;
      const Integer slack = floor_divide(value_at(bound, point), magnitude(slope));
      if (slope > 0) low = std::max(low, -slack);
      if (slope < 0) high = std::min(high, slack);
    }
    if (low > high) return std::nullopt;
    point[variable] = static_cast<std::int64_t>(std::clamp(preferred, low, high - (high - low) / 2));
  }
  return point;
}

/// Replaces the newest variable by a bound on it, and so on, until only a number is left.
bool System::is_always_negative(const Linear& form, int& steps) const {
  if (form.terms.empty()) return form.constant < 0;
  const Integer slope = form.terms.back().coefficient;
  // Later constraints are the more particular.
  for (const Linear& bound : bounds_[newest_of(form)] | std::views::reverse) {
    const Integer other = bound.terms.back().coefficient;
    if ((other < 0) == (slope < 0)) continue;
    if (--steps < 0) return false;
    Linear greatest = form * magnitude(other);
    if (!greatest.add(bound, magnitude(slope)).is_modest()) continue;
    tighten(greatest);
    if (is_always_negative(greatest, steps)) return true;
  }
  return false;
}

bool System::is_refuted_by_bounds() const {
  for (const auto& bounds : bounds_ | std::views::reverse) {
    for (const Linear& form : bounds | std::views::reverse) {
      int steps = kRefutationSteps;
      if (is_always_negative(form, steps)) return true;
    }
  }
  return false;
}

}  // namespace plait::dependence
