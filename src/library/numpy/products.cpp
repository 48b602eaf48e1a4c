// Products of vectors and matrices. Only what the BLAS does better is left to it; the rest is a sum that
// fuses.
#include "library/numpy/products.h"

#include <algorithm>

#include "library/numpy/broadcast.h"
#include "library/numpy/mapping.h"
#include "library/numpy/reductions.h"
#include "library/numpy/ufunc.h"
#include "library/numpy/views.h"

namespace plait::library {
namespace {

/// The axis of a right operand that is summed over.
int summed_axis(const Object& right) { return std::max(right.rank() - 2, 0); }

/// The sum of `left(k) * right(k)` for `k` below `depth`.
Value sum_of_products(Builder& b, Value depth, DType dtype, const std::function<Value(Value)>& left,
                      const std::function<Value(Value)>& right) {
  const auto [indices, k] = b.domain({depth});
  return reduce_over(ir::Reduction::Sum, indices, cast(left(k[0]), dtype) * cast(right(k[0]), dtype));
}

Values with_subscript(Values subscripts, int axis, Value subscript) {
  subscripts.insert(subscripts.begin() + axis, subscript);
  return subscripts;
}

/// `numpy.dot` for operands with axes: the result has the other axes of the one, and then those of the other.
Object contract(Builder& b, const Object& left, const Object& right) {
  const int outer = left.rank() - 1;
  const int summed = summed_axis(right);
  const Values shape = ir::concatenate(ir::in_order(left.shape(), ir::c_order(outer)),
                                       ir::in_order(right.shape(), other_axes(right.rank(), {summed})));
  const DType dtype = common_dtype(b, {left, right});
  return b.compute(shape, ir::c_order(shape.size()), [&](const Values& at) {
    return sum_of_products(
        b, left.extent(outer), dtype,
        [&](Value k) { return left.at(with_subscript({at.begin(), at.begin() + outer}, outer, k)); },
        [&](Value k) { return right.at(with_subscript({at.begin() + outer, at.end()}, summed, k)); });
  });
}

/// A stand-in with the shape of a stack of matrices less its last two axes, for broadcasting. It is never
/// read.
Object batch_of(Builder& b, const Object& stack) {
  const Values shape = ir::in_order(stack.shape(), ir::c_order(stack.rank() - 2));
  return b.view(stack, shape, [&](const Values& at) { return ir::concatenate(at, Values(2, b.integer(0))); });
}

Values common_batch(Builder& b, const Object& left, const Object& right) {
  return broadcast_shape(b, {batch_of(b, left), batch_of(b, right)});
}

/// A stack of matrices as one with the shape `batch` in front.
Object broadcast_stack(Builder& b, const Object& stack, const Values& batch) {
  const Object own = batch_of(b, stack);
  const Values shape = stack.shape();
  return b.view(stack, ir::concatenate(batch, std::span(shape).last(2)), [&](const Values& at) {
    return ir::concatenate(broadcast_subscripts(b, own, batch, {at.begin(), at.end() - 2}),
                           std::span(at).last(2));
  });
}

Object multiply_stacks(Builder& b, const Object& left, const Object& right) {
  const DType dtype = common_dtype(b, {left, right});
  const Values batch = common_batch(b, left, right);
  const Values core = {b.known(left.shape().end()[-2]), b.known(right.shape().back()),
                       b.known(left.shape().back())};
  const Values shape = ir::concatenate(batch, std::span(core).first(2));
  const auto is_thin = [](Value extent) { return extent->range.high <= ir::kSmallExtent; };
  if (is_inexact(dtype) && std::ranges::none_of(core, is_thin)) {
    return b.matmul(broadcast_stack(b, converted(b, left, dtype), batch),
                    broadcast_stack(b, converted(b, right, dtype), batch), shape);
  }
  const Object x = broadcast_stack(b, left, batch);
  const Object y = broadcast_stack(b, right, batch);
  const int last = x.rank() - 1;
  return b.generate(shape, ir::c_order(shape.size()), [&](const Values& at) {
    return sum_of_products(
        b, core[2], dtype, [&](Value k) { return x.at(placed(at, {last}, {k})); },
        [&](Value k) { return y.at(placed(at, {last - 1}, {k})); });
  });
}

void require_aligned(Builder& b, const Object& left, const Object& right) {
  const Value depth = left.shape().back();
  const int summed = summed_axis(right);
  b.require(eq(depth, right.extent(summed)), "ValueError", "shapes ", ShapeText{left.shape()}, " and ",
            ShapeText{right.shape()}, " not aligned: ", depth, " (dim ", left.rank() - 1,
            ") != ", right.extent(summed), " (dim ", summed, ")");
}

Object matrix_product(Builder& b, const Object& first, const Object& second) {
  const Object left = as_numpy(b, first);
  const Object right = as_numpy(b, second);
  if (left.rank() == 0 || right.rank() == 0) {
    b.raise("ValueError", "matmul: Input operand ", left.rank() == 0 ? 0 : 1,
            " does not have enough dimensions");
  }
  require_aligned(b, left, right);
  return left.rank() == 1 || right.rank() == 1 ? contract(b, left, right) : multiply_stacks(b, left, right);
}

Object dot_product(Builder& b, const Object& left, const Object& right) {
  if (left.rank() == 0 || right.rank() == 0) {
    const Object scaled = ufunc(b, "multiply", {left, right});
    // NumPy leaves such a matrix to the BLAS, which writes it in C order.
    return scaled.rank() == 2 && is_inexact(scaled.dtype()) ? copy_of(b, scaled, scaled.dtype(), 'C')
                                                            : scaled;
  }
  if (left.rank() == 1 || right.rank() <= 2) return matrix_product(b, left, right);
  require_aligned(b, left, right);
  return contract(b, left, right);
}

Object matmul_routine(Builder& b, const Arguments& args) {
  const Object left = as_numpy(b, args["x1"]);
  const Object right = as_numpy(b, args["x2"]);
  const int core = (left.rank() > 1 ? 1 : 0) + (right.rank() > 1 ? 1 : 0);
  return deliver_product(b, matrix_product(b, left, right), core, args["out"]);
}

Object dot(Builder& b, const Arguments& args) {
  const Object left = as_numpy(b, args["a"]);
  const Object right = as_numpy(b, args["b"]);
  const Object result = dot_product(b, left, right);
  const Object& out = args["out"];
  if (out.is(Kind::Array)) {
    if (std::min({left.rank(), right.rank(), result.rank()}) == 0) {
      refuse("out= is not compiled for a product with scalars");
    }
    b.require(is_contiguous(b, out, ir::c_order(out.rank())) & (out.dtype() == result.dtype()), "ValueError",
              "output array is not acceptable (must have the right datatype, number of dimensions, and be a "
              "C-Array)");
  }
  return deliver(b, result, out);
}

Object inner(Builder& b, const Arguments& args) {
  const Object left = as_numpy(b, args["a"]);
  const Object right = as_numpy(b, args["b"]);
  const bool swaps = left.rank() > 0 && right.rank() > 1;
  return dot_product(b, left, swaps ? swapped(b, right, right.rank() - 2, right.rank() - 1) : right);
}

Object vdot(Builder& b, const Arguments& args) {
  Object left = flattened(b, as_array(b, args["a"]));
  if (is_complex(left.dtype())) left = ufunc(b, "conjugate", {left});
  return matrix_product(b, left, flattened(b, as_array(b, args["b"])));
}

Object outer(Builder& b, const Arguments& args) {
  const Object column = with_unit_axes(b, flattened(b, as_array(b, args["a"])), {1});
  const Object row = with_unit_axes(b, flattened(b, as_array(b, args["b"])), {0});
  return call(b, "numpy.multiply", {column, row}, args.keywords({"out"}));
}

constexpr Routine kRoutines[] = {
    {"numpy.matmul", "x1, x2, /, out=", matmul_routine},
    {"numpy.dot", "a, b, out=", dot},
    {"ndarray.dot", "a, b, /, out=", dot},
    {"numpy.inner", "a, b, /", inner},
    {"numpy.vdot", "a, b, /", vdot},
    {"numpy.outer", "a, b, out=", outer},
};

}  // namespace

Routines product_routines() { return kRoutines; }

Object matmul(Builder& b, const Object& left, const Object& right) {
  if (!left.is(Kind::Array) && !right.is(Kind::Array)) {
    b.raise("TypeError", "unsupported operand type(s) for @: '", type_name(left), "' and '", type_name(right),
            "'");
  }
  return matrix_product(b, left, right);
}

std::pair<Object, Object> broadcast_stacks(Builder& b, const Object& left, const Object& right) {
  const Values batch = common_batch(b, left, right);
  return {broadcast_stack(b, left, batch), broadcast_stack(b, right, batch)};
}

Object deliver_product(Builder& b, const Object& result, int core, const Object& out) {
  if (!as_output(b, out)) return result;
  resolve_loop(b, {.name = "matmul", .inputs = {{result.dtype()}, {result.dtype()}}, .out = out.dtype()});
  if (out.rank() < result.rank()) refuse("out= is not compiled with fewer axes than the product");
  const auto core_of = [&](const Object& array) {
    return ir::in_order(array.shape(), other_axes(array.rank(), ir::c_order(array.rank() - core)));
  };
  b.require(same_shape(b, core_of(out), core_of(result)), "ValueError", "output array of shape ",
            ShapeText{out.shape()}, " does not match the product's shape ", ShapeText{result.shape()});
  Mapping(b, {result}, out).assign(out, [](const Values& in) { return in[0]; });
  return out;
}

}  // namespace plait::library
