#include "bindings/boxing.h"

#include <array>
#include <cstring>

namespace plait::bindings {

using graph::Kind;
using ir::DType;
using runtime::Slot;

std::size_t slots_before_items(const graph::Form& form) {
  if (form.type.kind >= Kind::Cell && form.type.kind <= Kind::Record) return 2;
  if (form.type.kind == Kind::Array) return 3 + 2 * form.type.rank;
  if (form.type.kind == Kind::Number || form.type.kind == Kind::Scalar) {
    return is_complex(form.type.dtype) ? 2 : 1;
  }
  return form.type.kind == Kind::Union ? 1 : 0;
}

std::size_t slots_with_items(const graph::Form& form) {
  std::size_t count = slots_before_items(form);
  for (const graph::Form& item : form.items) count += slots_with_items(item);
  return count;
}

nb::object python_number(DType dtype, const Slot* slots) {
  if (dtype == DType::Bool) return nb::bool_((slots->integer & 1) != 0);
  if (dtype == DType::Int64) return nb::int_(slots->integer);
  return checked(dtype == DType::Float64 ? PyFloat_FromDouble(slots->real)
                                         : PyComplex_FromDoubles(slots[0].real, slots[1].real));
}

nb::object numpy_scalar(DType dtype, const Slot* slots) {
  alignas(double) std::array<std::byte, 2 * sizeof(Slot)> bytes{};
  const std::size_t size = size_of(real_of(dtype));
  for (std::size_t k = 0; k * size < static_cast<std::size_t>(size_of(dtype)); ++k) {
    std::memcpy(&bytes[k * size], &slots[k], size);
  }
  return checked(
      PyArray_Scalar(bytes.data(), reinterpret_cast<PyArray_Descr*>(dtype_object(dtype).ptr()), nullptr));
}

void store_number(DType dtype, const void* bytes, Slot* slots) {
  // The usual case, which a copy of constant size makes a single move.
  if (dtype == DType::Float64 || dtype == DType::Int64)
    return static_cast<void>(std::memcpy(slots, bytes, sizeof(Slot)));
  const std::size_t size = size_of(real_of(dtype));
  for (std::size_t k = 0; k * size < static_cast<std::size_t>(size_of(dtype)); ++k) {
    slots[k] = {};
    std::memcpy(&slots[k], static_cast<const char*>(bytes) + k * size, size);
  }
}

nb::object array_over(std::byte* data, DType dtype, int rank, const void* extents, const void* strides,
                      bool writeable) {
  return checked(PyArray_NewFromDescr(
      &PyArray_Type, descr_of(dtype), rank, static_cast<const npy_intp*>(extents),
      static_cast<const npy_intp*>(strides), data, writeable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
}

PyObject* runtime_memory_handler() {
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

}  // namespace plait::bindings
