// Numbers and arrays between their slots and their Python objects.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bindings/numpy_api.h"
#include "graph/object.h"
#include "runtime/call.h"

namespace plait::bindings {

/// The slots of one array. `Slot` is const for reading them.
template <class Slot>
struct SlotsOfArray {
  Slot* first;
  int rank;

  [[nodiscard]] auto& data() const { return first[0].data; }
  [[nodiscard]] auto& owner() const { return first[1].owner; }
  [[nodiscard]] Slot* strides() const { return first + 2; }
  [[nodiscard]] auto& identity() const { return first[2 + rank].integer; }
  [[nodiscard]] Slot* extents() const { return first + 3 + rank; }
};

/// How many slots an object takes before its items.
std::size_t slots_before_items(const graph::Form& form);
std::size_t slots_with_items(const graph::Form& form);

nb::object python_number(ir::DType dtype, const runtime::Slot* slots);
nb::object numpy_scalar(ir::DType dtype, const runtime::Slot* slots);
/// Puts a number, which is laid out as in an array, in one slot or two.
void store_number(ir::DType dtype, const void* bytes, runtime::Slot* slots);

/// An array over memory that it does not own. Without strides it is in C order.
nb::object array_over(std::byte* data, ir::DType dtype, int rank, const void* extents, const void* strides,
                      bool writeable);

/// Lets NumPy allocate, resize and free memory as `runtime::allocate_data` does. A borrowed reference.
PyObject* runtime_memory_handler();

}  // namespace plait::bindings
