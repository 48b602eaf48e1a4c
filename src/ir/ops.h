// The operations that expressions are made of.
//
// Every operation is pure and total: it has some result for any operands and never traps, so it may be
// evaluated anywhere that its operands exist. What can fail is a `Check` statement beside it.
#pragma once

#include <cstdint>
#include <string_view>

namespace plait::ir {

enum class Op : std::uint8_t {
  // Leaves. The payload is the bits of a constant, or a number that tells one leaf from another.
  Constant,
  Undefined,  ///< Stands where a value is needed but never looked at.
  Variable,   ///< A parameter, or what a statement defines.
  Counter,    ///< (trips): counts the iterations of a `Loop` from zero.
  Index,      ///< (extent): takes every value in [0, extent) in an array statement or a `Reduce`.
  Axis,       ///< In the subscripts of a `View`, the view's own subscript number `payload`.

  // Arithmetic on real operands of one dtype. Integers wrap; floats follow IEEE 754.
  Add,
  Subtract,
  Multiply,
  Divide,     ///< Integers truncate, and give an unspecified value for a zero divisor.
  Remainder,  ///< Integers only; has the dividend's sign.
  Negate,
  Minimum,   ///< Integers only.
  Maximum,   ///< Integers only.
  Absolute,  ///< Floats only, as are the next six.
  SquareRoot,
  Floor,
  Ceil,
  Truncate,
  RoundEven,
  CopySign,
  And,  ///< Bitwise on integers and logical on bools, as are the next three.
  Or,
  Xor,
  Not,
  ShiftLeft,   ///< The count is taken modulo the width.
  ShiftRight,  ///< Arithmetic for signed types.
  CountBits,
  Equal,
  Less,
  LessEqual,     ///< Floats only: for integers it is `Not(Less)`.
  AddOverflows,  ///< On int64, as are the next two.
  SubtractOverflows,
  MultiplyOverflows,
  Select,     ///< (condition, if true, if false)
  Convert,    ///< Between real dtypes. A float goes to int32 or int64 only: the lowest value if out of range.
  Bitcast,    ///< Between real dtypes of one size.
  Complex,    ///< (real, imaginary)
  Part,       ///< The real (payload 0) or imaginary (1) part of a complex number, or a view of an array's.
  Call,       ///< The `MathFunction` in the payload.
  Speculate,  ///< (condition): itself. A kernel is compiled for the value that it has at launch.
  Stretch,    ///< (subscript, extent, broadcast extent): the subscript if the extents are equal, else 0.

  // Arrays. An array value is memory with strides; its extents are separate values.
  View,       ///< (array, subscripts...), the subscripts being linear in `Axis` leaves.
  Strided,    ///< (array, byte offset, strides...): the same memory, read with any dtype and strides.
  Stride,     ///< (array): in bytes, along axis `payload`.
  SameOwner,  ///< (array, array): whether they are parts of one allocation or one input.

  // Reads of memory, as it is when the statement that holds them runs. They are always within bounds.
  Element,  ///< (array, subscripts...)
  Fetch,    ///< (array, byte offset): an `Element` once strides are spelled out.
  Reduce,   ///< (value, position, indices...): the `Reduction` in the payload, over the indices.

  // Vectors. An operation on operands with different lane counts repeats the scalar ones.
  Lanes,    ///< 0, 1, 2...
  AnyLane,  ///< Whether a vector of bools has a true lane.
  Pack,     ///< (one scalar a lane...), or vectors, from which it takes a lane each in turn.
  Slice,    ///< (vector, first lane, step): as many lanes as the result has.
};

struct OpInfo {
  Op op;
  std::string_view name;
  int cost = 1;  ///< Roughly the cycles for one vector: what fusion and threading weigh.
  bool commutes = false;
};

const OpInfo& info(Op op);

/// Routines that `Op::Call` names. All take and return one dtype.
enum class MathFunction : std::uint8_t {
  Exp,
  Exp2,
  Expm1,
  Log,
  Log2,
  Log10,
  Log1p,
  Pow,
  Cbrt,
  Sin,
  Cos,
  Tan,
  Asin,
  Acos,
  Atan,
  Atan2,
  Sinh,
  Cosh,
  Tanh,
  Asinh,
  Acosh,
  Atanh,
  Erf,
  Erfc,
  Gamma,
  LogGamma,
  Fmod,
  NextAfter,
  Hypot,
  Remainder,
  RoundDecimal,  ///< Float64 only: Python's `round(x, digits)`.
  Sqrt,          ///< Complex only.
  Gcd,           ///< Uint64 only.
  Ratio,         ///< Int64 only: the bits of the float64 that is nearest to the quotient.
  ModularPower,  ///< Int64 only: Python's `pow(base, exponent, modulus)`.
};

struct MathFunctionInfo {
  MathFunction function;
  std::string_view name;  ///< As in C's mathematical library.
  /// Whether SLEEF's vector routine is within 1 ULP over the whole range. If not, lanes go one by one.
  bool vectorized = true;
};

const MathFunctionInfo& info(MathFunction function);

/// How `Op::Reduce` and scans combine values.
enum class Reduction : std::uint8_t {
  Sum,          ///< In any order.
  PairwiseSum,  ///< Of floats, with no more error than a pairwise sum.
  Product,
  Minimum,  ///< Any NaN wins, here and in the next three.
  Maximum,
  ArgMinimum,  ///< The least `position` of an extreme value.
  ArgMaximum,
  And,
  Or,
  Xor,
};

std::string_view name_of(Reduction reduction);

}  // namespace plait::ir
