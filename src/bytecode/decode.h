#pragma once

#include <string_view>
#include <vector>

#include "bytecode/code.h"
#include "bytecode/opcodes.h"

namespace plait::bytecode {

constexpr int kNowhere = -1;

/// One operation. An instruction of CPython's may be several, which then share all that follows `target`.
struct Instruction {
  Op op = Op::Nop;
  int operand = 0;
  int target = kNowhere;
  int offset = 0;  ///< In bytes, of the opcode.
  int end = 0;     ///< Of its inline cache.
  int handler = kNowhere;
  int handler_depth = 0;       ///< How much of the stack the handler keeps.
  std::string_view construct;  ///< As in `Opcode`.
  /// Stands for a `Copy` before it, in a recognised idiom. A jump keeps what it tests, and the store of a
  /// variable what it stores. An attribute or an item is loaded or stored by an augmented assignment.
  bool keeps = false;
};

using Instructions = std::vector<Instruction>;

/// The operations of a code object, in terms that are the same for every version of CPython.
///
/// Ensures: targets, handlers, slots and indices of names are in range. Throws `BadBytecode`.
Instructions decode(const Bytecode& code);

/// The first operation of the instruction that owns a byte, be it in a prefix or in a cache.
int instruction_at(const Instructions& instructions, int offset);

/// Whether control can pass on to the next instruction.
bool falls_through(Op op);

}  // namespace plait::bytecode
