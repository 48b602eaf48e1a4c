// The code objects of a program, by number, and their syntax trees.
#pragma once

#include <string>
#include <vector>

#include "syntax/tree.h"
#include "syntax/walk.h"

namespace plait::syntax {

/// What a code object was compiled from. A lambda is a function whose body is one `return`. Generators and
/// `async def` have definitions too.
///
/// The defaults, annotations and decorators of the root are no part of a code object, so nothing vouches for
/// them, and a generated method has none: take defaults from the function object.
struct Definition {
  Function syntax;
  std::string file;
  std::string name;                         ///< `co_qualname`.
  std::vector<std::string> free_variables;  ///< In the order of `co_freevars`, which is that of the closure.
  std::vector<std::string> cell_variables;  ///< `co_cellvars`.
};

/// Thrown where there is no syntax that can be trusted.
struct NoDefinition {
  std::string reason;  ///< Completes "f() has no usable source: ".
};

/// Numbers code objects from 0, by identity.
class Codes {
 public:
  virtual ~Codes() = default;

  /// Read once; the reference lasts as long as this object. Throws `NoDefinition`.
  virtual const Definition& definition(int code) = 0;

  /// The code of a `FunctionDef` or a `Lambda` anywhere inside `definition(code)`.
  /// Throws `NoDefinition` if CPython dropped it as dead code.
  virtual int nested(int code, NodeId node) = 0;
};

}  // namespace plait::syntax
