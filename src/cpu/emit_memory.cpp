// The statements that make, read and write tables and arrays.
#include <llvm/Analysis/VectorUtils.h>

#include <bit>

#include "cpu/emitter.h"
#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "loops/save_overwritten.h"
#include "runtime/blas.h"
#include "runtime/call.h"
#include "runtime/tables.h"

namespace plait::cpu {
namespace {

using ir::DType;

runtime::BlasType blas_type(DType dtype) {
  using enum runtime::BlasType;
  if (is_float(dtype)) return dtype == DType::Float32 ? Float32 : Float64;
  return dtype == DType::Complex64 ? Complex64 : Complex128;
}

}  // namespace

void Emitter::emit(const ir::NewIdentity& identity) {
  llvm::Value* next = read(b_.getInt64Ty(), the_call());
  write(b_.CreateAdd(next, b_.getInt64(1)), the_call());
  values_.define(identity.result, {next});
}

void Emitter::emit(const ir::NewTable& table) {
  llvm::Value* owner = values_.call("plait.new_table", b_.getPtrTy(), {the_call()});
  fail_unless(b_.CreateIsNotNull(owner), runtime::kOutOfMemory);
  // Its data moves as it grows, and so is always found through the owner.
  values_.define(table.result, {owner, owner});
}

void Emitter::emit(const ir::PutRow& put) {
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

void Emitter::emit(const ir::MoveRow& move) {
  values_.call("plait.move_row", b_.getVoidTy(),
               {values_.parts(move.table)[kOwner], values_.scalar(move.from), values_.scalar(move.to)});
}

void Emitter::emit(const ir::GetRow& get) {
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

void Emitter::emit(const ir::Reshape& reshape) {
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

void Emitter::emit(const ir::Allocate& allocate) {
  const ir::Value result = allocate.result;
  Parts array = frame_arrays_.contains(result) ? allocate_in_frame(frame_arrays_.at(result))
                                               : allocate_on_heap(allocate);
  array.append(parts_of(dense_strides(result.pool(), allocate.shape, allocate.order, result.dtype())));
  values_.define(result, array);
}

/// The array is its own owner, which is only ever compared with others.
Parts Emitter::allocate_in_frame(std::int64_t bytes) {
  llvm::AllocaInst* data =
      llvm::IRBuilder<>(scratch_).CreateAlloca(llvm::ArrayType::get(b_.getInt8Ty(), bytes));
  data->setAlignment(llvm::Align(alignof(std::max_align_t)));
  // Also where the contents are unspecified: LLVM may take a branch on memory that was never written for a
  // licence to do anything. Zeros that are overwritten cost nothing in registers.
  b_.CreateMemSet(data, b_.getInt8(0), bytes, data->getAlign());
  return {data, data};
}

Parts Emitter::allocate_on_heap(const ir::Allocate& allocate) {
  ir::Pool& pool = allocate.result.pool();
  ir::Value bytes = pool.integer(size_of(allocate.result.dtype()));
  ir::Value too_many = pool.boolean(false);
  for (const ir::Value extent : allocate.shape) {
    too_many = too_many | apply(ir::Op::MultiplyOverflows, {bytes, extent});
    bytes = bytes * extent;
  }
  llvm::Value* size = values_.scalar(select(too_many, -1, bytes));
  llvm::Value* owner =
      values_.call("plait.allocate", b_.getPtrTy(), {the_call(), size, b_.getInt64(allocate.zeroed ? 1 : 0)});
  fail_unless(b_.CreateIsNotNull(owner), runtime::kOutOfMemory);
  return {read(b_.getPtrTy(), field(owner, offsetof(runtime::Buffer, data))), owner};
}

/// An array that stands for an absent case of a union has no owner.
void Emitter::emit(const ir::Count& count) {
  if (frame_arrays_.contains(count.array)) return;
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

void Emitter::emit(const ir::Gemm& gemm) {
  Parts parts{b_.getInt64(static_cast<int>(blas_type(gemm.target.dtype())))};
  parts.append(parts_of({gemm.target, gemm.left, gemm.right, gemm.rows, gemm.columns, gemm.depth}));
  fail_unless(succeeds("plait.gemm", {the_call(), marshal(parts)}), runtime::kOutOfMemory);
}

llvm::Value* Emitter::address(ir::Value array, ir::Value offset) {
  return b_.CreatePtrAdd(values_.parts(array)[kData], values_.scalar(offset));
}

void Emitter::emit(const ir::Load& load) {
  const ir::Type type = load.result->type;
  llvm::Value* place = address(load.array, load.offset);
  if (!is_complex(type.dtype)) {
    return values_.define(load.result, {read(values_.part_types(type)[0], place)});
  }
  llvm::Value* pairs = read(values_.part_types({.dtype = type.dtype, .lanes = 2 * type.lanes})[0], place);
  values_.define(load.result,
                 {values_.slice(pairs, 0, 2, type.lanes), values_.slice(pairs, 1, 2, type.lanes)});
}

void Emitter::emit(const ir::Store& store) {
  const Parts parts = values_.parts(store.value, store.lanes);
  llvm::Value* place = address(store.array, store.offset);
  if (parts.size() == 2 && store.lanes > 1) {
    return write(b_.CreateShuffleVector(parts[0], parts[1], llvm::createInterleaveMask(store.lanes, 2)),
                 place);
  }
  for (std::size_t k = 0; k < parts.size(); ++k) {
    write(parts[k], b_.CreateConstGEP1_64(parts[k]->getType(), place, k));
  }
  // Else LLVM makes a masked store of `x[j] = c ? y : x[j]`, which AMD's processors are very slow at.
  if (store.lanes > 1 && store.value.is(ir::Op::Select)) {
    llvm::cast<llvm::StoreInst>(b_.GetInsertBlock()->back()).setVolatile(true);
  }
}

/// Once an array is saved whole, all that a write to it pays is the test of its loan.
void Emitter::emit_save(const ir::CallOut& save) {
  const ir::Value array = save.arguments.front();
  llvm::Value* owner = values_.parts(root_of(array))[kOwner];
  const auto has_loan = [&] {
    return b_.CreateIsNotNull(read(b_.getPtrTy(), field(owner, offsetof(runtime::Buffer, loan))));
  };
  const auto call_routine = [&] {
    if (save.routine == loops::kSaveOwner) return succeeds("plait.save_owner", {the_call(), owner});
    const Parts view = values_.parts(array);
    Parts axes;
    for (int axis = 0; axis < array->type.rank; ++axis) {
      axes.append({values_.scalar(save.arguments[1 + axis]), view[kFirstStride + axis]});
    }
    return succeeds("plait.save_view", {the_call(), owner, view[kData], b_.getInt64(size_of(array.dtype())),
                                        marshal(axes), b_.getInt64(array->type.rank)});
  };
  llvm::BasicBlock* after = new_block();
  unless(b_.CreateNot(has_loan()), [&] {
    fail_unless(call_routine(), runtime::kCannotSave);
    b_.CreateBr(after);
  });
  b_.CreateBr(after);
  b_.SetInsertPoint(after);
  values_.define(save.results.front(), {has_loan()});
}

}  // namespace plait::cpu
