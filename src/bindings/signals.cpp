#include "bindings/signals.h"

#include "bindings/numpy_api.h"

namespace plait::bindings {
namespace {

/// Takes over the reference.
int raise_pending(void* reference) {
  const nb::object exception = nb::steal(static_cast<PyObject*>(reference));
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
  return -1;
}

/// The loops of a generator that stands in for an iterator are those of the program that consumes it.
bool has_own_loops(nb::handle code) {
  return (reinterpret_cast<PyCodeObject*>(code.ptr())->co_flags & CO_GENERATOR) != 0 ||
         !nb::cast<bool>(ask("is_stand_in_code")(code));
}

}  // namespace

void Signals::run_handlers() {
  gil_.holding([&] {
    if (PyErr_CheckSignals() == 0) return;
    const std::exception_ptr error = std::make_exception_ptr(nb::python_error());
    for (int code = 0; code < codes_.size(); ++code) own_codes_.push_back(has_own_loops(codes_.code(code)));
    std::rethrow_exception(error);
  });
}

bool Signals::is_own_code(int code) const {
  return code >= 0 && code < std::ssize(own_codes_) && own_codes_[code];
}

nb::object Signals::exception() const {
  try {
    std::rethrow_exception(thrown());
  } catch (const nb::python_error& error) {
    return nb::borrow(error.value());
  }
}

void Signals::raise_later() const {
  PyObject* reference = exception().release().ptr();
  if (Py_AddPendingCall(raise_pending, reference) == 0) return;
  raise_pending(reference);
  throw nb::python_error();
}

}  // namespace plait::bindings
