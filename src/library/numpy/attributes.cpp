// What arrays, scalars and dtypes tell of themselves.
#include <limits>

#include "library/convert.h"
#include "library/numpy/broadcast.h"
#include "library/numpy/indexing.h"
#include "library/numpy/views.h"

namespace plait::library {
namespace {

Object shape(Builder& b, const Arguments& args) {
  return Object::integers(as_numpy(b, args["self"]).shape());
}

Object ndim(Builder& b, const Arguments& args) {
  return Object::integer(b.pool(), as_numpy(b, args["self"]).rank());
}

Object size(Builder& b, const Arguments& args) { return Object::number(element_count(b, args["self"])); }

Object size_along(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["a"]);
  return with_axes(b, args["axis"], a.rank(), [&](const Axes& axes) {
    return Object::number(ir::product(b.pool(), ir::in_order(a.shape(), axes)));
  });
}

Object dtype(Builder& /*b*/, const Arguments& args) { return Object::dtype_object(args["self"].dtype()); }

Object itemsize(Builder& b, const Arguments& args) {
  return Object::integer(b.pool(), size_of(args["self"].dtype()));
}

Object nbytes(Builder& b, const Arguments& args) {
  return Object::number(element_count(b, args["self"]) * size_of(args["self"].dtype()));
}

Object strides(Builder& b, const Arguments& args) {
  return Object::integers(args["self"].is(Kind::Array) ? b.strides(args["self"]) : Values());
}

Object part_view(Builder& b, const Object& z, int part) {
  const Value memory = b.pool().make(Op::Part, {real_of(z.dtype()), z.rank()}, {z.memory()}, part);
  return b.wrap(memory, z.shape(), z.type.order, z.type.writeable);
}

Object real_part(Builder& b, const Arguments& args) {
  const Object& z = args["self"];
  if (!is_complex(z.dtype())) return z;
  return z.is(Kind::Array) ? part_view(b, z, 0) : Object::scalar(real(z.value()));
}

Object imaginary_part(Builder& b, const Arguments& args) {
  const Object& z = args["self"];
  if (!z.is(Kind::Array)) return Object::scalar(imag(z.value()));
  if (is_complex(z.dtype())) return part_view(b, z, 1);
  const auto zeros = [&](char order) {
    const auto zero = [&](const Values& /*at*/) { return b.pool().integer(0, z.dtype()); };
    return read_only(b.generate(z.shape(), layout_of(order, z.rank()), zero));
  };
  if (z.layout() == layout_of('C', z.rank())) return zeros('C');
  return b.branch(
      is_contiguous(b, z, layout_of('F', z.rank())), [&] { return zeros('F'); }, [&] { return zeros('C'); });
}

/// The element that `item(*key)` names.
Value chosen_element(Builder& b, const Object& a, const Objects& key) {
  if (key.empty()) {
    b.require(eq(element_count(b, a), 1), "ValueError",
              "can only convert an array of size 1 to a Python scalar");
    return b.evaluate(a.at(Values(a.rank(), b.integer(0))));
  }
  Values subscripts;
  for (const Object& item : key) {
    if (!is_index(item) || item.dtype() == DType::Bool) refuse("item() is compiled for ints as arguments");
    subscripts.push_back(as_index(b, item));
  }
  const Object array = key.size() == 1 ? flattened(b, as_array(b, a)) : as_array(b, a);
  if (std::ssize(key) != array.rank()) b.raise("ValueError", "incorrect number of indices for array");
  return index_array(b, array, Object::integers(subscripts)).value();
}

Object item(Builder& b, const Arguments& args) {
  const Objects& key = args["key"].items;
  const bool packed = key.size() == 1 && key.front().is(Kind::Tuple);
  return python_number(b, chosen_element(b, args["self"], packed ? key.front().items : key));
}

Object fill(Builder& b, const Arguments& args) {
  const Object& a = args["self"];
  const Object value = as_operand(b, args["value"]);
  require_writeable(b, a);
  if (value.rank() > 0) refuse("fill() is compiled for a scalar");
  const Value filler =
      value.is(Kind::Array) ? cast(b.evaluate(value.at({})), a.dtype()) : convert_item(b, value, a.dtype());
  b.assign(a, [&](const Values& /*at*/) { return filler; });
  return Object::none();
}

Object dtype_kind(Builder& /*b*/, const Arguments& args) {
  return Object::named(Kind::String, std::string(1, info(args["self"].dtype()).kind));
}

Object dtype_name(Builder& /*b*/, const Arguments& args) {
  return Object::named(Kind::String, std::string(name_of(args["self"].dtype())));
}

Object dtype_type(Builder& /*b*/, const Arguments& args) {
  return Object::named(Kind::Builtin, cat("numpy.", name_of(args["self"].dtype())));
}

/// What the `Facade` that a call is made on tells of.
const Object& subject(const Arguments& args) { return args["self"].items.front(); }

Object flags(Builder& /*b*/, const Arguments& args) {
  return Object::of(Kind::Facade, {args["self"]}, "flagsobj");
}

template <char kOrder>
Object contiguous(Builder& b, const Arguments& args) {
  return Object::number(is_contiguous(b, subject(args), layout_of(kOrder, subject(args).rank())));
}

Object writeable(Builder& b, const Arguments& args) { return b.boolean(subject(args).type.writeable); }

/// `numpy.finfo` and `numpy.iinfo`.
Object limits(Builder& b, const Arguments& args) {
  const DType dtype = as_dtype(b, args["dtype"]).value_or(DType::Bool);
  const bool of_floats = args.routine() == "numpy.finfo";
  if (of_floats ? !is_inexact(dtype) : !is_integer(dtype)) {
    refuse(args.routine(), " is not compiled for this dtype");
  }
  return Object::of(Kind::Facade, {Object::dtype_object(real_of(dtype))}, of_floats ? "finfo" : "iinfo");
}

template <float (*kSingle)(), double (*kDouble)()>
Object float_limit(Builder& b, const Arguments& args) {
  const DType dtype = subject(args).dtype();
  return Object::scalar(b.pool().real(dtype == DType::Float32 ? kSingle() : kDouble(), dtype));
}

template <Wide (*kLimit)(DType)>
Object integer_limit(Builder& b, const Arguments& args) {
  return Object::integer(b.pool(), kLimit(subject(args).dtype()));
}

Object bits(Builder& b, const Arguments& args) {
  return Object::integer(b.pool(), bits_of(subject(args).dtype()));
}

using Single = std::numeric_limits<float>;
using Double = std::numeric_limits<double>;

constexpr Routine kRoutines[] = {
    {".shape", kProperty, shape},
    {".ndim", kProperty, ndim},
    {".size", kProperty, size},
    {".dtype", kProperty, dtype},
    {".itemsize dtype.itemsize", kProperty, itemsize},
    {".nbytes", kProperty, nbytes},
    {".strides", kProperty, strides},
    {".real", kProperty, real_part},
    {".imag", kProperty, imaginary_part},
    {".item", "self, /, *key", item},
    {"ndarray.fill", "self, value, /", fill},
    {"numpy.shape", "self, /", shape},
    {"numpy.ndim", "self, /", ndim},
    {"numpy.size", "a, axis=", size_along},
    {"dtype.kind", kProperty, dtype_kind},
    {"dtype.name", kProperty, dtype_name},
    {"dtype.type", kProperty, dtype_type},
    {"ndarray.flags", kProperty, flags},
    {"flagsobj.c_contiguous flagsobj.contiguous", kProperty, contiguous<'C'>},
    {"flagsobj.f_contiguous", kProperty, contiguous<'F'>},
    {"flagsobj.writeable", kProperty, writeable},
    {"numpy.finfo numpy.iinfo", "dtype, /", limits},
    {"finfo.eps", kProperty, float_limit<Single::epsilon, Double::epsilon>},
    {"finfo.min", kProperty, float_limit<Single::lowest, Double::lowest>},
    {"finfo.max", kProperty, float_limit<Single::max, Double::max>},
    {"finfo.tiny finfo.smallest_normal", kProperty, float_limit<Single::min, Double::min>},
    {"finfo.smallest_subnormal", kProperty, float_limit<Single::denorm_min, Double::denorm_min>},
    {"iinfo.min", kProperty, integer_limit<ir::lowest>},
    {"iinfo.max", kProperty, integer_limit<ir::highest>},
    {"finfo.bits iinfo.bits", kProperty, bits},
};

}  // namespace

Routines attribute_routines() { return kRoutines; }

}  // namespace plait::library
