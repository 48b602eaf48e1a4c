#include "cpu/values.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

#include <cmath>

#include "ir/ranges.h"
#include "support/error.h"

namespace plait::cpu {

using ir::DType;
using ir::Op;
namespace intrinsic = llvm::Intrinsic;

void ValueEmitter::define(ir::Value value, Parts parts) {
  emitted_[value] = std::move(parts);
  trail_.push_back(value);
}

void ValueEmitter::forget_since(std::size_t mark) {
  for (; trail_.size() > mark; trail_.pop_back()) emitted_.erase(trail_.back());
}

Parts ValueEmitter::parts(ir::Value value) {
  if (!emitted_.contains(value)) define(value, emit(value));
  return emitted_.at(value);
}

Parts ValueEmitter::parts(ir::Value value, int lanes) {
  Parts result = parts(value);
  if (lanes == value->type.lanes) return result;
  for (llvm::Value*& part : result) part = b_.CreateVectorSplat(lanes, part);
  return result;
}

llvm::Type* ValueEmitter::lanes_of(llvm::Type* element, int lanes) {
  return lanes == 1 ? element : llvm::FixedVectorType::get(element, lanes);
}

llvm::SmallVector<llvm::Type*, 2> ValueEmitter::part_types(ir::Type type) {
  if (type.is_array()) {
    llvm::SmallVector<llvm::Type*, 2> types{b_.getPtrTy(), b_.getPtrTy()};
    types.append(type.rank, b_.getInt64Ty());
    return types;
  }
  const DType part = real_of(type.dtype);
  llvm::Type* element = b_.getIntNTy(part == DType::Bool ? 1 : bits_of(part));
  if (is_float(part)) element = part == DType::Float32 ? b_.getFloatTy() : b_.getDoubleTy();
  return llvm::SmallVector<llvm::Type*, 2>(is_complex(type.dtype) ? 2 : 1, lanes_of(element, type.lanes));
}

llvm::Value* ValueEmitter::call(const std::string& name, llvm::Type* result,
                                llvm::ArrayRef<llvm::Value*> arguments, bool pure) {
  llvm::SmallVector<llvm::Type*> types;
  for (llvm::Value* argument : arguments) types.push_back(argument->getType());
  auto callee = b_.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, llvm::FunctionType::get(result, types, false));
  auto* routine = llvm::cast<llvm::Function>(callee.getCallee());
  routine->setDoesNotThrow();
  if (pure) {
    routine->setDoesNotAccessMemory();
    routine->setWillReturn();
    routine->setSpeculatable();
  }
  return b_.CreateCall(callee, arguments);
}

llvm::Value* ValueEmitter::slice(llvm::Value* vector, int first, int step, int lanes) {
  if (lanes == 1) return b_.CreateExtractElement(vector, first);
  llvm::SmallVector<int> mask;
  for (int lane = 0; lane < lanes; ++lane) mask.push_back(first + lane * step);
  return b_.CreateShuffleVector(vector, mask);
}

Parts ValueEmitter::pack(ir::Type type, const std::function<Parts(int lane)>& lane) {
  if (type.lanes == 1) return lane(0);
  Parts vectors;
  for (llvm::Type* part : part_types(type)) vectors.push_back(llvm::PoisonValue::get(part));
  for (int k = 0; k < type.lanes; ++k) {
    const Parts scalars = lane(k);
    for (std::size_t part = 0; part < vectors.size(); ++part) {
      vectors[part] = b_.CreateInsertElement(vectors[part], scalars[part], k);
    }
  }
  return vectors;
}

Parts ValueEmitter::emit(ir::Value value) {
  const ir::Type type = value->type;
  const auto operand = [&](std::size_t k) { return parts(value[k], type.lanes); };
  Parts result;
  switch (value->op) {
    case Op::Constant:
      if (const auto number = value.real()) return {llvm::ConstantFP::get(part_types(type)[0], *number)};
      return {b_.CreateTrunc(b_.getInt64(value->payload), part_types(type)[0])};
    case Op::Undefined:
      for (llvm::Type* part : part_types(type)) result.push_back(llvm::Constant::getNullValue(part));
      return result;
    case Op::Select: {
      llvm::Value* condition = scalar(value[0]);
      const Parts otherwise = operand(2);
      result = operand(1);
      for (std::size_t k = 0; k < result.size(); ++k) {
        result[k] = b_.CreateSelect(condition, result[k], otherwise[k]);
      }
      return result;
    }
    case Op::Convert: return {convert(scalar(value[0]), value[0].dtype(), type)};
    case Op::Bitcast: return {b_.CreateBitCast(scalar(value[0]), part_types(type)[0])};
    case Op::Complex: return {operand(0)[0], operand(1)[0]};
    case Op::Part: return {parts(value[0])[value->payload]};
    case Op::Speculate: return parts(value[0]);
    case Op::Call: return call_math(value);
    case Op::Strided: {
      const Parts base = parts(value[0]);
      result = {b_.CreatePtrAdd(base[kData], scalar(value[1])), base[kOwner]};
      for (int axis = 0; axis < type.rank; ++axis) result.push_back(scalar(value[2 + axis]));
      return result;
    }
    case Op::Stride: return {parts(value[0])[kFirstStride + value->payload]};
    case Op::SameOwner: return {b_.CreateICmpEQ(parts(value[0])[kOwner], parts(value[1])[kOwner])};
    case Op::Lanes: return pack(type, [&](int lane) { return Parts{b_.getInt64(lane)}; });
    case Op::Pack:
      if (value[0]->type.lanes == 1) return pack(type, [&](int lane) { return parts(value[lane]); });
      for (const ir::Value vector : value->operands) result.push_back(scalar(vector));
      return {b_.CreateShuffleVector(llvm::concatenateVectors(b_, result),
                                     llvm::createInterleaveMask(value[0]->type.lanes, result.size()))};
    case Op::AnyLane: return {b_.CreateOrReduce(scalar(value[0]))};
    case Op::Slice:
      result = parts(value[0]);
      for (llvm::Value*& part : result) {
        part =
            slice(part, static_cast<int>(value[1]->payload), static_cast<int>(value[2]->payload), type.lanes);
      }
      return result;
    default: break;
  }
  expect(value->op >= Op::Add && value->op <= Op::MultiplyOverflows,
         cat("no machine code for ", info(value->op).name));
  llvm::Value* a = operand(0)[0];
  llvm::Value* b = value->operands.size() > 1 ? operand(1)[0] : nullptr;
  return {is_float(value[0].dtype()) ? float_op(value, a, b) : integer_op(value, a, b)};
}

llvm::Value* ValueEmitter::float_op(ir::Value value, llvm::Value* a, llvm::Value* b) {
  switch (value->op) {
    case Op::Add: return b_.CreateFAdd(a, b);
    case Op::Subtract: return b_.CreateFSub(a, b);
    case Op::Multiply: return b_.CreateFMul(a, b);
    case Op::Divide: return b_.CreateFDiv(a, b);
    case Op::Negate: return b_.CreateFNeg(a);
    case Op::Absolute: return b_.CreateUnaryIntrinsic(intrinsic::fabs, a);
    case Op::SquareRoot: return b_.CreateUnaryIntrinsic(intrinsic::sqrt, a);
    case Op::Floor: return b_.CreateUnaryIntrinsic(intrinsic::floor, a);
    case Op::Ceil: return b_.CreateUnaryIntrinsic(intrinsic::ceil, a);
    case Op::Truncate: return b_.CreateUnaryIntrinsic(intrinsic::trunc, a);
    case Op::RoundEven: return b_.CreateUnaryIntrinsic(intrinsic::rint, a);
    case Op::CopySign: return b_.CreateBinaryIntrinsic(intrinsic::copysign, a, b);
    case Op::Equal: return b_.CreateFCmpOEQ(a, b);
    case Op::Less: return b_.CreateFCmpOLT(a, b);
    case Op::LessEqual: return b_.CreateFCmpOLE(a, b);
    default: internal_error(cat(info(value->op).name, " of floats"));
  }
}

llvm::Value* ValueEmitter::integer_op(ir::Value value, llvm::Value* a, llvm::Value* b) {
  const DType dtype = value[0].dtype();
  const bool has_sign = is_signed(dtype);
  const auto cannot_wrap = [&] {
    return has_sign && exact_range(value->op, value[0]->range, value[1]->range).within(ir::Range::of(dtype));
  };
  const auto count = [&] { return b_.CreateAnd(b, bits_of(dtype) - 1); };
  const auto overflows = [&](intrinsic::ID id) {
    return b_.CreateExtractValue(b_.CreateBinaryIntrinsic(id, a, b), 1);
  };
  switch (value->op) {
    case Op::Add: return b_.CreateAdd(a, b, "", false, cannot_wrap());
    case Op::Subtract: return b_.CreateSub(a, b, "", false, cannot_wrap());
    case Op::Multiply: return b_.CreateMul(a, b, "", false, cannot_wrap());
    case Op::Divide:
    case Op::Remainder: return divide(value, a, b);
    case Op::Negate: return b_.CreateNeg(a);
    case Op::Minimum: return b_.CreateBinaryIntrinsic(has_sign ? intrinsic::smin : intrinsic::umin, a, b);
    case Op::Maximum: return b_.CreateBinaryIntrinsic(has_sign ? intrinsic::smax : intrinsic::umax, a, b);
    case Op::And: return b_.CreateAnd(a, b);
    case Op::Or: return b_.CreateOr(a, b);
    case Op::Xor: return b_.CreateXor(a, b);
    case Op::Not: return b_.CreateNot(a);
    case Op::ShiftLeft: return b_.CreateShl(a, count());
    case Op::ShiftRight: return has_sign ? b_.CreateAShr(a, count()) : b_.CreateLShr(a, count());
    case Op::CountBits: return b_.CreateUnaryIntrinsic(intrinsic::ctpop, a);
    case Op::Equal: return b_.CreateICmpEQ(a, b);
    case Op::Less: return has_sign ? b_.CreateICmpSLT(a, b) : b_.CreateICmpULT(a, b);
    case Op::AddOverflows: return overflows(intrinsic::sadd_with_overflow);
    case Op::SubtractOverflows: return overflows(intrinsic::ssub_with_overflow);
    case Op::MultiplyOverflows: return overflows(intrinsic::smul_with_overflow);
    default: internal_error(cat(info(value->op).name, " of integers"));
  }
}

/// The processor traps on a divisor of zero, and on the lowest value over -1.
llvm::Value* ValueEmitter::divide(ir::Value value, llvm::Value* a, llvm::Value* b) {
  const bool quotient = value.is(Op::Divide);
  llvm::Value* one = llvm::ConstantInt::get(b->getType(), 1);
  llvm::Value* divisor = b_.CreateSelect(b_.CreateIsNull(b), one, b);
  const bool natural = value[0]->range.low >= 0 && value[1]->range.low >= 0;
  if (natural) return quotient ? b_.CreateUDiv(a, divisor) : b_.CreateURem(a, divisor);
  llvm::Value* negates = b_.CreateICmpEQ(b, llvm::Constant::getAllOnesValue(b->getType()));
  divisor = b_.CreateSelect(negates, one, divisor);
  return quotient ? b_.CreateSelect(negates, b_.CreateNeg(a), b_.CreateSDiv(a, divisor))
                  : b_.CreateSRem(a, divisor);
}

llvm::Value* ValueEmitter::convert(llvm::Value* a, DType from, ir::Type to) {
  llvm::Type* type = part_types(to)[0];
  if (!is_float(from)) {
    if (!is_float(to.dtype)) return b_.CreateIntCast(a, type, is_signed(from));
    return is_signed(from) ? b_.CreateSIToFP(a, type) : b_.CreateUIToFP(a, type);
  }
  if (is_float(to.dtype)) return b_.CreateFPCast(a, type);
  const int bits = bits_of(to.dtype);
  llvm::Value* limit = llvm::ConstantFP::get(a->getType(), std::ldexp(1.0, bits - 1));
  llvm::Value* fits = b_.CreateFCmpOLT(b_.CreateUnaryIntrinsic(intrinsic::fabs, a), limit);
  return b_.CreateSelect(fits, b_.CreateFPToSI(a, type),
                         llvm::ConstantInt::get(type, llvm::APInt::getSignedMinValue(bits)));
}

}  // namespace plait::cpu
