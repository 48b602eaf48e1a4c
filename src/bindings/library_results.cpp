#include "bindings/library_results.h"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <ranges>
#include <span>

#include "bindings/boxing.h"
#include "graph/host.h"
#include "support/text.h"

// Python 3.11's header declares this without C linkage.
extern "C" int untrack_memory(unsigned int domain, std::uintptr_t address) __asm__("PyTraceMalloc_Untrack");

namespace plait::bindings {
namespace {

using graph::Form;
using graph::Kind;
using ir::DType;
using runtime::Slot;

/// `numpy.lib.tracemalloc_domain`.
constexpr unsigned int kNumpyTraces = 389047;

PyArrayObject* as_array(nb::handle object) { return reinterpret_cast<PyArrayObject*>(object.ptr()); }

std::span<PyObject* const> items_of(nb::handle object) {
  if (!PyTuple_Check(object.ptr()) && !PyList_Check(object.ptr())) return {};
  return {PySequence_Fast_ITEMS(object.ptr()), static_cast<std::size_t>(Py_SIZE(object.ptr()))};
}

/// The type of anything but a tuple, without its memory order. `Opaque` if it is not compiled.
graph::Type type_of(nb::handle handle) {
  PyObject* object = handle.ptr();
  if (PyArray_CheckExact(object)) {
    PyArrayObject* array = as_array(object);
    const auto dtype = dtype_of(PyArray_DESCR(array));
    if (dtype) return {Kind::Array, *dtype, PyArray_NDIM(array), {}, PyArray_ISWRITEABLE(array) != 0};
  } else if (PyArray_IsScalar(object, Generic)) {
    const nb::object descr = checked(reinterpret_cast<PyObject*>(PyArray_DescrFromScalar(object)));
    if (const auto dtype = dtype_of(reinterpret_cast<PyArray_Descr*>(descr.ptr()))) {
      return {Kind::Scalar, *dtype};
    }
  } else if (PyLong_CheckExact(object)) {
    int overflow = 0;
    PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow == 0) return {Kind::Number, DType::Int64};
  }
  if (PyBool_Check(object)) return {Kind::Number, DType::Bool};
  if (PyFloat_CheckExact(object)) return {Kind::Number, DType::Float64};
  if (PyComplex_CheckExact(object)) return {Kind::Number, DType::Complex128};
  return {object == Py_None ? Kind::None : Kind::Opaque};
}

ir::AxisOrder order_of(PyArrayObject* array) {
  ir::AxisOrder order = ir::c_order(PyArray_NDIM(array));
  if (PyArray_IS_C_CONTIGUOUS(array)) return order;
  std::ranges::sort(order, {},
                    [&](int axis) { return std::pair(-std::abs(PyArray_STRIDE(array, axis)), axis); });
  return order;
}

bool is_among(PyObject* array, nb::handle arguments) {
  return array == arguments.ptr() ||
         std::ranges::any_of(items_of(arguments), [&](PyObject* item) { return is_among(array, item); });
}

void take_number(nb::handle number, const graph::Type& type, Slot* slots) {
  if (type.kind == Kind::Scalar) {
    std::array<double, 2> bytes{};
    PyArray_ScalarAsCtype(number.ptr(), bytes.data());
    store_number(type.dtype, bytes.data(), slots);
  } else if (is_inexact(type.dtype)) {
    const Py_complex z = PyComplex_AsCComplex(number.ptr());
    store_number(type.dtype, &z, slots);
  } else {
    slots->integer = PyLong_AsLongLong(number.ptr());
  }
}

/// Copies the elements to the heap, in the order in which they lie.
void copy_array(PyArrayObject* array, DType dtype, SlotsOfArray<Slot> slots, runtime::Heap& heap) {
  heap.count_array();
  slots.owner() = heap.allocate(PyArray_NBYTES(array), false);
  if (slots.owner() == nullptr) throw std::bad_alloc();
  slots.data() = slots.owner()->data;
  if (PyArray_ISONESEGMENT(array)) {
    std::memcpy(slots.data(), PyArray_DATA(array), PyArray_NBYTES(array));
    return;
  }
  const ir::AxisOrder order = order_of(array);
  std::int64_t stride = size_of(dtype);
  for (const int axis : order | std::views::reverse) {
    slots.strides()[axis].integer = std::exchange(stride, stride * PyArray_DIM(array, axis));
  }
  const nb::object copy = array_over(slots.data(), dtype, slots.rank, slots.extents(), slots.strides(), true);
  if (PyArray_CopyInto(as_array(copy), array) != 0) throw nb::python_error();
}

/// The array that owns this one's memory, if the heap could free that and nothing else refers to it.
PyArrayObject* sole_owner(PyArrayObject* array) {
  while (Py_REFCNT(array) == 1 && PyArray_BASE(array) != nullptr && PyArray_CheckExact(PyArray_BASE(array))) {
    array = as_array(PyArray_BASE(array));
  }
  const bool is_ours =
      PyArray_CHKFLAGS(array, NPY_ARRAY_OWNDATA) && PyArray_HANDLER(array) == runtime_memory_handler();
  return is_ours && Py_REFCNT(array) == 1 ? array : nullptr;
}

runtime::Buffer* adopt_memory(PyArrayObject* owner, runtime::Heap& heap) {
  runtime::Buffer* buffer = heap.adopt(static_cast<std::byte*>(PyArray_DATA(owner)), PyArray_NBYTES(owner));
  if (buffer == nullptr) throw std::bad_alloc();
  heap.count_array();
  PyArray_CLEARFLAGS(owner, NPY_ARRAY_OWNDATA);
  Py_CLEAR(reinterpret_cast<PyArrayObject_fields*>(owner)->mem_handler);
  untrack_memory(kNumpyTraces, reinterpret_cast<std::uintptr_t>(buffer->data));
  return buffer;
}

void take_array(PyArrayObject* array, DType dtype, SlotsOfArray<Slot> slots, runtime::Call& caller) {
  for (int axis = 0; axis < slots.rank; ++axis) {
    slots.extents()[axis].integer = PyArray_DIM(array, axis);
    slots.strides()[axis].integer = PyArray_STRIDE(array, axis);
  }
  PyArrayObject* owner = sole_owner(array);
  if (owner != nullptr) {
    slots.owner() = adopt_memory(owner, caller.heap);
    slots.data() = static_cast<std::byte*>(PyArray_DATA(array));
  } else {
    copy_array(array, dtype, slots, caller.heap);
  }
  const bool is_view = owner != nullptr && owner != array;
  slots.identity() = 2 * caller.counters.next_identity++ + (is_view ? 0 : graph::Object::kOwnsData);
}

}  // namespace

AdoptableMemory::AdoptableMemory() : previous_(checked(PyDataMem_SetHandler(runtime_memory_handler()))) {}

AdoptableMemory::~AdoptableMemory() {
  // Should this fail for want of memory, our handler serves as well as the other.
  if (!nb::steal(PyDataMem_SetHandler(previous_.ptr())).is_valid()) PyErr_Clear();
}

Form form_of_result(nb::handle result, Handles& handles) {
  if (PyTuple_CheckExact(result.ptr()) || (PyTuple_Check(result.ptr()) && nb::hasattr(result, "_fields"))) {
    Form form{{Kind::Tuple}};
    if (!PyTuple_CheckExact(result.ptr())) form.type.handle = handles.add(result.type());
    for (PyObject* item : items_of(result)) form.items.push_back(form_of_result(item, handles));
    return form;
  }
  Form form{type_of(result)};
  if (form.type.kind == Kind::Opaque) {
    throw graph::Refusal{cat("a library routine gives ", nb::cast<std::string>(ask("describe")(result)),
                             ", which is not compiled")};
  }
  if (form.type.kind == Kind::Array) form.type.order = order_of(as_array(result));
  return form;
}

bool has_form(nb::handle result, const Form& form, const Handles& handles) {
  const graph::Type& expected = form.type;
  const auto fits = [&](nb::handle object, const Form& item) { return has_form(object, item, handles); };
  if (expected.kind == Kind::Union) return std::ranges::any_of(form.items, std::bind_front(fits, result));
  if (expected.kind == Kind::Tuple) {
    return (expected.handle < 0 ? PyTuple_CheckExact(result.ptr())
                                : result.type().is(handles[expected.handle])) &&
           std::ranges::equal(items_of(result), form.items, fits);
  }
  const graph::Type type = type_of(result);
  return type.kind == expected.kind && type.dtype == expected.dtype && type.rank == expected.rank &&
         type.writeable == expected.writeable;
}

bool shares_memory(nb::handle result, nb::handle arguments) {
  if (PyArray_Check(result.ptr()) && PyArray_SIZE(as_array(result)) == 0) return false;
  for (PyObject* array = result.ptr(); array != nullptr && PyArray_Check(array);
       array = PyArray_BASE(as_array(array))) {
    if (is_among(array, arguments)) return true;
  }
  return std::ranges::any_of(items_of(result),
                             [&](PyObject* item) { return shares_memory(item, arguments); });
}

void take_result(nb::handle result, const Form& form, Slot* slots, runtime::Call& caller,
                 const Handles& handles) {
  const graph::Type& type = form.type;
  if (type.kind == Kind::Array) return take_array(as_array(result), type.dtype, {slots, type.rank}, caller);
  if (type.kind == Kind::Number || type.kind == Kind::Scalar) return take_number(result, type, slots);

  const bool is_union = type.kind == Kind::Union;
  if (is_union) {
    // The arrays of the absent cases have no owner.
    std::fill_n(slots, slots_with_items(form), Slot{});
    while (!has_form(result, form.items[slots->integer], handles)) ++slots->integer;
  }
  Slot* next = slots + slots_before_items(form);
  for (std::size_t k = 0; k < form.items.size(); next += slots_with_items(form.items[k++])) {
    if (is_union && std::cmp_not_equal(k, slots->integer)) continue;
    take_result(is_union ? result : items_of(result)[k], form.items[k], next, caller, handles);
  }
}

}  // namespace plait::bindings
