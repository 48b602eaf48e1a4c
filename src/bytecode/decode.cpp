#include "bytecode/decode.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "support/text.h"

namespace plait::bytecode {
namespace {

using syntax::BinaryOperator;
using syntax::CompareOperator;

constexpr int kUnit = 2;  ///< The bytes of an opcode with its operand, or of a cache entry.

[[noreturn]] void malformed(std::string_view what) { throw BadBytecode(cat("malformed bytecode: ", what)); }

class Decoder {
 public:
  explicit Decoder(const Bytecode& code) : code_(code), minor_(code.dialect->minor) {}

  Instructions run() && {
    read_instructions();
    for (Instruction& instruction : out_) {
      if (instruction.target != kNowhere) instruction.target = index_of(instruction.target);
      check_operand(instruction);
    }
    read_handlers();
    find_captures();
    return std::move(out_);
  }

 private:
  void read_instructions() {
    const Dialect& dialect = *code_.dialect;
    std::array<const Opcode*, 256> rows{};
    std::int64_t operand = 0;
    for (int offset = 0; offset + 1 < std::ssize(code_.bytes); offset = here_.end) {
      const auto number = static_cast<std::uint8_t>(code_.bytes[offset]);
      const std::string& name = dialect.opcode_names[number];
      operand = (operand << 8) | static_cast<std::uint8_t>(code_.bytes[offset + 1]);
      if (operand > std::numeric_limits<int>::max() / 4) malformed("an operand is too large");
      here_ = {.offset = offset, .end = offset + (kUnit * (1 + dialect.cache_entries[number]))};
      if (name == "EXTENDED_ARG") continue;
      if (rows[number] == nullptr) rows[number] = find_opcode(name);
      if (rows[number] == nullptr) throw BadBytecode(cat("unknown opcode ", name, " at offset ", offset));
      here_.construct = rows[number]->construct;
      expand(*rows[number], static_cast<int>(std::exchange(operand, 0)));
    }
    if (out_.empty() || out_.back().end != std::ssize(code_.bytes))
      malformed("it ends within an instruction");
  }

  void expand(const Opcode& row, int operand) {
    switch (row.form) {
      case Form::Plain: return add(row.op, operand);
      case Form::Forward: return jump(row.op, operand);
      case Form::Backward: return jump(row.op, -operand);
      case Form::Slice: return add(row.op, 1);
      case Form::Pair: add(row.op, operand >> 4); return add(row.second, operand & 15);
      case Form::LoadGlobal:
        // Before 3.13 the null comes first, and the global may be only the start of the callee.
        if (minor_ < 13 && (operand & 1) != 0) add(Op::PushNull);
        return load(row.op, operand >> 1, minor_ >= 13 && (operand & 1) != 0);
      case Form::LoadMethod: return load(row.op, operand, true);
      case Form::LoadSuperAttribute: return load(row.op, operand >> 1, (operand & 1) != 0);
      case Form::LoadAttribute:
        return minor_ == 11 ? add(row.op, operand) : load(row.op, operand >> 1, (operand & 1) != 0);
      case Form::ReturnConstant: add(Op::LoadConstant, operand); return add(row.op);
      case Form::BinaryOperator: return add_binary(operand);
      case Form::Comparison: return add_comparison(operand);
      case Form::Identity: return compare(operand != 0 ? CompareOperator::IsNot : CompareOperator::Is);
      case Form::Membership: return compare(operand != 0 ? CompareOperator::NotIn : CompareOperator::In);
      case Form::Intrinsic: return add_intrinsic(operand);
      case Form::FormatWithSpec: return add(row.op, 4);
      case Form::CallUnpacking: return add(row.op, minor_ >= 14 ? 1 : operand & 1);
      case Form::ForwardOrPop:
        add(Op::Copy, 1);
        jump(row.op, operand);
        return add(Op::Pop);
      case Form::ForwardOnNone: return jump_on_none(row.op, operand);
      case Form::BackwardOnNone: return jump_on_none(row.op, -operand);
      // From 3.15 an iterator has an index beside it, and `GET_ITER` serves `yield from` too.
      case Form::GetIterator: return add(minor_ < 15 ? Op::Nop : operand >= 2 ? Op::Delegate : Op::PushNull);
      case Form::PopIterator:
        if (minor_ >= 15) add(Op::Pop);
        return add(Op::Pop);
      // Who pops an exhausted iterator: in 3.11 `FOR_ITER`, in 3.12 `END_FOR`, and later what follows that.
      case Form::ForIterator: return jump(row.op, operand, minor_ == 11 ? 1 : 0);
      case Form::EndFor: return add(minor_ == 12 ? Op::Pop : Op::Nop);
    }
  }

  void add(Op op, int operand = 0) {
    Instruction& added = out_.emplace_back(here_);
    added.op = op;
    added.operand = operand;
  }

  /// The target is an offset until all instructions have been read.
  void jump(Op op, int distance, int operand = 0) {
    add(op, operand);
    out_.back().target = here_.end + (kUnit * distance);
  }

  void jump_on_none(Op op, int distance) {
    add(Op::LoadNone);
    compare(CompareOperator::Is);
    jump(op, distance);
  }

  /// A callee takes two places on the stack.
  void load(Op op, int operand, bool is_callee) {
    add(op, operand);
    if (is_callee) add(Op::PushNull);
  }

  void compare(CompareOperator op) { add(Op::Compare, static_cast<int>(op)); }

  void add_comparison(int operand) {
    using enum CompareOperator;
    constexpr std::array kOperators{Lt, LtE, Eq, NotEq, Gt, GtE};
    const int index = operand >> (minor_ == 11 ? 0 : minor_ == 12 ? 4 : 5);
    if (index >= std::ssize(kOperators)) malformed("a comparison is unknown");
    compare(kOperators[index]);
    if (minor_ >= 13 && (operand & 16) != 0) add(Op::ToBool);
  }

  void add_binary(int operand) {
    using enum BinaryOperator;
    constexpr std::array kOperators{Add,   BitAnd, FloorDiv, LShift, MatMult, Mult,  Mod,
                                    BitOr, Pow,    RShift,   Sub,    Div,     BitXor};
    constexpr int kCount = kOperators.size();
    if (operand > 2 * kCount) malformed("an operator is unknown");
    if (operand == 2 * kCount) return add(Op::LoadItem);
    add(operand < kCount ? Op::Binary : Op::InPlace, static_cast<int>(kOperators[operand % kCount]));
  }

  void add_intrinsic(int operand) {
    constexpr int kStopIterationError = 3;
    constexpr int kUnaryPositive = 5;
    constexpr int kListToTuple = 6;
    if (operand == kStopIterationError) return add(Op::Cleanup);
    if (operand == kUnaryPositive) return add(Op::Positive);
    if (operand == kListToTuple) return add(Op::ListToTuple);
    here_.construct = "a generic definition or a type statement";
    add(Op::Other);
  }

  [[nodiscard]] int index_of(int offset) const {
    if (offset < 0 || offset >= out_.back().end) malformed("a jump leaves the code");
    return instruction_at(out_, offset);
  }

  void check_operand(const Instruction& instruction) const {
    const auto [op, operand] = std::pair(instruction.op, instruction.operand);
    const auto is_among = [&](Op first, Op last) { return first <= op && op <= last; };
    if (is_among(Op::LoadLocal, Op::SaveLocal) && operand >= std::ssize(code_.slots)) {
      malformed("a variable does not exist");
    }
    if (is_among(Op::LoadGlobal, Op::DeleteGlobal) || is_among(Op::LoadAttribute, Op::LoadSuperAttribute)) {
      const int index = op == Op::LoadSuperAttribute ? operand / 2 : operand;
      if (index >= std::ssize(code_.names)) malformed("a name does not exist");
    }
  }

  /// Each entry is four numbers. A number is digits of six bits, each but the last with the seventh bit set.
  void read_handlers() {
    std::string_view rest = code_.exception_table;
    const auto number = [&] {
      int value = 0;
      for (bool has_more = true; has_more; rest.remove_prefix(1)) {
        if (rest.empty() || value >= (1 << 22)) malformed("the exception table is damaged");
        value = (value << 6) | (rest.front() & 63);
        has_more = (rest.front() & 64) != 0;
      }
      return value;
    };
    while (!rest.empty()) {
      const int start = kUnit * number();
      const int end = start + (kUnit * number());
      const int handler = index_of(kUnit * number());
      const int depth = number() >> 1;
      for (int k = instruction_at(out_, start); k < std::ssize(out_) && out_[k].offset < end; ++k) {
        out_[k].handler = handler;
        out_[k].handler_depth = depth;
      }
    }
  }

  /// From 3.13 the cells of a closure are loaded as any local is, and only what follows tells them apart.
  void find_captures() {
    constexpr int kClosure = 8;
    for (int k = 3; k < std::ssize(out_); ++k) {
      if (out_[k].op != Op::SetFunctionAttribute || out_[k].operand != kClosure) continue;
      const int tuple = k - 3;
      if (out_[tuple].op != Op::BuildTuple || out_[tuple].operand > tuple)
        malformed("a closure has no cells");
      for (int load = tuple - out_[tuple].operand; load < tuple; ++load) {
        if (out_[load].op != Op::LoadLocal) malformed("a closure has no cells");
        out_[load].op = Op::LoadCell;
      }
    }
  }

  const Bytecode& code_;
  int minor_;
  Instruction here_;  ///< What the operations of the present instruction share.
  Instructions out_;
};

}  // namespace

Instructions decode(const Bytecode& code) {
  const Dialect& dialect = *code.dialect;
  if (!dialect.is_known()) {
    throw BadBytecode(cat("Plait does not know the bytecode of Python ", dialect.major, ".", dialect.minor));
  }
  return Decoder(code).run();
}

int instruction_at(const Instructions& instructions, int offset) {
  return static_cast<int>(std::ranges::upper_bound(instructions, offset, {}, &Instruction::end) -
                          instructions.begin());
}

bool falls_through(Op op) {
  return op != Op::Jump && op != Op::Return && op != Op::Raise && op != Op::Reraise;
}

}  // namespace plait::bytecode
