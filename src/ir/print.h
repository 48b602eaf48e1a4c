#pragma once

#include <string>

#include "ir/statement.h"

namespace plait::ir {

/// A listing of a function in any form. Names are given in order of appearance, so two functions of the same
/// structure print the same. A shared subexpression is listed once, as a `let` before its first use.
std::string print(const Function& function);

}  // namespace plait::ir
