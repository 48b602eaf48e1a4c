// Views that show elements more than once, or leave some out.
#include <algorithm>

#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/broadcast.h"
#include "library/numpy/indexing.h"
#include "library/numpy/stepwise.h"

namespace plait::library {
namespace {

Object broadcast_arrays(Builder& b, const Arguments& args) {
  Objects arrays = args["args"].items;
  for (Object& array : arrays) array = as_array(b, array);
  const Values shape = broadcast_shape(b, arrays);
  // An array that has the shape is returned as it is; before NumPy 2.1, only if they all have.
  Value may_keep = b.pool().boolean(true);
  if (b.host().numpy_version() < 201) {
    for (const Object& array : arrays) may_keep = may_keep & same_shape(b, array.shape(), shape);
  }
  for (Object& array : arrays) {
    const auto stretched = [&] {
      return b.view(array, shape,
                    [&](const Values& at) { return broadcast_subscripts(b, array, shape, at); });
    };
    array = b.branch(may_keep & same_shape(b, array.shape(), shape), [&] { return array; }, stretched);
  }
  return Object::tuple(arrays);
}

Object broadcast_shapes(Builder& b, const Arguments& args) {
  Objects blanks;
  for (const Object& given : args["args"].items) {
    const Values shape = as_shape(b, given, DType::Bool);
    blanks.push_back(b.empty(DType::Bool, shape, ir::c_order(shape.size())));
  }
  return Object::integers(broadcast_shape(b, blanks));
}

/// `axes` has the axis that each window slides along.
Object windows_along(Builder& b, const Object& x, const Values& widths, const Axes& axes) {
  if (axes.size() != widths.size()) {
    b.raise("ValueError", "Must provide matching length window_shape and axis");
  }
  Values shape = x.shape();
  for (std::size_t k = 0; k < axes.size(); ++k) {
    b.require(widths[k] <= shape[axes[k]], "ValueError",
              "window shape cannot be larger than input array shape");
    shape[axes[k]] = as_extent(shape[axes[k]] - as_extent(widths[k]) + 1);
    shape.push_back(as_extent(widths[k]));
  }
  const Object view = b.view(x, shape, [&](Values at) {
    for (std::size_t k = 0; k < axes.size(); ++k) at[axes[k]] = at[axes[k]] + at[x.rank() + k];
    at.resize(x.rank());
    return at;
  });
  // Of axes with equal strides, NumPy takes the earlier for the outer.
  AxisOrder layout;
  for (const int axis : x.type.order) {
    layout.push_back(axis);
    for (int k = 0; k < std::ssize(axes); ++k) {
      if (axes[k] == axis) layout.push_back(x.rank() + k);
    }
  }
  return read_only(with_layout(view, layout));
}

Object sliding_window_view(Builder& b, const Arguments& args) {
  const Object x = as_array(b, args["x"]);
  Values widths;
  for (const Object& item : one_or_many(args["window_shape"])) {
    widths.push_back(integer_argument(b, item, "window_shape"));
    b.require(widths.back() >= 0, "ValueError", "`window_shape` cannot contain negative values");
  }
  if (!args.has("axis")) return windows_along(b, x, widths, ir::c_order(x.rank()));
  // Unlike those of `with_axes`, these may repeat.
  const Objects given = one_or_many(args["axis"]);
  const std::function<Object(const Axes&)> with_rest = [&](const Axes& axes) {
    if (axes.size() == given.size()) return windows_along(b, x, widths, axes);
    return with_axis(b, given[axes.size()], x.rank(), [&](int axis) {
      Axes more = axes;
      more.push_back(axis);
      return with_rest(more);
    });
  };
  return with_rest({});
}

Object trim_zeros(Builder& b, const Arguments& args) {
  const Object& a = args["filt"];
  if (!a.is(Kind::Array) || a.rank() == 0) refuse("trim_zeros() is compiled for an array that has axes");
  if ((a.rank() > 1 || args.passed("axis")) && b.host().numpy_version() < 204) {
    refuse("earlier versions of NumPy differ on trim_zeros() along several axes");
  }
  const std::string_view ends = one_of(args, "trim", {"fb", "bf", "f", "b"});
  return with_axes(b, args["axis"], a.rank(), [&](const Axes& axes) {
    if (axes.empty()) return a;
    Objects key(a.rank(), slice_of());
    for (const int axis : axes) {
      const auto outermost = [&](ir::Reduction reduction, Value none) {
        return reduce_points(b, reduction, a.shape(), a.layout(), [&](const Values& at) {
          return select(cast(a.at(at), DType::Bool), at[axis], none);
        });
      };
      const Value start = outermost(ir::Reduction::Minimum, a.extent(axis));
      const Value stop = max(outermost(ir::Reduction::Maximum, b.integer(-1)), -1) + 1;
      key[axis] =
          slice_of(ends == "b" ? Value() : start, ends == "f" ? select(stop > 0, a.extent(axis), 0) : stop);
    }
    return index_array(b, a, Object::tuple(key));
  });
}

constexpr Routine kRoutines[] = {
    {"numpy.broadcast_arrays", "*args", broadcast_arrays},
    {"numpy.broadcast_shapes", "*args", broadcast_shapes},
    {"numpy.lib.stride_tricks.sliding_window_view", "x, window_shape, axis=", sliding_window_view},
    {"numpy.trim_zeros", "filt, trim=, axis=", trim_zeros},
};

}  // namespace

Routines framing_routines() { return kRoutines; }

}  // namespace plait::library
