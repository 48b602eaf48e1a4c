// The tables of what Plait knows how to compile. Adding a function is adding a row.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/builder.h"

namespace plait::library {

using graph::Builder;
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

/// The arguments of a call, as written.
struct Call {
  Objects positional;
  std::vector<std::pair<std::string, Object>> keywords;
};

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
  [[nodiscard]] std::vector<std::pair<std::string, Object>> keywords(
      std::initializer_list<std::string_view> parameters) const;

 private:
  struct Slot {
    std::string_view name;
    Object value;
    bool passed = false;
  };
  [[nodiscard]] const Slot& slot(std::string_view parameter) const;

  std::string_view routine_;
  std::vector<Slot> slots_;
};

/// The signature of an attribute that is read and not called. Its one parameter is `self`.
inline constexpr std::string_view kProperty = "self, /, *";

struct Routine {
  /// With spaces between. A function is "module.name" as its `__module__` and `__qualname__` have it. A
  /// method, whose receiver is its first argument, is "ndarray.name", "generic.name" (NumPy scalars), ".name"
  /// (both of those), "number.name" (Python numbers), "dtype.name", or that of a `Facade`: "finfo.name".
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

// One table a file.
Routines object_routines();
Routines iteration_routines();
Routines number_routines();
Routines aggregate_routines();
Routines math_routines();
Routines elementwise_routines();
Routines attribute_routines();
Routines constructor_routines();
Routines conversion_routines();
Routines view_routines();
Routines reshape_routines();
Routines joining_routines();
Routines reduction_routines();
Routines statistics_routines();
Routines product_routines();
Routines composite_routines();

/// Calls a `Builtin`, which may be a ufunc, or a `Method`.
Object call(Builder& b, const Object& callee, const Call& arguments);
/// For writing one routine in terms of another: `call(b, "numpy.sum", {a}, {{"axis", axis}})`.
Object call(Builder& b, std::string_view name, Objects positional,
            std::vector<std::pair<std::string, Object>> keywords = {});

/// `object.name`, for any object but a module.
Object get_attribute(Builder& b, const Object& object, std::string_view name);

}  // namespace plait::library
