#include "bindings/python_world.h"

#include <algorithm>
#include <array>

#include "bindings/dispatcher.h"
#include "bindings/numpy_api.h"

namespace plait::bindings {
namespace {

using calls::ContainerKind;
using calls::Object;
using calls::Opaque;

/// In a longer container, the elements that are data are not told apart.
constexpr std::size_t kShortContainer = 16;
/// A quick analysis does not read a longer one.
constexpr std::size_t kLongContainer = 256;
/// How many objects a quick analysis reaches before it stops looking into containers and instances.
constexpr std::size_t kManyObjects = 1024;

/// For static variables, which must not release an object after the interpreter has gone.
nb::handle import(const char* module, const char* name) {
  return nb::object(nb::module_::import_(module).attr(name)).release();
}

nb::str to_python(std::string_view name) { return nb::str(name.data(), name.size()); }

bool is_data(PyObject* object) {
  static const std::array kTypes{&PyFloat_Type,   &PyLong_Type,  &PyUnicode_Type, &PyBool_Type,
                                 &PyComplex_Type, &PyBytes_Type, &PyRange_Type,   Py_TYPE(Py_None)};
  if (std::ranges::find(kTypes, Py_TYPE(object)) != kTypes.end()) return true;
  if (PyArray_CheckExact(object)) {
    return !PyDataType_REFCHK(PyArray_DESCR(reinterpret_cast<PyArrayObject*>(object)));
  }
  return !PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_HEAPTYPE) &&
         (PyArray_IsScalar(object, Number) || PyArray_IsScalar(object, Bool));
}

/// Nothing for a key that no constant index is known to differ from, as `1.0` does not from `1`.
std::optional<calls::Key> key_of(PyObject* key) {
  if (std::int64_t number = 0; PyLong_CheckExact(key) && nb::try_cast(nb::handle(key), number)) return number;
  if (!PyUnicode_CheckExact(key)) return std::nullopt;
  const auto bytes = nb::cast<nb::bytes>(checked(PyUnicode_AsEncodedString(key, "utf-8", "surrogatepass")));
  return std::string(bytes.c_str(), bytes.size());
}

nb::handle partial_class() {
  static const nb::handle partial = import("functools", "partial");
  return partial;
}

Opaque classify(nb::handle object) {
  static const std::array<std::pair<nb::handle, Opaque>, 6> kKnown{{
      {partial_class(), Opaque::Partial},
      {import("builtins", "globals"), Opaque::Globals},
      {import("builtins", "locals"), Opaque::Locals},
      {import("builtins", "vars"), Opaque::Locals},
      {import("builtins", "eval"), Opaque::Eval},
      {import("builtins", "exec"), Opaque::Eval},
  }};
  const auto* found = std::ranges::find_if(kKnown, [&](const auto& known) { return known.first.is(object); });
  return found != kKnown.end() ? found->second : Opaque::Other;
}

/// Whether finding `member` in a class runs no code of the program.
bool binds_quietly(PyObject* member) {
  static const nb::handle field_of_tuple = import("collections", "_tuplegetter");
  if (member == nullptr || Py_TYPE(member)->tp_descr_get == nullptr) return true;
  // Before 3.13 it passes the binding on to what it wraps.
  if (Py_IS_TYPE(member, &PyClassMethod_Type)) {
    return PyFunction_Check(without_jit(nb::getattr(member, "__func__")).ptr());
  }
  static const std::array kTypes{&PyFunction_Type,    &PyStaticMethod_Type,     &PyMemberDescr_Type,
                                 &PyMethodDescr_Type, &PyClassMethodDescr_Type, &PyWrapperDescr_Type};
  PyObject* plain = without_jit(member).ptr();
  return std::ranges::find(kTypes, Py_TYPE(plain)) != kTypes.end() ||
         field_of_tuple.is(nb::handle(plain).type());
}

/// The attribute, if it exists and reading it runs no code of the program; and whether it is fixed.
std::pair<nb::object, bool> read_attribute(PyObject* object, PyObject* name) {
  PyTypeObject* type = Py_TYPE(object);
  const bool is_class = PyType_Check(object) && type->tp_getattro == PyType_Type.tp_getattro;
  if (!is_class && type->tp_getattro != PyObject_GenericGetAttr) return {};
  // The methods of a bound method are new objects that have methods in turn, without end.
  if (PyCFunction_Check(object) || std::string_view(type->tp_name) == "method-wrapper") return {};
  auto* home = is_class ? reinterpret_cast<PyTypeObject*>(object) : type;
  PyObject* member = _PyType_Lookup(home, name);
  if (!binds_quietly(member) || (is_class && !binds_quietly(_PyType_Lookup(type, name)))) return {};
  const bool is_method = member != nullptr && Py_TYPE(member)->tp_descr_get != nullptr &&
                         Py_TYPE(member)->tp_descr_set == nullptr;
  const bool is_fixed = is_method && PyType_HasFeature(home, Py_TPFLAGS_IMMUTABLETYPE) != 0;
  return {nb::getattr(object, name, nb::handle()), is_fixed};
}

}  // namespace

PythonWorld::PythonWorld(PythonCodes& codes, nb::object follow, Depth depth)
    : codes_(codes),
      follow_(std::move(follow)),
      depth_(depth),
      objects_(static_cast<std::size_t>(Object::Data) + 1) {}

Object PythonWorld::add(nb::handle object) {
  if (is_data(object.ptr())) return Object::Data;
  const auto [known, is_new] = numbers_.try_emplace(object.ptr(), static_cast<Object>(objects_.size()));
  if (is_new) objects_.push_back(nb::borrow(object));
  return known->second;
}

bool PythonWorld::is_exhausted() const { return depth_ == Depth::Quick && objects_.size() > kManyObjects; }

int PythonWorld::traverse(visitproc visit, void* arg) const {
  Py_VISIT(follow_.ptr());
  for (const nb::object& object : objects_) Py_VISIT(object.ptr());
  for (const Assumption& assumption : assumptions_) Py_VISIT(assumption.value.ptr());
  return 0;
}

// Objects

calls::Description PythonWorld::describe(Object object) {
  const nb::handle handle = without_jit((*this)[object]);
  PyObject* value = handle.ptr();
  if (PyFunction_Check(value)) {
    return calls::LiveFunction{
        codes_.add(handle), add(PyFunction_GET_GLOBALS(value)), add_each(PyFunction_GET_CLOSURE(value)),
        add_each(PyFunction_GET_DEFAULTS(value)), add_named(PyFunction_GET_KW_DEFAULTS(value))};
  }
  if (PyMethod_Check(value)) {
    return calls::LivePartial{add(PyMethod_GET_FUNCTION(value)), true, {add(PyMethod_GET_SELF(value))}};
  }
  if (handle.type().is(partial_class())) {
    return calls::LivePartial{add(handle.attr("func")), false, add_each(handle.attr("args").ptr()),
                              add_named(handle.attr("keywords").ptr())};
  }
  if (PyTuple_CheckExact(value)) return describe_container(handle, ContainerKind::Tuple);
  if (PyList_CheckExact(value)) return describe_container(handle, ContainerKind::List);
  // One computed look-up in `sys.modules` would otherwise let every module escape.
  if (PyDict_CheckExact(value) && value != PyImport_GetModuleDict()) {
    return describe_container(handle, ContainerKind::Dict);
  }
  if (PyModule_CheckExact(value)) {
    const Object variables = add(PyModule_GetDict(value));
    modules_.emplace(variables, object);
    return calls::LiveModule{variables};
  }
  return classify(handle);
}

std::vector<Object> PythonWorld::add_each(PyObject* tuple_or_null) {
  std::vector<Object> objects;
  if (tuple_or_null == nullptr) return objects;
  for (const nb::handle item : nb::borrow<nb::tuple>(tuple_or_null)) objects.push_back(add(item));
  return objects;
}

calls::NamedObjects PythonWorld::add_named(PyObject* dict_or_null) {
  calls::NamedObjects objects;
  if (dict_or_null == nullptr) return objects;
  for (const auto [key, value] : nb::borrow<nb::dict>(dict_or_null)) {
    const std::optional<calls::Key> name = key_of(key.ptr());
    if (name && std::holds_alternative<std::string>(*name)) {
      objects.emplace_back(std::get<std::string>(*name), add(value));
    }
  }
  return objects;
}

calls::LiveContainer PythonWorld::describe_container(nb::handle container, ContainerKind kind) {
  calls::LiveContainer live{kind, nb::len(container)};
  if (is_exhausted() || (live.size > kLongContainer && depth_ == Depth::Quick)) {
    live.elements.push_back({std::nullopt, Object::Unknown});
    return live;
  }
  const bool is_short = live.size <= kShortContainer;
  if (!is_short) live.elements.push_back({std::nullopt, Object::Data});
  const auto is_wanted = [&](PyObject* value) { return is_short || !is_data(value); };
  if (kind == ContainerKind::Dict) {
    for (const auto [key, value] : nb::borrow<nb::dict>(container)) {
      if (is_wanted(value.ptr())) live.elements.push_back({key_of(key.ptr()), add(value)});
      if (!is_data(key.ptr())) live.keys.push_back(add(key));
    }
    return live;
  }
  PyObject** items = PySequence_Fast_ITEMS(container.ptr());
  for (std::size_t k = 0; k < live.size; ++k) {
    if (is_wanted(items[k])) live.elements.push_back({static_cast<std::int64_t>(k), add(items[k])});
  }
  return live;
}

bool PythonWorld::follows(Object function) {
  const int truth = PyObject_IsTrue(follow_(without_jit((*this)[function])).ptr());
  if (truth < 0) throw nb::python_error();
  return truth != 0;
}

calls::World::Attribute PythonWorld::attribute(Object object, std::string_view name) {
  // Remembered, since each reading of a method makes a new object.
  const auto [known, is_new] = attributes_.try_emplace({object, std::string(name)});
  if (is_new && !is_exhausted()) {
    const auto [value, is_fixed] = read_attribute((*this)[object].ptr(), to_python(name).ptr());
    if (value.is_valid()) known->second = {add(value), is_fixed};
  }
  return known->second;
}

std::vector<Object> PythonWorld::exposed_by(Object object) {
  static const nb::handle find = import("plait.analysis._world", "exposed_by");
  return depth_ == Depth::Quick ? std::vector<Object>() : add_each(find(without_jit((*this)[object])).ptr());
}

Object PythonWorld::module(Object globals, std::string_view name, int level) {
  static const nb::handle find = import("plait.analysis._world", "loaded_module");
  const nb::object found = find((*this)[globals], to_python(name), level);
  return found.is_none() ? Object::Unknown : add(found);
}

Object PythonWorld::method(ContainerKind kind, std::string_view name) {
  PyTypeObject* type =
      kind == ContainerKind::List ? &PyList_Type : (kind == ContainerKind::Dict ? &PyDict_Type : &PySet_Type);
  return add(nb::getattr(nb::handle(type), to_python(name)));
}

// Variables

Object PythonWorld::assume(const char* kind, Object owner, std::string_view name, PyObject* value_or_null) {
  const auto [known, is_new] = assumed_.try_emplace({owner, std::string(name)}, Object::Unknown);
  if (is_new && value_or_null != nullptr) {
    assumptions_.push_back({kind, owner, std::string(name), nb::borrow(value_or_null)});
    known->second = add(value_or_null);
  }
  return known->second;
}

Object PythonWorld::global(Object globals, std::string_view name) {
  // A subclass of dict may answer with code of its own.
  PyObject* variables = (*this)[globals].ptr();
  if (!PyDict_CheckExact(variables)) return Object::Unknown;
  const nb::str key = to_python(name);
  PyObject* value = PyDict_GetItem(variables, key.ptr());
  if (value == nullptr) {
    PyObject* builtins = PyDict_GetItemString(variables, "__builtins__");
    if (builtins != nullptr && PyModule_Check(builtins)) builtins = PyModule_GetDict(builtins);
    if (builtins != nullptr && PyDict_CheckExact(builtins)) value = PyDict_GetItem(builtins, key.ptr());
  }
  return assume("global", globals, name, value);
}

Object PythonWorld::member(Object variables, std::string_view name) {
  return assume("attribute", modules_.at(variables), name,
                PyDict_GetItem((*this)[variables].ptr(), to_python(name).ptr()));
}

Object PythonWorld::contents(Object cell, std::string_view name) {
  return assume("cell", cell, name, PyCell_GET((*this)[cell].ptr()));
}

}  // namespace plait::bindings
