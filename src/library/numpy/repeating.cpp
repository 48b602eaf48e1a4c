// Arrays in which the elements of another recur.
#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/positions.h"
#include "library/numpy/stepwise.h"
#include "library/numpy/views.h"
#include "library/python/iteration.h"

namespace plait::library {
namespace {

using ir::Reduction;

/// Copies of an element are written this many at a time, and the next elements overwrite those that were too
/// many. A loop over a few single ones would be mispredicted nearly every time.
constexpr int kCopiesAtOnce = 8;

/// `count` runs of one `length`, end to end along an axis.
struct Runs {
  Value count;
  Value length;
};

/// The extent of such an axis. Raises as making the array would if that is negative or overflows.
Value total_length(Builder& b, const Runs& runs) {
  b.require(~apply(Op::MultiplyOverflows, {runs.count, runs.length}), "ValueError", "array is too big");
  return runs.count * runs.length;
}

/// A new array in C order whose last axis is made of runs. In the subscripts that `formula` is given, that
/// axis is two: the number of the run, and the position in it.
Object generate_runs(Builder& b, const Values& shape, DType dtype, const Runs& runs,
                     const Builder::Formula& formula) {
  const AxisOrder order = ir::c_order(shape.size());
  const Values outer(shape.begin(), shape.end() - 1);
  if (runs.count.equals(1) || runs.length.is(Op::Constant)) {
    return b.generate(shape, order, [&](Values at) {
      const Value position = at.back();
      at.back() = runs.count.equals(1) ? b.integer(0) : position / max(runs.length, 1);
      at.push_back(runs.count.equals(1) ? position : position % max(runs.length, 1));
      return formula(at);
    });
  }
  // A division for each element would cost more than fusion could save.
  const Object result = b.empty(dtype, shape, order);
  const Values split = ir::concatenate(outer, Values{as_extent(runs.count), as_extent(runs.length)});
  b.assign(b.try_reshape(result, split).first, formula);
  return result;
}

Object repeat_evenly(Builder& b, const Object& a, int axis, Value times) {
  if (b.host().numpy_version() >= 206)
    b.require(times >= 0, "ValueError", "repeats may not contain negative values");
  const Runs runs{a.extent(axis), times};
  const Values shape =
      as_shape(b, Object::integers(placed(a.shape(), {axis}, {total_length(b, runs)})), a.dtype());
  if (axis == a.rank() - 1) {
    return generate_runs(b, shape, a.dtype(), runs,
                         [&](const Values& at) { return a.at(std::span(at).first(a.rank())); });
  }
  return b.generate(shape, ir::c_order(a.rank()),
                    [&](const Values& at) { return a.at(placed(at, {axis}, {at[axis] / max(times, 1)})); });
}

/// A vector that has `item(k)` as many times as `counts[k]` says.
Object expand(Builder& b, const Object& counts, const std::function<Value(Value)>& item) {
  b.require(reduce_elements(b, Reduction::Minimum, counts) >= 0, "ValueError",
            "repeats may not contain negative values.");
  const auto as_real = [](Value count) { return cast(count, DType::Float64); };
  b.require(reduce_elements(b, Reduction::Sum, counts, as_real) < 0x1p62, "ValueError", "array is too big");
  const DType dtype = item(b.integer(0)).dtype();
  const Value total = as_shape(b, Object::number(reduce_elements(b, Reduction::Sum, counts)), dtype).front();

  const Object result = b.empty(dtype, {total}, {0});
  carry_through(b, counts.extent(0), b.integer(0), [&](Value k, Value start) {
    // Another thread may have changed the counts since they were added up.
    const Value count = as_extent(min(b.evaluate(item_at(counts, k)), total - start));
    const Value value = b.evaluate(item(k));
    const Value has_room = start + count + kCopiesAtOnce <= total;
    for_each_trip(b, select(has_room, count / kCopiesAtOnce + 1, 0), [&](Value group) {
      for (int copy = 0; copy < kCopiesAtOnce; ++copy) {
        store(b, result, {start + group * kCopiesAtOnce + copy}, value);
      }
    });
    for_each_trip(b, select(has_room, 0, count),
                  [&](Value copy) { store(b, result, {start + copy}, value); });
    return start + count;
  });
  return result;
}

Object repeat_unevenly(Builder& b, const Object& a, int axis, const Object& counts) {
  b.require(eq(counts.extent(0), a.extent(axis)), "ValueError",
            "operands could not be broadcast together with shape (", a.extent(axis), ",) (", counts.extent(0),
            ",)");
  if (a.rank() == 1) return expand(b, counts, [&](Value k) { return item_at(a, k); });
  const Object sources = expand(b, counts, std::identity());
  const Values shape = as_shape(b, Object::integers(placed(a.shape(), {axis}, sources.shape())), a.dtype());
  return b.generate(shape, ir::c_order(a.rank()),
                    [&](const Values& at) { return a.at(placed(at, {axis}, {item_at(sources, at[axis])})); });
}

Object repeat(Builder& b, const Arguments& args) {
  const Object& repeats = args["repeats"];
  if (repeats.rank() > 1) require_vector(b, repeats);
  const Object counts = as_safely(b, repeats, DType::Int64);
  if (counts.rank() > 1) require_vector(b, counts);
  return along_axis_or_flat(b, as_array(b, args["a"]), args["axis"], [&](const Object& a, int axis) {
    const auto evenly = [&] {
      return repeat_evenly(b, a, axis, b.evaluate(counts.at(Values(counts.rank(), b.integer(0)))));
    };
    return b.branch(eq(element_count(b, counts), 1), evenly,
                    [&] { return repeat_unevenly(b, a, axis, counts); });
  });
}

Object tiled(Builder& b, const Object& a, const Values& times) {
  Values extents;
  for (int axis = 0; axis < a.rank(); ++axis) {
    extents.push_back(total_length(b, {times[axis], a.extent(axis)}));
  }
  const Values shape = as_shape(b, Object::integers(extents), a.dtype());
  return generate_runs(b, shape, a.dtype(), {times.back(), a.shape().back()}, [&](Values at) {
    at.erase(at.end() - 2);
    for (int axis = 0; axis + 1 < a.rank(); ++axis) {
      if (!times[axis].equals(1)) at[axis] = at[axis] % max(a.extent(axis), 1);
    }
    return a.at(at);
  });
}

Object tile(Builder& b, const Arguments& args) {
  Values times;
  for (const Object& item : is_index(args["reps"]) ? Objects{args["reps"]} : items_of(b, args["reps"])) {
    times.push_back(integer_argument(b, item, "reps"));
  }
  const Object a = with_least_rank(b, as_array(b, args["A"]), static_cast<int>(times.size()));
  times.insert(times.begin(), a.rank() - times.size(), b.integer(1));
  const auto copy = [&] { return copy_of(b, a, a.dtype()); };
  const Value once = same_shape(b, times, Values(times.size(), b.integer(1)));
  // Only a plain copy keeps the layout.
  if (a.rank() > 0 && layout_like(a, 'K') == ir::c_order(a.rank())) return tiled(b, a, times);
  return b.branch(once, copy, [&] { return tiled(b, a, times); });
}

Object resize(Builder& b, const Arguments& args) {
  const Object a = flattened(b, as_array(b, args["a"]));
  const Values shape = as_shape(b, args["new_shape"], a.dtype());
  const Value size = product(b.pool(), shape);
  const auto cycled = [&] {
    const Object cycles = tiled(b, a, {(size + a.extent(0) - 1) / max(a.extent(0), 1)});
    return b.try_reshape(b.view(cycles, {as_extent(size)}, std::identity()), shape).first;
  };
  const auto zeros = [&] {
    return call(b, "numpy.zeros", {Object::integers(shape), Object::dtype_object(a.dtype())});
  };
  return b.branch(a.extent(0) > 0, cycled, zeros);
}

constexpr Routine kRoutines[] = {
    {"numpy.repeat .repeat", "a, repeats, axis=", repeat},
    {"numpy.tile", "A, reps", tile},
    {"numpy.resize", "a, new_shape", resize},
};

}  // namespace

Routines repeating_routines() { return kRoutines; }

}  // namespace plait::library
