#include "bindings/classes.h"

#include <span>

namespace plait::bindings {
namespace {

bool has_usual_attributes(PyTypeObject* type) {
  return type->tp_getattro == PyObject_GenericGetAttr && type->tp_descr_get == nullptr &&
         type->tp_descr_set == nullptr;
}

}  // namespace

PyTypeObject* builtin_base(PyTypeObject* type) {
  static const destructor of_python_classes =
      reinterpret_cast<PyTypeObject*>(ask("Declined").ptr())->tp_dealloc;
  while (type->tp_dealloc == of_python_classes && (type->tp_flags & Py_TPFLAGS_HEAPTYPE) != 0) {
    type = type->tp_base;
  }
  return type;
}

bool is_record_class(PyTypeObject* type) {
  static PyObject* simple_namespace =
      nb::object(nb::module_::import_("types").attr("SimpleNamespace")).release().ptr();
  if (reinterpret_cast<PyObject*>(type) == simple_namespace) return true;
  return type != &PyBaseObject_Type && has_usual_attributes(type) && builtin_base(type) == &PyBaseObject_Type;
}

bool is_named_tuple_class(PyTypeObject* type) {
  static PyObject* fields = PyUnicode_InternFromString("_fields");
  return builtin_base(type) == &PyTuple_Type && has_usual_attributes(type) &&
         type->tp_iter == PyTuple_Type.tp_iter &&
         type->tp_as_mapping->mp_subscript == PyTuple_Type.tp_as_mapping->mp_subscript &&
         type->tp_as_sequence->sq_length == PyTuple_Type.tp_as_sequence->sq_length &&
         find_member(type, fields).is_valid();
}

nb::object find_member(PyTypeObject* type, nb::handle name, PyObject* after) {
  for (PyObject* base : std::span(PySequence_Fast_ITEMS(type->tp_mro), PyTuple_GET_SIZE(type->tp_mro))) {
    auto* own = reinterpret_cast<PyTypeObject*>(base);
    if (after != nullptr) {
      if (base == after) after = nullptr;
    } else if ((own->tp_flags & Py_TPFLAGS_HEAPTYPE) != 0) {
      if (PyObject* member = PyDict_GetItem(own->tp_dict, name.ptr())) return nb::borrow(member);
    } else if (own != &PyBaseObject_Type && own != &PyTuple_Type) {
      // A static class need not keep its dict in `tp_dict`.
      const nb::object members = nb::getattr(base, "__dict__");
      const bool is_usual = own->tp_setattro == PyObject_GenericSetAttr && name.equal(nb::str("__setattr__"));
      if (!is_usual && PySequence_Contains(members.ptr(), name.ptr()) == 1) return members[name];
    }
  }
  return {};
}

nb::object own_attribute(PyObject* instance, nb::handle name) {
  const nb::object member = find_member(Py_TYPE(instance), name);
  const bool is_slot = member.is_valid() && Py_IS_TYPE(member.ptr(), &PyMemberDescr_Type);
  nb::object found = nb::steal(is_slot ? PyObject_GenericGetAttr(instance, name.ptr())
                                       : PyObject_GenericGetDict(instance, nullptr));
  if (!found.is_valid()) PyErr_Clear();
  return is_slot || !found.is_valid() ? found : nb::borrow(PyDict_GetItem(found.ptr(), name.ptr()));
}

}  // namespace plait::bindings
