#include "shaders/emit/values.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/arithmetic.h"
#include "shaders/emit/expansions.h"
#include "support/error.h"

namespace plait::shaders {
namespace {

using ir::DType;
using ir::Op;
using ir::Value;
using Code = spv::Op;

bool fits_narrow(Value value) {
  return value.dtype() == DType::Int64 && value->range.within(ir::Range::of(DType::Int32));
}

bool are_natural(Value value) {
  return std::ranges::all_of(value->operands, [](Value operand) { return operand->range.low >= 0; });
}

std::uint64_t bits_of_constant(Value constant) {
  if (constant.dtype() != DType::Float32) return constant->payload;
  return std::bit_cast<std::uint32_t>(static_cast<float>(*constant.real()));
}

}  // namespace

void ValueEmitter::define(Value value, Parts parts) {
  wide_[value] = std::move(parts);
  wide_trail_.push_back(value);
}

void ValueEmitter::define_narrow(Value value, Id low_bits) {
  born_narrow_.insert(value);
  narrow_[value] = low_bits;
}

void ValueEmitter::scoped(const std::function<void()>& body) {
  const std::size_t wide = wide_trail_.size();
  const std::size_t narrow = narrow_trail_.size();
  body();
  for (; wide_trail_.size() > wide; wide_trail_.pop_back()) wide_.erase(wide_trail_.back());
  for (; narrow_trail_.size() > narrow; narrow_trail_.pop_back()) narrow_.erase(narrow_trail_.back());
}

Parts ValueEmitter::parts(Value value) {
  if (!wide_.contains(value)) {
    const bool is_extended = born_narrow_.contains(value) || (fits_narrow(value) && has_narrow_form(value));
    define(value, is_extended ? Parts{resize(narrow(value), DType::Int32, DType::Int64)} : emit(value));
  }
  return wide_.at(value);
}

Id ValueEmitter::narrow(Value value) {
  if (!narrow_.contains(value)) {
    const Id id = value.is(Op::Constant)   ? as_.constant(DType::UInt32, value->payload)
                  : has_narrow_form(value) ? emit_narrow(value)
                                           : resize(scalar(value), DType::Int64, DType::Int32);
    narrow_[value] = id;
    narrow_trail_.push_back(value);
  }
  return narrow_.at(value);
}

/// Whether its low bits follow from those of its operands.
bool ValueEmitter::has_narrow_form(Value value) const {
  if (context_.is_imported(value)) return true;
  switch (value->op) {
    case Op::Add:
    case Op::Subtract:
    case Op::Multiply:
    case Op::Negate:
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::Not:
    case Op::Select:
    case Op::Minimum:
    case Op::Maximum: return true;
    case Op::Divide:
    case Op::Remainder: return are_natural(value) && fits_narrow(value[0]) && fits_narrow(value[1]);
    case Op::ShiftRight: return fits_narrow(value[0]) && value[1]->range.within({0, 31});
    case Op::Convert: return !is_float(value[0].dtype()) && size_of(value[0].dtype()) <= 4;
    default: return false;
  }
}

Id ValueEmitter::emit_narrow(Value value) {
  if (context_.is_imported(value)) return context_.import(value, DType::UInt32);
  if (const Value simpler = expand(value)) return narrow(simpler);
  if (value.is(Op::Convert)) return resize(scalar(value[0]), value[0].dtype(), DType::Int32);
  if (value.is(Op::Select)) {
    return as_.op(Code::OpSelect, as_.type(DType::Int32),
                  {scalar(value[0]), narrow(value[1]), narrow(value[2])});
  }
  const Id a = narrow(value[0]);
  return integer_op(value->op, DType::Int32, !are_natural(value), a, narrow(value->operands.back()));
}

/// The host widens what is less than a word.
Id ValueEmitter::emit_import(Value value) {
  const DType dtype = value.dtype();
  if (size_of(dtype) >= 4) return context_.import(value, dtype);
  const Id word = context_.import(cast(value, DType::UInt32), DType::UInt32);
  if (dtype != DType::Bool) return resize(word, DType::UInt32, dtype);
  return as_.op(Code::OpINotEqual, as_.type(dtype), {word, as_.uint32(0)});
}

Parts ValueEmitter::emit(Value value) {
  const DType dtype = value.dtype();
  if (context_.is_imported(value)) {
    return is_complex(dtype) ? Parts{scalar(real(value)), scalar(imag(value))} : Parts{emit_import(value)};
  }
  if (const Value simpler = expand(value)) return parts(simpler);
  switch (value->op) {
    case Op::Constant:
      // Drivers fold `x + 0.0` and `x * 0.0`, whatever they have been asked to keep.
      if (is_float(dtype) && value->payload == 0)
        return {as_.op(Code::OpConvertUToF, as_.type(dtype), {context_.hidden_zero()})};
      return {as_.constant(dtype, bits_of_constant(value))};
    case Op::Undefined: return Parts(is_complex(dtype) ? 2 : 1, as_.constant(real_of(dtype), 0));
    case Op::Select: {
      const Id condition = scalar(value[0]);
      const Parts otherwise = parts(value[2]);
      Parts result = parts(value[1]);
      for (std::size_t k = 0; k < result.size(); ++k) {
        result[k] = as_.op(Code::OpSelect, as_.type(real_of(dtype)), {condition, result[k], otherwise[k]});
      }
      return result;
    }
    case Op::Convert: return {convert(value[0], dtype)};
    case Op::Bitcast:
      if (is_float(dtype) == is_float(value[0].dtype())) return parts(value[0]);
      return {as_.op(Code::OpBitcast, as_.type(dtype), {scalar(value[0])})};
    case Op::Complex: return {scalar(value[0]), scalar(value[1])};
    case Op::Part: return {parts(value[0])[value->payload]};
    case Op::Speculate: return parts(value[0]);
    case Op::Call: {
      Parts arguments;
      for (const Value operand : value->operands)
        std::ranges::copy(parts(operand), std::back_inserter(arguments));
      return context_.call(static_cast<ir::MathFunction>(value->payload), dtype, arguments);
    }
    default: break;
  }
  expect(value->op >= Op::Add && value->op <= Op::LessEqual, cat("no SPIR-V for ", info(value->op).name));
  const Value a = value[0];
  const Value b = value->operands.back();
  if (is_float(a.dtype())) return {float_op(value)};
  if (a.dtype() == DType::Bool) return {bool_op(value)};
  if (dtype == DType::Bool && fits_narrow(a) && fits_narrow(b)) {
    const Id first = narrow(a);
    return {integer_op(value->op, DType::Int32, true, first, narrow(b))};
  }
  const Id first = scalar(a);
  return {integer_op(value->op, a.dtype(), is_signed(a.dtype()) && !are_natural(value), first, scalar(b))};
}

Id ValueEmitter::float_op(Value value) {
  const Id type = as_.type(value.dtype());
  const auto operands = [&](const ir::Values& values) {
    Words ids;
    for (const Value operand : values) ids.push_back(scalar(operand));
    return ids;
  };
  const auto standard = [&](GLSLstd450 instruction) {
    return as_.extended(instruction, type, operands(value->operands));
  };
  const auto plain = [&](Code code) { return as_.op(code, type, operands(value->operands)); };
  // Without the decoration a driver may also reorder sums, so even fast mathematics keeps it.
  const auto exact = [&](Code code) {
    const Id id = plain(code);
    as_.decorate(id, spirv::Kind::NoContraction);
    return id;
  };
  switch (value->op) {
    case Op::Add:
      for (std::size_t side = 0; context_.fast_math && side < 2; ++side) {
        if (!value[side].is(Op::Multiply) || context_.is_imported(value[side])) continue;
        return as_.extended(GLSLstd450Fma, type, operands({value[side][0], value[side][1], value[1 - side]}));
      }
      return exact(Code::OpFAdd);
    case Op::Subtract: return exact(Code::OpFSub);
    case Op::Multiply: return exact(Code::OpFMul);
    case Op::Divide: return exact(Code::OpFDiv);
    case Op::Negate: return exact(Code::OpFNegate);
    case Op::Absolute: return standard(GLSLstd450FAbs);
    case Op::SquareRoot: {
      // Vulkan leaves the root of a negative number undefined.
      const Id root = standard(GLSLstd450Sqrt);
      return as_.op(Code::OpSelect, type, {scalar(value[0] < 0), scalar(like(value, std::nan(""))), root});
    }
    case Op::Floor: return standard(GLSLstd450Floor);
    case Op::Ceil: return standard(GLSLstd450Ceil);
    case Op::Truncate: return standard(GLSLstd450Trunc);
    case Op::RoundEven: return standard(GLSLstd450RoundEven);
    case Op::Equal: return plain(Code::OpFOrdEqual);
    case Op::Less: return plain(Code::OpFOrdLessThan);
    case Op::LessEqual: return plain(Code::OpFOrdLessThanEqual);
    default: internal_error(cat(info(value->op).name, " of floats"));
  }
}

Id ValueEmitter::bool_op(Value value) {
  const auto logical = [&](Code code) {
    Words operands;
    for (const Value operand : value->operands) operands.push_back(scalar(operand));
    return as_.op(code, as_.type(DType::Bool), operands);
  };
  switch (value->op) {
    case Op::And: return logical(Code::OpLogicalAnd);
    case Op::Or: return logical(Code::OpLogicalOr);
    case Op::Xor: return logical(Code::OpLogicalNotEqual);
    case Op::Equal: return logical(Code::OpLogicalEqual);
    case Op::Not: return logical(Code::OpLogicalNot);
    default: internal_error(cat(info(value->op).name, " of bools"));
  }
}

Id ValueEmitter::integer_op(Op op, DType dtype, bool has_sign, Id a, Id b) {
  const Id type = as_.type(dtype);
  const auto binary = [&](Code code, Id second) { return as_.op(code, type, {a, second}); };
  const auto test = [&](Code code, Id x, Id y) { return as_.op(code, as_.type(DType::Bool), {x, y}); };
  const auto count = [&] {
    return as_.op(Code::OpBitwiseAnd, type, {b, as_.constant(dtype, bits_of(dtype) - 1)});
  };
  const auto is = [&](std::int64_t number) { return test(Code::OpIEqual, b, as_.constant(dtype, number)); };
  const auto unless = [&](Id trouble, Id divisor) {
    return as_.op(Code::OpSelect, type, {trouble, as_.constant(dtype, 1), divisor});
  };
  switch (op) {
    case Op::Add: return binary(Code::OpIAdd, b);
    case Op::Subtract: return binary(Code::OpISub, b);
    case Op::Multiply: return binary(Code::OpIMul, b);
    case Op::Divide: {
      // A divisor of zero is undefined behaviour, as is the lowest value over -1.
      if (!has_sign) return binary(Code::OpUDiv, unless(is(0), b));
      const Id negates = is(-1);
      const Id quotient = binary(Code::OpSDiv, unless(negates, unless(is(0), b)));
      return as_.op(Code::OpSelect, type, {negates, as_.op(Code::OpSNegate, type, {a}), quotient});
    }
    case Op::Remainder: return binary(Code::OpUMod, unless(is(0), b));
    case Op::Negate: return as_.op(Code::OpSNegate, type, {a});
    case Op::And: return binary(Code::OpBitwiseAnd, b);
    case Op::Or: return binary(Code::OpBitwiseOr, b);
    case Op::Xor: return binary(Code::OpBitwiseXor, b);
    case Op::Not: return as_.op(Code::OpNot, type, {a});
    case Op::ShiftLeft: return binary(Code::OpShiftLeftLogical, count());
    case Op::ShiftRight:
      return binary(has_sign ? Code::OpShiftRightArithmetic : Code::OpShiftRightLogical, count());
    case Op::CountBits: return as_.op(Code::OpBitCount, type, {a});
    case Op::Equal: return test(Code::OpIEqual, a, b);
    case Op::Less: return test(has_sign ? Code::OpSLessThan : Code::OpULessThan, a, b);
    default: internal_error(cat(info(op).name, " of integers"));
  }
}

Id ValueEmitter::resize(Id integer, DType from, DType to) {
  if (size_of(from) == size_of(to)) return integer;
  return as_.op(is_signed(from) ? Code::OpSConvert : Code::OpUConvert, as_.type(to), {integer});
}

Id ValueEmitter::convert(Value operand, DType to) {
  const bool is_narrow =
      fits_narrow(operand) || (operand.dtype() == DType::Int64 && is_integer(to) && size_of(to) <= 4);
  const DType from = is_narrow ? DType::Int32 : operand.dtype();
  const Id a = is_narrow ? narrow(operand) : scalar(operand);
  if (!is_float(from)) {
    if (!is_float(to)) return resize(a, from, to);
    return as_.op(is_signed(from) ? Code::OpConvertSToF : Code::OpConvertUToF, as_.type(to), {a});
  }
  if (is_float(to)) return as_.op(Code::OpFConvert, as_.type(to), {a});
  const Id fits = scalar(apply(Op::Absolute, operand) < std::ldexp(1.0, bits_of(to) - 1));
  const Id least = as_.constant(to, static_cast<std::uint64_t>(lowest(to)));
  return as_.op(Code::OpSelect, as_.type(to), {fits, as_.op(Code::OpConvertFToS, as_.type(to), {a}), least});
}

}  // namespace plait::shaders
