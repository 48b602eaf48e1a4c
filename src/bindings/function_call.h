// Calls of whole functions: of the one that was jitted, and of those that its breaks call.
#pragma once

#include "bindings/callable.h"
#include "bindings/jitted.h"

namespace plait::bindings {

class FunctionCall : public Callable {
 public:
  /// Without a function, it takes one as the first argument of each call.
  FunctionCall(nb::object function, nb::object owner, Options options)
      : function_(std::move(function)), jitted_(std::move(owner), options) {}

  nb::object call(PyObject* const* arguments, std::size_t positional, PyObject* keywords) override;
  int traverse(visitproc visit, void* arg) const override;

  [[nodiscard]] nb::handle function() const { return function_; }
  [[nodiscard]] nb::dict statistics() const { return jitted_.statistics(); }

 private:
  nb::object function_;
  Jitted jitted_;
};

/// What `plait.jit` returns.
nb::object make_dispatcher(nb::object function, nb::object owner, bool is_strict, bool fast_math,
                           DeviceChoice device);

/// A hook that takes a function, always of the same code, and then its arguments.
nb::object make_callee(nb::object owner, bool fast_math, DeviceChoice device);

/// A hook that takes whatever is about to be called, and gives what to call instead. `resolve(function)`
/// gives that code's callee hook, or None; it is also told of the first other callable, by None.
nb::object make_site(nb::object resolve);

/// The function that a plan gives for `function`, or nothing.
nb::object bind_plan(nb::handle plan, nb::handle function);

}  // namespace plait::bindings
