// How large a function may be, so that compiling it neither takes minutes nor overflows the stack.
#pragma once

#include <optional>
#include <string>

#include "graph/object.h"
#include "syntax/tree.h"

namespace plait::frontend {

/// What is too much about a function, if anything. No part of such a one should be compiled.
std::optional<std::string> excess_of(const syntax::Function& function);

/// Refuses one that has very many items in all, as after `t = (t, t)` again and again.
graph::Object make_tuple(graph::Objects items);

/// Refuses a list that is written out with so many items that the interpreter had better make it.
void require_short(const syntax::List& list);

/// Refuses to go on if little of the stack is left, as after inlining many deeply nested functions.
void require_stack();

}  // namespace plait::frontend
