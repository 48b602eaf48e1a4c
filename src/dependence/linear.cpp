#include "dependence/linear.h"

#include <algorithm>
#include <cstdint>

namespace plait::dependence {
namespace {

constexpr std::size_t kMaxTerms = 64;
constexpr Integer kMaxCoefficient = Integer{1} << 48;

}  // namespace

Linear& Linear::add(const Linear& other, Integer factor) {
  constant += factor * other.constant;
  for (const Term& term : other.terms) {
    auto place = std::ranges::lower_bound(terms, term.variable, {}, &Term::variable);
    if (place == terms.end() || place->variable != term.variable) {
      place = terms.insert(place, {term.variable, 0});
    }
    place->coefficient += factor * term.coefficient;
    if (place->coefficient == 0) terms.erase(place);
  }
  return *this;
}

bool Linear::is_modest() const {
  const auto within = [](Integer number, Integer limit) { return -limit <= number && number <= limit; };
  return terms.size() <= kMaxTerms && within(constant, INT64_MAX) &&
         std::ranges::all_of(terms,
                             [&](const Term& term) { return within(term.coefficient, kMaxCoefficient); });
}

}  // namespace plait::dependence
