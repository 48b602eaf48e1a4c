#include "bindings/results.h"

#include <frameobject.h>
#include <nanobind/stl/string.h>

#include <cstring>
#include <ranges>

#include "bindings/dispatcher.h"
#include "support/error.h"

namespace plait::bindings {
namespace {

using graph::Form;
using graph::Kind;
using ir::DType;
using runtime::Slot;

/// Lets NumPy own, resize and free memory from our heap.
PyObject* memory_handler() {
  static PyDataMem_Handler handler{
      "plait",
      1,
      {nullptr, [](void*, std::size_t size) -> void* { return runtime::allocate_data(size, false); },
       [](void*, std::size_t count, std::size_t size) -> void* {
         return runtime::allocate_data(count * size, true);
       },
       [](void*, void* data, std::size_t size) -> void* { return runtime::reallocate_data(data, size); },
       [](void*, void* data, std::size_t) { runtime::free_data(data); }}};
  static PyObject* capsule = checked(PyCapsule_New(&handler, "mem_handler", nullptr)).release().ptr();
  return capsule;
}

nb::object make_array(DType dtype, int rank, const void* extents, const void* strides, std::byte* data,
                      bool writeable) {
  return checked(PyArray_NewFromDescr(
      &PyArray_Type, descr_of(dtype), rank, static_cast<const npy_intp*>(extents),
      static_cast<const npy_intp*>(strides), data, writeable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
}

nb::object but_first(const nb::list& items) {
  return checked(PyList_GetSlice(items.ptr(), 1, PY_SSIZE_T_MAX));
}

/// The slots of one array.
struct ArraySlots {
  const Slot* first;
  int rank;

  [[nodiscard]] std::byte* data() const { return first[0].data; }
  [[nodiscard]] runtime::Buffer* owner() const { return first[1].owner; }
  [[nodiscard]] const Slot* strides() const { return first + 2; }
  [[nodiscard]] std::int64_t identity() const { return first[2 + rank].integer; }
  [[nodiscard]] const Slot* extents() const { return first + 3 + rank; }
};

std::size_t own_slots(const Form& form) {
  if (form.type.kind == Kind::Array) return 3 + 2 * form.type.rank;
  if (form.type.kind == Kind::Number || form.type.kind == Kind::Scalar) {
    return is_complex(form.type.dtype) ? 2 : 1;
  }
  return form.type.kind == Kind::Union ? 1 : 0;
}

std::size_t all_slots(const Form& form) {
  std::size_t count = own_slots(form);
  for (const Form& item : form.items) count += all_slots(item);
  return count;
}

/// Calls `visit` with each item that is present, and where its slots begin.
void for_each_item(const Form& form, const Slot* slots, const auto& visit) {
  const Slot* next = slots + own_slots(form);
  for (std::size_t k = 0; k < form.items.size(); ++k) {
    if (form.type.kind != Kind::Union || std::cmp_equal(k, slots->integer)) visit(form.items[k], next);
    if (k + 1 < form.items.size()) next += all_slots(form.items[k]);
  }
}

class Boxer {
 public:
  Boxer(const Inputs& inputs, const Handles& handles, runtime::Heap& heap)
      : inputs_(inputs), handles_(handles), heap_(heap) {}

  /// Makes the arrays that own their memory first, so that each is the base of its views wherever those come.
  void make_owners(const Form& form, const Slot* slots) {
    const ArraySlots array{slots, form.type.rank};
    if (form.type.kind == Kind::Array && owns_data(array)) box_array(form, array);
    for_each_item(form, slots, [&](const Form& item, const Slot* own) { make_owners(item, own); });
  }

  nb::object box(const Form& form, const Slot* slots) {
    const graph::Type& type = form.type;
    switch (type.kind) {
      case Kind::None: return nb::none();
      case Kind::Ellipsis: return nb::ellipsis();
      case Kind::String:
        return checked(PyUnicode_DecodeUTF8(type.name.data(), std::ssize(type.name), "surrogatepass"));
      case Kind::Number: return box_number(type.dtype, slots);
      case Kind::Scalar: return box_scalar(type.dtype, slots);
      case Kind::Array: return box_array(form, {slots, type.rank});
      case Kind::DType: return dtype_object(type.dtype);
      case Kind::BigInt:
        return (nb::int_(static_cast<std::int64_t>(type.big >> 64)) << nb::int_(64)) |
               nb::int_(static_cast<std::uint64_t>(type.big));
      case Kind::Module:
      case Kind::Function:
      case Kind::Builtin:
      case Kind::ExceptionClass:
        return type.handle >= 0 ? nb::borrow(handles_[type.handle]) : ask("look_up")(type.name);
      default: return box_container(form, slots);
    }
  }

 private:
  [[nodiscard]] bool is_input(const ArraySlots& array) const {
    return array.identity() < inputs_.array_count();
  }
  [[nodiscard]] bool owns_data(const ArraySlots& array) const {
    return !is_input(array) && (array.identity() & graph::Object::kOwnsData) != 0;
  }

  static nb::object box_number(DType dtype, const Slot* slots) {
    if (dtype == DType::Bool) return nb::bool_((slots->integer & 1) != 0);
    if (dtype == DType::Int64) return nb::int_(slots->integer);
    return checked(dtype == DType::Float64 ? PyFloat_FromDouble(slots->real)
                                           : PyComplex_FromDoubles(slots[0].real, slots[1].real));
  }

  static nb::object box_scalar(DType dtype, const Slot* slots) {
    alignas(double) std::array<std::byte, 2 * sizeof(Slot)> bytes{};
    const std::size_t size = size_of(real_of(dtype));
    for (std::size_t k = 0; k * size < static_cast<std::size_t>(size_of(dtype)); ++k) {
      std::memcpy(&bytes[k * size], &slots[k], size);
    }
    return checked(
        PyArray_Scalar(bytes.data(), reinterpret_cast<PyArray_Descr*>(dtype_object(dtype).ptr()), nullptr));
  }

  nb::object box_container(const Form& form, const Slot* slots) {
    nb::list items;
    for_each_item(form, slots, [&](const Form& item, const Slot* own) { items.append(box(item, own)); });
    switch (form.type.kind) {
      case Kind::Union: return items[0];
      case Kind::List: return items;
      case Kind::Tuple: return nb::tuple(items);
      case Kind::Slice: return nb::handle(reinterpret_cast<PyObject*>(&PySlice_Type))(*items);
      case Kind::Range: return nb::handle(reinterpret_cast<PyObject*>(&PyRange_Type))(*items);
      case Kind::Exception: return items[0](*but_first(items));
      case Kind::Formatted: return items[0].attr(form.type.name.c_str())(*but_first(items));
      case Kind::Text: return ask("join")(items);
      default: internal_error("an object that has no Python form leaves compiled code");
    }
  }

  nb::object box_array(const Form& form, const ArraySlots& array) {
    if (is_input(array)) return nb::borrow(inputs_.array(array.identity()));
    for (const auto& [identity, object] : arrays_) {
      if (identity == array.identity()) return object;
    }
    nb::object object = make_array(form.type.dtype, array.rank, array.extents(), array.strides(),
                                   array.data(), form.type.writeable);
    if (owns_data(array)) {
      give_data(object, array.owner());
    } else if (PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(object.ptr()),
                                     base_for(array.owner()).release().ptr()) != 0) {
      throw nb::python_error();
    }
    return arrays_.emplace_back(array.identity(), std::move(object)).second;
  }

  void give_data(const nb::object& array, runtime::Buffer* buffer) {
    auto* fields = reinterpret_cast<PyArrayObject_fields*>(array.ptr());
    fields->mem_handler = Py_NewRef(memory_handler());
    fields->flags |= NPY_ARRAY_OWNDATA;
    heap_.detach(buffer);
    owners_.emplace_back(buffer, array);
  }

  /// Where only views of an allocation are returned, their base is an array of its bytes.
  nb::object base_for(runtime::Buffer* buffer) {
    if (PyObject* input = inputs_.array_owned_by(buffer)) return nb::borrow(input);
    for (const auto& [owned, object] : owners_) {
      if (owned == buffer) return object;
    }
    nb::object bytes = make_array(DType::UInt8, 1, &buffer->capacity, nullptr, buffer->data, true);
    give_data(bytes, buffer);
    return bytes;
  }

  const Inputs& inputs_;
  const Handles& handles_;
  runtime::Heap& heap_;
  std::vector<std::pair<std::int64_t, nb::object>> arrays_;
  std::vector<std::pair<runtime::Buffer*, nb::object>> owners_;
};

}  // namespace

nb::object make_result(const Form& form, const Slot* slots, const Inputs& inputs, const Handles& handles,
                       runtime::Heap& heap) {
  Boxer boxer(inputs, handles, heap);
  if (!form.items.empty()) boxer.make_owners(form, slots);
  return boxer.box(form, slots);
}

void raise_at(nb::handle exception, std::span<const ir::Location> traceback, const Handles& handles) {
  std::vector<nb::object> frames;
  for (const auto& [function, line] : traceback | std::views::reverse) {
    const nb::handle owner = without_jit(handles[function]);
    const nb::object code = owner.attr("__code__");
    const nb::object file = checked(PyUnicode_EncodeFSDefault(nb::object(code.attr("co_filename")).ptr()));
    const nb::object stand_in = checked(reinterpret_cast<PyObject*>(
        PyCode_NewEmpty(nb::cast<nb::bytes>(file).c_str(), nb::str(code.attr("co_name")).c_str(), line)));
    frames.push_back(checked(reinterpret_cast<PyObject*>(
        PyFrame_New(PyThreadState_Get(), reinterpret_cast<PyCodeObject*>(stand_in.ptr()),
                    PyFunction_GetGlobals(owner.ptr()), nullptr))));
  }
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
  for (const nb::object& frame : frames) PyTraceBack_Here(reinterpret_cast<PyFrameObject*>(frame.ptr()));
  throw nb::python_error();
}

}  // namespace plait::bindings
