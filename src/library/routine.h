// The tables of what Plait knows how to compile. Adding a function is adding a row.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/builder.h"

namespace plait::library {

using graph::Builder;
using graph::Call;
using graph::Keywords;
using graph::Kind;
using graph::Object;
using graph::Objects;
using graph::refuse;
using graph::ShapeText;
using ir::AxisOrder;
using ir::DType;
using ir::Op;
using ir::Value;
using ir::Values;
using ir::Wide;

/// The arguments of a call, by the names in a routine's signature.
class Arguments {
 public:
  /// Refuses a call that does not fit, which leaves it to the interpreter to run or to reject.
  Arguments(std::string_view routine, std::string_view signature, const Call& call);

  /// The name that the routine was called by, such as "numpy.sum" or "ndarray.sum".
  [[nodiscard]] std::string_view routine() const { return routine_; }
  /// `None` for an optional argument that was left out, and a tuple for `*rest`.
  [[nodiscard]] const Object& operator[](std::string_view parameter) const;
  /// Whether the argument was passed, even as `None`.
  [[nodiscard]] bool passed(std::string_view parameter) const;
  /// Whether the argument was passed and is not `None`.
  [[nodiscard]] bool has(std::string_view parameter) const { return !(*this)[parameter].is(Kind::None); }
  /// Whether the signature has such a parameter, for a `build` that serves several.
  [[nodiscard]] bool takes(std::string_view parameter) const;
  /// Those of the parameters that were passed, for passing on to another routine.
  [[nodiscard]] Keywords keywords(std::initializer_list<std::string_view> parameters) const;
  /// Those that went to `**rest`.
  [[nodiscard]] const Keywords& other_keywords() const { return other_keywords_; }

 private:
  struct Slot {
    std::string_view name;
    Object value;
    bool passed = false;
  };
  [[nodiscard]] const Slot& slot(std::string_view parameter) const;

  std::string_view routine_;
  std::vector<Slot> slots_;
  Keywords other_keywords_;
};

/// The signature of an attribute that is read and not called. Its one parameter is `self`.
inline constexpr std::string_view kProperty = "self, /, *";

struct Routine {
  /// With spaces between. A function is "module.name" as its `__module__` and `__qualname__` have it. A
  /// method, whose receiver is its first argument, is "ndarray.name", "generic.name" (NumPy scalars), ".name"
  /// (both of those), "number.name" (Python numbers), "dtype.name", or that of a `Facade`: "finfo.name".
  /// The methods of a `Builtin` follow its name, as in "numpy.mgrid.__getitem__", or are "ufunc.name". A
  /// `Facade` with "__len__" and "__item__" can be iterated over.
  std::string_view names;
  /// As in Python, but with nothing after the `=` of a default: "a, /, axis=, *, keepdims=". A parameter that
  /// is not listed is not compiled, so list only a prefix of the positional ones.
  std::string_view signature;
  /// Writes what NumPy or CPython would do, raising what they would. Refuses what it is not sure of.
  Object (*build)(Builder&, const Arguments&);
  /// If false, `build` is called once for each combination of cases, and never sees a union.
  bool takes_unions = false;
};

using Routines = std::span<const Routine>;

struct Table {
  enum class Work : std::uint8_t { Python, Fused, LibraryCall };

  std::string_view title;  ///< For the manual.
  Work work;
  Routines routines;
};

/// Every table. Each folder lists its own, one a file, in its tables.cpp.
const std::vector<Table>& all_tables();
/// The names of a table's routines, in order.
std::vector<std::string_view> names_in(const Table& table);

/// Calls anything. Takes unions.
Object call(Builder& b, const Object& callee, const Call& arguments);
/// Calls a `Builtin`, which may be a ufunc, or a `Method`.
Object call_routine(Builder& b, const Object& callee, const Call& arguments);
/// For writing one routine in terms of another: `call(b, "numpy.sum", {a}, {{"axis", axis}})`.
Object call(Builder& b, std::string_view name, Objects positional, Keywords keywords = {});

/// Calls a method that the tables give to the object's type, if there is one.
std::optional<Object> call_method(Builder& b, const Object& object, std::string_view name,
                                  Objects arguments = {});

/// `object.name`.
Object get_attribute(Builder& b, const Object& object, std::string_view name);

}  // namespace plait::library
