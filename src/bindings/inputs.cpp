#include "bindings/inputs.h"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <cstring>

#include "bindings/boxing.h"
#include "bindings/classes.h"
#include "bindings/library_calls.h"

namespace plait::bindings {
namespace {

using graph::Form;
using graph::Kind;
using ir::DType;

constexpr std::size_t kMaxItems = 256;
constexpr int kMaxNesting = 8;
constexpr Py_ssize_t kMaxText = 1024;
constexpr int kMaxRank = 16;
/// Comparing so many in pairs is quicker than sorting them.
constexpr std::size_t kFewArrays = 8;
/// So many references that compiled code never counts an input's down to zero.
constexpr std::int64_t kImmortal = std::int64_t{1} << 60;

/// The buffer that compiled code takes for an input's.
struct StandIn {
  runtime::Buffer buffer;
  PyObject* object;
};

/// The axes along which an array moves, from the largest stride to the smallest.
struct MovingAxes {
  std::array<int, kMaxRank> axes;
  int count = 0;

  explicit MovingAxes(PyArrayObject* array) {
    const auto size = [&](int axis) { return std::abs(PyArray_STRIDE(array, axis)); };
    for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
      if (PyArray_DIM(array, axis) <= 1 || size(axis) == 0) continue;
      int place = count++;
      for (; place > 0 && size(axes[place - 1]) < size(axis); --place) axes[place] = axes[place - 1];
      axes[place] = axis;
    }
  }
  [[nodiscard]] std::span<const int> all() const { return std::span(axes).first(count); }
};

/// The bytes from the lowest element to the end of the highest.
struct Span {
  const char* low;
  const char* high;

  [[nodiscard]] bool meets(const Span& other) const { return low < other.high && other.low < high; }
};

bool any_meet(std::span<const Span> spans) {
  if (spans.size() > kFewArrays) {
    std::vector<Span> sorted(spans.begin(), spans.end());
    std::ranges::sort(sorted, {}, &Span::low);
    return std::ranges::adjacent_find(sorted, &Span::meets) != sorted.end();
  }
  for (std::size_t k = 1; k < spans.size(); ++k) {
    if (std::ranges::any_of(spans.first(k), [&](const Span& other) { return spans[k].meets(other); }))
      return true;
  }
  return false;
}

Span span_of(PyArrayObject* array) {
  const char* low = PyArray_BYTES(array);
  const char* high = low + PyArray_ITEMSIZE(array);
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    if (PyArray_DIM(array, axis) == 0) return {nullptr, nullptr};
    const npy_intp reach = PyArray_STRIDE(array, axis) * (PyArray_DIM(array, axis) - 1);
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

bool may_overlap_itself(PyArrayObject* array) {
  if (PyArray_ISONESEGMENT(array) || !PyArray_ISWRITEABLE(array)) return false;
  const MovingAxes moving(array);
  if (moving.count != std::count_if(PyArray_DIMS(array), PyArray_DIMS(array) + PyArray_NDIM(array),
                                    [](npy_intp n) { return n > 1; })) {
    return true;
  }
  npy_intp covered = PyArray_ITEMSIZE(array);
  for (int k = moving.count - 1; k >= 0; --k) {
    const npy_intp step = std::abs(PyArray_STRIDE(array, moving.axes[k]));
    if (step < covered) return true;
    covered += step * (PyArray_DIM(array, moving.axes[k]) - 1);
  }
  return false;
}

/// The moving axes in their order, with those of one element or none where C order would have them.
ir::AxisOrder order_of(PyArrayObject* array, const MovingAxes& moving) {
  ir::AxisOrder order;
  auto next = moving.all().begin();
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    if (std::ranges::count(moving.all(), axis) != 0) {
      order.push_back(*next++);
    } else if (PyArray_DIM(array, axis) <= 1 || PyArray_SIZE(array) == 0) {
      order.push_back(axis);
    }
  }
  return order;
}

}  // namespace

Inputs::Mark Inputs::mark() const {
  return {signature_.size(), slots_.size(),      arrays_.size(),
          functions_.size(), containers_.size(), origins_.size()};
}

void Inputs::truncate(Mark mark) {
  signature_.truncate(mark.signature);
  slots_.truncate(mark.slots);
  arrays_.truncate(mark.arrays);
  owners_.truncate(mark.arrays);
  functions_.truncate(mark.functions);
  if (origins_.empty()) return;
  containers_.truncate(mark.containers);
  tables_.truncate(mark.containers);
  first_lengths_.truncate(mark.containers);
  origin_numbers_.truncate(mark.containers);
  origins_.truncate(mark.origins);

  fills_.clear();
  for (runtime::Buffer* table : tables_) table->rows = 0;
}

void* Inputs::reserve(std::size_t bytes) {
  if (bytes <= storage_.size() - storage_used_) {
    return storage_.data() + std::exchange(storage_used_, storage_used_ + bytes);
  }
  if (more_storage_ == nullptr) more_storage_ = std::make_unique<std::pmr::monotonic_buffer_resource>();
  return more_storage_->allocate(bytes);
}

runtime::Buffer* Inputs::stand_in_for(PyObject* object) {
  return &(new (reserve(sizeof(StandIn))) StandIn{{kImmortal}, object})->buffer;
}

runtime::Buffer* Inputs::borrow(PyArrayObject* array) {
  using Axis = runtime::Region::Axis;
  const std::size_t rank = PyArray_NDIM(array);
  const std::span axes(static_cast<Axis*>(reserve(rank * sizeof(Axis))), rank);
  for (std::size_t k = 0; k < rank; ++k) axes[k] = {PyArray_DIMS(array)[k], PyArray_STRIDES(array)[k]};
  runtime::Buffer* owner = stand_in_for(reinterpret_cast<PyObject*>(array));
  owner->loan = new (reserve(sizeof(runtime::Loan)))
      runtime::Loan{{static_cast<std::byte*>(PyArray_DATA(array)), PyArray_ITEMSIZE(array), axes}};
  owners_.push_back(owner);
  return owner;
}

PyObject* Inputs::object_behind(const runtime::Buffer* buffer) {
  return buffer->references > kImmortal / 2 ? reinterpret_cast<const StandIn*>(buffer)->object : nullptr;
}

Overlap Inputs::overlap() const {
  SmallVector<Span, kFewArrays> spans;
  for (std::size_t k = 0; k < arrays_.size(); ++k) {
    auto* array = reinterpret_cast<PyArrayObject*>(arrays_[k]);
    if (may_overlap_itself(array)) return Overlap::WithinOne;
    spans.push_back(span_of(array));
  }
  return any_meet(spans) ? Overlap::Between : Overlap::None;
}

void Inputs::note(Kind kind, std::int64_t detail, Form* form) {
  signature_.push_back(detail * 256 + static_cast<int>(kind));
  if (form != nullptr) form->type.kind = kind;
}

void Inputs::read(PyObject* object, Context context, Form* form) {
  if (object == nullptr) return note(Kind::Unbound, 0, form);
  if (object == Py_None) return note(Kind::None, 0, form);
  if (PyFloat_CheckExact(object)) {
    const double real = PyFloat_AS_DOUBLE(object);
    return read_number(Kind::Number, DType::Float64, &real, context, form);
  }
  bool understood = false;
  if (PyArray_CheckExact(object)) {
    understood = read_array(reinterpret_cast<PyArrayObject*>(object), context, form);
  } else if (PyLong_CheckExact(object)) {
    understood = read_integer(object, context, form);
  } else if (PyList_CheckExact(object) ||
             (PyTuple_CheckExact(object) && std::cmp_greater(Py_SIZE(object), kMaxItems))) {
    return read_container(Kind::MutableList, object, context, form);
  } else if (PyTuple_CheckExact(object) || (PyTuple_Check(object) && is_named_tuple_class(Py_TYPE(object)))) {
    understood =
        read_items(Kind::Tuple, {PySequence_Fast_ITEMS(object), static_cast<std::size_t>(Py_SIZE(object))},
                   context, form);
    if (understood && !PyTuple_CheckExact(object)) note_class(Py_TYPE(object), form);
    if (context.are_keys && form != nullptr) form->type.name = "keys";
  } else if (PyUnicode_CheckExact(object)) {
    understood = read_string(object, form);
  } else {
    understood = read_callable(object, context, form) || read_scalar(object, context, form) ||
                 read_other(object, context, form);
  }
  if (understood) return;
  note(Kind::Opaque, 0, form);
  if (form != nullptr) form->type.name = nb::cast<std::string>(ask("describe")(nb::handle(object)));
}

void Inputs::read_number(Kind kind, DType dtype, const void* bytes, Context context, Form* form) {
  note(kind, static_cast<int>(dtype), form);
  if (form != nullptr) form->type.dtype = dtype;
  std::array<runtime::Slot, 2> parts{};
  const std::size_t count = is_complex(dtype) ? 2 : 1;
  store_number(dtype, bytes, parts.data());

  if (!context.fixed || kind != Kind::Number) {
    slots_.append(std::span(parts).first(count));
    return;
  }
  signature_.append({parts[0].integer, parts[1].integer});
  if (form != nullptr && is_inexact(dtype)) form->fixed_inexact = {parts[0].real, parts[1].real};
  if (form != nullptr && !is_inexact(dtype)) form->fixed_integer = parts[0].integer;
}

/// An int from 2^63 to 2^64, as the constants of hash functions are, is compiled in.
bool Inputs::read_integer(PyObject* object, Context context, Form* form) {
  int overflow = 0;
  const std::int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow == 0) {
    read_number(Kind::Number, DType::Int64, &number, context, form);
    return true;
  }
  has_big_int_ |= context.is_passed;
  const std::uint64_t big = PyLong_AsUnsignedLongLong(object);
  if (PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    return false;
  }
  note(Kind::BigInt, 0, form);
  signature_.push_back(static_cast<std::int64_t>(big));
  if (form != nullptr) form->type = {.kind = Kind::BigInt, .dtype = DType::Int64, .big = big};
  return true;
}

bool Inputs::read_scalar(PyObject* object, Context context, Form* form) {
  if (PyBool_Check(object)) {
    const bool truth = object == Py_True;
    read_number(Kind::Number, DType::Bool, &truth, context, form);
    return true;
  }
  if (PyComplex_CheckExact(object)) {
    const Py_complex z = PyComplex_AsCComplex(object);
    read_number(Kind::Number, DType::Complex128, &z, context, form);
    return true;
  }
  if (!PyArray_IsScalar(object, Generic)) return false;
  const nb::object owner = checked(reinterpret_cast<PyObject*>(PyArray_DescrFromScalar(object)));
  auto* descr = reinterpret_cast<PyArray_Descr*>(owner.ptr());
  const auto dtype = dtype_of(descr);
  if (!dtype || Py_TYPE(object) != descr->typeobj) return false;
  std::array<double, 2> bytes{};
  PyArray_ScalarAsCtype(object, bytes.data());
  read_number(Kind::Scalar, *dtype, bytes.data(), context, form);
  return true;
}

bool Inputs::read_array(PyArrayObject* array, Context context, Form* form) {
  const auto dtype = dtype_of(PyArray_DESCR(array));
  const int rank = PyArray_NDIM(array);
  const std::span extents(PyArray_DIMS(array), rank);
  if (!dtype || rank > kMaxRank ||
      std::ranges::any_of(extents, [](npy_intp extent) { return extent > ir::kMaxExtent; })) {
    return false;
  }

  const MovingAxes moving(array);
  const int innermost = moving.count > 0 ? moving.all().back() : -1;
  const int dense_axis =
      innermost >= 0 && PyArray_STRIDE(array, innermost) == size_of(*dtype) ? innermost : -1;
  const bool writeable = PyArray_ISWRITEABLE(array);
  const auto known = [&](npy_intp extent) {
    if (!small_extents_ || context.is_grouped) return Form::kAnyExtent;
    return extent <= ir::kSmallExtent ? extent : Form::kLargeExtent;
  };
  note(Kind::Array,
       (((dense_axis + 1) * 64 + rank) * 64 + static_cast<int>(*dtype)) * 2 + (writeable ? 1 : 0), form);
  for (const npy_intp extent : extents) {
    signature_.push_back(known(extent) * 4 + std::min<npy_intp>(extent, 2));
  }
  signature_.push_back(moving.count);
  signature_.append(moving.all());
  if (form != nullptr) {
    form->type = {Kind::Array, *dtype, rank, order_of(array, moving), writeable};
    form->dense_axis = dense_axis;
    for (const npy_intp extent : extents) form->extents.push_back(known(extent));
  }

  // The reference keeps a global alive while other threads run.
  auto* object = reinterpret_cast<PyObject*>(array);
  arrays_.add(object);
  slots_.push_back({.data = reinterpret_cast<std::byte*>(PyArray_BYTES(array))});
  slots_.push_back({.owner = borrow(array)});
  for (int axis = 0; axis < rank; ++axis) slots_.push_back({PyArray_STRIDE(array, axis)});
  slots_.push_back({arrays_.find(object)});
  for (const npy_intp extent : extents) slots_.push_back({extent});
  return true;
}

bool Inputs::read_string(PyObject* object, Form* form) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(object, &size);
  if (text == nullptr) PyErr_Clear();
  if (text == nullptr || size > kMaxText) return false;
  note(Kind::String, size, form);
  signature_.append(std::string_view(text, size));
  if (form != nullptr) form->type.name.assign(text, size);
  return true;
}

bool Inputs::read_items(Kind kind, std::span<PyObject* const> items, Context context, Form* form) {
  if (items.size() > kMaxItems || ++context.depth > kMaxNesting) return false;
  note(kind, std::ssize(items), form);
  context.are_keys = false;
  for (PyObject* item : items) read(item, context, form != nullptr ? &form->items.emplace_back() : nullptr);
  return true;
}

bool Inputs::read_other(PyObject* object, Context context, Form* form) {
  if (object == Py_Ellipsis) {
    note(Kind::Ellipsis, 0, form);
    return true;
  }
  if (PySlice_Check(object) || PyRange_Check(object)) {
    const nb::object start = nb::getattr(object, "start");
    const nb::object stop = nb::getattr(object, "stop");
    const nb::object step = nb::getattr(object, "step");
    const std::array bounds{start.ptr(), stop.ptr(), step.ptr()};
    const auto is_big = [](PyObject* bound) {
      int overflow = 0;
      PyLong_AsLongLongAndOverflow(bound, &overflow);
      return overflow != 0;
    };
    if (PyRange_Check(object) && std::ranges::any_of(bounds, is_big)) {
      has_big_int_ |= context.is_passed;
      return false;
    }
    return read_items(PySlice_Check(object) ? Kind::Slice : Kind::Range, bounds, context, form);
  }
  if (PyArray_DescrCheck(object)) {
    const auto dtype = dtype_of(reinterpret_cast<PyArray_Descr*>(object));
    if (dtype) note(Kind::DType, static_cast<int>(*dtype), form);
    if (dtype && form != nullptr) form->type.dtype = *dtype;
    return dtype.has_value();
  }
  if (PyDict_CheckExact(object) || PyCell_Check(object)) {
    read_container(PyCell_Check(object) ? Kind::Cell : Kind::Dict, object, context, form);
    return true;
  }
  if (const char* name = random_generator_name(object)) {
    // Compiled code only passes it on to its methods, by its address.
    note(Kind::Facade, name[0], form);
    functions_.add(object);
    if (form != nullptr) form->type.name = name;
    read_number(Kind::Number, DType::Int64, static_cast<const void*>(&object), {},
                form != nullptr ? &form->items.emplace_back() : nullptr);
    return true;
  }
  if (!is_record_class(Py_TYPE(object))) return false;
  read_container(Kind::Record, object, context, form);
  return true;
}

}  // namespace plait::bindings
