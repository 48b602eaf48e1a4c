#pragma once

#include <optional>

#include "bindings/breaks.h"
#include "bindings/numpy_api.h"

namespace plait::bindings {

/// The object in `plait._breaks` that hears what becomes of the calls of one piece of code. A failure is the
/// arguments of an `UnsupportedError`. Any of these may raise, to forbid the interpreter to run the call.
class Owner {
 public:
  explicit Owner(nb::object object) : object_(std::move(object)) {}

  [[nodiscard]] nb::handle object() const { return object_; }

  /// A new version has been compiled, or else has been found not to be worth it.
  void settled(bool pays) const { object_.attr("settled")(pays); }
  /// A new version has been refused. Gives None, or a plan: its `bind(function)` gives None, or a function to
  /// call instead with one positional argument a parameter. `glance` is equal for calls that look alike.
  [[nodiscard]] nb::object split(nb::handle function, nb::handle failure,
                                 std::optional<syntax::NodeId> culprit, std::size_t glance) const {
    return object_.attr("split")(function, failure, number_of(culprit), glance);
  }
  /// This call runs in the interpreter. The failure may also be the text of a fault of our own.
  void declined(nb::handle failure) const { object_.attr("declined")(failure); }
  /// The same, because there are too many versions.
  void exhausted(nb::handle failure) const { object_.attr("exhausted")(failure); }

 private:
  nb::object object_;
};

}  // namespace plait::bindings
