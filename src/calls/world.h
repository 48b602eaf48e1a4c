// What the call analysis asks about the objects that exist before the program runs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace plait::calls {

/// A live object, numbered by identity. Two numbers stand for whole classes of objects.
enum class Object : std::uint32_t {
  Unknown,  ///< Anything.
  Data,     ///< Cannot be called, and holds nothing that can: a number, a string, an array of numbers.
};

/// A constant index.
using Key = std::variant<std::int64_t, std::string>;

enum class ContainerKind : std::uint8_t {
  Tuple,
  List,
  Dict,
  Set,
  Iterator,  ///< A generator, or a view of a dict.
};

using NamedObjects = std::vector<std::pair<std::string, Object>>;

struct LiveFunction {
  int code = 0;
  Object globals{};
  std::vector<Object> cells;
  std::vector<Object> defaults;  ///< Of the last positional parameters.
  NamedObjects keyword_defaults;
};

/// A `functools.partial`, or a bound method with its receiver as the one argument.
struct LivePartial {
  Object target{};
  bool is_method = false;
  std::vector<Object> positional;
  NamedObjects keywords;
};

struct LiveContainer {
  struct Element {
    std::optional<Key> key;  ///< Absent: it may be at any key, and may stand for many elements.
    Object value{};
  };

  ContainerKind kind{};
  std::size_t size = 0;
  std::vector<Element> elements;
  std::vector<Object> keys;  ///< Those of a dict that are not `Data`.
};

struct LiveModule {
  Object variables{};  ///< Its dict, which is the `globals` of its functions.
};

/// Any other object. The analysis knows what calling a few builtins does.
enum class Opaque : std::uint8_t {
  Other,
  Partial,  ///< The class `functools.partial`.
  Globals,
  Locals,  ///< Also `vars`.
  Eval,    ///< Also `exec`.
};

using Description = std::variant<LiveFunction, LivePartial, LiveContainer, LiveModule, Opaque>;

/// Answers without running any code of the program, and the same way each time that it is asked.
class World {
 public:
  struct Attribute {
    Object value = Object::Unknown;  ///< Unknown if it is absent, or if reading it would run code.
    bool is_fixed = false;           ///< Nothing can assign another value to it.
  };

  virtual ~World() = default;

  /// Requires: `object` is neither `Unknown` nor `Data`.
  virtual Description describe(Object object) = 0;

  /// Whether to enter a `LiveFunction`.
  virtual bool follows(Object function) = 0;

  // The present values of variables, or `Unknown` where there is none. The result assumes that they stay.
  virtual Object global(Object globals, std::string_view name) = 0;  ///< Or else the builtin.
  virtual Object member(Object variables, std::string_view name) = 0;
  virtual Object contents(Object cell, std::string_view name) = 0;

  /// An attribute of an `Opaque` object. A method comes bound.
  virtual Attribute attribute(Object object, std::string_view name) = 0;

  /// What other code can call once it has `object`, such as the methods of an instance.
  virtual std::vector<Object> exposed_by(Object object) = 0;

  /// The module that an `import` with `level` dots finds from `globals`, if it is loaded already.
  virtual Object module(Object globals, std::string_view name, int level) = 0;

  /// The unbound method of a builtin container, such as `list.append`.
  virtual Object method(ContainerKind kind, std::string_view name) = 0;

  virtual Object globals_of(int code) = 0;
};

}  // namespace plait::calls
