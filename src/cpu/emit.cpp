#include "cpu/emit.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <bit>
#include <map>

#include "cpu/values.h"
#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "runtime/blas.h"
#include "runtime/call.h"
#include "runtime/tables.h"
#include "support/error.h"

namespace plait::cpu {
namespace {

using ir::DType;

runtime::BlasType blas_type(DType dtype) {
  using enum runtime::BlasType;
  if (is_float(dtype)) return dtype == DType::Float32 ? Float32 : Float64;
  return dtype == DType::Complex64 ? Complex64 : Complex128;
}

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
  auto* type = convention == Convention::Entry
                   ? llvm::FunctionType::get(integer, {pointer, pointer, pointer}, false)
                   : llvm::FunctionType::get(b.getVoidTy(), {pointer, pointer, integer, integer}, false);
  return llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
}

using Procedures = std::map<ir::Label, llvm::Function*>;

class Emitter {
 public:
  Emitter(llvm::Function* function, Convention convention, const Procedures& procedures)
      : b_(function->getContext()),
        values_(b_, convention != Convention::Entry),
        convention_(convention),
        function_(function),
        procedures_(procedures) {
    function_->setDoesNotThrow();
    b_.SetInsertPoint(new_block());
  }

  /// The function's own body, or else that of one of its procedures.
  void emit(const ir::Function& function, const ir::Procedure* procedure = nullptr) {
    llvm::FastMathFlags flags;
    flags.setAllowContract(function.fast_math);
    b_.setFastMathFlags(flags);
    std::span parameters = function.parameters;
    if (convention_ == Convention::Kernel) {
      values_.define(parameters.end()[-2], {function_->getArg(2)});
      values_.define(parameters.back(), {function_->getArg(3)});
      parameters = parameters.first(parameters.size() - 2);
    }
    if (convention_ == Convention::Entry) scratch_ = b_.CreateAlloca(b_.getInt64Ty(), b_.getInt64(1));
    receive(function_->getArg(0), parameters, convention_ == Convention::Kernel);
    if (procedure != nullptr) receive(function_->getArg(3), procedure->parameters);
    block(procedure != nullptr ? procedure->body : function.body);
  }

 private:
  struct Destination {
    llvm::BasicBlock* block;
    const ir::Values* variables;
    std::vector<llvm::PHINode*> phis;
    llvm::PHINode* counter = nullptr;
  };

  llvm::BasicBlock* new_block() { return llvm::BasicBlock::Create(b_.getContext(), "", function_); }
  llvm::Value* the_call() { return function_->getArg(2); }
  llvm::Value* slot(llvm::Value* slots, std::size_t number) {
    return b_.CreateConstGEP1_64(b_.getInt64Ty(), slots, number);
  }

  llvm::Value* field(llvm::Value* record, std::size_t offset) {
    return b_.CreatePtrAdd(record, b_.getInt64(offset));
  }

  // Memory holds a bool as a byte, and promises no alignment.

  llvm::Value* read(llvm::Type* type, llvm::Value* address) {
    if (!type->isIntOrIntVectorTy(1)) return b_.CreateAlignedLoad(type, address, llvm::Align(1));
    return b_.CreateIsNotNull(read(type->getWithNewBitWidth(8), address));
  }

  void write(llvm::Value* value, llvm::Value* address) {
    if (value->getType()->isIntOrIntVectorTy(1)) {
      value = b_.CreateZExt(value, value->getType()->getWithNewBitWidth(8));
    }
    b_.CreateAlignedStore(value, address, llvm::Align(1));
  }

  void receive(llvm::Value* slots, std::span<const ir::Value> variables, bool data_only = false) {
    std::size_t next = 0;
    for (const ir::Value variable : variables) {
      auto types = values_.part_types(variable->type);
      if (data_only && variable->type.is_array()) types.resize(1);
      Parts parts;
      for (llvm::Type* type : types) parts.push_back(read(type, slot(slots, next++)));
      values_.define(variable, parts);
    }
  }

  Parts parts_of(const ir::Values& values, bool data_only = false) {
    Parts all;
    for (const ir::Value value : values) {
      const Parts parts = values_.parts(value);
      all.append(parts.begin(), data_only && value->type.is_array() ? parts.begin() + 1 : parts.end());
    }
    return all;
  }

  void send(llvm::Value* slots, const Parts& parts) {
    for (std::size_t k = 0; k < parts.size(); ++k) write(parts[k], slot(slots, k));
  }

  /// Puts values where a routine can read them, with `room` slots after them for its results.
  llvm::Value* marshal(const Parts& parts, std::size_t room = 0) {
    const auto size = llvm::cast<llvm::ConstantInt>(scratch_->getArraySize())->getZExtValue();
    scratch_->setOperand(0, b_.getInt64(std::max<std::uint64_t>(size, parts.size() + room)));
    send(scratch_, parts);
    return scratch_;
  }

  void unless(llvm::Value* condition, const std::function<void()>& leave) {
    llvm::BasicBlock* fine = new_block();
    llvm::BasicBlock* failed = new_block();
    b_.CreateCondBr(condition, fine, failed, llvm::MDBuilder(b_.getContext()).createLikelyBranchWeights());
    b_.SetInsertPoint(failed);
    const std::size_t mark = values_.mark();
    leave();
    values_.forget_since(mark);
    b_.SetInsertPoint(fine);
  }

  void fail_unless(llvm::Value* condition, std::int64_t status) {
    unless(condition, [&] { b_.CreateRet(b_.getInt64(status)); });
  }

  /// Calls a routine that returns a C++ bool.
  llvm::Value* succeeds(const std::string& name, llvm::ArrayRef<llvm::Value*> arguments) {
    return b_.CreateTrunc(values_.call(name, b_.getInt8Ty(), arguments), b_.getInt1Ty());
  }

  void block(const ir::Block& statements) {
    const std::size_t mark = values_.mark();
    for (const ir::Statement& statement : statements) {
      std::visit([&](const auto& node) { emit(node); }, statement.node);
    }
    values_.forget_since(mark);
  }

  Destination& declare(ir::Label label, const ir::Values& variables) {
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

  void transfer(const Destination& destination, const ir::Values& values, llvm::Value* count) {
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

  void emit(const ir::If& branch) {
    llvm::BasicBlock* then = new_block();
    llvm::BasicBlock* otherwise = new_block();
    llvm::BasicBlock* after =
        falls_through(branch.then) || falls_through(branch.otherwise) ? new_block() : nullptr;
    b_.CreateCondBr(values_.scalar(branch.condition), then, otherwise);
    for (const auto& [start, side] :
         {std::pair(then, &branch.then), std::pair(otherwise, &branch.otherwise)}) {
      b_.SetInsertPoint(start);
      block(*side);
      if (falls_through(*side)) b_.CreateBr(after);
    }
    if (after != nullptr) b_.SetInsertPoint(after);
  }

  void emit(const ir::Scope& scope) {
    llvm::BasicBlock* end = declare(scope.label, scope.results).block;
    block(scope.body);
    b_.SetInsertPoint(end);
  }

  void emit(const ir::Loop& loop) {
    llvm::Value* trips = loop.counter ? values_.scalar(loop.counter[0]) : nullptr;
    Destination& head = declare(loop.label, loop.state);
    if (loop.counter) head.counter = llvm::IRBuilder<>(head.block).CreatePHI(b_.getInt64Ty(), 2);
    transfer(head, loop.initial, b_.getInt64(0));
    b_.SetInsertPoint(head.block);
    if (!loop.counter) return block(loop.body);

    llvm::BasicBlock* body = new_block();
    llvm::BasicBlock* after = new_block();
    values_.define(loop.counter, {head.counter});
    b_.CreateCondBr(b_.CreateICmpSLT(head.counter, trips), body, after);
    b_.SetInsertPoint(body);
    block(loop.body);
    b_.SetInsertPoint(after);
  }

  void emit(const ir::Jump& jump) {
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

  void emit(const ir::Leave& leave) {
    send(function_->getArg(1), parts_of(leave.values));
    if (convention_ == Convention::Entry) {
      b_.CreateRet(b_.getInt64(static_cast<int>(leave.exit)));
    } else {
      b_.CreateRetVoid();
    }
  }

  void emit(const ir::Check& check) {
    unless(values_.scalar(check.condition), [&] { emit(check.failure); });
  }

  void emit(const ir::NewIdentity& identity) {
    llvm::Value* next = read(b_.getInt64Ty(), the_call());
    write(b_.CreateAdd(next, b_.getInt64(1)), the_call());
    values_.define(identity.result, {next});
  }

  /// Each is a function of its own.
  void emit(const ir::Procedure& /*procedure*/) {}

  void emit(const ir::Invoke& invoke) {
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

  void emit(const ir::CallOut& call) {
    const Parts arguments = parts_of(call.arguments);
    llvm::Value* in = marshal(arguments, count_slots(call.results));
    llvm::Value* out = slot(in, arguments.size());
    fail_unless(succeeds("plait.call_out", {the_call(), b_.getInt64(call.routine), in, out}),
                runtime::kFault);
    receive(out, call.results);
  }

  void emit(const ir::NewTable& table) {
    llvm::Value* owner = values_.call("plait.new_table", b_.getPtrTy(), {the_call()});
    fail_unless(b_.CreateIsNotNull(owner), runtime::kOutOfMemory);
    // Its data moves as it grows, and so is always found through the owner.
    values_.define(table.result, {owner, owner});
  }

  void emit(const ir::PutRow& put) {
    Parts parts = parts_of(put.values);
    runtime::RowHeader header{put.form, static_cast<std::uint16_t>(1 + parts.size())};
    for (const ir::Value value : put.values) {
      if (!value->type.is_array()) continue;
      parts.push_back(values_.parts(value)[kOwner]);
      ++header.owners;
    }
    llvm::Value* row =
        values_.call("plait.put_row", b_.getPtrTy(),
                     {the_call(), values_.parts(put.table)[kOwner], values_.scalar(put.position),
                      b_.getInt64(1 + parts.size()), b_.getInt64(std::bit_cast<std::int64_t>(header))});
    fail_unless(b_.CreateIsNotNull(row), runtime::kOutOfMemory);
    send(slot(row, 1), parts);
  }

  void emit(const ir::MoveRow& move) {
    values_.call("plait.move_row", b_.getVoidTy(),
                 {values_.parts(move.table)[kOwner], values_.scalar(move.from), values_.scalar(move.to)});
  }

  void emit(const ir::GetRow& get) {
    llvm::Value* table = values_.parts(get.table)[kOwner];
    llvm::Value* position = values_.scalar(get.position);
    llvm::Value* row_bytes = read(b_.getInt64Ty(), field(table, offsetof(runtime::Buffer, row_bytes)));
    llvm::Value* row = b_.CreatePtrAdd(read(b_.getPtrTy(), field(table, offsetof(runtime::Buffer, data))),
                                       b_.CreateMul(position, row_bytes));
    if (!get.form) return receive(slot(row, 1), get.results);
    llvm::Value* exists =
        b_.CreateICmpULT(position, read(b_.getInt64Ty(), field(table, offsetof(runtime::Buffer, rows))));
    llvm::Value* form = read(b_.getInt32Ty(), b_.CreateSelect(exists, row, table));
    values_.define(get.form, {b_.CreateSelect(exists, form, b_.getInt32(0))});
  }

  void emit(const ir::Reshape& reshape) {
    Parts array = values_.parts(reshape.source);
    Parts numbers = parts_of(reshape.from);
    numbers.append(array.begin() + kFirstStride, array.end());
    numbers.append(parts_of(reshape.to));
    const std::size_t rank = reshape.to.size();
    llvm::Value* slots = marshal(numbers, rank);
    values_.define(reshape.succeeded,
                   {succeeds("plait.reshape", {slots, b_.getInt64(reshape.from.size()), b_.getInt64(rank),
                                               b_.getInt64(size_of(reshape.source.dtype()))})});
    array.resize(kFirstStride);
    for (std::size_t axis = 0; axis < rank; ++axis) {
      array.push_back(read(b_.getInt64Ty(), slot(slots, numbers.size() + axis)));
    }
    values_.define(reshape.result, array);
  }

  void emit(const ir::Allocate& allocate) {
    ir::Pool& pool = allocate.result.pool();
    ir::Value bytes = pool.integer(size_of(allocate.result.dtype()));
    ir::Value too_many = pool.boolean(false);
    for (const ir::Value extent : allocate.shape) {
      too_many = too_many | apply(ir::Op::MultiplyOverflows, {bytes, extent});
      bytes = bytes * extent;
    }
    llvm::Value* size = values_.scalar(select(too_many, -1, bytes));
    llvm::Value* owner = values_.call("plait.allocate", b_.getPtrTy(),
                                      {the_call(), size, b_.getInt64(allocate.zeroed ? 1 : 0)});
    fail_unless(b_.CreateIsNotNull(owner), runtime::kOutOfMemory);
    Parts array{read(b_.getPtrTy(), field(owner, offsetof(runtime::Buffer, data))), owner};
    array.append(parts_of(dense_strides(pool, allocate.shape, allocate.order, allocate.result.dtype())));
    values_.define(allocate.result, array);
  }

  /// An array that stands for an absent case of a union has no owner.
  void emit(const ir::Count& count) {
    llvm::Value* owner = values_.parts(count.array)[kOwner];
    llvm::BasicBlock* after = new_block();
    const auto only_if = [&](llvm::Value* condition) {
      llvm::BasicBlock* then = new_block();
      b_.CreateCondBr(condition, then, after);
      b_.SetInsertPoint(then);
    };
    only_if(b_.CreateIsNotNull(owner));
    llvm::Value* references = b_.CreateAdd(read(b_.getInt64Ty(), owner), b_.getInt64(count.change));
    write(references, owner);
    if (count.change < 0) {
      only_if(b_.CreateIsNull(references));
      values_.call("plait.recycle", b_.getVoidTy(), {the_call(), owner});
    }
    b_.CreateBr(after);
    b_.SetInsertPoint(after);
  }

  void emit(const ir::Gemm& gemm) {
    Parts parts{b_.getInt64(static_cast<int>(blas_type(gemm.target.dtype())))};
    parts.append(parts_of({gemm.target, gemm.left, gemm.right, gemm.rows, gemm.columns, gemm.depth}));
    fail_unless(succeeds("plait.gemm", {marshal(parts)}), runtime::kOutOfMemory);
  }

  llvm::Value* address(ir::Value array, ir::Value offset) {
    return b_.CreatePtrAdd(values_.parts(array)[kData], values_.scalar(offset));
  }

  void emit(const ir::Load& load) {
    const ir::Type type = load.result->type;
    llvm::Value* place = address(load.array, load.offset);
    if (!is_complex(type.dtype)) {
      return values_.define(load.result, {read(values_.part_types(type)[0], place)});
    }
    llvm::Value* pairs = read(values_.part_types({.dtype = type.dtype, .lanes = 2 * type.lanes})[0], place);
    values_.define(load.result,
                   {values_.slice(pairs, 0, 2, type.lanes), values_.slice(pairs, 1, 2, type.lanes)});
  }

  void emit(const ir::Store& store) {
    const Parts parts = values_.parts(store.value, store.lanes);
    llvm::Value* place = address(store.array, store.offset);
    if (parts.size() == 2 && store.lanes > 1) {
      return write(b_.CreateShuffleVector(parts[0], parts[1], llvm::createInterleaveMask(store.lanes, 2)),
                   place);
    }
    for (std::size_t k = 0; k < parts.size(); ++k) {
      write(parts[k], b_.CreateConstGEP1_64(parts[k]->getType(), place, k));
    }
  }

  void emit(const ir::Launch& launch) {
    llvm::Value* speculated = b_.getInt64(0);
    for (std::size_t k = 0; k < launch.speculations.size(); ++k) {
      speculated =
          b_.CreateOr(b_.CreateShl(b_.CreateZExt(values_.scalar(launch.speculations[k]), b_.getInt64Ty()), k),
                      speculated);
    }
    const Parts arguments = parts_of(launch.arguments, /*data_only=*/true);
    llvm::Value* in = marshal(arguments, count_slots(launch.results));
    llvm::Value* out = slot(in, arguments.size());
    fail_unless(succeeds("plait.launch", {the_call(), b_.getInt64(launch.kernel), speculated, in, out,
                                          values_.scalar(launch.extent), values_.scalar(launch.work)}),
                runtime::kFault);
    receive(out, launch.results);
  }

  static void emit(const auto& /*statement*/) { internal_error("a statement is not in machine form"); }

  llvm::IRBuilder<> b_;
  ValueEmitter values_;
  Convention convention_;
  llvm::Function* function_;
  const Procedures& procedures_;
  llvm::AllocaInst* scratch_ = nullptr;
  std::map<ir::Label, Destination> labels_;
};

}  // namespace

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
