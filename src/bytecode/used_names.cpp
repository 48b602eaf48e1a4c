#include "bytecode/used_names.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace plait::bytecode {
namespace {

using syntax::BitSet;

/// A query walks the rest of its block, so longer runs are cut.
constexpr int kMaxBlockLength = 64;

/// Whether a closure may be called during the operation, or by the code that it gives control to.
bool runs_other_code(const Instruction& instruction) {
  using enum Op;
  constexpr Op kCalls[] = {Call,  CallWithKeywords, CallUnpacking, OtherCall, Yield,  Send,        Return,
                           Raise, Reraise,          Iterate,       Extend,    Unpack, UnpackAround};
  const bool searches =
      instruction.op == Compare && instruction.operand >= static_cast<int>(syntax::CompareOperator::In);
  return searches || std::ranges::count(kCalls, instruction.op) != 0;
}

}  // namespace

bool NameAnalysis::Uses::merge(const Uses& later, const BitSet& bound) {
  const bool more_reads = reads.merge(later.reads, bound);
  const bool more_writes = writes.merge(later.writes);
  return globals.merge(later.globals) || more_reads || more_writes;
}

NameAnalysis::NameAnalysis(const Bytecode& code)
    : code_(code),
      instructions_(decode(code)),
      variables_(instructions_, static_cast<int>(code.slots.size())) {
  find_blocks();
  find_captured();
}

void NameAnalysis::find_blocks() {
  const int count = static_cast<int>(instructions_.size());
  std::vector<bool> starts(count + 1);
  for (int index = 0; index < count; ++index) {
    const Instruction& instruction = instructions_[index];
    if (instruction.target != kNowhere) starts[instruction.target] = true;
    if (instruction.handler != kNowhere) starts[instruction.handler] = true;
    if (instruction.target != kNowhere || !falls_through(instruction.op)) starts[index + 1] = true;
    if (index % kMaxBlockLength == 0 || instruction.handler != instructions_[index - 1].handler) {
      starts[index] = true;
    }
  }
  for (int index = 0; index < count; ++index) {
    if (starts[index]) blocks_.push_back({index, index});
    ++blocks_.back().end;
    block_of_.push_back(static_cast<int>(blocks_.size()) - 1);
  }
  for (Block& block : blocks_) {
    const Instruction& last = instructions_[block.end - 1];
    if (falls_through(last.op) && block.end < count) block.successors.push_back(block_of_[block.end]);
    if (last.target != kNowhere) block.successors.push_back(block_of_[last.target]);
    if (last.handler != kNowhere) block.handler = block_of_[last.handler];
  }
}

void NameAnalysis::for_each_edge(const Block& block, int limit, const auto& visit) const {
  if (block.handler != kNowhere && blocks_[block.handler].first < limit) visit(block.handler, true);
  for (const int successor : block.successors) {
    if (block.end <= limit && blocks_[successor].first < limit) visit(successor, false);
  }
}

void NameAnalysis::find_captured() {
  std::set<int> pending;
  for (int index = 0; index < std::ssize(instructions_); ++index) {
    if (instructions_[index].op == Op::LoadCell) pending.insert(block_of_[index]);
  }
  while (!pending.empty()) {
    const Block& block = blocks_[pending.extract(pending.begin()).value()];
    BitSet captured = block.captured;
    for (int index = block.first; index < block.end; ++index) {
      const Instruction& instruction = instructions_[index];
      if (instruction.op == Op::LoadCell) captured.insert(variables_.in_slot(instruction.operand, index));
    }
    for_each_edge(block, static_cast<int>(instructions_.size()), [&](int successor, bool /*raises*/) {
      if (blocks_[successor].captured.merge(captured)) pending.insert(successor);
    });
  }
}

NameAnalysis::Uses NameAnalysis::summarize(const Block& block, int first, int limit) const {
  Uses uses;
  BitSet captured = block.captured;
  for (int index = block.first; index < std::min(block.end, limit); ++index) {
    const Instruction& instruction = instructions_[index];
    const auto variable = [&] { return variables_.in_slot(instruction.operand, index); };
    const auto read = [&] {
      if (!uses.writes.contains(variable())) uses.reads.insert(variable());
    };
    if (instruction.op == Op::LoadCell) captured.insert(variable());
    if (index < first) continue;
    switch (instruction.op) {
      case Op::LoadLocal:
      case Op::LoadCell: read(); break;
      case Op::DeleteLocal: read(); [[fallthrough]];
      case Op::StoreLocal: uses.writes.insert(variable()); break;
      case Op::SaveLocal: uses.writes.insert(variables_.made_by(index)); break;
      case Op::LoadGlobal:
      case Op::StoreGlobal:
      case Op::DeleteGlobal: uses.globals.insert(instruction.operand); break;
      default:
        if (runs_other_code(instruction)) uses.reads.merge(captured, uses.writes);
    }
  }
  return uses;
}

NameAnalysis::Solution NameAnalysis::solve(std::vector<int> roots, int limit) const {
  struct Edge {
    int source;
    bool raises;  ///< May be taken before the source has written anything.
  };
  Solution solution;
  std::unordered_map<int, BitSet> bound;
  std::unordered_map<int, std::vector<Edge>> edges_into;
  std::set<int, std::greater<>> pending;
  while (!roots.empty()) {
    const int index = roots.back();
    roots.pop_back();
    if (!pending.insert(index).second) continue;
    const Block& block = blocks_[index];
    solution[index] = summarize(block, block.first, limit);
    bound[index] = solution[index].writes;
    for_each_edge(block, limit, [&](int successor, bool raises) {
      edges_into[successor].push_back({index, raises});
      roots.push_back(successor);
    });
  }
  const BitSet nothing;
  while (!pending.empty()) {
    const int index = pending.extract(pending.begin()).value();
    for (const auto [source, raises] : edges_into[index]) {
      if (solution[source].merge(solution[index], raises ? nothing : bound[source])) pending.insert(source);
    }
  }
  return solution;
}

UsedNames NameAnalysis::used_names(int offset, std::optional<int> stop) const {
  const int first = instruction_at(instructions_, offset);
  const auto end =
      stop ? std::ranges::lower_bound(instructions_, *stop, {}, &Instruction::offset) : instructions_.end();
  const int limit = static_cast<int>(end - instructions_.begin());
  if (first >= limit) return {};
  const bool is_whole = end == instructions_.end();
  if (is_whole && !whole_) {
    std::vector<int> all(blocks_.size());
    std::iota(all.begin(), all.end(), 0);
    whole_ = solve(std::move(all), limit);
  }
  const Solution part = is_whole ? Solution() : solve({block_of_[first]}, limit);
  const Solution& solution = is_whole ? *whole_ : part;

  const Block& block = blocks_[block_of_[first]];
  Uses uses = summarize(block, first, limit);
  const BitSet bound = uses.writes;
  for_each_edge(block, limit, [&](int successor, bool raises) {
    uses.merge(solution.at(successor), raises ? BitSet() : bound);
  });

  // Only the variable that a slot holds now goes by the slot's name.
  const auto visible = [&](const BitSet& variables) {
    syntax::NameSet names;
    variables.for_each([&](std::uint32_t variable) {
      const int slot = variables_.slot_of(variable);
      if (variables_.in_slot(slot, first) == variable) names.insert(code_.slots[slot]);
    });
    return names;
  };
  UsedNames names{visible(uses.reads), visible(uses.writes)};
  uses.globals.for_each([&](std::uint32_t index) { names.globals.insert(code_.names[index]); });
  return names;
}

}  // namespace plait::bytecode
