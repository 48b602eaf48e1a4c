// The anatomy of a float32 or float64 expression, so that a routine is written once for both.
//
// A device is trusted to round `+`, `-` and `*` correctly and never to fuse them. Its division and square
// root may be a few ULP off, and it may flush subnormals.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <span>

#include "ir/arithmetic.h"

namespace plait::shaders::mathematics {

using ir::DType;
using ir::Op;
using ir::Value;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

struct Format {
  int digits;  ///< Of the mantissa, with its leading one.
  int bias;    ///< Of the exponent, and so the greatest exponent.
  DType word;  ///< The signed integer of the same width.
};

inline bool is_single(Value x) { return x.dtype() == DType::Float32; }
inline Format format_of(Value x) {
  return is_single(x) ? Format{24, 127, DType::Int32} : Format{53, 1023, DType::Int64};
}

/// A real number, as a float64 and what that leaves out.
struct Constant {
  double high, low;
};

/// Numbers that differ with the precision.
template <class T>
struct Table {
  std::initializer_list<T> float32, float64;

  [[nodiscard]] std::span<const T> row_for(Value x) const { return is_single(x) ? float32 : float64; }
};

inline Value absolute(Value x) { return apply(Op::Absolute, x); }
inline Value nearest_whole(Value x) { return apply(Op::RoundEven, x); }
inline Value copy_sign(Value size, Value sign) { return apply(Op::CopySign, {size, sign}); }
inline Value bits(Value x) { return bitcast(x, format_of(x).word); }
inline Value has_sign_bit(Value x) { return bits(x) < 0; }
inline Value is_whole(Value x) { return eq(nearest_whole(x), x); }
inline Value is_finite(Value x) { return absolute(x) < kInfinity; }
inline Value is_infinite(Value x) { return eq(absolute(x), kInfinity); }
/// Lets a NaN through.
inline Value at_most(Value x, double limit) { return select(x > limit, limit, x); }
inline Value at_least(Value x, double limit) { return select(x < limit, limit, x); }

/// The exponent of an infinity, and negated that of a zero: so far out that products and roots stay outside
/// the range of floats, and need no special cases.
inline constexpr int kInfiniteExponent = 1 << 16;

struct Decomposed {
  Value mantissa;  ///< With the number's sign and a size in [1, 2), or NaN.
  Value exponent;  ///< An int32, as every exponent is.
};

/// Exact for subnormals, even where arithmetic flushes them.
Decomposed decompose(Value x);

/// In the dtype of `model`, for an exponent up to the bias. Zero below the normal numbers.
Value power_of_two(Value model, Value exponent);

/// `x * 2^exponent`, for any exponent and an `x` that is not itself near the ends of the range.
Value scale(Value x, Value exponent);

Value polynomial(Value x, const Table<double>& coefficients);

/// Whether `x * x` is lost beside one.
Value is_tiny(Value x);

/// An odd function with a slope of one at zero, given its value at `|x|`. That value is not used for a tiny
/// `x`, where the low parts of a computation underflow.
inline Value odd_function(Value x, Value at_size) { return select(is_tiny(x), x, copy_sign(at_size, x)); }

}  // namespace plait::shaders::mathematics
