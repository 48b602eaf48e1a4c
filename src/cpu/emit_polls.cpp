// Polls for interrupts, and loops that go in strips between them.
#include "cpu/emitter.h"
#include "runtime/call.h"

namespace plait::cpu {

using Kind = runtime::PollSite::Kind;

llvm::Value* Emitter::the_watch() {
  return convention_ == Convention::Entry ? field(the_call(), offsetof(runtime::Counters, watch))
                                          : function_->getArg(4);
}

void Emitter::poll(ir::Location location, llvm::Value* is_between_trips) {
  llvm::LoadInst* alarm = b_.CreateLoad(b_.getPtrTy(), field(the_watch(), offsetof(runtime::Watch, alarm)));
  alarm->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(b_.getContext(), {}));
  llvm::Value* bits = b_.CreateLoad(b_.getInt8Ty(), alarm, /*isVolatile=*/true);
  if (is_between_trips == nullptr) bits = b_.CreateAnd(bits, runtime::kRingsEverywhere);

  llvm::BasicBlock* after = new_block();
  unless(b_.CreateIsNull(bits), [&] {
    const auto number = [&](Kind kind) { return b_.getInt32(static_cast<int>(kind)); };
    llvm::Value* kind = number(Kind::Statement);
    if (is_between_trips != nullptr)
      kind = b_.CreateSelect(is_between_trips, number(Kind::BetweenTrips), kind);
    auto* call = llvm::cast<llvm::CallInst>(
        values_.call("plait.poll", b_.getInt8Ty(),
                     {the_watch(), kind, b_.getInt32(location.code), b_.getInt32(location.line)}));
    // A handler has no more claim than another thread to see what is in registers, or to change it.
    call->setOnlyAccessesInaccessibleMemory();
    unless(b_.CreateIsNotNull(call), [&] {
      convention_ == Convention::Entry ? b_.CreateRet(b_.getInt64(runtime::kFault)) : b_.CreateRetVoid();
    });
    b_.CreateBr(after);
  });
  b_.CreateBr(after);
  b_.SetInsertPoint(after);
}

void Emitter::poll_between_trips(const ir::Loop& loop, ir::Location location) {
  const Polling& polling = polls_.at(loop.label);
  if (!polling.is_outermost || convention_ != Convention::Entry || is_procedure_) return poll(location);
  llvm::Value* all_at_home = b_.getTrue();
  for (const std::size_t k : polling.alternating) {
    all_at_home = b_.CreateAnd(
        b_.CreateICmpEQ(values_.parts(loop.state[k])[kData], values_.parts(loop.initial[k])[kData]),
        all_at_home);
  }
  poll(location, all_at_home);
}

void Emitter::emit_in_strips(const ir::Loop& loop, std::int64_t length) {
  const ir::Location location = location_;
  llvm::Value* trips = values_.scalar(loop.counter[0]);
  const auto end_of_strip = [&](llvm::Value* start) {
    llvm::Value* most = b_.CreateAdd(start, b_.getInt64(length), "", true, true);
    return b_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, trips, most);
  };
  // Enters a loop from its twin, which has the same state.
  const auto pass_on = [&](const Destination& from, const Destination& to, llvm::Value* count) {
    for (std::size_t k = 0; k < from.phis.size(); ++k)
      to.phis[k]->addIncoming(from.phis[k], b_.GetInsertBlock());
    to.counter->addIncoming(count, b_.GetInsertBlock());
    b_.CreateBr(to.block);
  };

  const Destination strips = declare_head(loop);
  llvm::PHINode* end = llvm::IRBuilder<>(strips.block).CreatePHI(b_.getInt64Ty(), 2);
  llvm::Value* first_end = end_of_strip(b_.getInt64(0));
  transfer(strips, loop.initial, b_.getInt64(0));
  end->addIncoming(first_end, b_.GetInsertBlock());

  b_.SetInsertPoint(strips.block);
  const Destination& head = declare_head(loop);
  pass_on(strips, head, strips.counter);
  emit_trips(loop, head, end, [] {});

  unless(b_.CreateICmpEQ(end, trips), [&] {
    poll_between_trips(loop, location);
    end->addIncoming(end_of_strip(end), b_.GetInsertBlock());
    pass_on(head, strips, end);
  });
}

}  // namespace plait::cpu
