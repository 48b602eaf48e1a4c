#include "bindings/python_host.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings/dispatcher.h"
#include "bindings/library_calls.h"
#include "cache/encoding.h"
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

int PythonHost::code_of(int function) {
  const nb::handle object = without_jit(inputs_.function(function));
  consult("require_plain_globals", object);
  return version_.codes.add(object);
}

std::string PythonHost::name_of_code(int code) {
  return nb::cast<std::string>(version_.codes.code(code).attr("co_qualname"));
}

calls::CallGraph& PythonHost::calls() {
  if (calls_ == nullptr) calls_ = solve_calls(version_.codes, inputs_.function(0), arguments_);
  return calls_->graph;
}

Lookup& PythonHost::new_lookup(const graph::Source& source) {
  const bool is_of_function = source.place <= graph::Source::Place::Default;
  return version_.lookups.emplace_back(
      source, is_of_function ? without_jit(inputs_.function(source.owner)) : nb::handle(), version_.handles);
}

graph::Form PythonHost::read(const graph::Source& source) {
  graph::Form form;
  inputs_.add(new_lookup(source), &form);
  version_.lookup_tokens.push_back(inputs_.signature().size());
  return form;
}

void PythonHost::fill(const graph::Source& source, int row, std::function<int(const graph::Form&)> number) {
  Lookup& lookup = new_lookup(source);
  lookup.first_row = row;
  lookup.number = std::move(number);
  inputs_.add(lookup);
  version_.lookup_tokens.push_back(inputs_.signature().size());
}

std::variant<std::vector<ir::DType>, graph::Failure> PythonHost::resolve(const graph::UfuncCall& call) {
  const std::string key = cache::encode(call);
  if (const auto known = resolved_.find(key); known != resolved_.end()) return known->second;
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
  return resolved_[key] = dtypes;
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

bool PythonHost::is_subclass(const graph::Type& derived, const graph::Type& base) {
  const auto class_of = [&](const graph::Type& type) {
    return type.handle >= 0 ? nb::borrow(version_.handles[type.handle]) : consult("look_up", type.name);
  };
  return nb::cast<bool>(consult("is_subclass", class_of(derived), class_of(base)));
}

}  // namespace plait::bindings
