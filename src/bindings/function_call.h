// Calls of whole functions: of the one that was jitted, and of those that its breaks call.
#pragma once

#include <optional>

#include "bindings/callable.h"
#include "bindings/jitted.h"

namespace plait::bindings {

class FunctionCall : public Callable {
 public:
  /// Without a function, it takes one as the first argument of each call.
  FunctionCall(nb::object function, nb::object owner, Options options)
      : function_(std::move(function)), own_(std::in_place, std::move(owner), options), jitted_(*own_) {}
  /// Shares the options and the compiled code of `lent`, which `lender` wraps.
  FunctionCall(nb::object function, nb::object lender, FunctionCall& lent)
      : function_(std::move(function)), lender_(std::move(lender)), jitted_(lent.jitted_) {}

  nb::object call(PyObject* const* arguments, std::size_t positional, PyObject* keywords) override;
  int traverse(visitproc visit, void* arg) const override;

  [[nodiscard]] nb::handle function() const { return function_; }
  [[nodiscard]] nb::dict statistics() const { return jitted_.statistics(); }

 private:
  nb::object function_;
  nb::object lender_;
  std::optional<Jitted> own_;
  Jitted& jitted_;
};

/// Raises `TypeError` for any other object.
FunctionCall& dispatcher_of(nb::handle object);

/// What `plait.jit` returns.
nb::object make_dispatcher(nb::object function, nb::object owner, bool is_strict, bool fast_math,
                           DeviceChoice device, bool uses_cache);

/// A dispatcher that shares the options and the compiled code of another, for a function of the same code.
nb::object make_twin(nb::object function, nb::object lender);

/// A hook that takes a function, always of the same code, and then its arguments.
nb::object make_callee(nb::object owner, bool fast_math, DeviceChoice device, bool uses_cache);

/// A hook that takes whatever is about to be called, and gives what to call instead. `resolve(function)`
/// gives that code's callee hook, or None; it is also told of the first other callable, by None.
nb::object make_site(nb::object resolve);

/// The function that a plan gives for `function`, or nothing.
nb::object bind_plan(nb::handle plan, nb::handle function);

}  // namespace plait::bindings
