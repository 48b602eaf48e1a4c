// Cutting an array into views along an axis.
#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/views.h"
#include "library/python/lists.h"

namespace plait::library {
namespace {

constexpr int kMaxSections = 256;

/// The views, listed if their number is a small constant.
Object listed(Builder& b, const Sequence& views) {
  const Wide count = b.known(views.length).integer().value_or(ir::kMaxExtent);
  if (count > kMaxSections) return list_from(b, views);
  Objects items;
  for (int k = 0; k < count; ++k) items.push_back(views.item(b.integer(k)));
  return Object::of(Kind::List, std::move(items));
}

/// Sections whose lengths differ by at most one, the longer ones first.
Object sections(Builder& b, const Object& array, int axis, const Object& number, bool equal) {
  if (!is_index(number)) refuse("an array is split into a number of sections that is no integer");
  const Value count = as_index(b, number);
  const Value length = array.extent(axis);
  if (equal && !number.is_numpy()) b.require(ne(count, 0), "ZeroDivisionError", "integer modulo by zero");
  b.require(count > 0, "ValueError", "number sections must be larger than 0.");
  if (equal) {
    b.require(eq(length % count, 0), "ValueError", "array split does not result in an equal division");
  }

  const Value least = length / count;
  const Value longer = equal ? b.integer(0) : length % count;
  const auto section = [&](Value k) {
    const Value start = least * k + min(longer, k);
    const Values shape = placed(array.shape(), {axis}, {as_extent(least + cast(k < longer, DType::Int64))});
    return b.view(array, shape, [&](const Values& at) { return placed(at, {axis}, {start + at[axis]}); });
  };
  return listed(b, {max(count, 0), section});
}

Object cut_at(Builder& b, const Object& array, int axis, const Object& positions) {
  const Sequence cuts = iterate(b, positions);
  const auto piece = [&](Value k) {
    const auto bound = [&](Value exists, Value position) {
      return b.branch(exists, [&] { return cuts.item(position); }, Object::none);
    };
    const Object slice =
        Object::of(Kind::Slice, {bound(k > 0, k - 1), bound(k < cuts.length, k), Object::none()});
    return b.dispatch_all({slice},
                          [&](const Objects& plain) { return index_along(b, array, axis, plain[0]); });
  };
  return listed(b, {cuts.length + 1, piece});
}

const Object& array_to_split(const Arguments& args) {
  if (!args["ary"].is(Kind::Array)) refuse(args.routine(), "() is compiled for an array");
  return args["ary"];
}

Object split_along(Builder& b, const Arguments& args, int axis) {
  const Object& where = args["indices_or_sections"];
  const bool equal = args.routine() != "numpy.array_split";
  const bool counts = where.is_scalar() || (where.is(Kind::Array) && where.rank() == 0);
  return counts ? sections(b, args["ary"], axis, where, equal) : cut_at(b, args["ary"], axis, where);
}

Object split(Builder& b, const Arguments& args) {
  const int rank = array_to_split(args).rank();
  const Object axis = integer_or(b, args, "axis", 0);
  const Value number = as_index(b, axis);
  // NumPy first uses the axis to index the shape.
  b.require((number >= -rank) & (number < rank), "IndexError", "tuple index out of range");
  return with_axis(b, axis, rank, [&](int chosen) { return split_along(b, args, chosen); });
}

template <int kAxis, int kLeastRank>
Object split_fixed(Builder& b, const Arguments& args) {
  const int rank = array_to_split(args).rank();
  if (rank < kLeastRank) {
    b.raise("ValueError", args.routine(), " only works on arrays of ", kLeastRank, " or more dimensions");
  }
  return split_along(b, args, std::min(kAxis, rank - 1));
}

Object unstack(Builder& b, const Arguments& args) {
  const Object& x = args["x"];
  if (!x.is_numpy()) refuse("unstack() is compiled for an array");
  if (x.rank() == 0) b.raise("ValueError", "Input array must be at least 1-d.");
  const Object layers = call(b, "numpy.moveaxis", {x, integer_or(b, args, "axis", 0), python_int(b, 0)});
  return call(b, "builtins.tuple", {layers});
}

constexpr Routine kRoutines[] = {
    {"numpy.split numpy.array_split", "ary, indices_or_sections, axis=", split},
    {"numpy.vsplit", "ary, indices_or_sections", split_fixed<0, 2>},
    {"numpy.hsplit", "ary, indices_or_sections", split_fixed<1, 1>},
    {"numpy.dsplit", "ary, indices_or_sections", split_fixed<2, 3>},
    {"numpy.unstack", "x, /, *, axis=", unstack},
};

}  // namespace

Routines splitting_routines() { return kRoutines; }

}  // namespace plait::library
