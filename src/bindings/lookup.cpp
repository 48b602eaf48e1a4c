#include "bindings/lookup.h"

#include "bindings/classes.h"
#include "bindings/dispatcher.h"

namespace plait::bindings {
namespace {

using Place = graph::Source::Place;

nb::object entry_of(PyObject* dictionary, nb::handle name) {
  return nb::borrow(dictionary != nullptr ? PyDict_GetItem(dictionary, name.ptr()) : nullptr);
}

nb::object head_of(PyObject* input) {
  if (PyCell_Check(input)) return nb::borrow(PyCell_GET(input));
  if (PyList_Check(input) || PyTuple_Check(input)) return checked(PyLong_FromSsize_t(Py_SIZE(input)));
  return PyDict_Check(input) ? checked(PySequence_Tuple(input)) : ask("attribute_names")(nb::handle(input));
}

}  // namespace

Lookup::Lookup(const graph::Source& source, nb::handle function, const Handles& handles)
    : place(source.place), owner(source.owner), position(source.detail) {
  PyObject* text = checked(PyUnicode_DecodeUTF8(source.name.data(), std::ssize(source.name), "surrogatepass"))
                       .release()
                       .ptr();
  PyUnicode_InternInPlace(&text);
  name = nb::steal(text);
  if (place == Place::Attribute || place == Place::Member) known_owner = handles[owner];
  if (place == Place::Member && source.detail >= 0) after = handles[source.detail];
  if (place == Place::Cell) {
    position = nb::cast<Py_ssize_t>(function.attr("__code__").attr("co_freevars").attr("index")(name));
  }
  if (place == Place::Default) position = nb::cast<Py_ssize_t>(ask("distance_from_end")(function, name));
  if (place == Place::Default || place == Place::Attribute) {
    is_fixed = nb::cast<bool>(ask("holds_constants")(place == Place::Default ? function : known_owner));
  }
}

nb::object Lookup::read(PyObject* from) const {
  if (is_of_function()) from = without_jit(from).ptr();
  switch (place) {
    case Place::Global: {
      nb::object global = entry_of(PyFunction_GET_GLOBALS(from), name);
      return global.is_valid() ? global
                               : entry_of(reinterpret_cast<PyFunctionObject*>(from)->func_builtins, name);
    }
    case Place::Cell: return nb::borrow(PyTuple_GET_ITEM(PyFunction_GET_CLOSURE(from), position));
    case Place::Default: {
      if (position == 0) return entry_of(PyFunction_GET_KW_DEFAULTS(from), name);
      PyObject* defaults = PyFunction_GET_DEFAULTS(from);
      const Py_ssize_t index = (defaults != nullptr ? PyTuple_GET_SIZE(defaults) : 0) - position;
      return nb::borrow(index >= 0 ? PyTuple_GET_ITEM(defaults, index) : nullptr);
    }
    case Place::Attribute: {
      // A module may supply a name on demand, as NumPy does its submodules.
      nb::object member =
          entry_of(PyModule_Check(known_owner.ptr()) ? PyModule_GetDict(known_owner.ptr()) : nullptr, name);
      return member.is_valid() ? member : nb::getattr(known_owner, name, nb::handle());
    }
    case Place::Member:
      return find_member(reinterpret_cast<PyTypeObject*>(known_owner.ptr()), name, after.ptr());
    case Place::Head:
    case Place::ExactLength: return head_of(from);
    case Place::Item:
      return nb::borrow(position < Py_SIZE(from) ? PySequence_Fast_GET_ITEM(from, position) : nullptr);
    case Place::Named: return PyDict_Check(from) ? entry_of(from, name) : own_attribute(from, name);
  }
  return {};
}

}  // namespace plait::bindings
