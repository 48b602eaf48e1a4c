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
    const int handle = find(object);
    if (handle == std::ssize(objects_)) objects_.push_back(nb::borrow(object));
    return handle;
  }

  /// The number that an object has, or would get.
  [[nodiscard]] int find(nb::handle object) const {
    return static_cast<int>(std::ranges::find(objects_, object.ptr(), &nb::object::ptr) - objects_.begin());
  }

  nb::handle operator[](int handle) const { return objects_.at(handle); }
  [[nodiscard]] const std::vector<nb::object>& all() const { return objects_; }

 private:
  std::vector<nb::object> objects_;
};

}  // namespace plait::bindings
