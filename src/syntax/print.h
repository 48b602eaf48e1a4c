#pragma once

#include <string>

#include "syntax/tree.h"

namespace plait::syntax {

/// A statement as text, such as `Return(value=BinOp(left=x, op=+, right=1)) @3:4`.
///
/// Each statement has a line of its own, ending in its position, with its blocks indented below it.
/// Names and constants stand for themselves. Absent, empty and false fields are left out.
std::string print(const Tree& tree, StmtId stmt);

}  // namespace plait::syntax
