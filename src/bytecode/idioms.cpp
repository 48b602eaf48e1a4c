#include "bytecode/idioms.h"

#include <algorithm>
#include <initializer_list>
#include <optional>

namespace plait::bytecode {
namespace {

using enum Op;

struct Wanted {
  Op op;
  std::optional<int> operand;
};

bool is_branch(Op op) { return op == JumpIfTrue || op == JumpIfFalse; }

void drop_nops(Instructions& instructions) {
  std::vector<int> places;
  int kept = 0;
  for (const Instruction& instruction : instructions) places.push_back(instruction.op == Nop ? kept : kept++);
  std::erase_if(instructions, [](const Instruction& instruction) { return instruction.op == Nop; });
  for (Instruction& instruction : instructions) {
    if (instruction.target != kNowhere) instruction.target = places[instruction.target];
  }
}

class Recognizer {
 public:
  Recognizer(Instructions instructions, const Code& code) : all_(std::move(instructions)), code_(code) {}

  Instructions run() && {
    for (const auto rewrite : {&Recognizer::simplify, &Recognizer::recognize}) {
      drop_nops(all_);
      is_target_.assign(all_.size() + 1, false);
      for (const Instruction& instruction : all_) {
        if (instruction.target != kNowhere) is_target_[instruction.target] = true;
      }
      for (here_ = 0; here_ < std::ssize(all_); ++here_) (this->*rewrite)();
    }
    drop_nops(all_);
    return std::move(all_);
  }

 private:
  /// What differs between versions for no reason of meaning.
  void simplify() {
    Instruction& first = at(0);
    if (const syntax::Literal* literal = literal_of(first)) {
      const auto* other = std::get_if<syntax::OtherLiteral>(literal);
      if (std::holds_alternative<syntax::None>(*literal)) first = {LoadNone, 0, kNowhere, first.offset};
      if (first.op == LoadCommonConstant && other != nullptr && other->type_name == "AssertionError") {
        first = {LoadAssertionError, 0, kNowhere, first.offset};
      }
    } else if (first.op == ToBool && here_ + 1 < std::ssize(all_)) {
      if (is_branch(at(1).op) || at(1).op == Not) drop(1);
    } else if (first.op == LoadCell) {
      // Names say what a closure captures, so the tuple of cells need only take up its place.
      if (matches({{LoadCell}, {BuildTuple}})) at(1).op = PushNull;
      drop(1);
    } else if (matches({{KeywordNames}, {Call}})) {
      first.op = LoadConstant;
      at(1).op = CallWithKeywords;
    } else if (matches({{StartGenerator}, {Pop}})) {
      drop(2);
    }
  }

  void recognize() {
    switch (at(0).op) {
      case Copy: return recognize_copy();
      case InPlace: return recognize_update();
      case Swap: return recognize_link();
      case Delegate: return recognize_yield_from();
      case BuildList:
      case BuildSet:
      case BuildDict: return recognize_comprehension();
      default: return;
    }
  }

  void recognize_copy() {
    const auto keeps_after = [&](int copies) {
      drop(copies);
      at(copies).keeps = true;
    };
    for (const Op op : {JumpIfTrue, JumpIfFalse, StoreLocal, StoreGlobal, LoadAttribute}) {
      if (matches({{Copy, 1}, {op}})) return keeps_after(1);
    }
    if (matches({{Copy, 2}, {Copy, 2}, {LoadItem, 0}})) return keeps_after(2);
    if (matches({{Copy, 3}, {Copy, 3}, {Copy, 3}, {LoadItem, 1}})) return keeps_after(3);
    // From 3.14, `all(...)` and its like test whether the name is the builtin, and if so run a copy of it in
    // line. The other path is the call as it was written.
    if (matches({{Copy, 1}, {LoadCommonConstant}, {Compare, kIs}, {JumpIfFalse}}) &&
        std::get_if<syntax::OtherLiteral>(literal_of(at(1))) != nullptr) {
      drop(3);
      at(3).op = Jump;
    }
  }

  /// The end of `a.b += c` or `a[b] += c`, which puts the result below the operands that were kept.
  void recognize_update() {
    const int swaps = matches({{InPlace}, {Swap, 2}, {StoreAttribute}})                       ? 1
                      : matches({{InPlace}, {Swap, 3}, {Swap, 2}, {StoreItem, 0}})            ? 2
                      : matches({{InPlace}, {Swap, 4}, {Swap, 3}, {Swap, 2}, {StoreItem, 1}}) ? 3
                                                                                              : 0;
    if (swaps == 0) return;
    for (int k = 1; k <= swaps; ++k) at(k).op = Nop;
    at(swaps + 1).keeps = true;
  }

  /// The `a < b` of `a < b < c`. Where it fails, it jumps to code that drops `b`.
  void recognize_link() {
    const bool keeps = matches({{Swap, 2}, {Copy, 2}, {Compare}, {Copy, 1}, {JumpIfFalse}, {Pop}});
    if (!keeps && !matches({{Swap, 2}, {Copy, 2}, {Compare}, {JumpIfFalse}})) return;
    const int cleanup = at(keeps ? 4 : 3).target;
    if (!(keeps ? matches_at(cleanup, {{Swap, 2}, {Pop}}) : matches_at(cleanup, {{Pop}}))) return;
    Instruction link = at(2);
    link.op = Link;
    link.keeps = keeps;
    link.target = cleanup + (keeps ? 2 : 1);
    drop(keeps ? 6 : 4);
    at(0) = link;
  }

  void recognize_yield_from() {
    if (!matches({{Delegate}, {LoadNone}}) || !matches_at(here_ + 2, {{Send}, {Yield}, {Jump}})) return;
    at(4).target = at(2).target;
    drop(4);
    at(0).op = YieldFrom;
  }

  /// A comprehension makes its empty result, and then puts its first iterable on top of that.
  void recognize_comprehension() {
    const Op build = at(0).op;
    if (!matches({{build, 0}, {Swap, 2}}) && !matches({{build, 0}, {LoadLocal, 0}})) return;
    const int loop = here_ + 2;
    if (!matches_at(loop, {{Iterate}}) &&
        !(matches_at(loop, {{PushNull}}) && matches_at(loop + 1, {{Iterate}}))) {
      return;
    }
    at(0).op = Collect;
    at(0).operand = static_cast<int>(build);
  }

  [[nodiscard]] const syntax::Literal* literal_of(const Instruction& instruction) const {
    const std::vector<syntax::Literal>& common = code_.bytecode.dialect->common_constants;
    const int index = instruction.operand;
    if (instruction.op == LoadCommonConstant && index < std::ssize(common)) return &common[index];
    if (instruction.op != LoadConstant || index >= std::ssize(code_.constants)) return nullptr;
    return std::get_if<syntax::Literal>(&code_.constants[index].value);
  }

  /// Whether these come next, with no jump into their midst.
  [[nodiscard]] bool matches(std::initializer_list<Wanted> run) const { return matches_at(here_, run); }

  [[nodiscard]] bool matches_at(int first, std::initializer_list<Wanted> run) const {
    int index = first;
    return std::ranges::all_of(run, [&](const Wanted& wanted) {
      if (index >= std::ssize(all_) || (index != first && is_target_[index])) return false;
      const Instruction& found = all_[index++];
      return found.op == wanted.op && found.operand == wanted.operand.value_or(found.operand);
    });
  }

  Instruction& at(int distance) { return all_[here_ + distance]; }

  void drop(int count) {
    for (int k = 0; k < count; ++k) at(k) = {.offset = at(k).offset};
  }

  static constexpr int kIs = static_cast<int>(syntax::CompareOperator::Is);

  Instructions all_;
  const Code& code_;
  std::vector<bool> is_target_;
  int here_ = 0;
};

}  // namespace

Instructions recognize_idioms(Instructions instructions, const Code& code) {
  return Recognizer(std::move(instructions), code).run();
}

}  // namespace plait::bytecode
