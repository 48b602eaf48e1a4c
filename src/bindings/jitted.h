#pragma once

#include <memory>
#include <span>
#include <vector>

#include "bindings/version.h"

namespace plait::bindings {

/// A Python function and its compiled versions.
class Jitted {
 public:
  /// `on_failure(failure)` is told why a call cannot run compiled, and raises if the interpreter must not run
  /// it.
  Jitted(nb::object function, nb::object on_failure, bool fast_math)
      : function_(std::move(function)), on_failure_(std::move(on_failure)), fast_math_(fast_math) {}

  /// Takes its arguments as vectorcall does.
  nb::object call(PyObject* const* arguments, std::size_t positional, PyObject* keywords);

  [[nodiscard]] nb::handle function() const { return function_; }
  /// What has been compiled, and what the last call did. For tests.
  [[nodiscard]] nb::dict statistics() const;
  /// Shows the garbage collector what this holds.
  int traverse(visitproc visit, void* arg) const;

 private:
  /// Nothing if the interpreter must run the call.
  nb::object call_compiled(std::span<PyObject* const> arguments);
  const Version* find(std::span<PyObject* const> arguments, Inputs& inputs) const;
  nb::object run(const Version& version, const Inputs& inputs, runtime::Call& call);
  /// Tells `on_failure`, unless the call was passed an int that compiled code cannot hold.
  void report(nb::handle failure, const Inputs& inputs);

  /// Deals with a call that has not come to an exit. `latest` is the last library call that it made.
  nb::object recover(const Version& version, const Inputs& inputs, runtime::Call& call,
                     const graph::LibraryCall* latest);

  nb::object function_;
  nb::object on_failure_;
  bool fast_math_;
  std::vector<std::unique_ptr<Version>> versions_;
  std::int64_t last_allocations_ = 0;
  std::int64_t last_shared_launches_ = 0;
  std::int64_t last_saved_bytes_ = 0;
  std::int64_t overflows_ = 0;  ///< How many calls a big int has sent to the interpreter.
};

}  // namespace plait::bindings
