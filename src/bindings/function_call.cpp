#include "bindings/function_call.h"

#include "bindings/binding.h"
#include "bindings/classes.h"
#include "bindings/gil.h"
#include "bindings/trace.h"

namespace plait::bindings {
namespace {

class Site : public Callable {
 public:
  explicit Site(nb::object resolve) : resolve_(std::move(resolve)) {}

  nb::object call(PyObject* const* arguments, std::size_t /*positional*/, PyObject* /*keywords*/) override {
    static const nb::handle call_name = PyUnicode_InternFromString("__call__");
    PyObject* callee = arguments[0];
    nb::object function = nb::borrow(callee);
    PyObject* self = nullptr;
    if (PyMethod_Check(callee)) {
      function = nb::borrow(PyMethod_GET_FUNCTION(callee));
      self = PyMethod_GET_SELF(callee);
    } else if (PyType_HasFeature(Py_TYPE(callee), Py_TPFLAGS_HEAPTYPE) != 0 && !PyType_Check(callee)) {
      function = find_member(Py_TYPE(callee), call_name);
      self = callee;
    }

    const bool is_python = function.is_valid() && PyFunction_Check(function.ptr());
    const nb::handle code = is_python ? PyFunction_GET_CODE(function.ptr()) : Py_None;
    if (!code.is(last_code_)) {
      last_hook_ = resolve_(is_python ? function : nb::none());
      last_code_ = nb::borrow(code);
    }
    if (last_hook_.is_none()) return nb::borrow(callee);
    const nb::object compiled = checked(PyMethod_New(last_hook_.ptr(), function.ptr()));
    return self != nullptr ? checked(PyMethod_New(compiled.ptr(), self)) : compiled;
  }

  int traverse(visitproc visit, void* arg) const override {
    Py_VISIT(resolve_.ptr());
    Py_VISIT(last_hook_.ptr());
    return 0;
  }

 private:
  nb::object resolve_;
  nb::object last_code_;
  nb::object last_hook_;
};

/// Calls what is left of a function around its breaks.
nb::object call_residual(nb::handle residual, std::span<PyObject* const> arguments) {
  PyObject* result = call_python(residual.ptr(), arguments.data(), arguments.size());
  if (result != nullptr) return nb::steal(result);
  const nb::python_error error;
  const nb::object exception = nb::borrow(error.value());
  try {
    ask("tidy_traceback")(exception);
  } catch (const nb::python_error&) {  // NOLINT(bugprone-empty-catch): as when no stack is left.
  }
  PyErr_Restore(exception.type().inc_ref().ptr(), exception.inc_ref().ptr(),
                PyException_GetTraceback(exception.ptr()));
  throw nb::python_error();
}

}  // namespace

nb::object FunctionCall::call(PyObject* const* arguments, std::size_t positional, PyObject* keywords) {
  PyObject* function = function_.ptr();
  if (function == nullptr) {
    function = *arguments++;
    --positional;
  }
  // The interpreter also gets the calls that do not fit, so that the error is its own.
  const Binding binding(function, arguments, positional, keywords);
  auto [result, plan] = binding.fits() ? jitted_.call(function, binding.values()) : Jitted::Outcome();
  if (result.is_valid()) return std::move(result);
  const Trace::Timed timed(Activity::Interpreting);
  if (const nb::object residual = bind_plan(plan, function); residual.is_valid()) {
    return call_residual(residual, binding.values());
  }
  return checked(call_python(function, arguments, positional, keywords));
}

int FunctionCall::traverse(visitproc visit, void* arg) const {
  Py_VISIT(function_.ptr());
  Py_VISIT(lender_.ptr());
  return own_ ? own_->traverse(visit, arg) : 0;
}

FunctionCall& dispatcher_of(nb::handle object) {
  Callable* callable = callable_of(object, Callable::Sort::Dispatcher);
  if (callable == nullptr) throw nb::type_error("not a jitted function");
  return static_cast<FunctionCall&>(*callable);
}

nb::object make_dispatcher(nb::object function, nb::object owner, bool is_strict, bool fast_math,
                           DeviceChoice device, bool uses_cache) {
  if (!PyFunction_Check(function.ptr())) throw nb::type_error("only a Python function can be compiled");
  const Options options{
      .is_strict = is_strict, .fast_math = fast_math, .device = device, .uses_cache = uses_cache};
  return wrap(std::make_unique<FunctionCall>(std::move(function), std::move(owner), options),
              Callable::Sort::Dispatcher);
}

nb::object make_twin(nb::object function, nb::object lender) {
  if (!PyFunction_Check(function.ptr())) throw nb::type_error("only a Python function can be compiled");
  FunctionCall& lent = dispatcher_of(lender);
  return wrap(std::make_unique<FunctionCall>(std::move(function), std::move(lender), lent),
              Callable::Sort::Dispatcher);
}

nb::object make_callee(nb::object owner, bool fast_math, DeviceChoice device, bool uses_cache) {
  const Options options{
      .role = Role::Callee, .fast_math = fast_math, .device = device, .uses_cache = uses_cache};
  return wrap(std::make_unique<FunctionCall>(nb::object(), std::move(owner), options), Callable::Sort::Hook);
}

nb::object make_site(nb::object resolve) {
  return wrap(std::make_unique<Site>(std::move(resolve)), Callable::Sort::Hook);
}

nb::object bind_plan(nb::handle plan, nb::handle function) {
  static PyObject* bind = PyUnicode_InternFromString("bind");
  if (!plan.is_valid()) return {};
  if (Trace::current() != nullptr) Trace::current()->note_plan(plan);
  nb::object bound = checked(PyObject_CallMethodOneArg(plan.ptr(), bind, function.ptr()));
  return bound.is_none() ? nb::object() : std::move(bound);
}

}  // namespace plait::bindings
