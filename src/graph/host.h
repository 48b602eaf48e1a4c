// What the compiler needs from Python. The bindings implement it.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/object.h"
#include "syntax/tree.h"

namespace plait::graph {

/// A place outside the function that it reads. The host looks there again before each call.
struct Source {
  enum class Place : std::uint8_t { Global, Cell, Default, Attribute };
  Place place;
  int owner;  ///< The handle of a function, or for an attribute of a module.
  std::string name;

  auto operator<=>(const Source&) const = default;
};

struct Definition {
  syntax::Function syntax;
  std::string file;
  std::vector<std::string> free_variables;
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
  std::vector<ir::Location> traceback;  ///< Outermost call first.
};

class Host {
 public:
  Host() = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  virtual ~Host() = default;

  virtual const Definition& definition(int function) = 0;
  /// What the source holds now. From then on the host passes it to the compiled code, after the arguments and
  /// earlier sources, and runs that code only while the source has this form.
  virtual Form read(const Source& source) = 0;

  /// The form of a library call's result, or what it always raises. `advice` is from the routine's row.
  virtual std::variant<Form, Failure> predict(const LibraryCall& call, std::string_view advice) = 0;

  /// The dtypes of the loop that NumPy picks: inputs, then outputs.
  virtual std::variant<std::vector<DType>, Failure> resolve(const UfuncCall& call) = 0;
  virtual DType result_type(std::span<const Operand> operands) = 0;
  /// The dtype that a string such as "f4" names.
  virtual DType parse_dtype(std::string_view text) = 0;
  /// `issubclass`, for classes that are known by name.
  virtual bool is_subclass(std::string_view derived, std::string_view base) = 0;
  virtual bool has_attribute(std::string_view class_name, std::string_view attribute) = 0;
  /// 311 for Python 3.11. A few results of arithmetic have changed between versions.
  [[nodiscard]] virtual int python_version() const = 0;
  /// 204 for NumPy 2.4.
  [[nodiscard]] virtual int numpy_version() const = 0;
};

}  // namespace plait::graph
