// Questions about what kind of number something is, and about how dtypes relate.
#include "library/convert.h"
#include "library/formulas.h"
#include "library/numpy/arguments.h"
#include "library/numpy/stepwise.h"
#include "library/python/operators.h"

namespace plait::library {
namespace {

template <bool kComplex>
Object has_kind(Builder& b, const Arguments& args) {
  return b.boolean(is_complex(as_operand(b, args["x"]).dtype()) == kComplex);
}

Object isreal(Builder& b, const Arguments& args) {
  return compare(b, syntax::CompareOperator::Eq, call(b, "numpy.imag", {args["x"]}), python_int(b, 0));
}

Object iscomplex(Builder& b, const Arguments& args) {
  const Object x = as_numpy(b, args["x"]);
  return b.compute(x.shape(), is_complex(x.dtype()) ? x.layout() : ir::c_order(x.rank()),
                   [&](const Values& at) { return cast(imag(x.at(at)), DType::Bool); });
}

Object isscalar(Builder& b, const Arguments& args) {
  const Object& x = args["element"];
  if (x.is_scalar() || x.is(Kind::BigInt) || x.is(Kind::String)) return b.boolean(true);
  if (x.is(Kind::Array) || x.is_sequence() || x.is(Kind::None) || x.is(Kind::Range)) return b.boolean(false);
  refuse("isscalar() is not compiled for a ", type_name(x));
}

Object iterable(Builder& b, const Arguments& args) {
  const Object& y = args["y"];
  if (y.is_sequence() || y.is(Kind::Range) || y.is(Kind::String)) return b.boolean(true);
  if (y.is_scalar() || y.is(Kind::Array) || y.is(Kind::None)) return b.boolean(y.rank() > 0);
  refuse("iterable() is not compiled for a ", type_name(y));
}

Object isfortran(Builder& b, const Arguments& args) {
  if (!args["a"].is(Kind::Array)) refuse("isfortran() is compiled for an array");
  return with_order(b, args["a"], 'A', [&](char order) { return b.boolean(order == 'F'); });
}

DType named_dtype(Builder& b, const Object& object) { return as_dtype(b, object).value_or(DType::Float64); }

/// The name of the class of NumPy's scalars that an argument stands for, which may be an abstract one.
std::string scalar_class(Builder& b, const Object& object) {
  const std::string& name = object.type.name;
  if (object.is(Kind::Builtin) && b.host().is_subclass(name, "numpy.generic")) return name;
  return cat("numpy.", name_of(named_dtype(b, object)));
}

Object issubdtype(Builder& b, const Arguments& args) {
  return b.boolean(b.host().is_subclass(scalar_class(b, args["arg1"]), scalar_class(b, args["arg2"])));
}

Object promote_types(Builder& b, const Arguments& args) {
  if (!args.has("first") || !args.has("second")) refuse("promote_types() is compiled for two dtypes");
  const std::vector<graph::Operand> both = {{named_dtype(b, args["first"])},
                                            {named_dtype(b, args["second"])}};
  return Object::dtype_object(b.host().result_type(both));
}

Object can_cast(Builder& b, const Arguments& args) {
  if (!args.has("from_") || !args.has("to")) refuse("can_cast() is compiled for two dtypes");
  const DType from = args["from_"].is_numpy() ? args["from_"].dtype() : named_dtype(b, args["from_"]);
  const DType to = named_dtype(b, args["to"]);
  const std::string_view rule = one_of(args, "casting", {"safe", "same_kind", "unsafe", "equiv", "no"});
  if (rule == "safe") return b.boolean(casts_safely(b, from, to));
  if (rule == "same_kind") return b.boolean(casts_within_kind(from, to));
  return b.boolean(rule == "unsafe" || from == to);
}

Object asarray_chkfinite(Builder& b, const Arguments& args) {
  return b.dispatch(call(b, "numpy.asarray", {args["a"], args["dtype"], args["order"]}),
                    [&](const Object& a) {
                      b.require(reduce_elements(b, ir::Reduction::And, a, is_finite), "ValueError",
                                "array must not contain infs or NaNs");
                      return a;
                    });
}

constexpr Routine kRoutines[] = {
    {"numpy.iscomplexobj", "x", has_kind<true>},
    {"numpy.isrealobj", "x", has_kind<false>},
    {"numpy.isreal", "x", isreal},
    {"numpy.iscomplex", "x", iscomplex},
    {"numpy.isscalar", "element", isscalar},
    {"numpy.iterable", "y", iterable},
    {"numpy.isfortran", "a", isfortran},
    {"numpy.issubdtype", "arg1, arg2", issubdtype},
    {"numpy.promote_types", "first, second, /", promote_types},
    {"numpy.can_cast", "from_, to, casting=", can_cast},
    {"numpy.asarray_chkfinite", "a, dtype=, order=", asarray_chkfinite},
};

}  // namespace

Routines kind_routines() { return kRoutines; }

}  // namespace plait::library
