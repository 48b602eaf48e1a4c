// From Python objects to what compiled code takes.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <optional>
#include <vector>

#include "bindings/lookup.h"
#include "runtime/call.h"
#include "support/small_vector.h"

namespace plait::bindings {

/// How the arrays of one call lie in memory.
enum class Overlap : std::uint8_t { None, Between, WithinOne };

/// The objects of one sort that a call has met, in order. Holds a reference to each.
class Roster {
 public:
  Roster() = default;
  Roster(const Roster&) = delete;
  Roster& operator=(const Roster&) = delete;
  ~Roster() { release_from(0); }

  /// The position of the object's first entry, or -1.
  [[nodiscard]] std::int64_t find(PyObject* object) const { return objects_.find(object); }
  std::int64_t add(PyObject* object) {
    const std::int64_t position = objects_.add(object);
    Py_INCREF(object);
    return position;
  }
  void truncate(std::size_t size) {
    release_from(size);
    objects_.truncate(size);
  }

  [[nodiscard]] std::size_t size() const { return objects_.size(); }
  [[nodiscard]] PyObject* operator[](std::size_t position) const { return objects_[position]; }

 private:
  void release_from(std::size_t first) const {
    for (std::size_t k = first; k < size(); ++k) Py_DECREF(objects_[k]);
  }

  KeyList<PyObject*> objects_;
};

/// Reads the inputs of one call into slots for their values and a signature for the rest: two calls can share
/// code exactly when their signatures are equal. One routine makes both the signature and the form that the
/// compiler sees, so the two cannot disagree.
///
/// An object that can change is passed as an empty table, and only the fields that a `Lookup` names are read.
/// A function is known by its code, and its handle is its position in this call; other handles are the
/// version's.
class Inputs {
 public:
  struct Containers {
    Py_ssize_t most_items = PY_SSIZE_T_MAX;  ///< A longer list or dict is opaque.
    bool short_lengths = true;               ///< Whether the length of a short list is part of the signature.
  };

  /// With `small_extents`, an extent of at most `ir::kSmallExtent` is part of the signature. The rows of
  /// tables go on the heap.
  Inputs(bool small_extents, Containers policy, runtime::Heap& heap)
      : small_extents_(small_extents), policy_(policy), heap_(heap) {}
  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;
  ~Inputs() = default;

  /// From now on, gives the form of what is added; or with null, no longer.
  void describe_with(Handles* handles) { handles_ = handles; }
  /// `form` must be given exactly while describing.
  void add(PyObject* argument, graph::Form* form = nullptr) { read(argument, {}, form); }
  /// The lookup must stay where it is, since one that fills tables goes on filling those that are found
  /// later.
  void add(Lookup& lookup, graph::Form* form = nullptr);

  struct Mark {
    std::size_t signature = 0;
    std::size_t slots = 0;
    std::size_t arrays = 0;
    std::size_t functions = 0;
    std::size_t containers = 0;
    std::size_t origins = 0;
  };
  /// Requires: no lookup has been added.
  [[nodiscard]] Mark mark() const;
  void truncate(Mark mark);

  [[nodiscard]] std::span<const std::int64_t> signature() const { return signature_; }
  [[nodiscard]] const runtime::Slot* slots() const { return slots_.data(); }
  [[nodiscard]] bool small_extents() const { return small_extents_; }
  [[nodiscard]] Overlap overlap() const;
  /// How many items the lists and dicts have between them.
  [[nodiscard]] std::int64_t container_items() const;
  /// Whether an int beyond int64 is among the arguments, or has been read from within an input.
  [[nodiscard]] bool has_big_int() const { return has_big_int_; }

  /// An input's identity is its position here.
  [[nodiscard]] std::int64_t array_count() const { return static_cast<std::int64_t>(arrays_.size()); }
  [[nodiscard]] PyObject* array(std::int64_t identity) const { return arrays_[identity]; }
  /// What compiled code takes for the owner of each array.
  [[nodiscard]] std::span<runtime::Buffer* const> owners() const { return owners_; }
  [[nodiscard]] PyObject* function(int handle) const { return functions_[handle]; }
  /// The input whose memory or table this stands for, or null.
  [[nodiscard]] static PyObject* object_behind(const runtime::Buffer* buffer);
  /// The tables of the objects that can change.
  [[nodiscard]] std::span<runtime::Buffer* const> tables() const { return tables_; }
  /// How long one of those lists was when it was read.
  [[nodiscard]] Py_ssize_t first_length(PyObject* list) const {
    return first_lengths_[containers_.find(list)];
  }

 private:
  /// It is passed at every step of every call, and so is laid out to fit two registers.
  struct Context {
    const Lookup* lookup = nullptr;  ///< That found the object, if it is a field of an input.
    int depth = 0;
    bool fixed = false;
    bool is_passed = true;    ///< As against named by the program, as a global is.
    bool is_grouped = false;  ///< Whether the object is one of many that are read alike.
    bool are_keys = false;    ///< Whether it is the head of a dict.
  };
  struct Origin {
    PyTypeObject* type;
    PyObject* single;     ///< Null for a group.
    const Lookup* found;  ///< By which its objects were first found, or null.
  };

  struct Fill {
    Lookup* lookup;
    std::size_t next_container = 0;
    std::vector<std::vector<std::int64_t>> signatures;  ///< One for each form.
  };

  // Values (inputs.cpp).
  void read(PyObject* object, Context context, graph::Form* form);
  void read_number(graph::Kind kind, ir::DType dtype, const void* bytes, Context context, graph::Form* form);
  bool read_integer(PyObject* object, Context context, graph::Form* form);
  bool read_scalar(PyObject* object, Context context, graph::Form* form);
  bool read_array(PyArrayObject* array, Context context, graph::Form* form);
  bool read_string(PyObject* object, graph::Form* form);
  bool read_items(graph::Kind kind, std::span<PyObject* const> items, Context context, graph::Form* form);
  bool read_other(PyObject* object, Context context, graph::Form* form);
  void note(graph::Kind kind, std::int64_t detail, graph::Form* form);
  runtime::Buffer* stand_in_for(PyObject* object);
  /// Memory that lasts as long as this object.
  void* reserve(std::size_t bytes);
  runtime::Buffer* borrow(PyArrayObject* array);

  // Functions, classes and their members (input_callables.cpp).
  bool read_callable(PyObject* object, Context context, graph::Form* form);
  bool read_descriptor(PyObject* object, Context context, graph::Form* form);
  bool read_partial(const char* name, std::span<PyObject* const> items, Context context, graph::Form* form);
  void read_function(PyObject* object, graph::Form* form);
  void read_by_address(PyObject* object, graph::Form* form);
  void note_class(PyTypeObject* type, graph::Form* form);

  // What can change (input_containers.cpp).
  void read_container(graph::Kind kind, PyObject* object, Context context, graph::Form* form);
  int origin_for(PyObject* object, Context context);
  [[nodiscard]] Context context_of(const Lookup& lookup) const;
  void fill_tables();
  void fill_row(std::size_t fill, runtime::Buffer* table, std::int64_t position, PyObject* value);

  bool small_extents_;
  Containers policy_;
  bool has_big_int_ = false;
  runtime::Heap& heap_;
  Handles* handles_ = nullptr;
  alignas(void*)
      std::array<std::byte, 2048> storage_;  ///< For the stand-ins, so that most calls allocate nothing.
  std::size_t storage_used_ = 0;
  std::unique_ptr<std::pmr::monotonic_buffer_resource> more_storage_;
  SmallVector<std::int64_t, 64> signature_;
  SmallVector<runtime::Slot, 64> slots_;
  Roster arrays_;
  SmallVector<runtime::Buffer*, 8> owners_;
  Roster functions_;
  Roster containers_;
  SmallVector<runtime::Buffer*, 8> tables_;  ///< Of each container.
  SmallVector<Py_ssize_t, 8> first_lengths_;
  SmallVector<int, 8> origin_numbers_;  ///< Of each container.
  SmallVector<Origin, 8> origins_;
  std::vector<Fill> fills_;
};

}  // namespace plait::bindings
