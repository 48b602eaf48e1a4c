// What the compiler needs from Python. The bindings implement it.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/object.h"
#include "syntax/codes.h"

namespace plait::calls {
class CallGraph;
}

namespace plait::graph {

/// A place outside the function that it reads. The host looks there again before each call.
struct Source {
  enum class Place : std::uint8_t {
    // Of the function whose handle is the owner.
    Global,
    Cell,  ///< The cell itself.
    Default,
    Attribute,  ///< Of a module.
    Member,     ///< Of a class or its bases, `object` and `tuple` aside; as it is stored there.
    // Of the inputs whose origin has the owner's number. See `Field`.
    Head,
    ExactLength,  ///< The head of a list, as a constant unless it is long.
    Item,
    Named,
  };
  Place place;
  int owner;
  std::string name;
  /// An item's index. For a member, the handle of a class after which the search begins.
  int detail = -1;

  auto operator<=>(const Source&) const = default;
};

/// Thrown by the host, and by the library, for what is not compiled. The builder adds where it was met.
struct Refusal {
  std::string reason;
};

/// An operand as NumPy's promotion sees it: Python's ints, floats and complex numbers are weak.
struct Operand {
  DType dtype;
  bool weak = false;

  static Operand of(const Object& object) {
    return {object.dtype(), !object.is_numpy() && object.dtype() != DType::Bool};
  }
};

/// The exception that NumPy raised in place of an answer.
struct Failure {
  std::string exception;
  std::string message;
};

struct UfuncCall {
  std::string_view name;
  std::vector<Operand> inputs;
  std::optional<DType> out;    ///< The dtype of `out=`.
  std::optional<DType> dtype;  ///< `dtype=`.
  bool reduces = false;        ///< For `ufunc.reduce` of the one input.
};

/// A call of a routine that stays the host's, such as `numpy.linalg.solve`.
struct LibraryCall {
  std::string name;
  Form arguments;                     ///< A tuple.
  std::vector<std::string> keywords;  ///< Of the last arguments.
  Form result;
  bool has_effects = false;  ///< As a random generator has, so that the interpreter cannot start afresh.
  std::vector<ir::Location> traceback;  ///< Outermost call first.
};

class Host {
 public:
  Host() = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  virtual ~Host() = default;

  virtual syntax::Codes& codes() = 0;
  /// The number among `codes()` of a function's code.
  virtual int code_of(int function) = 0;
  virtual std::string name_of_code(int code) = 0;
  /// The handle of the module of routines and classes that are written in Python for compiled code to use.
  virtual int stand_ins() = 0;
  /// The call analysis of the function that is being compiled, seeded with its arguments.
  virtual calls::CallGraph& calls() = 0;
  /// What the source holds now. From then on the host passes it to the compiled code, after the arguments and
  /// earlier sources, and runs that code only while the source has this form.
  virtual Form read(const Source& source) = 0;
  /// Has the host copy a field of some inputs into their tables before each call, from this row on. Whenever
  /// it finds a new form there, which may be in a later `read` or `fill`, it asks `number` for that form's.
  virtual void fill(const Source& source, int row, std::function<int(const Form&)> number) = 0;

  /// The form of a library call's result, or what it always raises. `advice` is from the routine's row.
  virtual std::variant<Form, Failure> predict(const LibraryCall& call, std::string_view advice) = 0;

  /// The dtypes of the loop that NumPy picks: inputs, then outputs.
  virtual std::variant<std::vector<DType>, Failure> resolve(const UfuncCall& call) = 0;
  virtual DType result_type(std::span<const Operand> operands) = 0;
  /// The dtype that a string such as "f4" names.
  virtual DType parse_dtype(std::string_view text) = 0;
  /// `issubclass`, for classes that are known by handle, or else by name.
  virtual bool is_subclass(const Type& derived, const Type& base) = 0;
  bool is_subclass(std::string_view derived, std::string_view base) {
    return is_subclass(Type{.name = std::string(derived)}, Type{.name = std::string(base)});
  }
  virtual bool has_attribute(std::string_view class_name, std::string_view attribute) = 0;
  /// 311 for Python 3.11. A few results of arithmetic have changed between versions.
  [[nodiscard]] virtual int python_version() const = 0;
  /// 204 for NumPy 2.4.
  [[nodiscard]] virtual int numpy_version() const = 0;
  /// Whether a power of Python floats is taken for a float, and refused at run time where it is complex.
  [[nodiscard]] virtual bool keeps_powers_real() const = 0;
};

}  // namespace plait::graph
