#include "shaders/emit/expansions.h"

#include "ir/arithmetic.h"

namespace plait::shaders {
namespace {

using namespace ir;

DType unsigned_like(DType dtype) { return *find_dtype('u', size_of(dtype)); }

/// Not by masking bits, of which lavapipe on LLVM 15 makes a wrong AVX-512 instruction.
Value copy_sign(Value magnitude, Value sign) {
  const Value size = apply(Op::Absolute, magnitude);
  return select(bitcast(sign, *find_dtype('i', size_of(sign.dtype()))) < 0, -size, size);
}

/// Without AVX-512, lavapipe's own roundings of a float64 are wrong, apart from the floor and the ceiling.
Value round_float64(Op op, Value a) {
  constexpr double kAllAreWhole = 0x1p52;
  const Value size = apply(Op::Absolute, a);
  const Value whole = op == Op::Truncate
                          ? apply(Op::Floor, size)
                          : select(size < kAllAreWhole, size + kAllAreWhole - kAllAreWhole, size);
  return copy_sign(whole, a);
}

/// Vulkan counts only in 32 bits.
Value count_bits(Value a) {
  const Value bits = cast(a, unsigned_like(a.dtype()));
  const auto in_word = [](Value word) { return apply(Op::CountBits, cast(word, DType::UInt32)); };
  return cast(size_of(a.dtype()) == 8 ? in_word(bits) + in_word(bits >> 32) : in_word(bits), a.dtype());
}

/// In unsigned arithmetic, of which the simplifier assumes nothing.
Value overflows(Op op, Value a, Value b) {
  const Value x = cast(a, DType::UInt64);
  const Value y = cast(b, DType::UInt64);
  const auto is_negative = [](Value bits) { return ne(bits >> 63, 0); };
  if (op == Op::AddOverflows) return is_negative((x ^ (x + y)) & (y ^ (x + y)));
  if (op == Op::SubtractOverflows) return is_negative((x ^ y) & (x ^ (x - y)));
  const auto magnitude = [&](Value bits) { return select(is_negative(bits), 0 - bits, bits); };
  const Value limit = cast(is_negative(x ^ y), DType::UInt64) + highest(DType::Int64);
  return ne(x, 0) & (magnitude(y) > limit / magnitude(x));
}

Value expand_for_bools(Op op, Value a, Value b) {
  switch (op) {
    case Op::Less: return ~a & b;
    case Op::Minimum: return a & b;
    case Op::Maximum: return a | b;
    default: return {};
  }
}

}  // namespace

Value expand(Value value) {
  if (value->operands.empty()) return {};
  const Value a = value[0];
  const Value b = value->operands.back();
  if (value.is(Op::Convert) && a.dtype() == DType::Bool) return select(a, like(value, 1), 0);
  if (a.dtype() == DType::Bool) return expand_for_bools(value->op, a, b);
  switch (value->op) {
    case Op::Minimum: return select(b < a, b, a);
    case Op::Maximum: return select(a < b, b, a);
    case Op::Remainder: return a->range.low < 0 || b->range.low < 0 ? a - a / b * b : Value();
    case Op::CopySign: return copy_sign(a, b);
    case Op::Truncate:
    case Op::RoundEven: return a.dtype() == DType::Float64 ? round_float64(value->op, a) : Value();
    case Op::CountBits: return a.dtype() == DType::UInt32 ? Value() : count_bits(a);
    case Op::AddOverflows:
    case Op::SubtractOverflows:
    case Op::MultiplyOverflows: return overflows(value->op, a, b);
    default: return {};
  }
}

}  // namespace plait::shaders
