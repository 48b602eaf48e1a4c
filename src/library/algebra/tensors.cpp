// Products of tensors and of stacks of vectors.
#include <algorithm>

#include "library/algebra/contraction.h"
#include "library/algebra/control.h"
#include "library/algebra/term.h"
#include "library/convert.h"
#include "library/numpy/broadcast.h"
#include "library/numpy/products.h"
#include "library/numpy/views.h"
#include "library/python/iteration.h"

namespace plait::library {
namespace {

/// The axes that one side of a `tensordot` names.
Axes named_axes(Builder& b, const Object& named, int rank) {
  Axes axes;
  for (const Object& item : is_index(named) ? Objects{named} : items_of(b, named)) {
    const Wide axis = item.constant().value_or(rank);
    if (axis < -rank || axis >= rank || is_among(static_cast<int>((axis + rank) % rank), axes)) {
      refuse("tensordot() is compiled for axes that are constants, distinct and in range");
    }
    axes.push_back(static_cast<int>((axis + rank) % rank));
  }
  return axes;
}

std::pair<Axes, Axes> paired_axes(Builder& b, const Object& axes, int left_rank, int right_rank) {
  if (axes.is_sequence() && axes.items.size() == 2) {
    return {named_axes(b, axes.items[0], left_rank), named_axes(b, axes.items[1], right_rank)};
  }
  const auto count = axes.constant().value_or(-1);
  if (count < 0 || count > std::min(left_rank, right_rank)) {
    refuse("tensordot() is compiled for a pair of axes, or a constant number that both operands have");
  }
  const Axes first = ir::c_order(count);
  return {other_axes(left_rank, ir::c_order(left_rank - first.size())), first};
}

Object tensordot(Builder& b, const Arguments& args) {
  const Object left = as_array(b, args["a"]);
  const Object right = as_array(b, args["b"]);
  const auto [left_axes, right_axes] =
      paired_axes(b, integer_or(b, args, "axes", 2), left.rank(), right.rank());
  b.require(same_shape(b, ir::in_order(left.shape(), left_axes), ir::in_order(right.shape(), right_axes)),
            "ValueError", "shape-mismatch for sum");

  // The left operand's axes keep their places, and the right one's own follow.
  Axes positions(right.rank());
  int rank = left.rank();
  for (std::size_t k = 0; k < right_axes.size(); ++k) positions[right_axes[k]] = left_axes[k];
  for (const int axis : other_axes(right.rank(), right_axes)) positions[axis] = rank++;
  const Objects factors = {aligned(b, left, ir::c_order(left.rank()), rank),
                           aligned(b, right, positions, rank)};
  return as_array(b, contract(b, factors, left_axes, common_dtype(b, factors), ir::c_order(rank)));
}

/// A view with one axis moved to the end.
Object with_last(Builder& b, const Object& array, int axis) {
  Axes axes = other_axes(array.rank(), {axis});
  axes.push_back(axis);
  return permuted(b, array, axes);
}

Object conjugated(Builder& b, const Object& array) {
  return is_complex(array.dtype()) ? Object(Term(b, array).numpy("conjugate")) : array;
}

/// An operand of a generalised ufunc, which must have at least its core axes.
Object with_core(Builder& b, const Object& object, int core) {
  const Object array = as_array(b, object);
  if (array.rank() < core) b.raise("ValueError", "Input operand does not have enough dimensions");
  return array;
}

/// The products of the vectors along the last axes. The other axes broadcast.
Object dot_last_axes(Builder& b, const Object& left, const Object& right, bool keeps_order) {
  b.require(eq(left.shape().back(), right.shape().back()), "ValueError",
            "Input operand 1 has a mismatch in its core dimension (size ", right.shape().back(),
            " is different from ", left.shape().back(), ")");
  const int rank = std::max(left.rank(), right.rank());
  const Objects factors = {with_least_rank(b, b.known(left), rank), with_least_rank(b, b.known(right), rank)};
  return contract(b, factors, {rank - 1}, common_dtype(b, factors),
                  keeps_order ? keep_order(factors, rank) : ir::c_order(rank));
}

Object vecdot(Builder& b, const Arguments& args) {
  const Object left = with_core(b, args["x1"], 1);
  const Object right = with_core(b, args["x2"], 1);
  const Object axis = integer_or(b, args, "axis", -1);
  Object result = with_axis(b, axis, left.rank(), [&](int left_axis) {
    return with_axis(b, axis, right.rank(), [&](int right_axis) {
      return dot_last_axes(b, conjugated(b, with_last(b, left, left_axis)), with_last(b, right, right_axis),
                           true);
    });
  });
  if (!args.takes("out")) return result;
  return b.dispatch(result, [&](const Object& one) { return deliver_product(b, one, 0, args["out"]); });
}

Object as_row(Builder& b, const Object& vectors) { return with_unit_axes(b, vectors, {vectors.rank() - 1}); }

Object matvec(Builder& b, const Arguments& args) {
  const Object matrices = with_core(b, args["x1"], 2);
  const Object vectors = as_row(b, with_core(b, args["x2"], 1));
  return deliver_product(b, dot_last_axes(b, matrices, vectors, false), 1, args["out"]);
}

Object vecmat(Builder& b, const Arguments& args) {
  const Object vectors = as_row(b, conjugated(b, with_core(b, args["x1"], 1)));
  const Object matrices = with_core(b, args["x2"], 2);
  return deliver_product(b, dot_last_axes(b, vectors, with_last(b, matrices, matrices.rank() - 2), false), 1,
                         args["out"]);
}

Object kron(Builder& b, const Arguments& args) {
  const Object right = as_array(b, args["b"]);
  const Object left = with_least_rank(b, as_array(b, args["a"]), right.rank());
  if (right.rank() == 0) return Term(b, left) * right;

  const int rank = left.rank();
  const Object block = with_least_rank(b, right, rank);
  Axes even;
  Axes odd;
  Values extents;
  for (int axis = 0; axis < rank; ++axis) {
    even.push_back(2 * axis);
    odd.push_back(2 * axis + 1);
    extents.push_back(as_extent(left.extent(axis) * block.extent(axis)));
  }
  const Object products = Term(b, aligned(b, left, even, 2 * rank)) * aligned(b, block, odd, 2 * rank);
  return reshaped(b, copy_of(b, products, products.dtype(), 'C'), extents);
}

/// Of the vectors along the last axes, which have three elements.
Object cross_product(Builder& b, const Object& left, const Object& right) {
  const auto turned = [&](const Object& vectors, int steps) {
    const int last = vectors.rank() - 1;
    return Term(
        b,
        b.generate(placed(vectors.shape(), {last}, {b.integer(3)}), vectors.layout(), [&](const Values& at) {
          const Value component = at[last] + steps;
          return vectors.at(placed(at, {last}, {select(component < 3, component, component - 3)}));
        }));
  };
  const Object result = turned(left, 1) * turned(right, 2) - turned(left, 2) * turned(right, 1);
  return copy_of(b, result, result.dtype(), 'C');
}

Object cross(Builder& b, const Arguments& args) {
  const Object left = with_core(b, args["a"], 1);
  const Object right = with_core(b, args["b"], 1);
  const bool is_standard = args.routine() == "numpy.linalg.cross";
  const auto axis_named = [&](std::string_view parameter) {
    return integer_or(b, args, is_standard || args.has("axis") ? "axis" : parameter, -1);
  };
  return with_axis(b, axis_named("axisa"), left.rank(), [&](int left_axis) {
    return with_axis(b, axis_named("axisb"), right.rank(), [&](int right_axis) {
      const Value first = left.extent(left_axis);
      const Value second = right.extent(right_axis);
      if (!is_standard) {
        refuse_unless(b, ne(first, 2) & ne(second, 2),
                      "cross() of 2-vectors is deprecated, and not compiled");
      }
      b.require(eq(first, 3) & eq(second, 3), "ValueError", "incompatible dimensions for cross product");
      const Object result = cross_product(b, with_last(b, left, left_axis), with_last(b, right, right_axis));
      const Object axis = axis_named("axisc");
      return axis.constant() == -1 ? result : Object(Term(b, result).numpy("moveaxis", -1, axis));
    });
  });
}

Object standard_cross(Builder& b, const Arguments& args) {
  const Value axis = as_index(b, integer_or(b, args, "axis", -1));
  const int rank = std::min(as_numpy(b, args["a"]).rank(), as_numpy(b, args["b"]).rank());
  refuse_unless(b, (axis >= -rank) & (axis < rank),
                "linalg.cross() is compiled for an axis that is in range");
  return cross(b, args);
}

Object standard_outer(Builder& b, const Arguments& args) {
  const Objects vectors = {as_array(b, args["x1"]), as_array(b, args["x2"])};
  if (vectors[0].rank() != 1 || vectors[1].rank() != 1) {
    b.raise("ValueError", "Input arrays must be one-dimensional");
  }
  return call(b, "numpy.outer", vectors);
}

Object standard_trace(Builder& b, const Arguments& args) {
  const Objects positional = {args["x"], integer_or(b, args, "offset", 0), Object::number(b.integer(-2)),
                              Object::number(b.integer(-1))};
  return call(b, "numpy.trace", positional, args.keywords({"dtype"}));
}

Object standard_diagonal(Builder& b, const Arguments& args) {
  return Term(b, args["x"]).numpy("diagonal", integer_or(b, args, "offset", 0), -2, -1);
}

Object standard_matmul(Builder& b, const Arguments& args) {
  return Term(b, args["x1"]).numpy("matmul", args["x2"]);
}

constexpr Routine kRoutines[] = {
    {"numpy.tensordot", "a, b, axes=", tensordot},
    {"numpy.vecdot", "x1, x2, /, out=, *, axis=", vecdot},
    {"numpy.matvec", "x1, x2, /, out=", matvec},
    {"numpy.vecmat", "x1, x2, /, out=", vecmat},
    {"numpy.kron", "a, b", kron},
    {"numpy.cross", "a, b, axisa=, axisb=, axisc=, axis=", cross},
    {"numpy.linalg.tensordot", "a, b, /, *, axes=", tensordot},
    {"numpy.linalg.vecdot", "x1, x2, /, *, axis=", vecdot},
    {"numpy.linalg.cross", "a, b, /, *, axis=", standard_cross},
    {"numpy.linalg.outer", "x1, x2, /", standard_outer},
    {"numpy.linalg.trace", "x, /, *, offset=, dtype=", standard_trace},
    {"numpy.linalg.diagonal", "x, /, *, offset=", standard_diagonal},
    {"numpy.linalg.matmul", "x1, x2, /", standard_matmul},
};

}  // namespace

Routines tensor_routines() { return kRoutines; }

}  // namespace plait::library
