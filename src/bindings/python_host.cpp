#include "bindings/python_host.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings/dispatcher.h"
#include "bindings/library_calls.h"
#include "bindings/read_ast.h"
#include "support/text.h"

namespace plait::bindings {
namespace {

/// Calls into `plait._host`, whose `Declined` becomes a refusal.
template <class... Arguments>
nb::object consult(const char* question, const Arguments&... arguments) {
  try {
    return ask(question)(arguments...);
  } catch (const nb::python_error& error) {
    if (!error.matches(ask("Declined"))) throw;
    throw graph::Refusal{nb::cast<std::string>(nb::str(error.value()))};
  }
}

/// Python's own type for a weak operand, and otherwise a dtype.
nb::list operand_types(std::span<const graph::Operand> operands) {
  nb::list types;
  for (const auto& [dtype, weak] : operands) {
    PyTypeObject* python =
        is_integer(dtype) ? &PyLong_Type : (is_float(dtype) ? &PyFloat_Type : &PyComplex_Type);
    types.append(weak ? nb::borrow(reinterpret_cast<PyObject*>(python)) : dtype_object(dtype));
  }
  return types;
}

ir::DType supported(nb::handle dtype) {
  if (const auto known = dtype_of(reinterpret_cast<PyArray_Descr*>(dtype.ptr()))) return *known;
  throw graph::Refusal{cat("the dtype ", nb::str(dtype).c_str(), " is not compiled")};
}

}  // namespace

const graph::Definition& PythonHost::definition(int function) {
  if (!definitions_.contains(function)) {
    const nb::handle object = without_jit(version_.handles[function]);
    const nb::object code = object.attr("__code__");
    version_.codes.emplace_back(object, code);
    const nb::object file = checked(PyUnicode_EncodeFSDefault(nb::object(code.attr("co_filename")).ptr()));
    definitions_.emplace(
        function,
        graph::Definition{read_function(consult("definition", object)), nb::cast<nb::bytes>(file).c_str(),
                          nb::cast<std::vector<std::string>>(code.attr("co_freevars"))});
  }
  return definitions_.at(function);
}

graph::Form PythonHost::read(const graph::Source& source) {
  const Lookup& lookup = version_.lookups.emplace_back(source, without_jit(version_.handles[source.owner]));
  return inputs_.describe(lookup.read().ptr(), lookup.is_fixed(), version_.handles);
}

std::variant<std::vector<ir::DType>, graph::Failure> PythonHost::resolve(const graph::UfuncCall& call) {
  const auto optional = [](std::optional<ir::DType> dtype) {
    return dtype ? dtype_object(*dtype) : nb::none();
  };
  const nb::object answer = consult("resolve", call.name, operand_types(call.inputs), optional(call.out),
                                    optional(call.dtype), call.reduces);
  if (!PyTuple_Check(answer.ptr())) {
    return graph::Failure{nb::cast<std::string>(answer.attr("exception")),
                          nb::cast<std::string>(answer.attr("message"))};
  }
  std::vector<ir::DType> dtypes;
  for (const nb::handle dtype : answer) dtypes.push_back(supported(dtype));
  return dtypes;
}

std::variant<graph::Form, graph::Failure> PythonHost::predict(const graph::LibraryCall& call,
                                                              std::string_view advice) {
  return predict_result(call, advice, version_.handles);
}

ir::DType PythonHost::result_type(std::span<const graph::Operand> operands) {
  return supported(consult("result_type", operand_types(operands)));
}

ir::DType PythonHost::parse_dtype(std::string_view text) { return supported(consult("parse_dtype", text)); }

bool PythonHost::has_attribute(std::string_view class_name, std::string_view attribute) {
  return nb::hasattr(consult("look_up", class_name), std::string(attribute).c_str());
}

bool PythonHost::is_subclass(std::string_view derived, std::string_view base) {
  return nb::cast<bool>(consult("is_subclass", derived, base));
}

}  // namespace plait::bindings
