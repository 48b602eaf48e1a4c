// How large a function may be, so that compiling it neither takes minutes nor overflows the stack.
#pragma once

#include <optional>
#include <string>

#include "syntax/tree.h"

namespace plait::frontend {

/// What is too much about a function, if anything. No part of such a one should be compiled.
std::optional<std::string> excess_of(const syntax::Function& function);

/// Refuses to go on if little of the stack is left, as after inlining many deeply nested functions.
void require_stack();

}  // namespace plait::frontend
