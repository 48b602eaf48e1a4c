#include "bytecode/variables.h"

#include <algorithm>
#include <ranges>

namespace plait::bytecode {

Variables::Variables(const Instructions& instructions, int slot_count) : slot_count_(slot_count) {
  find_saves(instructions);
  if (saves_.empty()) return;
  open_.resize(instructions.size());
  std::vector<bool> reached(instructions.size());
  std::vector<int> pending;
  const auto reach = [&](int index, const Open& open) {
    if (index == kNowhere || index == std::ssize(instructions) || reached[index]) return;
    reached[index] = true;
    open_[index] = open;
    pending.push_back(index);
  };
  for (reach(0, {}); !pending.empty();) {
    const int index = pending.back();
    pending.pop_back();
    const Instruction& instruction = instructions[index];
    const Open after = open_after(instruction, index);
    if (falls_through(instruction.op)) reach(index + 1, after);
    reach(instruction.target, after);
    Open kept = open_[index];
    std::erase_if(kept, [&](int save) { return saves_[save].depth > instruction.handler_depth; });
    reach(instruction.handler, kept);
  }
}

/// The comprehension's handler covers it from the making of its empty result.
void Variables::find_saves(const Instructions& instructions) {
  std::size_t placed = 0;
  for (int index = 0; index < std::ssize(instructions); ++index) {
    const Instruction& instruction = instructions[index];
    if (instruction.op == Op::SaveLocal) saves_.push_back({index, instruction.operand, 0});
    if (instruction.op == Op::BuildList || instruction.op == Op::BuildSet ||
        instruction.op == Op::BuildDict) {
      for (; placed < saves_.size(); ++placed) saves_[placed].depth = instruction.handler_depth;
    }
  }
}

/// The store that restores a slot is the first that the comprehension's handler no longer covers.
Variables::Open Variables::open_after(const Instruction& instruction, int index) const {
  Open open = open_[index];
  if (instruction.op == Op::SaveLocal) open.push_back(static_cast<int>(made_by(index)) - slot_count_);
  if (instruction.op == Op::StoreLocal) {
    const int save = static_cast<int>(in_slot(instruction.operand, index)) - slot_count_;
    if (save >= 0 && instruction.handler_depth < saves_[save].depth) std::erase(open, save);
  }
  return open;
}

std::uint32_t Variables::in_slot(int slot, int instruction) const {
  if (open_.empty()) return slot;
  for (const int save : open_[instruction] | std::views::reverse) {
    if (saves_[save].slot == slot) return slot_count_ + save;
  }
  return slot;
}

std::uint32_t Variables::made_by(int save) const {
  return slot_count_ + (std::ranges::lower_bound(saves_, save, {}, &Save::instruction) - saves_.begin());
}

int Variables::slot_of(std::uint32_t variable) const {
  const int number = static_cast<int>(variable);
  return number < slot_count_ ? number : saves_[number - slot_count_].slot;
}

}  // namespace plait::bytecode
