#include "ir/ops.h"

#include <array>
#include <cstddef>

namespace plait::ir {
namespace {

constexpr auto kOps = std::to_array<OpInfo>({
    {Op::Constant, "constant", 0},
    {Op::Undefined, "undefined", 0},
    {Op::Variable, "variable", 0},
    {Op::Counter, "counter", 0},
    {Op::Index, "index", 0},
    {Op::Axis, "axis", 0},
    {Op::Add, "add", 1, true},
    {Op::Subtract, "subtract"},
    {Op::Multiply, "multiply", 1, true},
    {Op::Divide, "divide", 6},
    {Op::Remainder, "remainder", 10},
    {Op::Negate, "negate"},
    {Op::Minimum, "minimum", 1, true},
    {Op::Maximum, "maximum", 1, true},
    {Op::Absolute, "absolute"},
    {Op::SquareRoot, "square_root", 10},
    {Op::Floor, "floor"},
    {Op::Ceil, "ceil"},
    {Op::Truncate, "truncate"},
    {Op::RoundEven, "round_even"},
    {Op::CopySign, "copy_sign"},
    {Op::And, "and", 1, true},
    {Op::Or, "or", 1, true},
    {Op::Xor, "xor", 1, true},
    {Op::Not, "not"},
    {Op::ShiftLeft, "shift_left"},
    {Op::ShiftRight, "shift_right"},
    {Op::CountBits, "count_bits", 4},
    {Op::Equal, "equal", 1, true},
    {Op::Less, "less"},
    {Op::LessEqual, "less_equal"},
    {Op::AddOverflows, "add_overflows", 1, true},
    {Op::SubtractOverflows, "subtract_overflows"},
    {Op::MultiplyOverflows, "multiply_overflows", 1, true},
    {Op::Select, "select"},
    {Op::Convert, "convert"},
    {Op::Bitcast, "bitcast", 0},
    {Op::Complex, "complex", 0},
    {Op::Part, "part", 0},
    {Op::Call, "call", 40},
    {Op::Speculate, "speculate", 0},
    {Op::Stretch, "stretch", 0},
    {Op::View, "view", 0},
    {Op::Strided, "strided", 0},
    {Op::Stride, "stride", 0},
    {Op::SameOwner, "same_owner", 1, true},
    {Op::Element, "element"},
    {Op::Fetch, "fetch"},
    {Op::Reduce, "reduce", 40},
    {Op::Lanes, "lanes", 0},
    {Op::AnyLane, "any_lane"},
    {Op::Pack, "pack"},
    {Op::Slice, "slice"},
});

// SLEEF's log1p, sinh, cosh, asinh, acosh and fmod give up near the ends of the range.
constexpr auto kMathFunctions = std::to_array<MathFunctionInfo>({
    {MathFunction::Exp, "exp"},
    {MathFunction::Exp2, "exp2"},
    {MathFunction::Expm1, "expm1"},
    {MathFunction::Log, "log"},
    {MathFunction::Log2, "log2"},
    {MathFunction::Log10, "log10"},
    {MathFunction::Log1p, "log1p", false},
    {MathFunction::Pow, "pow"},
    {MathFunction::Cbrt, "cbrt"},
    {MathFunction::Sin, "sin"},
    {MathFunction::Cos, "cos"},
    {MathFunction::Tan, "tan"},
    {MathFunction::Asin, "asin"},
    {MathFunction::Acos, "acos"},
    {MathFunction::Atan, "atan"},
    {MathFunction::Atan2, "atan2"},
    {MathFunction::Sinh, "sinh", false},
    {MathFunction::Cosh, "cosh", false},
    {MathFunction::Tanh, "tanh"},
    {MathFunction::Asinh, "asinh", false},
    {MathFunction::Acosh, "acosh", false},
    {MathFunction::Atanh, "atanh"},
    {MathFunction::Erf, "erf", false},
    {MathFunction::Erfc, "erfc", false},
    {MathFunction::Gamma, "tgamma", false},
    {MathFunction::LogGamma, "lgamma", false},
    {MathFunction::Fmod, "fmod", false},
    {MathFunction::NextAfter, "nextafter", false},
    {MathFunction::Hypot, "hypot", false},
    {MathFunction::Remainder, "remainder", false},
    {MathFunction::RoundDecimal, "round_decimal", false},
    {MathFunction::Sqrt, "sqrt", false},
    {MathFunction::Gcd, "gcd", false},
    {MathFunction::Ratio, "ratio", false},
    {MathFunction::ModularPower, "modular_power", false},
});

template <class Table, class Row, class Key>
constexpr bool in_enum_order(const Table& table, Key Row::* key) {
  for (std::size_t k = 0; k < table.size(); ++k) {
    if (static_cast<std::size_t>(table[k].*key) != k) return false;
  }
  return true;
}
static_assert(in_enum_order(kOps, &OpInfo::op) && kOps.back().op == Op::Slice);
static_assert(in_enum_order(kMathFunctions, &MathFunctionInfo::function));

}  // namespace

const OpInfo& info(Op op) { return kOps[static_cast<std::size_t>(op)]; }

const MathFunctionInfo& info(MathFunction function) {
  return kMathFunctions[static_cast<std::size_t>(function)];
}

std::string_view name_of(Reduction reduction) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"sum", "pairwise_sum", "product", "minimum", "maximum", "arg_minimum",
                                       "arg_maximum", "all", "any", "parity"});
  return kNames[static_cast<std::size_t>(reduction)];
}

}  // namespace plait::ir
