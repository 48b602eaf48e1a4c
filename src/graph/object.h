// Python values as the graph builder knows them: a type that is fixed when compiling, and IR values for the
// rest.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "ir/statement.h"

namespace plait::graph {

using ir::AxisOrder;
using ir::DType;
using ir::Value;
using ir::Values;
using ir::Wide;

enum class Kind : std::uint8_t {
  Unbound,  ///< A local variable that has no value.
  None,
  Ellipsis,
  String,  ///< `name` is its text.
  Number,  ///< Python's bool, int, float or complex. Parts: its value.
  BigInt,  ///< A constant Python int outside int64.
  Scalar,  ///< A NumPy scalar. Parts: its value.
  Array,   ///< Parts: memory, identity, extents.
  Tuple,   ///< For a named tuple, `handle` is its class.
  List,    ///< The items that a list has at one moment: what NumPy's routines take and give.
  Slice,   ///< Items: start, stop, step.
  Range,   ///< Items: start, stop, step.
  DType,
  Module,      ///< `handle`.
  Enumerator,  ///< A member of an enumeration. `handle`. That of an `IntEnum` has int64 for `dtype`, and is
               ///< `big`.
  Class,       ///< One that is written in Python. `handle`. Not `writeable` if it is abstract.
  Function,    ///< One that is written in Python, and exists before the call. `handle`.
  Closure,     ///< One that the call makes; `handle` is its code. Items: see frontend/closures.cpp.
  Clause,      ///< One `for` of a comprehension, as a function of its item. Items: see
               ///< frontend/comprehensions.cpp.
  Partial,  ///< `name` is "partial" or "method". Items: callee, and tuples of arguments, keywords and their
            ///< values.
  Descriptor,      ///< A member of a class, of the sort `name`: see library/python/records.cpp.
  Super,           ///< Items: class, instance.
  Builtin,         ///< A function or class that is known by its `name`, such as "numpy.sum".
  Method,          ///< Attribute `name` of its one item, waiting to be called.
  Iterator,        ///< `name`, such as "zip", applied to its items.
  Facade,          ///< Of the class `name` (flagsobj, finfo or iinfo), whose attributes tell of its one item.
  ExceptionClass,  ///< `handle`, or else `name`.
  Exception,       ///< Items: its class, then the arguments.
  Text,            ///< A message: its items, each formatted as in an f-string, joined.
  Formatted,       ///< A message: what method `name` of its first item, a string, makes of the others.
  // References to what can change. Parts: its table. See memory.h.
  Cell,
  MutableList,  ///< `name` is "list", or "tuple" for one whose length is not known.
  Dict,
  Record,  ///< An instance of the `Class` with this `handle`.

  Opaque,  ///< An input that nothing can be done with. `name` says what it is.
  Union,   ///< One of its items, none of which is a union. Parts: that item's position.
};

struct Type {
  Kind kind = Kind::None;
  DType dtype = DType::Bool;
  int rank = 0;
  AxisOrder order;  ///< Of an array, without the axes that are broadcast.
  bool writeable = true;
  std::string name;
  int handle = -1;  ///< The host's number for a Python object.
  Wide big = 0;

  bool operator==(const Type&) const = default;
};

/// Where an object that can change may have come from.
struct Origin {
  enum class Sort : std::uint8_t {
    Site,    ///< One place in the compiled code, which may make many.
    Input,   ///< One of the caller's objects.
    Inputs,  ///< A group of them, such as the items of a long list.
  };
  Sort sort;
  int number;

  auto operator<=>(const Origin&) const = default;
};
using Origins = std::set<Origin>;

struct Object;
using Objects = std::vector<Object>;

struct Object {
  Type type;
  Values parts;
  Objects items;
  Origins origins;  ///< Of a reference. Not a part of its type, so that they never make a union.

  static Object none() { return {}; }
  static Object of(Kind kind, Objects items = {}, std::string name = {});
  static Object named(Kind kind, std::string name) { return of(kind, {}, std::move(name)); }
  static Object number(Value value) { return {{Kind::Number, value.dtype()}, {value}}; }
  static Object scalar(Value value) { return {{Kind::Scalar, value.dtype()}, {value}}; }
  static Object dtype_object(DType dtype) { return {{Kind::DType, dtype}}; }
  static Object integer(ir::Pool& pool, Wide number);
  static Object tuple(Objects items) { return of(Kind::Tuple, std::move(items)); }
  /// A tuple of Python ints.
  static Object integers(std::span<const Value> values);
  static Object array(Value memory, Value identity, const Values& shape, AxisOrder order,
                      bool writeable = true);

  [[nodiscard]] Kind kind() const { return type.kind; }
  [[nodiscard]] bool is(Kind wanted) const { return type.kind == wanted; }
  [[nodiscard]] bool is_scalar() const { return is(Kind::Number) || is(Kind::Scalar); }
  [[nodiscard]] bool is_numpy() const { return is(Kind::Scalar) || is(Kind::Array); }
  [[nodiscard]] bool is_sequence() const { return is(Kind::Tuple) || is(Kind::List); }
  [[nodiscard]] bool is_reference() const { return kind() >= Kind::Cell && kind() <= Kind::Record; }
  /// Whether its class is the user's, and so may have methods.
  [[nodiscard]] bool is_instance() const { return is(Kind::Record) || (is(Kind::Tuple) && type.handle >= 0); }
  /// The value of a Python int or a NumPy integer that is a constant.
  [[nodiscard]] std::optional<Wide> constant() const;

  // A scalar answers these as an array of rank 0 would.
  [[nodiscard]] DType dtype() const { return type.dtype; }
  [[nodiscard]] int rank() const { return type.rank; }
  [[nodiscard]] Values shape() const;
  [[nodiscard]] Value at(std::span<const Value> subscripts) const;
  /// All axes from outermost to innermost in memory.
  [[nodiscard]] AxisOrder layout() const;

  [[nodiscard]] Value value() const { return parts[0]; }
  [[nodiscard]] Value memory() const { return parts[0]; }
  [[nodiscard]] Value identity() const { return parts[1]; }
  [[nodiscard]] Value extent(int axis) const { return parts[kFirstExtent + axis]; }
  [[nodiscard]] Value tag() const { return parts[0]; }
  [[nodiscard]] Value table() const { return parts[0]; }

  bool operator==(const Object&) const = default;

  static constexpr int kFirstExtent = 2;
  /// Set in the identity of an array that was made with its memory, as against a view.
  static constexpr int kOwnsData = 1;
};

using Keywords = std::vector<std::pair<std::string, Object>>;

/// The arguments of a call, as written.
struct Call {
  Objects positional;
  Keywords keywords;
};

/// Visits an object (or a form) and, depth first, every item within it.
template <class ObjectType, class Visit>
void for_each_object(ObjectType& object, const Visit& visit) {
  visit(object);
  for (auto& item : object.items) for_each_object(item, visit);
}

/// Whether the object, or any item within it, is of this kind.
bool holds(const Object& object, Kind kind);

/// The parts of an object and of its items, depth first.
Values all_parts(const Object& object);

/// The name of the object's Python type, for messages.
std::string type_name(const Object& object);
/// The qualified name of the class of a number, an array or a plain container.
std::optional<std::string> class_name(const Object& object);

/// An object's type with the types of its items: how one is laid out when it enters or leaves compiled code.
/// Its parts travel depth first, an array's memory as its data pointer, its owner and its strides.
struct Form {
  Type type;
  std::vector<Form> items;
  Origins origins;

  // What follows is for inputs: the facts that the code is specialised on.
  static constexpr std::int64_t kAnyExtent = -1;
  static constexpr std::int64_t kLargeExtent = -2;  ///< Any above `ir::kSmallExtent`.
  std::vector<std::int64_t> extents;                ///< May be left empty.
  int dense_axis = -1;                              ///< An axis whose stride is the size of an element.
  /// A number that cannot change, and so does not travel.
  std::optional<std::int64_t> fixed_integer;
  std::optional<std::complex<double>> fixed_inexact;

  static Form of(const Object& object);
  /// The same, with the extents that are small constants.
  static Form with_small_extents(const Object& object);

  bool operator==(const Form&) const = default;
};

}  // namespace plait::graph
