#include <algorithm>
#include <cmath>

#include "ir/arithmetic.h"
#include "onnx/passes/leaves.h"
#include "support/text.h"

namespace plait::onnx {
namespace {

using namespace ir;
using graph::Object;

/// Whether a number has that dtype, or is Python's and loses nothing by it.
bool fits(const Object& number, DType dtype) {
  const Value value = number.value();
  const DType own = number.dtype();
  if (own == dtype || value.is(Op::Undefined)) return true;
  if (number.is_numpy() || dtype == DType::Bool || (is_complex(own) && !is_complex(dtype))) return false;
  if (is_integer(dtype)) return !is_inexact(own) && value->range.within(Range::of(dtype));
  const bool is_narrow = real_of(dtype) == DType::Float32;
  if (const Wide exact = Wide{1} << (is_narrow ? 24 : 53); !is_inexact(own))
    return value->range.within({-exact, exact});
  const auto real = value.real();
  return !is_narrow || real_of(own) == DType::Float32 ||
         (real && (std::isnan(*real) || static_cast<float>(*real) == *real));
}

/// What `numpy.array` makes of an empty list has a dtype and a rank of its own.
bool is_empty(const Object& array) { return array.rank() == 1 && array.extent(0).equals(0); }

Value converted(Writer& writer, const Object& one, ir::Type type) {
  Values indices;
  for (int axis = 0; axis < type.rank; ++axis)
    indices.push_back(writer.pool().index(one.extent(is_empty(one) ? 0 : axis)));
  const Value value = is_empty(one) ? Value() : cast(one.at(indices), type.dtype);
  if (type.rank > 0)
    return writer.add(Generate{writer.pool().variable(type), indices, c_order(type.rank), value}).result;
  return value->reads ? writer.add(Evaluate{writer.pool().variable(value->type), value}).result : value;
}

Value chosen(Writer& writer, const Leaf& leaf, std::size_t first, ir::Type type) {
  const auto convert = [&] { return Values{converted(writer, leaf.cases[first], type)}; };
  // A Python float and a NumPy one are mostly the same variable.
  const auto is_same = [&](const Object& other) { return other.parts == leaf.cases[first].parts; };
  if (std::all_of(leaf.cases.begin() + first, leaf.cases.end(), is_same)) return convert().front();
  return writer
      .either(eq(leaf.tag, first), convert, [&] { return Values{chosen(writer, leaf, first + 1, type)}; })
      .front();
}

}  // namespace

/// NumPy's dtypes come before Python's.
ir::Type common_type(const graph::Objects& cases, Location location) {
  std::vector<ir::Type> candidates;
  for (const bool from_numpy : {true, false}) {
    for (const Object& one : cases) {
      if (one.is_numpy() == from_numpy) candidates.push_back({one.dtype(), one.rank()});
    }
  }
  candidates.push_back({DType::Float64, 0});
  for (const ir::Type type : candidates) {
    const auto suits = [&](const Object& one) {
      if (one.is_scalar()) return type.rank == 0 && fits(one, type.dtype);
      return (one.dtype() == type.dtype && one.rank() == type.rank) || (is_empty(one) && type.rank > 0);
    };
    if (std::ranges::all_of(cases, suits)) return type;
  }
  const auto show = [](const Object& one) { return cat(name_of(one.dtype()), " of rank ", one.rank()); };
  throw Unsupported{cat("a result is ", join(cases, " or ", show), ", depending on the data"), location};
}

Value as_type(Writer& writer, const Leaf& leaf, ir::Type type) { return chosen(writer, leaf, 0, type); }

}  // namespace plait::onnx
