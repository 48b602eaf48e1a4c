// Calls that compiled code gives up half-way, for the interpreter to start afresh.
#pragma once

#include <cstdint>
#include <optional>

#include "bindings/version.h"

namespace plait::bindings {

struct Restart {
  /// The arguments of an `UnsupportedError`, if the cause is something that is not compiled; or the text of a
  /// fault of our own. Otherwise invalid, and there is nothing to report.
  nb::object failure;
  const graph::Exit* overflow = nullptr;  ///< Set if the cause is an int of more than 64 bits.
};

/// If a run that has ended with `status` must be left to the interpreter, undoes all that it did and says
/// why. `latest` is the last library call that it made.
std::optional<Restart> take_back(const Version& version, std::int64_t status, const runtime::Call& call,
                                 const graph::LibraryCall* latest);

}  // namespace plait::bindings
