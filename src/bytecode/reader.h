#pragma once

#include "bytecode/code.h"
#include "bytecode/draft.h"

namespace plait::bytecode {

/// Builds the syntax tree of a function from its code object.
///
/// Ensures:  the tree does what the code does, in the same order, and its nodes have the code's positions. It
///           is the tree of the source up to what CPython's compiler erases: constants are folded, dead code
///           is gone, and `if a: if b:` is `if a and b:`. The root has no defaults, annotations or
///           decorators.
/// Declines: `try`, `with`, `match`, `import`, `class`, `async` and generic definitions, and any bytecode
///           that it cannot account for, by throwing `syntax::NoDefinition` with the construct and its line.
Reading read_function(const Code& code);

}  // namespace plait::bytecode
