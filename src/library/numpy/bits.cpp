// Bits packed into bytes along an axis.
#include "library/convert.h"
#include "library/numpy/arguments.h"

namespace plait::library {
namespace {

constexpr int kBits = 8;

/// How far the bit at some position in a byte is from the lowest.
Value shift_of(const Arguments& args, Value position) {
  const bool is_big = one_of(args, "bitorder", {"big", "little"}) == "big";
  return cast(is_big ? kBits - 1 - position : position, DType::UInt8);
}

Object packbits(Builder& b, const Arguments& args) {
  const Object given = as_array(b, args["a"]);
  if (is_inexact(given.dtype())) {
    b.raise("TypeError", "Expected an input array of integer or boolean data type");
  }
  return along_axis_or_flat(b, given, args["axis"], [&](const Object& a, int axis) {
    const Value length = a.extent(axis);
    const auto byte = [&](const Values& at) {
      Value packed = b.pool().integer(0, DType::UInt8);
      for (int bit = 0; bit < kBits; ++bit) {
        const Value position = at[axis] * kBits + bit;
        const Value is_set =
            (position < length) & cast(a.at(placed(at, {axis}, {min(position, length - 1)})), DType::Bool);
        packed = packed | (cast(is_set, DType::UInt8) << shift_of(args, b.integer(bit)));
      }
      return packed;
    };
    const Values shape = placed(a.shape(), {axis}, {(length + (kBits - 1)) / kBits});
    return with_order(b, a, 'A',
                      [&](char order) { return b.generate(shape, layout_of(order, a.rank()), byte); });
  });
}

Object unpackbits(Builder& b, const Arguments& args) {
  const Object given = as_array(b, args["a"]);
  if (given.dtype() != DType::UInt8) {
    b.raise("TypeError", "Expected an input array of unsigned byte data type");
  }
  return along_axis_or_flat(b, given, args["axis"], [&](const Object& a, int axis) {
    const Value present = a.extent(axis) * kBits;
    const Value asked = args.has("count") ? as_index(b, args["count"]) : present;
    const Value count = select(asked < 0, present + asked, asked);
    b.require(count >= 0, "ValueError", "-count larger than number of elements");
    const auto shape_with = [&](Value extent) {
      return as_shape(b, Object::integers(placed(a.shape(), {axis}, {extent})), a.dtype());
    };
    const auto bit = [&](const Values& at) {
      return (a.at(placed(at, {axis}, {at[axis] / kBits})) >> shift_of(args, at[axis] % kBits)) & 1;
    };
    return with_order(b, a, 'A', [&](char order) {
      const AxisOrder layout = layout_of(order, a.rank());
      if (count == present) return b.generate(shape_with(count), layout, bit);
      const Object result = b.generate(shape_with(count), layout,
                                       [&](const Values& /*at*/) { return b.pool().integer(0, a.dtype()); });
      b.scatter(result, shape_with(min(count, present)), layout, std::identity(), bit);
      return result;
    });
  });
}

constexpr Routine kRoutines[] = {
    {"numpy.packbits", "a, /, axis=, bitorder=", packbits},
    {"numpy.unpackbits", "a, /, axis=, count=, bitorder=", unpackbits},
};

}  // namespace

Routines bit_routines() { return kRoutines; }

}  // namespace plait::library
