#include "cpu/emit.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include "cpu/emitter.h"
#include "cpu/frame_arrays.h"
#include "ir/traverse.h"
#include "loops/save_overwritten.h"
#include "loops/tasks/task.h"
#include "runtime/call.h"
#include "support/error.h"

namespace plait::cpu {
namespace {

// The bytes of arrays that a frame may hold. Procedures may be nested a thousand deep.
constexpr std::int64_t kEntryFrameBytes = 16384;
constexpr std::int64_t kProcedureFrameBytes = 512;

/// A procedure takes what its entry does, and then the slots for its own arguments and results.
llvm::Function* declare_procedure(llvm::Function& entry, ir::Label label) {
  llvm::Type* pointer = entry.getArg(0)->getType();
  auto* type = llvm::FunctionType::get(entry.getReturnType(), {pointer, pointer, pointer, pointer}, false);
  return llvm::Function::Create(type, llvm::Function::InternalLinkage,
                                cat(entry.getName().str(), ".", static_cast<int>(label)), entry.getParent());
}

llvm::Function* declare_function(llvm::Module& module, const std::string& name, Convention convention) {
  llvm::IRBuilder<> b(module.getContext());
  llvm::Type* pointer = b.getPtrTy();
  llvm::Type* integer = b.getInt64Ty();
  auto* type =
      convention == Convention::Entry
          ? llvm::FunctionType::get(integer, {pointer, pointer, pointer}, false)
          : llvm::FunctionType::get(b.getVoidTy(), {pointer, pointer, integer, integer, pointer}, false);
  return llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
}

}  // namespace

Emitter::Emitter(llvm::Function* function, Convention convention, const Procedures& procedures)
    : b_(function->getContext()),
      values_(b_, convention != Convention::Entry),
      convention_(convention),
      function_(function),
      procedures_(procedures) {
  function_->setDoesNotThrow();
  b_.SetInsertPoint(new_block());
}

void Emitter::emit(const ir::Function& function, const ir::Procedure* procedure) {
  llvm::FastMathFlags flags;
  flags.setAllowContract(function.fast_math);
  b_.setFastMathFlags(flags);
  std::span parameters = function.parameters;
  const bool is_kernel = convention_ == Convention::Kernel || convention_ == Convention::PollingKernel;
  if (is_kernel) {
    values_.define(parameters.end()[-2], {function_->getArg(2)});
    values_.define(parameters.back(), {function_->getArg(3)});
    parameters = parameters.first(parameters.size() - 2);
  }
  if (convention_ == Convention::Entry) scratch_ = b_.CreateAlloca(b_.getInt64Ty(), b_.getInt64(1));
  receive(function_->getArg(0), parameters, is_kernel);
  if (procedure != nullptr) receive(function_->getArg(3), procedure->parameters);
  const ir::Block& body = procedure != nullptr ? procedure->body : function.body;
  frame_arrays_ = frame_arrays(body, procedure != nullptr ? kProcedureFrameBytes : kEntryFrameBytes);
  is_procedure_ = procedure != nullptr;
  if (convention_ == Convention::Entry || convention_ == Convention::PollingKernel) polls_ = plan_polls(body);
  block(body);
}

llvm::Value* Emitter::read(llvm::Type* type, llvm::Value* address) {
  if (!type->isIntOrIntVectorTy(1)) return b_.CreateAlignedLoad(type, address, llvm::Align(1));
  return b_.CreateIsNotNull(read(type->getWithNewBitWidth(8), address));
}

void Emitter::write(llvm::Value* value, llvm::Value* address) {
  if (value->getType()->isIntOrIntVectorTy(1)) {
    value = b_.CreateZExt(value, value->getType()->getWithNewBitWidth(8));
  }
  b_.CreateAlignedStore(value, address, llvm::Align(1));
}

void Emitter::receive(llvm::Value* slots, std::span<const ir::Value> variables, bool data_only) {
  std::size_t next = 0;
  for (const ir::Value variable : variables) {
    auto types = values_.part_types(variable->type);
    if (data_only && variable->type.is_array()) types.resize(1);
    Parts parts;
    for (llvm::Type* type : types) parts.push_back(read(type, slot(slots, next++)));
    values_.define(variable, parts);
  }
}

Parts Emitter::parts_of(const ir::Values& values, bool data_only) {
  Parts all;
  for (const ir::Value value : values) {
    const Parts parts = values_.parts(value);
    all.append(parts.begin(), data_only && value->type.is_array() ? parts.begin() + 1 : parts.end());
  }
  return all;
}

void Emitter::send(llvm::Value* slots, const Parts& parts) {
  for (std::size_t k = 0; k < parts.size(); ++k) write(parts[k], slot(slots, k));
}

llvm::Value* Emitter::marshal(const Parts& parts, std::size_t room) {
  const auto size = llvm::cast<llvm::ConstantInt>(scratch_->getArraySize())->getZExtValue();
  scratch_->setOperand(0, b_.getInt64(std::max<std::uint64_t>(size, parts.size() + room)));
  send(scratch_, parts);
  return scratch_;
}

void Emitter::unless(llvm::Value* condition, const std::function<void()>& leave) {
  llvm::BasicBlock* fine = new_block();
  llvm::BasicBlock* failed = new_block();
  b_.CreateCondBr(condition, fine, failed, llvm::MDBuilder(b_.getContext()).createLikelyBranchWeights());
  b_.SetInsertPoint(failed);
  const std::size_t mark = values_.mark();
  leave();
  values_.forget_since(mark);
  b_.SetInsertPoint(fine);
}

void Emitter::fail_unless(llvm::Value* condition, std::int64_t status) {
  unless(condition, [&] { b_.CreateRet(b_.getInt64(status)); });
}

llvm::Value* Emitter::succeeds(const std::string& name, llvm::ArrayRef<llvm::Value*> arguments) {
  return b_.CreateTrunc(values_.call(name, b_.getInt8Ty(), arguments), b_.getInt1Ty());
}

void Emitter::block(const ir::Block& statements) {
  const auto emit_node = [&](const auto& node) {
    if constexpr (requires { this->emit(node); }) {
      emit(node);
    } else {
      internal_error("a statement is not in machine form");
    }
  };
  const std::size_t mark = values_.mark();
  for (const ir::Statement& statement : statements) {
    location_ = statement.location;
    std::visit(emit_node, statement.node);
  }
  values_.forget_since(mark);
}

Emitter::Destination& Emitter::declare(ir::Label label, const ir::Values& variables) {
  Destination& destination = labels_[label] = {new_block(), &variables};
  llvm::IRBuilder<> head(destination.block);
  for (const ir::Value variable : variables) {
    Parts parts;
    for (llvm::Type* type : values_.part_types(variable->type)) {
      parts.push_back(destination.phis.emplace_back(head.CreatePHI(type, 2)));
    }
    values_.define(variable, parts);
  }
  return destination;
}

Emitter::Destination& Emitter::declare_head(const ir::Loop& loop) {
  Destination& head = declare(loop.label, loop.state);
  if (loop.counter) head.counter = llvm::IRBuilder<>(head.block).CreatePHI(b_.getInt64Ty(), 2);
  return head;
}

void Emitter::transfer(const Destination& destination, const ir::Values& values, llvm::Value* count) {
  Parts all;
  for (std::size_t k = 0; k < values.size(); ++k) {
    all.append(values_.parts(values[k], (*destination.variables)[k]->type.lanes));
  }
  for (std::size_t k = 0; k < all.size(); ++k) {
    destination.phis[k]->addIncoming(all[k], b_.GetInsertBlock());
  }
  if (destination.counter != nullptr) destination.counter->addIncoming(count, b_.GetInsertBlock());
  b_.CreateBr(destination.block);
}

void Emitter::emit(const ir::If& branch) {
  llvm::BasicBlock* then = new_block();
  llvm::BasicBlock* otherwise = new_block();
  llvm::BasicBlock* after =
      falls_through(branch.then) || falls_through(branch.otherwise) ? new_block() : nullptr;
  b_.CreateCondBr(values_.scalar(branch.condition), then, otherwise);
  for (const auto& [start, side] : {std::pair(then, &branch.then), std::pair(otherwise, &branch.otherwise)}) {
    b_.SetInsertPoint(start);
    block(*side);
    if (falls_through(*side)) b_.CreateBr(after);
  }
  if (after != nullptr) b_.SetInsertPoint(after);
}

void Emitter::emit(const ir::Scope& scope) {
  llvm::BasicBlock* end = declare(scope.label, scope.results).block;
  block(scope.body);
  b_.SetInsertPoint(end);
}

void Emitter::emit(const ir::Loop& loop) {
  const std::int64_t trips_to_a_poll =
      polls_.contains(loop.label) ? polls_.at(loop.label).trips_to_a_poll : 0;
  if (trips_to_a_poll > 1) return emit_in_strips(loop, trips_to_a_poll);
  const auto before_each = [&] {
    if (trips_to_a_poll == 1) poll_between_trips(loop, location_);
  };

  llvm::Value* trips = loop.counter ? values_.scalar(loop.counter[0]) : nullptr;
  const Destination& head = declare_head(loop);
  transfer(head, loop.initial, b_.getInt64(0));
  if (loop.counter) return emit_trips(loop, head, trips, before_each);
  b_.SetInsertPoint(head.block);
  before_each();
  block(loop.body);
}

void Emitter::emit_trips(const ir::Loop& loop, const Destination& head, llvm::Value* end,
                         const std::function<void()>& before_each) {
  b_.SetInsertPoint(head.block);
  llvm::BasicBlock* body = new_block();
  llvm::BasicBlock* after = new_block();
  values_.define(loop.counter, {head.counter});
  b_.CreateCondBr(b_.CreateICmpSLT(head.counter, end), body, after);
  b_.SetInsertPoint(body);
  before_each();
  block(loop.body);
  b_.SetInsertPoint(after);
}

void Emitter::emit(const ir::Jump& jump) {
  if (procedures_.contains(jump.label)) {
    send(function_->getArg(3), parts_of(jump.values));
    b_.CreateRet(b_.getInt64(runtime::kReturned));
    return;
  }
  const Destination& destination = labels_.at(jump.label);
  llvm::Value* count = destination.counter;
  transfer(destination, jump.values,
           count != nullptr ? b_.CreateAdd(count, b_.getInt64(1), "", true, true) : nullptr);
}

void Emitter::emit(const ir::Leave& leave) {
  send(function_->getArg(1), parts_of(leave.values));
  if (convention_ == Convention::Entry) {
    b_.CreateRet(b_.getInt64(static_cast<int>(leave.exit)));
  } else {
    b_.CreateRetVoid();
  }
}

void Emitter::emit(const ir::Check& check) {
  unless(values_.scalar(check.condition), [&] { emit(check.failure); });
}

/// Each is a function of its own.
void Emitter::emit(const ir::Procedure& /*procedure*/) {}

void Emitter::emit(const ir::Invoke& invoke) {
  if (is_procedure_ && is_polling()) poll(location_);
  llvm::Value* calls_left = field(the_call(), offsetof(runtime::Counters, calls_left));
  llvm::Value* before = read(b_.getInt64Ty(), calls_left);
  llvm::Value* limit = read(b_.getPtrTy(), field(the_call(), offsetof(runtime::Counters, stack_limit)));
  fail_unless(b_.CreateAnd(b_.CreateICmpSGT(before, b_.getInt64(0)), b_.CreateICmpUGT(scratch_, limit)),
              static_cast<int>(invoke.too_deep));
  write(b_.CreateSub(before, b_.getInt64(1)), calls_left);
  llvm::Value* slots = marshal(parts_of(invoke.arguments), count_slots(invoke.results));
  llvm::Value* status = b_.CreateCall(procedures_.at(invoke.procedure),
                                      {function_->getArg(0), function_->getArg(1), the_call(), slots});
  unless(b_.CreateICmpEQ(status, b_.getInt64(runtime::kReturned)), [&] {
    values_.call("plait.unwind", b_.getVoidTy(),
                 {the_call(), b_.getInt64(static_cast<int>(invoke.too_deep))});
    b_.CreateRet(status);
  });
  write(before, calls_left);
  receive(slots, invoke.results);
}

void Emitter::emit(const ir::CallOut& call) {
  if (call.routine == loops::kSaveView || call.routine == loops::kSaveOwner) return emit_save(call);
  const Parts arguments = parts_of(call.arguments);
  llvm::Value* in = marshal(arguments, count_slots(call.results));
  llvm::Value* out = slot(in, arguments.size());
  const std::optional<int> task = loops::task_named_by(call);
  fail_unless(succeeds(task ? "plait.spread" : "plait.call_out",
                       {the_call(), b_.getInt64(task.value_or(call.routine)), in, out}),
              runtime::kFault);
  receive(out, call.results);
}

void Emitter::emit(const ir::Launch& launch) {
  llvm::Value* speculated = b_.getInt64(0);
  for (std::size_t k = 0; k < launch.speculations.size(); ++k) {
    speculated = b_.CreateOr(
        b_.CreateShl(b_.CreateZExt(values_.scalar(launch.speculations[k]), b_.getInt64Ty()), k), speculated);
  }
  const Parts arguments = parts_of(launch.arguments, /*data_only=*/true);
  llvm::Value* in = marshal(arguments, count_slots(launch.results));
  llvm::Value* out = slot(in, arguments.size());
  fail_unless(succeeds("plait.launch", {the_call(), b_.getInt64(launch.kernel), speculated, in, out,
                                        values_.scalar(launch.extent), values_.scalar(launch.work)}),
              runtime::kFault);
  receive(out, launch.results);
}

int count_slots(const ir::Values& values) {
  int slots = 0;
  for (const ir::Value value : values) {
    slots += value->type.is_array() ? kFirstStride + value->type.rank : (is_complex(value.dtype()) ? 2 : 1);
  }
  return slots;
}

void emit_function(llvm::Module& module, const std::string& name, const ir::Function& function,
                   Convention convention) {
  llvm::Function* entry = declare_function(module, name, convention);
  Procedures procedures;
  for (const ir::Statement& statement : function.body) {
    if (const auto* procedure = statement.as<ir::Procedure>()) {
      procedures[procedure->label] = declare_procedure(*entry, procedure->label);
    }
  }
  Emitter(entry, convention, procedures).emit(function);
  for (const ir::Statement& statement : function.body) {
    if (const auto* procedure = statement.as<ir::Procedure>()) {
      Emitter(procedures.at(procedure->label), convention, procedures).emit(function, procedure);
    }
  }
}

}  // namespace plait::cpu
