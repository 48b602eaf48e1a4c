#pragma once

#include "bytecode/decode.h"

namespace plait::bytecode {

/// Replaces each run of instructions that CPython writes for one construct by a single operation, and drops
/// those that do nothing.
///
/// Ensures: `Copy` and `Swap` are left only in assignments to several targets, around inlined comprehensions
///          and before a `return` from a loop. Handlers are meaningless afterwards.
Instructions recognize_idioms(Instructions instructions, const Code& code);

}  // namespace plait::bytecode
