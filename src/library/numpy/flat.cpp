// Routines that count the elements of an array in C order, whatever its shape and strides.
#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/broadcast.h"
#include "library/numpy/positions.h"
#include "library/numpy/stepwise.h"
#include "library/numpy/views.h"

namespace plait::library {
namespace {

/// Values to be written, as a scalar or a vector.
Object as_supply(Builder& b, const Object& values) {
  return values.rank() > 1 ? flattened(b, values) : values;
}

/// Writes the values, which repeat if they are too few, to `position(k)` for each `k` in [0, count).
void write_at_once(Builder& b, const Object& array, Value count, const std::function<Value(Value)>& position,
                   const Object& values) {
  b.scatter(
      array, {select(element_count(b, values) > 0, count, 0)}, {0},
      [&](const Values& at) { return subscripts_at(array.shape(), position(at[0])); },
      [&](const Values& at) { return cyclic_item(values, at[0]); });
}

/// The same, where values that are a view of the array see the earlier writes.
void write_in_turn(Builder& b, const Object& array, Value count, const std::function<Value(Value)>& position,
                   const Object& values) {
  if (values.rank() == 0) {
    write_at_once(b, array, count, position, values);
    return;
  }
  for_each_trip(b, select(values.extent(0) > 0, count, 0), [&](Value k) {
    store(b, array, subscripts_at(array.shape(), position(k)), cyclic_item(values, k));
  });
}

const Object& target_of(const Arguments& args, std::string_view parameter) {
  if (!args[parameter].is(Kind::Array)) refuse(args.routine(), "() is compiled for an array");
  return args[parameter];
}

Object put(Builder& b, const Arguments& args) {
  const Object& a = target_of(args, "a");
  const std::string_view mode = one_of(args, "mode", {"raise", "wrap", "clip"});
  require_writeable(b, a, "put: output array");
  const Object indices =
      as_supply(b, as_safely(b, args[args.takes("ind") ? "ind" : "indices"], DType::Int64));
  const Value count = element_count(b, indices);
  const Value size = element_count(b, a);
  b.require((size > 0) | eq(count, 0), "IndexError", "cannot replace elements of an empty array");
  const Object values = as_supply(b, as_unsafely(b, args[args.takes("v") ? "v" : "values"], a.dtype()));
  const auto position = [&](Value k) {
    const Value index = indices.rank() == 0 ? indices.value() : item_at(indices, k);
    return mode == "raise" ? wrap_subscript(index, size) : under_mode(mode, index, size);
  };
  if (mode != "raise") {
    write_at_once(b, a, count, position, values);
    return Object::none();
  }
  // NumPy writes as far as a bad index, but if the array has gaps, to a copy that it then drops.
  const auto if_bad = [&](Value k) { return select(is_outside(position(k), size), k, count); };
  const Value good = as_extent(min(reduce_range(b, ir::Reduction::Minimum, count, if_bad), count));
  const Value is_kept = eq(good, count) | is_contiguous(b, a, ir::c_order(a.rank()));
  write_at_once(b, a, select(is_kept, good, 0), position, values);
  b.require(eq(good, count) | eq(element_count(b, values), 0), "IndexError",
            "an index is out of bounds for axis 0 with size ", size);
  return Object::none();
}

/// The bools of a `mask` argument, which must be as many as the elements of the array.
Object mask_for(Builder& b, const Arguments& args, const Object& array) {
  require_writeable(b, array);
  Object mask = as_array(b, converted(b, as_numpy(b, args["mask"]), DType::Bool));
  b.require(eq(element_count(b, mask), element_count(b, array)), "ValueError",
            "mask and data must be the same size");
  return mask;
}

Object putmask(Builder& b, const Arguments& args) {
  const Object& a = target_of(args, "a");
  const Object mask = mask_for(b, args, a);
  const Object values = as_safely(b, args["values"], a.dtype());
  const Values shape = a.shape();
  // An operand of the array's own shape is read as any other, and so fuses.
  const auto reader = [&](const Object& operand, bool recurs) -> Builder::Formula {
    if (operand.rank() == 0 || same_shape(b, operand.shape(), shape).equals(1)) {
      return [operand](const Values& at) { return operand.at(std::span(at).first(operand.rank())); };
    }
    return [&, recurs, flat = flattened(b, operand)](const Values& at) {
      const Value position = flat_position(b, shape, at);
      return recurs ? cyclic_item(flat, position) : item_at(flat, position);
    };
  };
  const auto write = [&](bool recurs) {
    const Builder::Formula is_chosen = reader(mask, false);
    const Builder::Formula value = reader(values, recurs);
    b.assign(a, [&](const Values& at) { return select(is_chosen(at), value(at), a.at(at)); });
    return Object::none();
  };
  const Value supply = element_count(b, values);
  if (values.rank() == 0) return write(false);
  only_if(b, supply > 0, [&] {
    b.branch(supply < element_count(b, a), [&] { return write(true); }, [&] { return write(false); });
  });
  return Object::none();
}

Object place(Builder& b, const Arguments& args) {
  const Object& a = target_of(args, "arr");
  const Object positions = call(b, "numpy.flatnonzero", {mask_for(b, args, a)});
  const Object values = as_supply(b, as_safely(b, args["vals"], a.dtype()));
  b.require((element_count(b, values) > 0) | eq(positions.extent(0), 0), "ValueError",
            "Cannot insert from an empty array!");
  write_in_turn(b, a, positions.extent(0), [&](Value k) { return item_at(positions, k); }, values);
  return Object::none();
}

Object fill_diagonal(Builder& b, const Arguments& args) {
  const Object& a = target_of(args, "a");
  if (a.rank() < 2) b.raise("ValueError", "array must be at least 2-d");
  if (a.rank() > 2) {
    b.require(same_shape(b, a.shape(), Values(a.rank(), a.extent(0))), "ValueError",
              "All dimensions of input must be of equal length");
  }
  require_writeable(b, a);
  const Object values = as_supply(b, as_unsafely(b, args["val"], a.dtype()));
  const Value step = max(flat_position(b, a.shape(), Values(a.rank(), b.integer(1))), 1);
  const Value count =
      select(truth(b, args["wrap"]), (element_count(b, a) + step - 1) / step, min(a.extent(0), a.extent(1)));
  write_in_turn(b, a, as_extent(count), [&](Value k) { return k * step; }, values);
  return Object::none();
}

Object flat(Builder& /*b*/, const Arguments& args) {
  return Object::of(Kind::Facade, {args["self"]}, "flatiter");
}

/// What the `Facade` that a call is made on goes over.
const Object& subject(const Arguments& args) { return args["self"].items.front(); }

Object flat_length(Builder& b, const Arguments& args) {
  return Object::number(as_extent(element_count(b, subject(args))));
}

Object flat_item(Builder& b, const Arguments& args) {
  const Object& a = subject(args);
  return Object::scalar(b.evaluate(a.at(subscripts_at(a.shape(), args["position"].value()))));
}

/// The positions that a key selects. The array of all positions that they are taken from is never stored.
Object selected_positions(Builder& b, const Arguments& args) {
  const Object& key = args["key"];
  const bool is_plain = key.is(Kind::Slice) || key.is(Kind::Ellipsis);
  if (!is_plain && (key.is(Kind::Tuple) || !is_integer(as_numpy(b, key).dtype()))) {
    refuse("flat is compiled for integers and slices as keys");
  }
  const Object all = b.generate({flat_length(b, args).value()}, {0}, [](const Values& at) { return at[0]; });
  return index_array(b, all, key);
}

Object read_flat(Builder& b, const Arguments& args) {
  const Object& a = subject(args);
  const Object positions = selected_positions(b, args);
  return b.compute(positions.shape(), ir::c_order(positions.rank()),
                   [&](const Values& at) { return a.at(subscripts_at(a.shape(), positions.at(at))); });
}

Object write_flat(Builder& b, const Arguments& args) {
  const Object& a = subject(args);
  require_writeable(b, a, "underlying array");
  if (is_index(args["key"])) {
    if (args["value"].rank() > 0 || args["value"].is_sequence()) {
      refuse("a sequence is assigned to one item of flat");
    }
    const Value position = selected_positions(b, args).value();
    assign_to_array(b, a, Object::integers(subscripts_at(a.shape(), position)), args["value"]);
    return Object::none();
  }
  const Object values = as_supply(b, as_unsafely(b, args["value"], a.dtype()));
  only_if(b, element_count(b, values) > 0, [&] {
    const Object positions = as_supply(b, selected_positions(b, args));
    write_in_turn(b, a, positions.extent(0), [&](Value k) { return item_at(positions, k); }, values);
  });
  return Object::none();
}

Object copy_flat(Builder& b, const Arguments& args) {
  return call(b, Object::of(Kind::Method, {subject(args)}, "flatten"), {});
}

/// The subscripts of each point of a shape. As a `zip`, it is known to be good for only one pass.
Object points_of(Builder& b, const Values& shape) {
  if (shape.empty()) refuse("the points of a shape without axes are counted");
  Objects counters;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    counters.push_back(Object::of(Kind::Facade, {Object::integers(shape), python_int(b, axis)}, "ndindex"));
  }
  return call(b, "builtins.zip", counters);
}

Values counted_shape(const Arguments& args) {
  Values shape;
  for (const Object& extent : subject(args).items) shape.push_back(extent.value());
  return shape;
}

Object point_count(Builder& b, const Arguments& args) {
  return Object::number(as_extent(product(b.pool(), counted_shape(args))));
}

Object point_subscript(Builder& /*b*/, const Arguments& args) {
  const auto axis = static_cast<std::size_t>(*args["self"].items.back().constant());
  return Object::number(subscripts_at(counted_shape(args), args["position"].value())[axis]);
}

Object ndindex(Builder& b, const Arguments& args) {
  const Objects& extents = args["shape"].items;
  const bool packed = extents.size() == 1 && extents.front().is(Kind::Tuple);
  return points_of(b, as_shape(b, packed ? extents.front() : args["shape"], DType::Bool));
}

Object ndenumerate(Builder& b, const Arguments& args) {
  const Object a = as_array(b, args["arr"]);
  return call(b, "builtins.zip", {points_of(b, a.shape()), get_attribute(b, a, "flat")});
}

constexpr Routine kRoutines[] = {
    {"numpy.put", "a, ind, v, mode=", put},
    {"ndarray.put", "a, /, indices, values, mode=", put},
    {"numpy.putmask", "a, /, mask, values", putmask},
    {"numpy.place", "arr, mask, vals", place},
    {"numpy.fill_diagonal", "a, val, wrap=", fill_diagonal},
    {"ndarray.flat", kProperty, flat},
    {"flatiter.__len__", "self, /", flat_length},
    {"flatiter.__item__", "self, position, /", flat_item},
    {"flatiter.__getitem__", "self, key, /", read_flat},
    {"flatiter.__setitem__", "self, key, value, /", write_flat},
    {"flatiter.copy", "self, /", copy_flat},
    {"numpy.ndindex", "*shape", ndindex},
    {"ndindex.__len__", "self, /", point_count},
    {"ndindex.__item__", "self, position, /", point_subscript},
    {"numpy.ndenumerate", "arr", ndenumerate},
};

}  // namespace

Routines flat_routines() { return kRoutines; }

}  // namespace plait::library
