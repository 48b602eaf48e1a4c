// Routines that rearrange axes, and so always give a view.
#include "library/numpy/views.h"

#include <algorithm>
#include <utility>

#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/broadcast.h"
#include "library/numpy/indexing.h"

namespace plait::library {
namespace {

Object transpose_by(Builder& b, const Object& receiver, const Object& axes) {
  const Object a = as_array(b, receiver);
  if (axes.is(Kind::None)) return like_receiver(b, receiver, transposed(b, a));
  const std::size_t count = axes.is_sequence() ? axes.items.size() : 1;
  if (std::cmp_not_equal(count, a.rank()) && (axes.is_sequence() || is_index(axes))) {
    b.raise("ValueError", "axes don't match array");
  }
  return with_axes(b, axes, a.rank(),
                   [&](const Axes& order) { return like_receiver(b, receiver, permuted(b, a, order)); });
}

Object transpose(Builder& b, const Arguments& args) { return transpose_by(b, args["a"], args["axes"]); }

Object transpose_method(Builder& b, const Arguments& args) {
  const Objects& axes = args["axes"].items;
  if (axes.empty()) return transpose_by(b, args["self"], Object::none());
  return transpose_by(b, args["self"], axes.size() == 1 ? axes.front() : args["axes"]);
}

Object reverse_axes(Builder& b, const Arguments& args) {
  return transpose_by(b, args["self"], Object::none());
}

Object transpose_matrices(Builder& b, const Arguments& args) {
  const Object a = as_array(b, args["self"]);
  if (a.rank() < 2) b.raise("ValueError", "matrix transpose with ndim < 2 is undefined");
  return swapped(b, a, a.rank() - 2, a.rank() - 1);
}

Object swapaxes(Builder& b, const Arguments& args) {
  const Object a = as_array(b, args["a"]);
  return with_axis(b, args["axis1"], a.rank(), [&](int first) {
    return with_axis(b, args["axis2"], a.rank(), [&](int second) { return swapped(b, a, first, second); });
  });
}

Object moveaxis(Builder& b, const Arguments& args) {
  if (!args.has("source") || !args.has("destination")) {
    b.raise("TypeError", "'NoneType' object is not iterable");
  }
  const Object a = as_array(b, args["a"]);
  return with_axes(b, args["source"], a.rank(), [&](const Axes& sources) {
    return with_axes(b, args["destination"], a.rank(), [&](const Axes& destinations) {
      if (sources.size() != destinations.size()) {
        b.raise("ValueError", "`source` and `destination` arguments must have the same number of elements");
      }
      Axes from = sources;
      Axes to = destinations;
      std::ranges::copy(other_axes(a.rank(), sources), std::back_inserter(from));
      std::ranges::copy(other_axes(a.rank(), destinations), std::back_inserter(to));
      Axes order(a.rank());
      for (int k = 0; k < a.rank(); ++k) order[to[k]] = from[k];
      return like_receiver(b, args["a"], permuted(b, a, order));
    });
  });
}

Object rollaxis(Builder& b, const Arguments& args) {
  const Object& a = args["a"];
  if (!a.is(Kind::Array)) refuse("rollaxis() is compiled for an array");
  const Value start = wrap_subscript(as_index(b, integer_or(b, args, "start", 0)), b.integer(a.rank()));
  return with_axis(b, args["axis"], a.rank(), [&](int axis) {
    b.require((start >= 0) & (start <= a.rank()), "numpy.exceptions.AxisError", "'start' is out of range");
    const Value destination = start - cast(axis < start, DType::Int64);
    return call(b, "numpy.moveaxis", {a, python_int(b, axis), Object::number(destination)});
  });
}

Object expand_dims(Builder& b, const Arguments& args) {
  const Object a = as_array(b, args["a"]);
  const Object axes = args["axis"].is_sequence() ? args["axis"] : Object::tuple({args["axis"]});
  const int rank = a.rank() + static_cast<int>(axes.items.size());
  return with_axes(b, axes, rank, [&](const Axes& positions) { return with_unit_axes(b, a, positions); });
}

/// Requires: each of the axes has one element.
Object without_axes(Builder& b, const Object& a, const Axes& dropped) {
  if (dropped.empty()) return a;
  const Axes kept = other_axes(a.rank(), dropped);
  return b.view(a, ir::in_order(a.shape(), kept),
                [&](const Values& at) { return placed(Values(a.rank(), b.integer(0)), kept, at); });
}

/// The rank of the result depends on the extents, so each one that may be 1 gives a branch.
Object without_unit_axes(Builder& b, const Object& a, int axis, const Axes& dropped) {
  if (axis == a.rank()) return without_axes(b, a, dropped);
  Axes more = dropped;
  more.push_back(axis);
  return b.branch(
      eq(a.extent(axis), 1), [&] { return without_unit_axes(b, a, axis + 1, more); },
      [&] { return without_unit_axes(b, a, axis + 1, dropped); });
}

Object squeeze(Builder& b, const Arguments& args) {
  const Object a = as_array(b, args["a"]);
  if (args["axis"].is(Kind::List) || (a.rank() == 0 && args.has("axis"))) {
    refuse("squeeze() is compiled for an int or a tuple that names axes of the array");
  }
  if (args["a"].is(Kind::Scalar)) return args["a"];
  if (!args.has("axis")) return without_unit_axes(b, a, 0, {});
  return with_axes(b, args["axis"], a.rank(), [&](const Axes& axes) {
    for (const int axis : axes) {
      b.require(eq(a.extent(axis), 1), "ValueError",
                "cannot select an axis to squeeze out which has size not equal to one");
    }
    return without_axes(b, a, axes);
  });
}

template <int kRank>
Object atleast(Builder& b, const Arguments& args) {
  Objects results;
  for (const Object& item : args["arrays"].items) {
    const Object a = with_least_rank(b, as_array(b, item), std::min(kRank, 2));
    results.push_back(a.rank() < kRank ? with_unit_axes(b, a, {2}) : a);
  }
  return results.size() == 1 ? results.front() : Object::tuple(results);
}

Object broadcast_to(Builder& b, const Arguments& args) {
  const Object a = as_array(b, args["array"]);
  const Values shape = as_shape(b, args["shape"], a.dtype());
  if (a.rank() > std::ssize(shape)) b.raise("ValueError", "input operand has more dimensions than the shape");
  require_broadcastable(b, a, shape);
  return read_only(b.view(a, shape, [&](const Values& at) { return broadcast_subscripts(b, a, shape, at); }));
}

Object flipped(Builder& b, const Object& a, const Axes& axes) {
  Objects key(a.rank(), slice_of());
  for (const int axis : axes) key[axis] = slice_of({}, {}, b.integer(-1));
  return index_array(b, a, Object::tuple(key));
}

Object flip(Builder& b, const Arguments& args) {
  const Object m = as_array(b, args["m"]);
  return with_axes(b, args["axis"], m.rank(), [&](const Axes& axes) { return flipped(b, m, axes); });
}

template <int kAxis>
Object flip_along(Builder& b, const Arguments& args) {
  const Object m = as_array(b, args["m"]);
  if (m.rank() <= kAxis) b.raise("ValueError", "Input must be >= ", kAxis + 1, "-d.");
  return flipped(b, m, {kAxis});
}

Object rot90(Builder& b, const Arguments& args) {
  const Object m = as_array(b, args["m"]);
  const Object plane =
      args.passed("axes") ? args["axes"] : Object::tuple({python_int(b, 0), python_int(b, 1)});
  if (!plane.is_sequence()) refuse("axes= is compiled as a tuple or a list");
  if (plane.items.size() != 2) b.raise("ValueError", "len(axes) must be 2.");
  for (const Object& axis : plane.items) {
    const Value number = integer_argument(b, axis, "axes");
    b.require((number >= -m.rank()) & (number < m.rank()), "ValueError",
              "Axes out of range for array of ndim=", m.rank());
  }
  const Value turns = integer_argument(b, integer_or(b, args, "k", 1), "k") & 3;
  return with_axes(b, plane, m.rank(), [&](const Axes& axes) {
    return b.enumerate(turns, 0, 3, [&](int count) {
      if (count % 2 == 0) return flipped(b, m, count == 0 ? Axes() : axes);
      return swapped(b, flipped(b, m, {axes[count == 1 ? 1 : 0]}), axes[0], axes[1]);
    });
  });
}

Object diagonal_routine(Builder& b, const Arguments& args) {
  return diagonal(b, as_array(b, args["a"]), integer_or(b, args, "offset", 0),
                  integer_or(b, args, "axis1", 0), integer_or(b, args, "axis2", 1));
}

constexpr Routine kRoutines[] = {
    {"numpy.transpose", "a, axes=", transpose},
    {".transpose", "self, /, *axes", transpose_method},
    {".T", kProperty, reverse_axes},
    {"ndarray.mT", kProperty, transpose_matrices},
    {"numpy.matrix_transpose numpy.linalg.matrix_transpose", "self, /", transpose_matrices},
    {"numpy.swapaxes", "a, axis1, axis2", swapaxes},
    {"ndarray.swapaxes", "a, axis1, axis2, /", swapaxes},
    {"numpy.moveaxis", "a, source, destination", moveaxis},
    {"numpy.rollaxis", "a, axis, start=", rollaxis},
    {"numpy.expand_dims", "a, axis", expand_dims},
    {"numpy.squeeze .squeeze", "a, axis=", squeeze},
    {"numpy.atleast_1d", "*arrays", atleast<1>},
    {"numpy.atleast_2d", "*arrays", atleast<2>},
    {"numpy.atleast_3d", "*arrays", atleast<3>},
    {"numpy.broadcast_to", "array, shape", broadcast_to},
    {"numpy.flip", "m, axis=", flip},
    {"numpy.flipud", "m", flip_along<0>},
    {"numpy.fliplr", "m", flip_along<1>},
    {"numpy.rot90", "m, k=, axes=", rot90},
    {"numpy.diagonal ndarray.diagonal", "a, offset=, axis1=, axis2=", diagonal_routine},
};

}  // namespace

Routines view_routines() { return kRoutines; }

Object permuted(Builder& b, const Object& array, const Axes& axes) {
  return b.view(array, ir::in_order(array.shape(), axes),
                [&](const Values& at) { return placed(at, axes, at); });
}

Object transposed(Builder& b, const Object& array) {
  return permuted(b, array, layout_of('F', array.rank()));
}

Object swapped(Builder& b, const Object& array, int first, int second) {
  Axes axes = ir::c_order(array.rank());
  std::swap(axes[first], axes[second]);
  return permuted(b, array, axes);
}

Object with_unit_axes(Builder& b, const Object& array, const Axes& positions) {
  const int rank = array.rank() + static_cast<int>(positions.size());
  const Axes own = other_axes(rank, positions);
  const Values shape = placed(Values(rank, b.integer(1)), own, array.shape());
  return b.view(array, shape, [&](const Values& at) { return ir::in_order(at, own); });
}

Object with_least_rank(Builder& b, const Object& array, int rank) {
  return array.rank() >= rank ? array : with_unit_axes(b, array, ir::c_order(rank - array.rank()));
}

Object index_along(Builder& b, const Object& array, int axis, const Object& key) {
  Objects keys(axis, slice_of());
  keys.push_back(key);
  return index_array(b, array, Object::tuple(keys));
}

Object diagonal(Builder& b, const Object& array, const Object& offset, const Object& axis1,
                const Object& axis2) {
  const Value k = as_index(b, offset);
  b.require((k >= lowest(DType::Int32)) & (k <= highest(DType::Int32)), "OverflowError",
            "the offset of a diagonal does not fit a C int");
  if (array.rank() < 2) b.raise("ValueError", "diag requires an array of at least two dimensions");
  return with_axis(b, axis1, array.rank(), [&](int rows) {
    return with_axis(b, axis2, array.rank(), [&](int columns) {
      if (rows == columns) b.raise("ValueError", "axis1 and axis2 cannot be the same");
      const Value first_row = min(max(-k, 0), array.extent(rows));
      const Value first_column = min(max(k, 0), array.extent(columns));
      const Axes kept = other_axes(array.rank(), {rows, columns});
      Values shape = ir::in_order(array.shape(), kept);
      shape.push_back(as_extent(min(array.extent(rows) - first_row, array.extent(columns) - first_column)));
      return read_only(b.view(array, shape, [&](const Values& at) {
        const Values along = {first_row + at.back(), first_column + at.back()};
        return placed(placed(Values(array.rank()), kept, at), {rows, columns}, along);
      }));
    });
  });
}

Object like_receiver(Builder& b, const Object& receiver, const Object& result) {
  const bool decays = receiver.is(Kind::Scalar) && result.is(Kind::Array) && result.rank() == 0;
  return decays ? Object::scalar(b.evaluate(result.at({}))) : result;
}

}  // namespace plait::library
