#include "bindings/binding.h"

#include <algorithm>

namespace plait::bindings {

bool Binding::bind(PyObject* function, PyObject* const* keyword_values, PyObject* keywords) {
  const std::size_t count = code_->co_argcount;
  const bool has_rest = (code_->co_flags & CO_VARARGS) != 0;
  const bool has_options = (code_->co_flags & CO_VARKEYWORDS) != 0;
  if (values_.size() > count && !has_rest) return false;
  const std::span spare = values_.subspan(std::min(count, values_.size()));
  bound_.assign(values_.begin(), spare.begin());
  bound_.resize(count + code_->co_kwonlyargcount);

  if (has_options) options_ = nb::dict();
  const nb::object names = checked(PyCode_GetVarnames(code_));
  const auto name = [&](std::size_t k) { return PyTuple_GET_ITEM(names.ptr(), k); };
  for (Py_ssize_t given = 0; keywords != nullptr && given < PyTuple_GET_SIZE(keywords); ++given) {
    std::size_t k = code_->co_posonlyargcount;
    while (k < bound_.size() && PyUnicode_Compare(name(k), PyTuple_GET_ITEM(keywords, given)) != 0) ++k;
    if (k == bound_.size() ? !has_options : bound_[k] != nullptr) return false;
    if (k < bound_.size()) {
      bound_[k] = keyword_values[given];
    } else {
      options_[nb::handle(PyTuple_GET_ITEM(keywords, given))] = nb::handle(keyword_values[given]);
    }
  }
  PyObject* defaults = PyFunction_GET_DEFAULTS(function);
  PyObject* keyword_defaults = PyFunction_GET_KW_DEFAULTS(function);
  const std::size_t default_count = defaults != nullptr ? PyTuple_GET_SIZE(defaults) : 0;
  for (std::size_t k = 0; k < bound_.size(); ++k) {
    if (bound_[k] == nullptr && k < count && count - k <= default_count) {
      bound_[k] = PyTuple_GET_ITEM(defaults, default_count - (count - k));
    }
    if (bound_[k] == nullptr && k >= count && keyword_defaults != nullptr) {
      bound_[k] = PyDict_GetItem(keyword_defaults, name(k));
    }
    if (bound_[k] == nullptr) return false;
  }
  if (has_rest) {
    nb::list rest;
    for (PyObject* argument : spare) rest.append(nb::handle(argument));
    rest_ = nb::tuple(rest);
    bound_.insert(bound_.begin() + static_cast<std::ptrdiff_t>(count), rest_.ptr());
  }
  if (has_options) bound_.push_back(options_.ptr());
  values_ = bound_;
  return true;
}

}  // namespace plait::bindings
