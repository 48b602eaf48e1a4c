// Which variables each iteration has to itself, and what becomes of them when nests are merged.
#pragma once

#include "nests/forms.h"
#include "nests/nest.h"

namespace plait::nests {

/// The names that an iteration of the outermost loop binds before it reads them, and that do not carry a
/// result out of it: a name that only some iterations assign is not among them.
syntax::NameSet private_variables(syntax::Tree& tree, const Nest& nest);

/// The variables that two nests both bind, once they share their outer loops.
struct Sharing {
  /// Those that no iteration of either reads before binding, and whose final value merging can keep.
  syntax::NameSet private_names;
  /// Those of them that the second binds only as the variables of loops which may run in some iterations and
  /// not in the last. The first would then have the last word, so the second's must be put back at the end.
  syntax::NameSet restored;
  /// Whether the second's loop variables cannot simply be assigned from the first's, since a name of one is
  /// used otherwise by the other.
  bool needs_counters = false;
  /// Otherwise, those of them that equal one of the first's throughout the body, and which.
  std::map<std::string, std::string> renames;
  /// Whether a body changes the variable of a shared loop other than the innermost, for the iterations of the
  /// inner loops that follow.
  bool carries_a_counter = false;
};

/// Requires: both nests are perfect to `depth`.
Sharing share_variables(syntax::Tree& tree, const Forms& forms, const Nest& first, const Nest& second,
                        int depth);

}  // namespace plait::nests
