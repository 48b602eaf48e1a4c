// One compilation of a function, and the conditions under which it may be used.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "bindings/codes.h"
#include "bindings/inputs.h"
#include "cpu/executable.h"
#include "driver/restarts.h"
#include "graph/program.h"
#include "ir/remark.h"

namespace plait::bindings {

/// The arguments of an `UnsupportedError`. Without a line, it is about the whole function.
nb::object failure_at(nb::handle code, std::optional<int> line, const std::string& reason);

struct Version {
  /// Compiles `function` for the arguments, leaving it, them and all else that it reads in `inputs`. A
  /// function that cannot be compiled gives a version too, so that it is not tried again.
  Version(nb::handle function, std::span<PyObject* const> arguments, Inputs& inputs, bool fast_math,
          bool restarts_on_raise = false);

  /// Whether this version serves the function and the arguments in `inputs`. If so, adds the rest of what it
  /// reads.
  bool accepts(Inputs& inputs);

  /// Why the interpreter must run a call that has taken this exit, which is a refusal.
  [[nodiscard]] nb::object failure_of(const graph::Exit& exit) const;

  Handles handles;
  PythonCodes codes;
  std::vector<std::int64_t> signature;  ///< Of the arguments, and then of the lookups.
  std::size_t argument_tokens = 0;
  std::deque<Lookup> lookups;
  std::vector<std::size_t> lookup_tokens;  ///< The length of the signature after each lookup.
  bool small_extents;
  driver::Restarts restarts;
  /// Whether it may write to an array of the caller's.
  bool writes_inputs = false;
  Overlap overlap = Overlap::None;  ///< Matters only if it writes to inputs.

  std::unique_ptr<cpu::Executable> executable;
  std::vector<graph::Exit> exits;
  std::vector<graph::LibraryCall> library_calls;
  graph::Layout layout;
  std::vector<ir::Remark> not_fused;
  /// Without an executable: the arguments of an `UnsupportedError`, or the text of a fault of our own.
  nb::object failure;

 private:
  void compile(graph::Program program, const Inputs& inputs, bool fast_math);
};

}  // namespace plait::bindings
