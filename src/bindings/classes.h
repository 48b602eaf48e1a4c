// Which of Python's classes compiled code can stand in for.
#pragma once

#include "bindings/numpy_api.h"

namespace plait::bindings {

/// The nearest base that is not written in Python.
PyTypeObject* builtin_base(PyTypeObject* type);
/// Whether its instances have nothing but attributes, which are found in the usual way.
bool is_record_class(PyTypeObject* type);
/// Whether it is a named tuple that keeps a tuple's way with its items.
bool is_named_tuple_class(PyTypeObject* type);

/// A member as it is stored in a class or its bases, `object` and `tuple` aside; or nothing. With `after`,
/// only the bases that follow that one are searched, as by `super`.
nb::object find_member(PyTypeObject* type, nb::handle name, PyObject* after = nullptr);
/// An attribute that an instance holds itself, in its dict or in a slot; or nothing.
nb::object own_attribute(PyObject* instance, nb::handle name);

}  // namespace plait::bindings
