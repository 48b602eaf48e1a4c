// Arrays and scalars made from others, perhaps with another dtype or layout, and the dtypes themselves.
#include <optional>

#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/broadcast.h"
#include "library/numpy/indexing.h"
#include "library/numpy/views.h"

namespace plait::library {
namespace {

constexpr int kMaxLeastRank = 8;

enum class Copy : std::uint8_t { Always, IfNeeded, Never };

/// A scalar as `numpy.array(scalar, dtype)` has it: a Python number must fit, and one of NumPy's is cast.
Value constructed(Builder& b, const Object& scalar, DType dtype) {
  return scalar.is(Kind::Scalar) ? cast(scalar.value(), dtype) : convert_item(b, scalar, dtype);
}

/// `numpy.array(object, dtype, order=order, copy=copy)`. Takes unions within a sequence.
Object make_array(Builder& b, const Object& object, std::optional<DType> dtype, char order, Copy copy) {
  const auto fresh = [&](const Builder::Thunk& make) {
    if (copy == Copy::Never) {
      b.raise("ValueError", "Unable to avoid copy while creating an array as requested.");
    }
    return make();
  };
  if (is_nested(object)) {
    return fresh([&] {
      return b.dispatch(array_from_sequence(b, object, dtype),
                        [&](const Object& a) { return order == 'F' ? copy_of(b, a, a.dtype(), order) : a; });
    });
  }
  if (!object.is(Kind::Array)) {
    const Value value = dtype ? constructed(b, as_operand(b, object), *dtype) : as_numpy(b, object).value();
    return fresh([&] { return as_array(b, Object::scalar(value)); });
  }

  const auto copied = [&] {
    const auto in = [&](char letter) { return copy_of(b, object, dtype.value_or(object.dtype()), letter); };
    return fresh([&] { return with_order(b, object, order, in); });
  };
  if (copy == Copy::Always || dtype.value_or(object.dtype()) != object.dtype()) return copied();
  if (order == 'K') return object;
  const AxisOrder layout = layout_of(order, object.rank());
  return b.branch(is_contiguous(b, object, layout), [&] { return with_layout(object, layout); }, copied);
}

/// `make_array` for the arguments of `numpy.array` or `numpy.asarray`, any of which may be a union.
Object make_from_arguments(Builder& b, const Arguments& args, const Object& source, Copy fallback) {
  return b.dispatch_all({args["dtype"], args["order"], args["copy"]}, [&](const Objects& options) {
    const auto make = [&](Copy copy) {
      return b.dispatch(source, [&](const Object& object) {
        return make_array(b, object, as_dtype(b, options[0]), as_order(options[1], 'K'), copy);
      });
    };
    if (options[2].is(Kind::None)) return make(args.passed("copy") ? Copy::IfNeeded : fallback);
    if (!options[2].is_scalar()) refuse("copy= is compiled as a bool or None");
    return with_flag(b, options[2], [&](bool always) { return make(always ? Copy::Always : Copy::Never); });
  });
}

Object array(Builder& b, const Arguments& args) {
  const std::optional<Wide> rank = integer_or(b, args, "ndmin", 0).constant();
  if (!rank || *rank < 0 || *rank > kMaxLeastRank) refuse("ndmin= is compiled as a small constant");
  Object made = make_from_arguments(b, args, args["object"], Copy::Always);
  if (*rank == 0) return made;
  return b.dispatch(made, [&](const Object& a) { return with_least_rank(b, a, static_cast<int>(*rank)); });
}

Object asarray(Builder& b, const Arguments& args) {
  return make_from_arguments(b, args, args["a"], Copy::IfNeeded);
}

template <char kOrder>
Object as_contiguous(Builder& b, const Arguments& args) {
  return b.dispatch(make_array(b, args["a"], as_dtype(b, args["dtype"]), kOrder, Copy::IfNeeded),
                    [&](const Object& a) { return with_least_rank(b, a, 1); });
}

Object copy(Builder& b, const Arguments& args) {
  return make_array(b, args["a"], std::nullopt, as_order(args["order"], 'K'), Copy::Always);
}

Object copy_method(Builder& b, const Arguments& args) {
  const Object& a = args["self"];
  const char order = as_order(args["order"], 'C', "CFAK");
  return a.is(Kind::Array) ? make_array(b, a, std::nullopt, order, Copy::Always) : a;
}

Object astype(Builder& b, const Arguments& args) {
  const Object& a = args["self"];
  if (!a.is_numpy()) refuse("astype() is compiled for NumPy's arrays and scalars");
  const DType dtype = as_dtype(b, args["dtype"]).value_or(DType::Float64);
  const char order = args.takes("order") ? as_order(args["order"], 'K') : 'K';
  if (a.is(Kind::Scalar)) return converted(b, a, dtype);
  return with_flag(b, args.passed("copy") ? args["copy"] : b.boolean(true), [&](bool always) {
    return make_array(b, a, dtype, order, always ? Copy::Always : Copy::IfNeeded);
  });
}

/// `numpy.float64(x)` and its kin, which given many numbers make an array.
Object scalar_type(Builder& b, const Arguments& args) {
  const DType dtype = *as_dtype(b, Object::named(Kind::Builtin, std::string(args.routine())));
  if (!args.passed("value")) return Object::scalar(b.pool().integer(0, dtype));
  const Object& value = args["value"];
  if (value.is_scalar() || value.is(Kind::BigInt)) return Object::scalar(constructed(b, value, dtype));
  const Object result = make_array(b, value, dtype, 'K', Copy::IfNeeded);
  return result.rank() == 0 ? converted(b, result, dtype) : result;
}

Object dtype(Builder& b, const Arguments& args) {
  return Object::dtype_object(as_dtype(b, args["dtype"]).value_or(DType::Float64));
}

Object result_type(Builder& b, const Arguments& args) {
  if (args["operands"].items.empty()) b.raise("ValueError", "at least one array or dtype is required");
  std::vector<graph::Operand> operands;
  for (const Object& item : args["operands"].items) {
    const bool is_value = item.is_scalar() || item.is(Kind::Array);
    operands.push_back(is_value ? graph::Operand::of(item)
                                : graph::Operand{as_dtype(b, item).value_or(DType::Float64)});
  }
  return Object::dtype_object(b.host().result_type(operands));
}

Object copyto(Builder& b, const Arguments& args) {
  const Object& target = args["dst"];
  if (!target.is(Kind::Array)) {
    b.raise("TypeError", "copyto() argument 1 must be a numpy.ndarray, not ", type_name(target));
  }
  const std::string casting = args.passed("casting") ? args["casting"].type.name : "same_kind";
  if (casting != "same_kind" && casting != "unsafe") {
    refuse("copyto() is compiled for casting='same_kind' or 'unsafe'");
  }
  const Object mask = args.passed("where") ? as_mask(b, args["where"]) : b.boolean(true);

  Object source = as_operand(b, args["src"]);
  const DType offered = source.is_numpy() ? source.dtype() : common_dtype(b, {source, target});
  if (!source.is(Kind::Array)) source = Object::scalar(cast_unsafely(b, source, target.dtype()));
  require_writeable(b, target);
  if (casting == "same_kind") require_same_kind(b, offered, target.dtype());
  // NumPy has nothing to do then, and does not look at the shape of the mask.
  if (source == target) return Object::none();
  while (source.rank() > target.rank()) {
    b.require(eq(source.extent(0), 1), "ValueError", "could not broadcast input array from shape ",
              ShapeText{source.shape()}, " into shape ", ShapeText{target.shape()});
    source = row_of(b, source, b.integer(0));
  }
  const Values shape = target.shape();
  require_broadcastable(b, source, shape);
  require_broadcastable(b, mask, shape);
  b.assign(target, [&](const Values& at) {
    const Value value = cast(broadcast_at(b, source, shape, at), target.dtype());
    return select(broadcast_at(b, mask, shape, at), value, target.at(at));
  });
  return Object::none();
}

constexpr Routine kRoutines[] = {
    {"numpy.array", "object, dtype=, *, copy=, order=, ndmin=", array, true},
    {"numpy.asarray numpy.asanyarray", "a, dtype=, order=, *, copy=", asarray, true},
    {"numpy.ascontiguousarray", "a, dtype=", as_contiguous<'C'>},
    {"numpy.asfortranarray", "a, dtype=", as_contiguous<'F'>},
    {"numpy.copy", "a, order=", copy},
    {".copy", "self, /, order=", copy_method},
    {".astype", "self, /, dtype, order=, *, copy=", astype},
    {"numpy.astype", "self, dtype, /, *, copy=", astype},
    {"numpy.bool numpy.int8 numpy.int16 numpy.int32 numpy.int64 numpy.uint8 numpy.uint16 numpy.uint32 "
     "numpy.uint64 "
     "numpy.float32 numpy.float64 numpy.complex64 numpy.complex128",
     "value=, /", scalar_type},
    {"numpy.dtype", "dtype", dtype},
    {"numpy.result_type", "*operands", result_type},
    {"numpy.copyto", "dst, src, casting=, where=", copyto},
};

}  // namespace

Routines conversion_routines() { return kRoutines; }

}  // namespace plait::library
