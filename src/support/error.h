// Faults of the compiler. A wrong program is none: it compiles to code that raises.
#pragma once

#include <source_location>
#include <stdexcept>
#include <string_view>

#include "support/text.h"

namespace plait {

/// A broken invariant: Plait's own fault.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

[[noreturn]] inline void internal_error(std::string_view what,
                                        std::source_location where = std::source_location::current()) {
  throw InternalError(cat(what, " (in ", where.function_name(), ")"));
}

/// States an invariant. Checked in every build.
inline void expect(bool holds, std::string_view what,
                   std::source_location where = std::source_location::current()) {
  if (!holds) internal_error(what, where);
}

}  // namespace plait
