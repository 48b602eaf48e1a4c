// The inputs that are functions, classes and modules, or members of classes.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <bitset>
#include <map>
#include <unordered_map>

#include "bindings/classes.h"
#include "bindings/dispatcher.h"
#include "bindings/inputs.h"

namespace plait::bindings {
namespace {

using graph::Form;
using graph::Kind;

std::int64_t address_of(const void* object) { return reinterpret_cast<std::intptr_t>(object); }

/// A class that `plait._host` names.
PyTypeObject* class_named(const char* name) {
  return reinterpret_cast<PyTypeObject*>(ask(name).release().ptr());
}

/// Whether an object is one of the few instances that are known by their addresses, such as `numpy.mgrid`.
bool is_singular(PyObject* object) {
  static PyObject* indexers = ask("INDEXERS").release().ptr();
  static PyTypeObject* enum_class = class_named("ENUM");
  const std::span all(PySequence_Fast_ITEMS(indexers), PyTuple_GET_SIZE(indexers));
  return std::ranges::count(all, object) != 0 || PyObject_TypeCheck(object, enum_class);
}

/// What compiled code is given in the place of a routine or a class, which is mostly that itself.
class StandIns {
 public:
  StandIns() {
    for (const auto [original, stand_in] : nb::dict(ask("STAND_INS_MODULE").attr("STAND_INS"))) {
      by_address_[original.ptr()] = stand_in.inc_ref().ptr();
      filter_.set(bit_of(original.ptr()));
    }
  }

  PyObject* operator[](PyObject* object) const {
    if (!filter_[bit_of(object)]) return object;
    const auto found = by_address_.find(object);
    return found == by_address_.end() ? object : found->second;
  }

 private:
  static constexpr std::size_t kFilterBits = 2048;
  static std::size_t bit_of(PyObject* object) {
    return std::hash<PyObject*>()(object) / sizeof(PyObject) % kFilterBits;
  }

  std::unordered_map<PyObject*, PyObject*> by_address_;
  std::bitset<kFilterBits> filter_;  ///< Every call asks, and the table divides to find its bucket.
};

/// The object that a builtin method is bound to, or null for a builtin function.
PyObject* receiver_of(PyObject* object) {
  PyObject* self = PyCFunction_Check(object) ? PyCFunction_GET_SELF(object) : nullptr;
  return self == nullptr || PyModule_Check(self) || PyType_Check(self) ? nullptr : self;
}

}  // namespace

bool Inputs::read_callable(PyObject* object, Context context, Form* form) {
  static PyTypeObject* partial_class = class_named("PARTIAL");
  static PyTypeObject* vectorize_class = class_named("VECTORIZE");
  static const StandIns& stand_ins = *new StandIns;
  object = stand_ins[object];
  if (PyFunction_Check(without_jit(object).ptr())) {
    read_function(object, form);
    return true;
  }
  if (PyMethod_Check(object)) {
    const nb::tuple self = nb::make_tuple(nb::handle(PyMethod_GET_SELF(object)));
    const nb::tuple none;
    return read_partial("method",
                        std::array{PyMethod_GET_FUNCTION(object), self.ptr(), none.ptr(), none.ptr()},
                        context, form);
  }
  if (Py_IS_TYPE(object, partial_class)) {
    const nb::object callee = nb::getattr(object, "func");
    const nb::object arguments = nb::getattr(object, "args");
    const nb::object keywords = nb::getattr(object, "keywords");
    const nb::tuple names(keywords);
    const nb::tuple values(keywords.attr("values")());
    return read_partial("partial", std::array{callee.ptr(), arguments.ptr(), names.ptr(), values.ptr()},
                        context, form);
  }
  if (Py_IS_TYPE(object, vectorize_class)) {
    const nb::object call = ask("STAND_INS_MODULE").attr("unwrap_vectorized")(nb::handle(object));
    const nb::tuple none;
    return !call.is_none() &&
           read_partial("vectorize",
                        std::array{PyTuple_GET_ITEM(call.ptr(), 0), PyTuple_GET_ITEM(call.ptr(), 1),
                                   none.ptr(), none.ptr()},
                        context, form);
  }
  // A method is made afresh each time, and would never be the same object twice.
  if (PyObject* self = receiver_of(object)) {
    if (!read_items(Kind::Method, {&self, 1}, context, form)) return false;
    const PyMethodDef* method = reinterpret_cast<PyCFunctionObject*>(object)->m_ml;
    signature_.push_back(address_of(method));
    if (form != nullptr) form->type.name = method->ml_name;
    return true;
  }
  if (read_descriptor(object, context, form)) return true;
  const bool is_routine = Py_TYPE(object)->tp_call != nullptr && !is_record_class(Py_TYPE(object));
  if (!is_routine && !PyModule_CheckExact(object) && !is_singular(object)) return false;
  read_by_address(object, form);
  return true;
}

bool Inputs::read_partial(const char* name, std::span<PyObject* const> items, Context context, Form* form) {
  context.fixed = false;
  if (!read_items(Kind::Partial, items, context, form)) return false;
  signature_.push_back(name[0]);
  if (form != nullptr) form->type.name = name;
  return true;
}

/// Two closures of one function differ only in what their cells hold, which is read at each call.
void Inputs::read_function(PyObject* object, Form* form) {
  PyObject* code = PyFunction_GET_CODE(without_jit(object).ptr());
  const std::int64_t known = functions_.find(object);
  const std::int64_t position = known >= 0 ? known : functions_.add(object);
  note(Kind::Function, position, form);
  signature_.push_back(address_of(code));
  if (form == nullptr) return;
  handles_->add(code);
  const auto [category, name] =
      nb::cast<std::pair<std::string, std::string>>(ask("classify")(without_jit(object)));
  form->type = {.kind = category == "builtin" ? Kind::Builtin : Kind::Opaque, .name = name};
  if (category == "function") {
    form->type = {.kind = Kind::Function, .name = name, .handle = static_cast<int>(position)};
  }
}

void Inputs::read_by_address(PyObject* object, Form* form) {
  auto* type = reinterpret_cast<PyTypeObject*>(object);
  const bool is_plain_class = PyType_Check(object) && (is_record_class(type) || is_named_tuple_class(type));
  note(Kind::Builtin, is_plain_class ? 1 : 0, form);
  signature_.push_back(address_of(object));
  if (form == nullptr) return;
  static const std::map<std::string, Kind> kinds{
      {"module", Kind::Module},  {"member", Kind::Enumerator}, {"class", Kind::Class},
      {"abstract", Kind::Class}, {"builtin", Kind::Builtin},   {"exception", Kind::ExceptionClass},
      {"opaque", Kind::Opaque}};

  const auto [category, name] =
      nb::cast<std::pair<std::string, std::string>>(ask("classify")(nb::handle(object), is_plain_class));
  const int handle = handles_->add(object);
  form->type = {.kind = kinds.at(category), .writeable = category != "abstract", .name = name};
  if (form->type.kind != Kind::Builtin) form->type.handle = handle;
  if (form->type.kind == Kind::Enumerator && PyLong_Check(object)) {
    form->type.dtype = ir::DType::Int64;
    form->type.big = nb::cast<std::int64_t>(nb::handle(object).attr("value"));
  }
}

void Inputs::note_class(PyTypeObject* type, Form* form) {
  signature_.push_back(address_of(type));
  if (form == nullptr) return;
  const nb::handle cls(reinterpret_cast<PyObject*>(type));
  form->type.handle = handles_->add(cls);
  form->type.name = nb::cast<std::string>(cls.attr("__name__"));
}

bool Inputs::read_descriptor(PyObject* object, Context context, Form* form) {
  static PyObject* sorts = ask("DESCRIPTORS").release().ptr();
  PyObject* sort = PyDict_GetItem(sorts, reinterpret_cast<PyObject*>(Py_TYPE(object)));
  if (sort == nullptr) return false;
  const nb::tuple items(nb::handle(PyTuple_GET_ITEM(sort, 1))(nb::handle(object)));
  context.fixed = true;
  if (!read_items(Kind::Descriptor, {PySequence_Fast_ITEMS(items.ptr()), items.size()}, context, form)) {
    return false;
  }
  signature_.push_back(address_of(sort));
  if (form != nullptr) form->type.name = nb::cast<std::string>(nb::handle(PyTuple_GET_ITEM(sort, 0)));
  return true;
}

}  // namespace plait::bindings
