#include "shaders/emit/control.h"

#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "shaders/invocation.h"

namespace plait::shaders {
namespace {

using namespace ir;
using Code = spv::Op;

/// Where a `Leave` goes.
constexpr Label kEnd{-1};
constexpr Word kNothing = 0;

Word number_of(Label label) { return static_cast<Word>(static_cast<int>(label) + 2); }

}  // namespace

Parts ControlEmitter::emit(const Block& body, const Values& results, const std::function<void()>& on_leave) {
  on_leave_ = on_leave;
  pending_ = as_.local(as_.type(DType::UInt32));
  note(kNothing);
  declare(kEnd, results);
  block(body);
  receive(kEnd);
  return results.empty() ? Parts() : values_.parts(results.front());
}

ControlEmitter::Labels ControlEmitter::escapes(const Block& block) {
  Labels labels;
  for (const Statement& statement : block) labels.merge(Labels(escapes(statement)));
  return labels;
}

const ControlEmitter::Labels& ControlEmitter::escapes(const Statement& statement) {
  if (const auto known = escapes_.find(&statement); known != escapes_.end()) return known->second;
  Labels labels;
  for (const Block* inner : blocks_of(statement)) labels.merge(escapes(*inner));
  if (const auto* jump = statement.as<Jump>()) labels.insert(jump->label);
  if (statement.as<Leave>() != nullptr) labels.insert(kEnd);
  if (const auto* scope = statement.as<Scope>()) labels.erase(scope->label);
  if (const auto* loop = statement.as<Loop>()) labels.erase(loop->label);
  return escapes_[&statement] = std::move(labels);
}

void ControlEmitter::block(Position next, Position end) {
  values_.scoped([&] {
    while (next != end) {
      const Statement& statement = *next++;
      if (const auto* branch = statement.as<If>()) {
        // What follows `if (c) jump` is its other side.
        const bool takes_rest = !falls_through(branch->then) && branch->otherwise.empty();
        const auto otherwise = [&] { takes_rest ? block(next, end) : block(branch->otherwise); };
        as_.branch(values_.scalar(branch->condition), [&] { block(branch->then); }, otherwise);
        if (takes_rest) return;
      } else if (const auto* scope = statement.as<Scope>()) {
        declare(scope->label, scope->results);
        block(scope->body);
        arrive(scope->label, !escapes(statement).empty());
        receive(scope->label);
      } else if (const auto* loop = statement.as<Loop>()) {
        emit(statement, *loop);
      } else if (const auto* jump = statement.as<Jump>()) {
        send(jump->label, jump->values);
        note(number_of(jump->label));
      } else if (const auto* leave = statement.as<Leave>()) {
        send(kEnd, leave->values);
        note(number_of(kEnd));
        if (on_leave_) on_leave_();
      } else {
        context_.emit_other(statement);
      }
      if (next != end && !escapes(statement).empty()) {
        return as_.branch(is_pending(kNothing), [&] { block(next, end); });
      }
    }
  });
}

/// A counter has 32 bits, since no loop is let take more trips.
void ControlEmitter::emit(const Statement& statement, const Loop& loop) {
  const Id uint = as_.type(DType::UInt32);
  const Id truth = as_.type(DType::Bool);
  declare(loop.label, loop.state);
  send(loop.label, loop.initial);
  const Id counter = loop.counter ? as_.local(uint) : 0;
  const Id trips = loop.counter ? values_.narrow(min(max(loop.counter[0], 0), kMostInvocations)) : 0;
  if (loop.counter) as_.effect(Code::OpStore, {counter, as_.uint32(0)});

  const auto new_label = [&] { return as_.module().new_id(); };
  const Id head = new_label();
  const Id test = new_label();
  const Id body = new_label();
  const Id again = new_label();
  const Id after = new_label();
  as_.effect(Code::OpBranch, {head});
  as_.label(head);
  as_.effect(Code::OpLoopMerge, {after, again, 0});
  as_.effect(Code::OpBranch, {test});

  as_.label(test);
  receive(loop.label);
  const bool may_escape = !escapes(statement).empty();
  Id proceed = may_escape ? is_pending(kNothing) : as_.constant(DType::Bool, 1);
  const auto only_if = [&](Id condition) {
    proceed = as_.op(Code::OpLogicalAnd, truth, {proceed, condition});
  };
  if (loop.counter) {
    const Id count = as_.op(Code::OpLoad, uint, {counter});
    values_.define_narrow(loop.counter, count);
    as_.effect(Code::OpStore, {counter, as_.op(Code::OpIAdd, uint, {count, as_.uint32(1)})});
    only_if(as_.op(Code::OpULessThan, truth, {count, trips}));
  }
  if (context_.fuel != 0) only_if(burn_fuel(loop));
  as_.effect(Code::OpBranchConditional, {proceed, body, after});

  as_.label(body);
  block(loop.body);
  arrive(loop.label, may_escape);
  as_.effect(Code::OpBranch, {again});
  as_.label(again);
  as_.effect(Code::OpBranch, {head});
  as_.label(after);
}

/// Gives whether there is any left.
Id ControlEmitter::burn_fuel(const Loop& loop) {
  // A software device goes once through a loop that all its lanes skip.
  Word cost = 1 + context_.count_called_loops(loop.body);
  bool has_barrier = false;
  for_each_statement(loop.body, [&](const Statement& inner) {
    cost += inner.as<Loop>() != nullptr ? 1 : 0;
    has_barrier |= inner.as<CallOut>() != nullptr;
  });
  const Id uint = as_.type(DType::UInt32);
  const Id before =
      as_.extended(GLSLstd450UMax, uint, {as_.op(Code::OpLoad, uint, {context_.fuel}), as_.uint32(cost)});
  const Id left = as_.op(Code::OpISub, uint, {before, as_.uint32(cost)});
  as_.effect(Code::OpStore, {context_.fuel, left});
  // Invocations that wait for each other must stay together.
  if (has_barrier) return as_.constant(DType::Bool, 1);
  return as_.op(Code::OpINotEqual, as_.type(DType::Bool), {left, as_.uint32(0)});
}

void ControlEmitter::declare(Label label, const Values& variables) {
  Destination& destination = destinations_[label] = {variables};
  for (const Value variable : variables) {
    if (variable->type.is_array()) throw Declined{"it chooses between arrays"};
    for (int part = 0; part < (is_complex(variable.dtype()) ? 2 : 1); ++part) {
      destination.places.push_back(as_.local(as_.type(real_of(variable.dtype()))));
    }
  }
}

void ControlEmitter::send(Label label, const Values& values) {
  auto place = destinations_.at(label).places.begin();
  for (const Value value : values) {
    for (const Id part : values_.parts(value)) as_.effect(Code::OpStore, {*place++, part});
  }
}

void ControlEmitter::receive(Label label) {
  const auto& [variables, places] = destinations_.at(label);
  auto place = places.begin();
  for (const Value variable : variables) {
    Parts parts(is_complex(variable.dtype()) ? 2 : 1);
    for (Id& part : parts) part = as_.op(Code::OpLoad, as_.type(real_of(variable.dtype())), {*place++});
    values_.define(variable, std::move(parts));
  }
}

void ControlEmitter::note(Word pending) { as_.effect(Code::OpStore, {pending_, as_.uint32(pending)}); }

Id ControlEmitter::is_pending(Word number) {
  const Id pending = as_.op(Code::OpLoad, as_.type(DType::UInt32), {pending_});
  return as_.op(Code::OpIEqual, as_.type(DType::Bool), {pending, as_.uint32(number)});
}

void ControlEmitter::arrive(Label label, bool may_pass) {
  may_pass ? as_.branch(is_pending(number_of(label)), [&] { note(kNothing); }) : note(kNothing);
}

}  // namespace plait::shaders
