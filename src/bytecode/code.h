// A code object and the CPython that made it, as plain data.
#pragma once

#include <array>
#include <stdexcept>
#include <string>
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

}  // namespace plait::bytecode
