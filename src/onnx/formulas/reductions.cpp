#include <algorithm>

#include "ir/accumulator.h"
#include "onnx/formulas/evaluator.h"
#include "onnx/model/control.h"
#include "support/text.h"

namespace plait::onnx {
namespace {

using ir::Op;
using ir::Reduction;
using ir::Wide;

/// ONNX Runtime adds integers as float64, which is exact for any number of terms below this that fit in
/// memory.
constexpr Wide kLargestExactTerm = Wide{1} << 16;
/// It adds float32 in sequence, which for more terms than this is far less accurate than NumPy's pairs.
constexpr Wide kMostNarrowTerms = 256;

Values without(Values indices, const Values& removed) {
  std::erase_if(indices, [&](Value index) { return contains(removed, index); });
  return indices;
}

std::vector<Field::Axis> without(std::vector<Field::Axis> axes, const Values& removed) {
  std::erase_if(axes, [&](const Field::Axis& axis) { return contains(removed, axis.index); });
  return axes;
}

}  // namespace

Field Evaluator::reduce(Value total) {
  const Value term = total[0];
  const Values indices = ir::concatenate({}, reduced_indices(total));
  const bool is_logical = term.dtype() == DType::Bool;
  if (is_complex(term.dtype())) return unsupported(total, "complex numbers are put in order");
  switch (reduction_of(total)) {
    case Reduction::Sum: return is_logical ? extreme("ReduceMax", term, indices) : sum(term, indices);
    case Reduction::PairwiseSum:
      if (term.dtype() == DType::Float64 ||
          product(env_.pool, extents_of(indices))->range.within({0, kMostNarrowTerms})) {
        return sum(term, indices);
      }
      return field(cast(ir::reduce(Reduction::Sum, indices, cast(term, DType::Float64)), term.dtype()));
    case Reduction::Product:
      if (is_float(term.dtype())) return reduce_by("ReduceProd", field(term), indices);
      return is_logical ? extreme("ReduceMin", term, indices) : fold(total);
    case Reduction::Minimum: return extreme("ReduceMin", term, indices);
    case Reduction::Maximum: return extreme("ReduceMax", term, indices);
    case Reduction::And: return is_logical ? extreme("ReduceMin", term, indices) : fold(total);
    case Reduction::Or: return is_logical ? extreme("ReduceMax", term, indices) : fold(total);
    case Reduction::Xor:
      if (!is_logical) return fold(total);
      return field(ne(ir::reduce(Reduction::Sum, indices, cast(term, DType::Int64)) & 1, 0));
    default: return position_of_extreme(total);
  }
}

Field Evaluator::whole_along(const Field& field, const Values& indices) {
  return arranged(field, ir::concatenate(field.indices(), without(indices, field.indices())), indices);
}

Field Evaluator::reduce_by(std::string_view op, const Field& terms, const Values& indices) {
  const Field whole = whole_along(terms, indices);
  Integers axes;
  for (const Value index : indices) axes.push_back(whole.find(index));
  std::ranges::sort(axes);
  const int rank = whole.tensor->type.rank - static_cast<int>(axes.size());
  const Tensor total = with_kernel(b_, op, {whole.tensor}, true, [&](const Tensors& wide) {
    return b_.add(op, {wide[0]->type.dtype, rank}, {wide[0], b_.integers(axes)}, {{"keepdims", 0}});
  });
  return {total, without(whole.axes, indices)};
}

Field Evaluator::sum(Value term, const Values& indices) {
  if (term.is(Op::Multiply)) {
    if (auto products = contract(field(term[0]), field(term[1]), indices)) return *products;
  }
  if (is_float(term.dtype()) ||
      (term.dtype() == DType::Int64 && term->range.within({-kLargestExactTerm, kLargestExactTerm}))) {
    return reduce_by("ReduceSum", field(term), indices);
  }
  // Its products of matrices are exact, and wrap.
  Field total = field(term);
  for (const Value index : indices) {
    const Field ones = arranged(field(like(term, 1)), {index}, {index});
    total = *contract(whole_along(total, {index}), ones, {index});
  }
  return total;
}

/// The sums of the products, without ever holding all of those. Declines where they are no more than an
/// operand.
std::optional<Field> Evaluator::contract(Field left, Field right, const Values& indices) {
  if (!without(indices, left.indices()).empty() || !without(indices, right.indices()).empty())
    return std::nullopt;
  Values rows = without(left.indices(), right.indices());
  Values columns = without(right.indices(), left.indices());
  const Values batch = without(without(left.indices(), rows), indices);
  const bool is_matrix_product =
      indices.size() == 1 &&
      (batch.empty() ? std::min(rows.size(), columns.size()) <= 1 : rows.size() == 1 && columns.size() == 1);
  if (!is_matrix_product && ((rows.empty() && columns.empty()) || !is_float(left.tensor->type.dtype)))
    return std::nullopt;

  // Of `x @ y` and `y @ x`, the one in which less has to be transposed.
  const auto misplaced = [&](const Field& x, const Field& y, const Values& last) {
    const int summed = std::max(static_cast<int>(y.axes.size()) - 2, 0);
    return (last.size() > 1 ? 4 : 0) + (x.axes.back().index != indices[0] ? 1 : 0) +
           (y.find(indices[0]) != summed ? 1 : 0);
  };
  const bool is_reversed =
      !rows.empty() && !columns.empty() && columns.back()->payload < rows.back()->payload;
  if (misplaced(right, left, rows) < misplaced(left, right, columns) + (is_reversed ? 1 : 0)) {
    std::swap(left, right);
    std::swap(rows, columns);
  }
  const Values whole = is_matrix_product ? indices : ir::concatenate(indices, batch);
  left = is_matrix_product ? arranged(left, ir::concatenate(ir::concatenate(batch, rows), indices), whole)
                           : whole_along(left, whole);
  right = is_matrix_product
              ? arranged(right, ir::concatenate(ir::concatenate(batch, indices), columns), whole)
              : whole_along(right, whole);

  const Field all{nullptr, common_axes({left, right})};
  Field result;
  for (const Value index : ir::concatenate(ir::concatenate(batch, rows), columns))
    result.axes.push_back(all.axes[all.find(index)]);
  const auto letters = [&](const Field& one) {
    return join(one.axes, "",
                [&](const Field::Axis& axis) { return static_cast<char>('a' + all.find(axis.index)); });
  };
  result.tensor =
      is_matrix_product
          ? matmul(b_, left.tensor, right.tensor)
          : b_.add("Einsum", {left.tensor->type.dtype, static_cast<int>(result.axes.size())},
                   {left.tensor, right.tensor},
                   {{"equation", cat(letters(left), ",", letters(right), "->", letters(result))}});
  return result;
}

Field Evaluator::extreme(std::string_view op, Value term, const Values& indices) {
  const DType dtype = term.dtype();
  const Field terms = whole_along(field(term), indices);
  if (is_float(dtype)) {
    // ONNX does not say what becomes of a NaN. A sum of magnitudes is one only if a term is.
    Field result = reduce_by(op, terms, indices);
    const Tensor total = reduce_by("ReduceL1", terms, indices).tensor;
    result.tensor = where(b_, apply(b_, "IsNaN", {total}), total, result.tensor);
    return result;
  }
  if (has_kernel(op, dtype) || dtype == DType::Bool || dtype == DType::UInt64)
    return reduce_by(op, terms, indices);
  // The extreme of no terms is that of their own dtype.
  const bool least = op == "ReduceMin";
  const Value wide =
      ir::reduce(least ? Reduction::Minimum : Reduction::Maximum, indices, cast(term, DType::Int64));
  return field(cast(least ? min(wide, highest(dtype)) : max(wide, lowest(dtype)), dtype));
}

Field Evaluator::position_of_extreme(Value total) {
  const Value term = total[0];
  const Values indices = ir::concatenate({}, reduced_indices(total));
  const bool least = reduction_of(total) == Reduction::ArgMinimum;
  if (Values{total[1]} != indices) {
    const Value best = ir::reduce(least ? Reduction::Minimum : Reduction::Maximum, indices, term);
    const Value wins = eq(term, best) | is_nan(term);
    return field(ir::reduce(Reduction::Minimum, indices, select(wins, total[1], highest(DType::Int64))));
  }
  const Field terms = whole_along(field(term), indices);
  const auto search = [&](std::string_view op, Tensor x) {
    return with_kernel(b_, op, {x}, false, [&](const Tensors& wide) {
      return b_.add(op, {DType::Int64, x->type.rank - 1}, wide,
                    {{"axis", terms.find(indices[0])}, {"keepdims", 0}});
    });
  };
  Field result{search(least ? "ArgMin" : "ArgMax", terms.tensor), without(terms.axes, indices)};
  if (is_float(term.dtype())) {
    const Tensor has_nan = apply(b_, "IsNaN", {reduce_by("ReduceL1", terms, indices).tensor});
    result.tensor = where(b_, has_nan, search("ArgMax", apply(b_, "IsNaN", {terms.tensor})), result.tensor);
  }
  return result;
}

/// One term after another, where ONNX has no reduction that is exact.
Field Evaluator::fold(Value total) {
  const Reduction reduction = reduction_of(total);
  const std::string_view op = reduction == Reduction::Product ? "Mul"
                              : reduction == Reduction::And   ? "BitwiseAnd"
                              : reduction == Reduction::Or    ? "BitwiseOr"
                                                              : "BitwiseXor";
  Field terms = field(total[0]);
  for (const Value index : reduced_indices(total)) {
    const Values kept = without(terms.indices(), {index});
    const Values order = ir::concatenate({index}, kept);
    const Tensor layers = arranged(terms, order, order).tensor;
    terms = arranged(field(ir::Accumulator::of(total).identity(env_.pool)[0]), kept, kept);
    terms.tensor =
        repeat(b_, tensor(index[0]), {terms.tensor, b_.integer(0)}, [&](const Tensors& state) -> Tensors {
          return {apply(b_, op, {state[0], gather(b_, layers, state[1], 0)}),
                  apply(b_, "Add", {state[1], b_.integer(1)})};
        })[0];
  }
  return terms;
}

}  // namespace plait::onnx
