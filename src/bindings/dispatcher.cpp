// The Python type is written out by hand, since a call should cost no more than vectorcall does.
#define PLAIT_IMPORTS_NUMPY
#include "bindings/dispatcher.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <structmember.h>

#include <stdexcept>

#include "bindings/jitted.h"
#include "library/numpy/ufunc_table.h"
#include "library/routine.h"
#include "runtime/blas.h"
#include "runtime/threads.h"

namespace plait::bindings {
namespace {

struct Dispatcher {
  PyObject base;
  vectorcallfunc vectorcall;
  PyObject* attributes;
  PyObject* weak_references;
  Jitted* jitted;
};

PyTypeObject* dispatcher_type = nullptr;

Dispatcher& self_of(PyObject* object) { return *reinterpret_cast<Dispatcher*>(object); }

PyObject* call(PyObject* self, PyObject* const* arguments, std::size_t count, PyObject* keywords) noexcept {
  try {
    return self_of(self).jitted->call(arguments, PyVectorcall_NARGS(count), keywords).release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_SetString(PyExc_MemoryError, "Unable to allocate memory for an array");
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
  return PyUnicode_FromFormat("plait.jit(%R)", self_of(self).jitted->function().ptr());
}

/// There is no `tp_clear`: any cycle through a dispatcher also passes through a dict, a cell or a function.
int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(self_of(self).attributes);
  return self_of(self).jitted != nullptr ? self_of(self).jitted->traverse(visit, arg) : 0;
}

void deallocate(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  PyObject_ClearWeakRefs(self);
  Py_XDECREF(self_of(self).attributes);
  delete self_of(self).jitted;
  type->tp_free(self);
  Py_DECREF(type);
}

PyTypeObject* make_type() {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Dispatcher, vectorcall), READONLY},
      {"__dictoffset__", T_PYSSIZET, offsetof(Dispatcher, attributes), READONLY},
      {"__weaklistoffset__", T_PYSSIZET, offsetof(Dispatcher, weak_references), READONLY},
      {},
  };
  static PyGetSetDef properties[] = {{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict}, {}};
  const auto slot = [](int number, auto* pointer) {
    return PyType_Slot{number, reinterpret_cast<void*>(pointer)};
  };
  static PyType_Slot slots[] = {
      slot(Py_tp_call, PyVectorcall_Call), slot(Py_tp_descr_get, get),
      slot(Py_tp_repr, represent),         slot(Py_tp_traverse, traverse),
      slot(Py_tp_dealloc, deallocate),     slot(Py_tp_members, members),
      slot(Py_tp_getset, properties),      {},
  };
  static PyType_Spec spec{"plait._core.Dispatcher", sizeof(Dispatcher), 0,
                          Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_IMMUTABLETYPE |
                              Py_TPFLAGS_DISALLOW_INSTANTIATION,
                          slots};
  return reinterpret_cast<PyTypeObject*>(checked(PyType_FromSpec(&spec)).release().ptr());
}

nb::object make_dispatcher(nb::object function, nb::object on_failure, bool fast_math) {
  if (!PyFunction_Check(function.ptr())) throw nb::type_error("only a Python function can be compiled");
  nb::object object = checked(dispatcher_type->tp_alloc(dispatcher_type, 0));
  self_of(object.ptr()).vectorcall = call;
  self_of(object.ptr()).jitted = new Jitted(std::move(function), std::move(on_failure), fast_math);
  return object;
}

/// The title, the kind of work and the names of each table of routines.
nb::list routine_tables() {
  constexpr const char* kWork[] = {"python", "fused", "library"};
  std::vector<std::string> ufuncs;
  for (const library::Ufunc& ufunc : library::all_ufuncs()) ufuncs.push_back(cat("numpy.", ufunc.name));
  nb::list tables;
  tables.append(nb::make_tuple("Ufuncs", "fused", ufuncs));
  for (const library::Table& table : library::all_tables()) {
    tables.append(nb::make_tuple(table.title, kWork[static_cast<int>(table.work)], names_in(table)));
  }
  return tables;
}

}  // namespace

nb::handle without_jit(nb::handle object) {
  return Py_IS_TYPE(object.ptr(), dispatcher_type) ? self_of(object.ptr()).jitted->function() : object;
}

void bind_dispatcher(nb::module_& module) {
  if (_import_array() != 0) throw nb::python_error();
  runtime::find_blas(
      nb::cast<std::string>(nb::module_::import_("numpy._core._multiarray_umath").attr("__file__")).c_str());
  dispatcher_type = make_type();

  module.def("make_dispatcher", make_dispatcher);
  module.def(
      "without_jit", [](nb::handle object) { return nb::borrow(without_jit(object)); }, nb::arg().none());
  module.def("statistics", [](nb::handle object) {
    if (without_jit(object).is(object)) throw nb::type_error("not a jitted function");
    return self_of(object.ptr()).jitted->statistics();
  });
  module.def("routine_tables", routine_tables);
  module.def("thread_count", runtime::thread_count);
  module.def("set_thread_count", runtime::set_thread_count);
}

}  // namespace plait::bindings
