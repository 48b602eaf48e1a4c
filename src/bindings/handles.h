#pragma once

#include <algorithm>
#include <vector>

#include "bindings/numpy_api.h"

namespace plait::bindings {

/// The Python objects that one compilation refers to by number, kept alive so that their addresses stay
/// theirs.
class Handles {
 public:
  int add(nb::handle object) {
    const auto found =
        std::ranges::find_if(objects_, [&](const nb::object& known) { return known.is(object); });
    if (found != objects_.end()) return static_cast<int>(found - objects_.begin());
    objects_.push_back(nb::borrow(object));
    return static_cast<int>(objects_.size()) - 1;
  }

  nb::handle operator[](int handle) const { return objects_.at(handle); }
  [[nodiscard]] const std::vector<nb::object>& all() const { return objects_; }

 private:
  std::vector<nb::object> objects_;
};

}  // namespace plait::bindings
