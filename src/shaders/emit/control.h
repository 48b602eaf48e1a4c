// Statements as SPIR-V's structured control flow.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "ir/statement.h"
#include "shaders/emit/values.h"

namespace plait::shaders {

/// SPIR-V can leave only the innermost loop, and a `Jump` any construct. So nothing branches out: a jump
/// stores its values and notes its label as pending, and whatever stands between it and that label is
/// skipped. In most code nothing does, and the note is never read.
class ControlEmitter {
 public:
  struct Context {
    std::function<void(const ir::Statement&)> emit_other;
    /// A variable that counts down the trips of loops, which end when it is spent; or zero.
    Id fuel = 0;
    std::function<int(const ir::Block&)> count_called_loops;
  };

  ControlEmitter(Assembler& assembler, ValueEmitter& values, Context context)
      : as_(assembler), values_(values), context_(std::move(context)) {}

  /// Gives the parts of the values with which the body leaves, which are of these types.
  Parts emit(const ir::Block& body, const ir::Values& results, const std::function<void()>& on_leave = {});

 private:
  using Labels = std::set<ir::Label>;
  using Position = ir::Block::const_iterator;
  struct Destination {
    ir::Values variables;
    Words places;
  };

  /// The labels around it to which a statement may jump.
  const Labels& escapes(const ir::Statement& statement);
  Labels escapes(const ir::Block& block);

  void block(Position next, Position end);
  void block(const ir::Block& statements) { block(statements.begin(), statements.end()); }
  void emit(const ir::Statement& statement, const ir::Loop& loop);
  Id burn_fuel(const ir::Loop& loop);

  void declare(ir::Label label, const ir::Values& variables);
  void send(ir::Label label, const ir::Values& values);
  void receive(ir::Label label);
  void note(Word pending);
  Id is_pending(Word number);
  /// Control has reached the label, unless it is on its way to another.
  void arrive(ir::Label label, bool may_pass);

  Assembler& as_;
  ValueEmitter& values_;
  Context context_;
  std::function<void()> on_leave_;
  Id pending_ = 0;
  std::map<ir::Label, Destination> destinations_;
  std::map<const ir::Statement*, Labels> escapes_;
};

}  // namespace plait::shaders
