// When two accesses to memory within loops may touch the same element.
#pragma once

#include <cstdint>

#include "ir/aliases.h"

namespace plait::loops {

struct Access {
  ir::Value array;
  ir::Values subscripts;

  static Access of(const ir::Write& write) { return {write.array, write.subscripts}; }
  static Access of(ir::Value element) { return {element[0], ir::concatenate({}, subscripts_of(element))}; }
};

enum class Dependence : std::uint8_t {
  None,       ///< They never touch one element.
  SamePoint,  ///< They touch one element exactly when their indices are equal.
  Unknown,
};

/// For a write and another access within loops over the same `indices`.
Dependence dependence(const Access& write, const Access& other, const ir::Values& indices,
                      const ir::Aliases& aliases);

/// A bool that is false at run time if the subscripts of two accesses to one array stay apart along some
/// axis.
ir::Value subscripts_may_meet(const Access& write, const Access& other);

}  // namespace plait::loops
