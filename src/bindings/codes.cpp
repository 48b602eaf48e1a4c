#include "bindings/codes.h"

#include "bindings/read_ast.h"
#include "bindings/read_code.h"
#include "support/error.h"

namespace plait::bindings {
namespace {

namespace nb = nanobind;

/// Asks `plait._source` about a code object. Its `SourceUnavailable` becomes `NoDefinition`.
nb::object consult(const char* question, nb::handle code, nb::handle globals) {
  static const nb::handle source = nb::module_::import_("plait._source").release();
  try {
    return source.attr(question)(code, globals);
  } catch (const nb::python_error& error) {
    if (error.matches(PyExc_RecursionError)) throw syntax::NoDefinition{"its source is nested too deeply"};
    if (!error.matches(source.attr("SourceUnavailable"))) throw;
    throw syntax::NoDefinition{nb::str(error.value()).c_str()};
  }
}

std::string text_of(PyObject* new_bytes) {
  if (new_bytes == nullptr) throw nb::python_error();
  return nb::steal<nb::bytes>(new_bytes).c_str();
}

std::vector<std::string> names_of(PyObject* new_tuple) {
  if (new_tuple == nullptr) throw nb::python_error();
  std::vector<std::string> names;
  for (const nb::handle name : nb::steal<nb::tuple>(new_tuple)) names.emplace_back(nb::str(name).c_str());
  return names;
}

syntax::Definition define(nb::handle object, syntax::Function function) {
  auto* code = reinterpret_cast<PyCodeObject*>(object.ptr());
  return {.syntax = std::move(function),
          .file = text_of(PyUnicode_EncodeFSDefault(code->co_filename)),
          .name = text_of(PyUnicode_AsEncodedString(code->co_qualname, "utf-8", "backslashreplace")),
          .free_variables = names_of(PyCode_GetFreevars(code)),
          .cell_variables = names_of(PyCode_GetCellvars(code))};
}

}  // namespace

int PythonCodes::add(nb::handle function) {
  expect(PyFunction_Check(function.ptr()), "only a Python function has code");
  return number(PyFunction_GET_CODE(function.ptr()), PyFunction_GET_GLOBALS(function.ptr()));
}

int PythonCodes::number(nb::handle code, nb::handle globals) {
  const auto [known, is_new] = numbers_.try_emplace(code.ptr(), size());
  if (is_new) entries_.push_back({nb::borrow(code), nb::borrow(globals)});
  return known->second;
}

const syntax::Definition& PythonCodes::definition(int code) {
  Entry& entry = entries_.at(code);
  if (std::holds_alternative<std::monostate>(entry.definition)) {
    try {
      entry.definition = define(entry.code, read_syntax(entry));
    } catch (const syntax::NoDefinition& failure) {
      entry.definition = failure;
    }
  }
  if (const auto* failure = std::get_if<syntax::NoDefinition>(&entry.definition)) {
    throw syntax::NoDefinition(*failure);
  }
  return std::get<syntax::Definition>(entry.definition);
}

syntax::Function PythonCodes::read_syntax(Entry& entry) {
  std::string lack;
  try {
    return read_function(consult("read_function", entry.code, entry.globals));
  } catch (const syntax::NoDefinition& failure) {
    lack = failure.reason;
  }
  try {
    auto [function, nested] = recover_function(entry.code);
    entry.recovered = std::move(nested);
    return std::move(function);
  } catch (const syntax::NoDefinition& failure) {
    throw syntax::NoDefinition{cat(lack, ", and ", failure.reason)};
  }
}

int PythonCodes::nested(int code, syntax::NodeId node) {
  const syntax::Tree& tree = definition(code).syntax.tree;
  Entry& entry = entries_[code];
  if (entry.recovered) return number(entry.recovered->at(node), entry.globals);
  const auto [line, column] = std::visit([&](auto id) { return tree[id].position; }, node);
  if (!entry.nested.is_valid()) entry.nested = consult("nested_codes", entry.code, entry.globals);
  PyObject* found = PyDict_GetItem(entry.nested.ptr(), nb::make_tuple(line, column).ptr());
  if (found == nullptr) throw syntax::NoDefinition{"it is dead code"};
  return number(found, entry.globals);
}

int PythonCodes::traverse(visitproc visit, void* arg) const {
  for (const Entry& entry : entries_) {
    Py_VISIT(entry.code.ptr());
    Py_VISIT(entry.globals.ptr());
    Py_VISIT(entry.nested.ptr());
  }
  return 0;
}

}  // namespace plait::bindings
