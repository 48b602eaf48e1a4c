#include <algorithm>
#include <cmath>
#include <map>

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

bool has_rank(const Object& one, int rank) { return one.rank() == rank || (is_empty(one) && rank > 0); }

Value converted(Writer& writer, const Object& one, ir::Type type) {
  Values indices;
  for (int axis = 0; axis < type.rank; ++axis)
    indices.push_back(writer.pool().index(one.extent(is_empty(one) ? 0 : axis)));
  const Value value = is_empty(one) ? Value() : cast(one.at(indices), type.dtype);
  if (type.rank > 0)
    return writer.add(Generate{writer.pool().variable(type), indices, c_order(type.rank), value}).result;
  return value->reads ? writer.add(Evaluate{writer.pool().variable(value->type), value}).result : value;
}

/// Among the cases with these positions.
Value chosen(Writer& writer, const Leaf& leaf, std::span<const int> positions, ir::Type type) {
  const Object& first = leaf.cases[positions.front()];
  const auto convert = [&] { return Values{converted(writer, first, type)}; };
  // A Python float and a NumPy one are mostly the same variable.
  if (std::ranges::all_of(positions, [&](int k) { return leaf.cases[k].parts == first.parts; }))
    return convert().front();
  const auto others = [&] { return Values{chosen(writer, leaf, positions.subspan(1), type)}; };
  return writer.either(eq(leaf.tag, positions.front()), convert, others).front();
}

}  // namespace

bool suits(const Object& one, ir::Type type) {
  if (!has_rank(one, type.rank)) return false;
  return one.is_scalar() ? fits(one, type.dtype) : one.dtype() == type.dtype || is_empty(one);
}

/// NumPy's dtypes come before Python's, and that of an empty vector after the others of NumPy.
std::optional<ir::Type> find_common_type(const graph::Objects& cases) {
  std::multimap<std::pair<bool, bool>, ir::Type> ranked;
  for (const Object& one : cases)
    ranked.insert({{!one.is_numpy(), is_empty(one)}, {one.dtype(), one.rank()}});
  std::vector<ir::Type> candidates;
  for (const auto& [precedence, type] : ranked) candidates.push_back(type);
  candidates.push_back({DType::Float64, 0});
  for (const ir::Type type : candidates) {
    if (std::ranges::all_of(cases, [&](const Object& one) { return suits(one, type); })) return type;
  }
  return std::nullopt;
}

ir::Type common_type(const graph::Objects& cases, Location location) {
  if (const auto type = find_common_type(cases)) return *type;
  std::vector<std::string> types;
  for (const Object& one : cases) {
    std::string type = cat(name_of(one.dtype()), " of rank ", one.rank());
    if (std::ranges::count(types, type) == 0) types.push_back(std::move(type));
  }
  throw Unsupported{cat("a result is ", join(types, " or ", std::identity()), ", depending on the data"),
                    location};
}

Value as_type(Writer& writer, const Leaf& leaf, ir::Type type) {
  std::vector<int> positions;
  for (int k = 0; k < std::ssize(leaf.cases); ++k) {
    if (has_rank(leaf.cases[k], type.rank)) positions.push_back(k);
  }
  if (positions.empty()) return writer.pool().undefined({type.dtype, type.rank > 0 ? type.rank : -1});
  return chosen(writer, leaf, positions, type);
}

}  // namespace plait::onnx
