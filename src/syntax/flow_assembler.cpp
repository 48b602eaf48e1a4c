#include "syntax/flow_assembler.h"

namespace plait::syntax {

FlowAssembler::FlowAssembler(FlowGraph& graph) : graph_(graph) { graph_.order.push_back(new_block()); }

BlockIndex FlowAssembler::new_block() {
  graph_.blocks.emplace_back();
  is_target_.push_back(false);
  return static_cast<BlockIndex>(graph_.blocks.size() - 1);
}

void FlowAssembler::add(const Instruction& instruction) {
  std::visit([this](auto kind) { assemble(kind); }, instruction);
}

void FlowAssembler::assemble(Read read) {
  if (!hidden_.contains(read.name)) emit({.kind = Event::Kind::Read, .name = read.name, .node = read.node});
}

void FlowAssembler::assemble(Bind bind) {
  if (!hidden_.contains(bind.name)) emit({.kind = Event::Kind::Bind, .name = bind.name, .node = bind.node});
}

void FlowAssembler::assemble(Release release) {
  Event event{.kind = Event::Kind::Release, .captures = release.captures};
  for (const std::string& name : release.captures->free) {
    if (hidden_.contains(name)) event.hidden.emplace_back(name);
  }
  emit(std::move(event));
}

void FlowAssembler::assemble(RunsOtherCode /*call*/) { emit({.kind = Event::Kind::Call}); }

void FlowAssembler::assemble(MayRaise /*raise*/) {
  graph_.blocks[current()].handler = exits_.on_raise;
  is_target_[exits_.on_raise] = true;
}

void FlowAssembler::assemble(Hide hide) {
  hidden_[hide.name] += hide.change;
  if (hidden_[hide.name] == 0) hidden_.erase(hide.name);
}

void FlowAssembler::assemble(Label label) {
  link(label.block);
  graph_.order.push_back(label.block);
}

void FlowAssembler::assemble(Branch branch) {
  link(branch.target);
  assemble(Label{new_block()});
}

void FlowAssembler::assemble(Jump jump) {
  link(jump.target);
  graph_.order.push_back(new_block());
}

void FlowAssembler::assemble(Exits exits) {
  // A block has one handler.
  if (exits.on_raise != exits_.on_raise) assemble(Label{new_block()});
  exits_ = exits;
}

void FlowAssembler::emit(Event event) {
  graph_.blocks[current()].events.push_back(std::move(event));
  assemble(MayRaise{});
}

void FlowAssembler::link(BlockIndex target) {
  graph_.blocks[current()].successors.push_back(target);
  is_target_[target] = true;
}

}  // namespace plait::syntax
