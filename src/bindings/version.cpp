#include "bindings/version.h"

#include <algorithm>

#include "bindings/dispatcher.h"
#include "bindings/python_host.h"
#include "driver/pipeline.h"
#include "support/error.h"

namespace plait::bindings {
namespace {

using Place = graph::Source::Place;

nb::object entry_of(PyObject* dictionary, nb::handle name) {
  return nb::borrow(dictionary != nullptr ? PyDict_GetItem(dictionary, name.ptr()) : nullptr);
}

}  // namespace

nb::object failure_at(nb::handle function, std::optional<int> line, const std::string& reason) {
  const nb::object code = without_jit(function).attr("__code__");
  return nb::make_tuple(code.attr("co_filename"),
                        line ? nb::int_(*line) : nb::object(code.attr("co_firstlineno")), reason.c_str());
}

Lookup::Lookup(const graph::Source& source, nb::handle owner)
    : place_(source.place), owner_(owner), name_(checked(PyUnicode_InternFromString(source.name.c_str()))) {
  if (place_ == Place::Cell) {
    position_ = nb::cast<Py_ssize_t>(owner.attr("__code__").attr("co_freevars").attr("index")(name_));
  }
  if (place_ == Place::Default) position_ = nb::cast<Py_ssize_t>(ask("distance_from_end")(owner, name_));
  fixed_ = place_ == Place::Default ||
           (place_ == Place::Attribute && nb::cast<bool>(ask("holds_constants")(owner)));
}

nb::object Lookup::read() const {
  PyObject* owner = owner_.ptr();
  switch (place_) {
    case Place::Global: {
      nb::object global = entry_of(PyFunction_GET_GLOBALS(owner), name_);
      return global.is_valid() ? global
                               : entry_of(reinterpret_cast<PyFunctionObject*>(owner)->func_builtins, name_);
    }
    case Place::Cell:
      return nb::borrow(PyCell_GET(PyTuple_GET_ITEM(PyFunction_GET_CLOSURE(owner), position_)));
    case Place::Default: {
      if (position_ == 0) return entry_of(PyFunction_GET_KW_DEFAULTS(owner), name_);
      PyObject* defaults = PyFunction_GET_DEFAULTS(owner);
      const Py_ssize_t index = (defaults != nullptr ? PyTuple_GET_SIZE(defaults) : 0) - position_;
      return nb::borrow(index >= 0 ? PyTuple_GET_ITEM(defaults, index) : nullptr);
    }
    case Place::Attribute: {
      // A module may supply a name on demand, as NumPy does its submodules.
      nb::object member = entry_of(PyModule_GetDict(owner), name_);
      return member.is_valid() ? member : nb::getattr(owner, name_, nb::handle());
    }
  }
  return {};
}

Version::Version(nb::handle function, std::span<PyObject* const> arguments, Inputs& inputs, bool fast_math)
    : small_extents(inputs.small_extents()) {
  handles.add(function);
  std::vector<graph::Form> forms;
  for (PyObject* argument : arguments) forms.push_back(inputs.describe(argument, false, handles));
  argument_tokens = inputs.signature().size();

  try {
    compile(forms, inputs, fast_math);
  } catch (const graph::Refusal& refusal) {
    failure = failure_at(function, std::nullopt, refusal.reason);
  } catch (const Unsupported& error) {
    failure =
        nb::make_tuple(checked(PyUnicode_DecodeFSDefault(error.file().c_str())), error.line(), error.what());
  } catch (const std::logic_error& error) {
    failure = nb::str(error.what());
  }
  signature.assign(inputs.signature().begin(), inputs.signature().end());
}

void Version::compile(std::span<const graph::Form> arguments, Inputs& inputs, bool fast_math) {
  const Log log;
  PythonHost host(*this, inputs);
  graph::Program program = driver::capture(host, /*function=*/0, arguments, log);
  writes_inputs = driver::writes_parameters(program.function);
  overlap = inputs.overlap();
  if (writes_inputs && overlap == Overlap::WithinOne) {
    throw graph::Refusal{"an input may overlap itself, and inputs are written to"};
  }
  // The interpreter could not start afresh after a write that the caller can see.
  if (const graph::Exit* refusal = writes_inputs ? driver::find_refusal(program) : nullptr) {
    failure = failure_of(*refusal);
    return;
  }
  program.function.parameters_overlap = overlap != Overlap::None;
  program.function.fast_math = fast_math;
  exits = std::move(program.exits);
  library_calls = std::move(program.library_calls);
  const nb::gil_scoped_release others_may_run;
  executable = driver::compile_for_cpu(std::move(program.function), log);
}

nb::object Version::failure_of(const graph::Exit& exit) const {
  const auto [function, line] = exit.traceback.back();
  const bool refused = exit.reason == graph::Exit::Reason::Refusal;
  return failure_at(handles[function], line, refused ? exit.form.type.name : "a Python int outgrew 64 bits");
}

bool Version::accepts(Inputs& inputs) const {
  if (!std::ranges::equal(inputs.signature(), std::span(signature).first(argument_tokens))) return false;
  const auto is_unchanged = [](const auto& entry) {
    return PyFunction_GET_CODE(entry.first.ptr()) == entry.second.ptr();
  };
  if (!std::ranges::all_of(codes, is_unchanged)) return false;

  const Inputs::Mark arguments = inputs.mark();
  for (const Lookup& lookup : lookups) inputs.add(lookup.read().ptr(), lookup.is_fixed());
  if (std::ranges::equal(inputs.signature(), signature) && (!writes_inputs || inputs.overlap() == overlap)) {
    return true;
  }
  inputs.truncate(arguments);
  return false;
}

}  // namespace plait::bindings
