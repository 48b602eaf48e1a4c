// Expressions as linear forms, and the comparison of shapes by them.
#pragma once

#include <array>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "dependence/linear.h"
#include "nests/nest.h"

namespace plait::nests {

/// Every expression of a tree as a sum of multiples of atoms. An atom is a loop's variable, known by its
/// level, or any other expression that is not linear; two of those are one atom if they are spelled alike.
class Forms {
 public:
  struct Atom {
    std::optional<int> level;  ///< Of a loop's variable.
    bool invariant = false;    ///< It has one value throughout the nests.
    bool natural = false;      ///< It is never negative, as a length is not.
  };

  Forms(const syntax::Tree& tree, std::span<const Nest> nests);

  [[nodiscard]] const dependence::Linear& operator[](syntax::ExprId expr) const {
    return forms_[static_cast<std::size_t>(expr)];
  }
  [[nodiscard]] const Atom& operator[](dependence::Variable atom) const {
    return atoms_[static_cast<std::size_t>(atom)];
  }

  /// Start, stop and step.
  [[nodiscard]] std::array<dependence::Linear, 3> bounds_of(const Loop& loop) const;
  [[nodiscard]] bool has_invariant_bounds(const Loop& loop) const;

 private:
  /// The kind of a node, what it holds other than children, and the spellings of those.
  using Key = std::tuple<std::size_t, std::string, std::vector<dependence::Variable>>;

  dependence::Variable spell(syntax::ExprId id, std::optional<int> level);
  [[nodiscard]] Atom classify(syntax::ExprId id, bool has_invariant_parts) const;
  [[nodiscard]] std::optional<dependence::Linear> combine(const syntax::Expr& expr) const;

  const syntax::Tree& tree_;
  syntax::NameSet assigned_;
  syntax::NameSet stored_;
  std::map<Key, dependence::Variable> known_;
  std::vector<Atom> atoms_;
  std::vector<dependence::Variable> spellings_;  ///< By expression, as are the forms.
  std::vector<dependence::Linear> forms_;
};

/// Whether the bounds are equal and the inner loops match, pair by pair, in the same way and in being
/// guarded.
bool same_shape(const Forms& forms, const Nest& first, const Nest& second);

}  // namespace plait::nests
