#pragma once

#include <functional>
#include <vector>

#include "bindings/handles.h"
#include "graph/host.h"

namespace plait::bindings {

/// A `graph::Source`, ready to be read quickly.
struct Lookup {
  /// `function` is the owner, if that is a function.
  Lookup(const graph::Source& source, nb::handle function, const Handles& handles);

  /// What it holds now, or nothing. `from` is the owner if that is a function or an input.
  [[nodiscard]] nb::object read(PyObject* from) const;

  [[nodiscard]] bool is_of_function() const { return place <= graph::Source::Place::Default; }
  [[nodiscard]] bool is_of_input() const { return place >= graph::Source::Place::Head; }

  graph::Source::Place place;
  int owner;
  nb::object name;
  /// Of a cell or an item; or of a default, counted back from the last, and 0 if keyword-only.
  Py_ssize_t position = 0;
  /// Whether a number there is as good as a literal: a default, or a constant such as `numpy.pi`.
  bool is_fixed = false;
  nb::handle known_owner;  ///< Kept alive by the version's handles, as is the next.
  nb::handle after;

  // Only for one that fills tables.
  int first_row = -1;
  std::vector<int> forms;  ///< The number of each, in the order in which they are first met.
  std::function<int(const graph::Form&)> number;  ///< Only while compiling.
};

}  // namespace plait::bindings
