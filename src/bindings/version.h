// One compilation of a function, and the conditions under which it may be used.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "bindings/handles.h"
#include "bindings/inputs.h"
#include "cpu/executable.h"
#include "graph/host.h"
#include "graph/program.h"

namespace plait::bindings {

/// A `graph::Source`, ready to be read quickly.
class Lookup {
 public:
  Lookup(const graph::Source& source, nb::handle owner);

  /// What it holds now, or nothing.
  [[nodiscard]] nb::object read() const;
  /// Whether a number there is as good as a literal: a default, or a constant such as `numpy.pi`.
  [[nodiscard]] bool is_fixed() const { return fixed_; }

 private:
  graph::Source::Place place_;
  nb::handle owner_;  ///< Kept alive by the version's handles.
  nb::object name_;
  Py_ssize_t position_ =
      0;  ///< Of a cell; or of a default, counted back from the last, and 0 if keyword-only.
  bool fixed_ = false;
};

/// The arguments of an `UnsupportedError`. Without a line, it is about the whole function.
nb::object failure_at(nb::handle function, std::optional<int> line, const std::string& reason);

struct Version {
  /// Compiles `function` for the arguments, leaving them and all else that it reads in `inputs`. A function
  /// that cannot be compiled gives a version too, so that it is not tried again.
  Version(nb::handle function, std::span<PyObject* const> arguments, Inputs& inputs, bool fast_math);

  /// Whether this version serves the arguments in `inputs`. If so, adds the rest of what it reads.
  bool accepts(Inputs& inputs) const;

  /// Why the interpreter must run a call that has taken this exit.
  [[nodiscard]] nb::object failure_of(const graph::Exit& exit) const;

  Handles handles;
  std::vector<std::int64_t> signature;  ///< Of the arguments, and then of the lookups.
  std::size_t argument_tokens = 0;
  std::vector<Lookup> lookups;
  std::vector<std::pair<nb::handle, nb::object>>
      codes;  ///< Each function that was read, and its `__code__` then.
  bool small_extents;
  bool writes_inputs = false;
  Overlap overlap = Overlap::None;  ///< Matters only if it writes to inputs.

  std::unique_ptr<cpu::Executable> executable;
  std::vector<graph::Exit> exits;
  std::vector<graph::LibraryCall> library_calls;
  /// Without an executable: the arguments of an `UnsupportedError`, or the text of a fault of our own.
  nb::object failure;

 private:
  void compile(std::span<const graph::Form> arguments, Inputs& inputs, bool fast_math);
};

}  // namespace plait::bindings
