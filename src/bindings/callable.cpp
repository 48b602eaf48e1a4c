// The Python types are written out by hand, since a call should cost no more than vectorcall does.
#include "bindings/callable.h"

#include <structmember.h>

#include <stdexcept>

#include "bindings/devices.h"
#include "bindings/dispatcher.h"
#include "bindings/gil.h"
#include "bindings/profile.h"

namespace plait::bindings {
namespace {

struct Wrapper {
  PyObject base;
  vectorcallfunc vectorcall;
  PyObject* attributes;
  PyObject* weak_references;
  Callable* callable;
};

std::array<PyTypeObject*, 2> types;  ///< Of each sort.

Wrapper& self_of(PyObject* object) { return *reinterpret_cast<Wrapper*>(object); }

/// Null for a hook.
nb::handle function_of(PyObject* self) {
  const nb::handle function = without_jit(self);
  return function.is(self) ? nb::handle() : function;
}

/// Which of the two an object has is settled when it is made, so an ordinary call does not even ask.
template <bool IsProfiled>
PyObject* call(PyObject* self, PyObject* const* arguments, std::size_t count, PyObject* keywords) noexcept {
  try {
    Callable& callable = *self_of(self).callable;
    const std::size_t positional = PyVectorcall_NARGS(count);
    nb::object result = surviving_exit([&] {
      return IsProfiled ? profile::call(callable, function_of(self), arguments, positional, keywords)
                        : callable.call(arguments, positional, keywords);
    });
    return result.release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_SetString(PyExc_MemoryError, "Unable to allocate memory for an array");
  } catch (const vulkan::DeviceError& error) {
    set_python_error(error);
  } catch (const std::invalid_argument& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const std::exception& error) {
    PyErr_Format(PyExc_SystemError, "Plait has a bug; please report it: %s", error.what());
  }
  return nullptr;
}

/// Binds as a function does, so that `jit` works on methods.
PyObject* get(PyObject* self, PyObject* instance, PyObject* /*owner*/) {
  return instance == nullptr || instance == Py_None ? Py_NewRef(self) : PyMethod_New(self, instance);
}

PyObject* represent(PyObject* self) {
  const nb::handle function = function_of(self);
  return function.is_valid() ? PyUnicode_FromFormat("plait.jit(%R)", function.ptr())
                             : PyBaseObject_Type.tp_repr(self);
}

PyObject* reduce(PyObject* self, PyObject* /*nothing*/) {
  const nb::object pickling = nb::steal(PyImport_ImportModule("plait._pickling"));
  return pickling.is_valid() ? PyObject_CallMethod(pickling.ptr(), "reduce", "(O)", self) : nullptr;
}

/// As for a function, a copy is the thing itself.
PyObject* copy(PyObject* self, PyObject* /*memo*/) { return Py_NewRef(self); }

/// There is no `tp_clear`: any cycle through one of these also passes through a dict, a cell or a function.
int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(self_of(self).attributes);
  return self_of(self).callable != nullptr ? self_of(self).callable->traverse(visit, arg) : 0;
}

void deallocate(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  PyObject_ClearWeakRefs(self);
  Py_XDECREF(self_of(self).attributes);
  delete self_of(self).callable;
  type->tp_free(self);
  Py_DECREF(type);
}

PyTypeObject* make_type(const char* name, PyMethodDef* methods) {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Wrapper, vectorcall), READONLY},
      {"__dictoffset__", T_PYSSIZET, offsetof(Wrapper, attributes), READONLY},
      {"__weaklistoffset__", T_PYSSIZET, offsetof(Wrapper, weak_references), READONLY},
      {},
  };
  static PyGetSetDef properties[] = {{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict}, {}};
  const auto slot = [](int number, auto* pointer) {
    return PyType_Slot{number, reinterpret_cast<void*>(pointer)};
  };
  PyType_Slot slots[] = {
      slot(Py_tp_call, PyVectorcall_Call), slot(Py_tp_descr_get, get),      slot(Py_tp_repr, represent),
      slot(Py_tp_traverse, traverse),      slot(Py_tp_dealloc, deallocate), slot(Py_tp_members, members),
      slot(Py_tp_getset, properties),      slot(Py_tp_methods, methods),    {},
  };
  PyType_Spec spec{name, sizeof(Wrapper), 0,
                   Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_IMMUTABLETYPE |
                       Py_TPFLAGS_DISALLOW_INSTANTIATION,
                   slots};
  return reinterpret_cast<PyTypeObject*>(checked(PyType_FromSpec(&spec)).release().ptr());
}

}  // namespace

void make_callable_types() {
  static PyMethodDef of_dispatcher[] = {{"__reduce__", reduce, METH_NOARGS},
                                        {"__copy__", copy, METH_NOARGS},
                                        {"__deepcopy__", copy, METH_O},
                                        {}};
  static PyMethodDef of_hook[] = {{}};
  types = {make_type("plait._core.Dispatcher", of_dispatcher), make_type("plait._core.Hook", of_hook)};
}

nb::object wrap(std::unique_ptr<Callable> callable, Callable::Sort sort) {
  PyTypeObject* type = types[static_cast<std::size_t>(sort)];
  nb::object object = checked(type->tp_alloc(type, 0));
  self_of(object.ptr()).vectorcall = profile::has_started() ? call<true> : call<false>;
  self_of(object.ptr()).callable = callable.release();
  if (profile::has_started() && sort == Callable::Sort::Dispatcher)
    profile::add_function(without_jit(object));
  return object;
}

Callable* callable_of(nb::handle object, Callable::Sort sort) {
  return Py_IS_TYPE(object.ptr(), types[static_cast<std::size_t>(sort)]) ? self_of(object.ptr()).callable
                                                                         : nullptr;
}

}  // namespace plait::bindings
