// Bits packed into bytes along an axis. Eight loose bits are handled at once, as the bytes of a uint64.
#include <bit>

#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/indexing.h"
#include "library/numpy/views.h"

namespace plait::library {
namespace {

constexpr int kBits = 8;
/// The lowest bit of each byte of a word.
constexpr Wide kLowestBits = 0x0101'0101'0101'0101;

static_assert(std::endian::native == std::endian::little);

bool is_big(const Arguments& args) { return one_of(args, "bitorder", {"big", "little"}) == "big"; }

/// The uint64 whose bytes are the bits of a byte, in order.
Value spread(Value byte, bool big) {
  const Value copies = cast(byte, DType::UInt64) * kLowestBits;
  const Value own = copies & (big ? Wide{0x0102'0408'1020'4080} : Wide{0x8040'2010'0804'0201});
  // Adding 127 carries into the highest bit of a byte just if that is not zero.
  return ((own + 127 * kLowestBits) >> (kBits - 1)) & kLowestBits;
}

/// The inverse. The product has a shifted copy of each bit in its highest byte, and nothing carries.
Value gathered(Value word, bool big) {
  return cast((word * (big ? Wide{0x8040'2010'0804'0201} : Wide{0x0102'0408'1020'4080})) >> 56, DType::UInt8);
}

/// A new array from `routine`, with one byte for each bit of so many bytes along its last axis, and the same
/// as words.
std::pair<Object, Object> loose_bits(Builder& b, std::string_view routine, const Values& packed_shape) {
  Values shape = packed_shape;
  shape.back() = shape.back() * kBits;
  const Object bytes = call(b, routine, {Object::integers(shape), Object::dtype_object(DType::UInt8)});
  Values strides = b.strides(bytes);
  strides.back() = b.integer(kBits);
  return {bytes, b.wrap(strided(bytes.memory(), DType::UInt64, b.integer(0), strides), packed_shape,
                        bytes.layout())};
}

/// Applies `convert` to the array of a call with its axis moved last, and lays the result out as NumPy does.
Object along_last_axis(Builder& b, const Arguments& args, const Object& given,
                       const std::function<Object(const Object&)>& convert) {
  return along_axis_or_flat(b, given, args["axis"], [&](const Object& a, int axis) {
    const int last = a.rank() - 1;
    const Object result = convert(swapped(b, a, axis, last));
    return with_order(b, a, 'A', [&](char order) {
      return axis == last && order == 'C' ? result
                                          : copy_of(b, swapped(b, result, axis, last), DType::UInt8, order);
    });
  });
}

Object packbits(Builder& b, const Arguments& args) {
  const Object given = as_array(b, args["a"]);
  if (is_inexact(given.dtype())) {
    b.raise("TypeError", "Expected an input array of integer or boolean data type");
  }
  return along_last_axis(b, args, given, [&](const Object& a) {
    Values shape = a.shape();
    shape.back() = (shape.back() + (kBits - 1)) / kBits;
    const std::pair<Object, Object> loose = loose_bits(b, "numpy.zeros", shape);
    b.scatter(loose.first, a.shape(), loose.first.layout(), std::identity(),
              [&](const Values& at) { return cast(cast(a.at(at), DType::Bool), DType::UInt8); });
    return map_elements(b, loose.second, [&](Value word) { return gathered(word, is_big(args)); });
  });
}

Object unpackbits(Builder& b, const Arguments& args) {
  const Object given = as_array(b, args["a"]);
  if (given.dtype() != DType::UInt8) {
    b.raise("TypeError", "Expected an input array of unsigned byte data type");
  }
  return along_last_axis(b, args, given, [&](const Object& a) {
    const std::pair<Object, Object> loose = loose_bits(b, "numpy.empty", a.shape());
    b.assign(loose.second, [&](const Values& at) { return spread(a.at(at), is_big(args)); });
    if (!args.has("count")) return loose.first;

    Values shape = loose.first.shape();
    const Value present = shape.back();
    shape.back() = wrap_subscript(as_index(b, args["count"]), present);
    b.require(shape.back() >= 0, "ValueError", "-count larger than number of elements");
    Object result = call(b, "numpy.zeros", {Object::integers(shape), Object::dtype_object(DType::UInt8)});
    shape.back() = as_extent(min(shape.back(), present));
    b.scatter(result, shape, result.layout(), std::identity(),
              [&](const Values& at) { return loose.first.at(at); });
    return result;
  });
}

constexpr Routine kRoutines[] = {
    {"numpy.packbits", "a, /, axis=, bitorder=", packbits},
    {"numpy.unpackbits", "a, /, axis=, count=, bitorder=", unpackbits},
};

}  // namespace

Routines bit_routines() { return kRoutines; }

}  // namespace plait::library
