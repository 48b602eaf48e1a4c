// When two accesses to memory within loops may touch the same element. The answers are those of
// `src/dependence`; this only puts the questions in its terms.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "dependence/conflict.h"
#include "ir/aliases.h"

namespace plait::loops {

struct Access {
  ir::Value array;
  ir::Values subscripts;

  static Access of(const ir::Write& write) { return {write.array, write.subscripts}; }
  static Access of(ir::Value element) { return {element[0], ir::concatenate({}, subscripts_of(element))}; }
};

/// The writes of a nest, and then its reads.
std::vector<Access> accesses_of(const ir::Nest& nest);

/// The loops that two accesses share. Any other loop around both stays at one trip.
struct SharedLoops {
  /// The loops of a nest.
  SharedLoops(ir::Values indices) : loops(std::move(indices)) {}
  /// A counted loop, and then the counters and indices of loops within it.
  SharedLoops(const ir::Loop& outermost, const ir::Values& inner);

  ir::Values loops;       ///< `Counter`s and `Index`es, outermost first.
  ir::ValueSet changing;  ///< The counters, and the variables that are defined anew at each trip.
};

/// The pairs of points at which a write and another access may touch one element, or nothing if there are
/// none. Level `k` of the result is loop `k`, and a distance is the other's point minus the write's.
std::optional<dependence::Conflict> conflict_between(const Access& write, const Access& other,
                                                     const SharedLoops& shared, const ir::Aliases& aliases);

/// The loops along which such points may differ. Each of the others may run in any order, at any depth.
ir::Values crossed_loops(const Access& write, const Access& other, const SharedLoops& shared,
                         const ir::Aliases& aliases);

enum class Dependence : std::uint8_t {
  None,       ///< They never touch one element.
  SamePoint,  ///< They touch one element exactly when their indices are equal.
  Unknown,
};

/// For a write and another access within loops over the same `indices`.
Dependence dependence(const Access& write, const Access& other, const ir::Values& indices,
                      const ir::Aliases& aliases);

/// Whether no point of a nest reads or writes what an earlier one has written. Consecutive points may then
/// do all their reads before their writes, as in a vector, even along a serial index.
bool only_reads_ahead(const ir::Nest& nest, const ir::Aliases& aliases);

/// A bool that is false at run time if the subscripts of two accesses to one array stay apart along some
/// axis.
ir::Value subscripts_may_meet(const Access& write, const Access& other);

}  // namespace plait::loops
