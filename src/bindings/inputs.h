// From Python objects to what compiled code takes.
#pragma once

#include <array>
#include <cstdint>
#include <memory_resource>
#include <vector>

#include "bindings/handles.h"
#include "graph/object.h"
#include "runtime/call.h"

namespace plait::bindings {

/// How the arrays of one call lie in memory.
enum class Overlap : std::uint8_t { None, Between, WithinOne };

/// Reads the inputs of one call into slots for their values and a signature for the rest: two calls can share
/// code exactly when their signatures are equal. One routine makes both the signature and the form that the
/// compiler sees, so the two cannot disagree.
class Inputs {
 public:
  /// With `small_extents`, an extent of at most `ir::kSmallExtent` is part of the signature.
  explicit Inputs(bool small_extents);
  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;
  ~Inputs() { truncate({}); }

  /// `object` is null for a name that is not bound. The value of a `fixed` number is part of the signature.
  void add(PyObject* object, bool fixed) { read(object, {fixed}, nullptr); }
  /// The same, when compiling.
  graph::Form describe(PyObject* object, bool fixed, Handles& handles);

  struct Mark {
    std::size_t signature = 0;
    std::size_t slots = 0;
    std::size_t arrays = 0;
  };
  [[nodiscard]] Mark mark() const { return {signature_.size(), slots_.size(), arrays_.size()}; }
  void truncate(Mark mark);

  [[nodiscard]] std::span<const std::int64_t> signature() const { return signature_; }
  [[nodiscard]] const runtime::Slot* slots() const { return slots_.data(); }
  [[nodiscard]] bool small_extents() const { return small_extents_; }
  [[nodiscard]] Overlap overlap() const;

  /// An input's identity is its position here.
  [[nodiscard]] std::int64_t array_count() const { return std::ssize(arrays_); }
  [[nodiscard]] PyObject* array(std::int64_t identity) const { return arrays_[identity]->object; }
  /// The input whose memory this stands for, or null.
  [[nodiscard]] PyObject* array_owned_by(const runtime::Buffer* owner) const;

 private:
  struct Array {
    runtime::Buffer owner;
    PyObject* object;
  };
  struct Context {
    bool fixed = false;
    Handles* handles = nullptr;
    int depth = 0;
  };

  void read(PyObject* object, Context context, graph::Form* form);
  void read_number(graph::Kind kind, ir::DType dtype, const void* bytes, Context context, graph::Form* form);
  bool read_integer(PyObject* object, Context context, graph::Form* form);
  bool read_scalar(PyObject* object, Context context, graph::Form* form);
  bool read_array(PyArrayObject* array, graph::Form* form);
  bool read_string(PyObject* object, graph::Form* form);
  bool read_items(graph::Kind kind, std::span<PyObject* const> items, Context context, graph::Form* form);
  bool read_other(PyObject* object, Context context, graph::Form* form);
  void note(graph::Kind kind, std::int64_t detail, graph::Form* form);

  bool small_extents_;
  std::array<std::byte, 3072> storage_;  ///< So that most calls allocate nothing.
  std::pmr::monotonic_buffer_resource memory_{storage_.data(), storage_.size()};
  std::pmr::vector<std::int64_t> signature_{&memory_};
  std::pmr::vector<runtime::Slot> slots_{&memory_};
  std::pmr::vector<Array*> arrays_{&memory_};
};

}  // namespace plait::bindings
