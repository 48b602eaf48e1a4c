#pragma once

#include <span>
#include <utility>
#include <vector>

#include "bindings/numpy_api.h"

namespace plait::bindings {

/// The arguments of a call, one for each parameter in the order of the signature.
class Binding {
 public:
  Binding(PyObject* function, PyObject* const* arguments, std::size_t positional, PyObject* keywords)
      : code_(reinterpret_cast<PyCodeObject*>(PyFunction_GET_CODE(function))),
        values_(arguments, positional) {
    const bool plain = keywords == nullptr && code_->co_kwonlyargcount == 0 &&
                       (code_->co_flags & (CO_VARARGS | CO_VARKEYWORDS)) == 0;
    fits_ = (plain && std::cmp_equal(positional, code_->co_argcount)) ||
            bind(function, arguments + positional, keywords);
  }

  [[nodiscard]] bool fits() const { return fits_; }
  [[nodiscard]] std::span<PyObject* const> values() const { return values_; }

 private:
  bool bind(PyObject* function, PyObject* const* keyword_values, PyObject* keywords);

  PyCodeObject* code_;
  std::span<PyObject* const> values_;
  std::vector<PyObject*> bound_;
  nb::object rest_;
  nb::object options_;
  bool fits_;
};

}  // namespace plait::bindings
