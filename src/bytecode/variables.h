// Tells apart the variables that share a slot of the frame.
//
// From 3.12 a comprehension is inlined. It saves the slot of each of its variables on the stack, uses the
// slot, and restores it. Giving each such use a number of its own hides it from the code around it.
#pragma once

#include <cstdint>
#include <vector>

#include "bytecode/decode.h"

namespace plait::bytecode {

/// The function's own variables have the numbers of their slots, and those of comprehensions follow.
class Variables {
 public:
  Variables(const Instructions& instructions, int slot_count);

  /// The variable that a slot holds just before an instruction.
  [[nodiscard]] std::uint32_t in_slot(int slot, int instruction) const;

  /// The variable that a `SaveLocal` makes room for.
  [[nodiscard]] std::uint32_t made_by(int save) const;

  [[nodiscard]] int slot_of(std::uint32_t variable) const;

 private:
  struct Save {
    int instruction;
    int slot;
    int depth;  ///< That of the handler which restores the slot if the comprehension raises.
  };
  using Open = std::vector<int>;  ///< Indices of the saves not yet restored, outermost first.

  void find_saves(const Instructions& instructions);
  [[nodiscard]] Open open_after(const Instruction& instruction, int index) const;

  int slot_count_;
  std::vector<Save> saves_;
  std::vector<Open> open_;  ///< Before each instruction. Empty if nothing is ever saved.
};

}  // namespace plait::bytecode
