// A code object and the CPython that made it, as plain data.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "syntax/tree.h"

namespace plait::bytecode {

/// The bytecode is of a CPython that Plait does not know, has an unknown opcode, or is malformed.
class BadBytecode : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// What one version of CPython says about its own bytecode.
struct Dialect {
  int major = 0;
  int minor = 0;
  std::array<std::string, 256> opcode_names;
  std::array<int, 256> cache_entries{};
  /// The operands of `LOAD_COMMON_CONSTANT`. A class or a function is an `OtherLiteral` with its own name.
  std::vector<syntax::Literal> common_constants;

  /// If not, the tables above are empty.
  [[nodiscard]] bool is_known() const { return major == 3 && minor >= 11 && minor <= 15; }
};

/// The instructions of a code object, and the names that they refer to.
struct Bytecode {
  const Dialect* dialect = nullptr;
  std::string bytes;  ///< `co_code`.
  std::string exception_table;
  std::vector<std::string> names;  ///< Of globals and attributes.
  /// The name in each slot of the frame: locals, other cell variables, and last the free variables.
  std::vector<std::string> slots;
  std::vector<std::string> cell_variables;
  std::vector<std::string> free_variables;
};

struct Code;

struct Constant {
  struct Parts {
    enum class Kind : std::uint8_t { Tuple, FrozenSet, Slice } kind;
    std::vector<Constant> items;
  };
  std::variant<syntax::Literal, Parts, std::unique_ptr<Code>> value;
};

/// The source that an instruction was compiled from. What CPython has not kept is 0.
struct Span {
  syntax::Position start;
  syntax::Position end;
};

/// How many parameters there are of each kind. They have the first slots.
struct Signature {
  int positional_only = 0;
  int positional = 0;  ///< Those that are only positional included.
  int keyword_only = 0;
  bool has_args = false;
  bool has_keywords = false;

  [[nodiscard]] int size() const { return positional + keyword_only + int{has_args} + int{has_keywords}; }
};

/// All of a code object.
struct Code {
  Bytecode bytecode;
  std::string name;
  int first_line = 0;
  Signature signature;
  bool is_function = false;  ///< Not the body of a module or a class.
  bool is_generator = false;
  bool is_async = false;
  std::vector<Constant> constants;
  std::vector<Span> spans;  ///< For each two bytes.

  [[nodiscard]] const Span& span_at(int offset) const { return spans.at(offset / 2); }
  [[nodiscard]] bool is_comprehension() const {
    return signature.size() == 1 && bytecode.slots.at(0) == ".0";
  }
};

}  // namespace plait::bytecode
