// C++ objects that Python code calls.
#pragma once

#include <memory>

#include "bindings/numpy_api.h"

namespace plait::bindings {

class Callable {
 public:
  /// A dispatcher is what `plait.jit` returns. A hook is called by the code that is left around breaks.
  enum class Sort : std::uint8_t { Dispatcher, Hook };

  virtual ~Callable() = default;

  /// Takes its arguments as vectorcall does.
  virtual nb::object call(PyObject* const* arguments, std::size_t positional, PyObject* keywords) = 0;
  /// Shows the garbage collector what this holds.
  virtual int traverse(visitproc visit, void* arg) const = 0;
};

/// Must be called once, before the others.
void make_callable_types();

nb::object wrap(std::unique_ptr<Callable> callable, Callable::Sort sort);

/// Null for an object that wraps none of that sort.
Callable* callable_of(nb::handle object, Callable::Sort sort);

}  // namespace plait::bindings
