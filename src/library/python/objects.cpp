// The builtins that make and inspect objects.
#include <algorithm>

#include "library/convert.h"
#include "library/python/iteration.h"

namespace plait::library {
namespace {

Object build_len(Builder& b, const Arguments& arguments) {
  const Object& object = arguments["object"];
  if (object.is(Kind::Array) && object.rank() == 0) b.raise("TypeError", "len() of unsized object");
  if (object.is_scalar() || object.is(Kind::None) || object.is(Kind::Iterator)) {
    b.raise("TypeError", "object of type '", type_name(object), "' has no len()");
  }
  const Value length = iterate(b, object).length;
  if (object.is(Kind::Range)) b.require_small_int(length < highest(DType::Int64));
  return Object::number(length);
}

Object build_slice(Builder& /*b*/, const Arguments& arguments) {
  if (!arguments.passed("second")) {
    return Object::of(Kind::Slice, {Object::none(), arguments["first"], Object::none()});
  }
  return Object::of(Kind::Slice, {arguments["first"], arguments["second"], arguments["step"]});
}

Object sequence_of(Builder& b, Kind kind, const Arguments& arguments) {
  if (!arguments.passed("iterable")) return Object::of(kind);
  return b.dispatch(arguments["iterable"],
                    [&](const Object& iterable) { return Object::of(kind, items_of(b, iterable)); });
}

std::string class_of(const Object& object) {
  if (auto name = class_name(object)) return std::move(*name);
  refuse("the type of a ", type_name(object), " is asked for");
}

/// Python decides, since NumPy's scalars have a deep hierarchy and `numbers` registers them with more
/// classes.
bool is_instance(Builder& b, const Object& object, const Object& classes) {
  if (classes.is(Kind::Tuple)) {
    return std::ranges::any_of(classes.items, [&](const Object& one) { return is_instance(b, object, one); });
  }
  if (!classes.is(Kind::Builtin)) refuse("isinstance is not compiled for a ", type_name(classes));
  return b.host().is_subclass(class_of(object), classes.type.name);
}

template <int kPosition>
Object item_of_self(Builder& /*b*/, const Arguments& arguments) {
  return arguments["self"].items[kPosition];
}

constexpr Routine kRoutines[] = {
    {"builtins.len", "object, /", build_len},
    {"builtins.slice", "first, second=, step=, /", build_slice, true},
    {"builtins.bool", "x=, /",
     [](Builder& b, const Arguments& a) { return Object::number(truth(b, a["x"])); }, true},
    {"builtins.tuple", "iterable=, /",
     [](Builder& b, const Arguments& a) { return sequence_of(b, Kind::Tuple, a); }, true},
    {"builtins.list", "iterable=, /",
     [](Builder& b, const Arguments& a) { return sequence_of(b, Kind::List, a); }, true},
    {"builtins.type", "object, /",
     [](Builder&, const Arguments& a) { return Object::named(Kind::Builtin, class_of(a["object"])); }},
    {"builtins.isinstance", "object, classes, /",
     [](Builder& b, const Arguments& a) { return b.boolean(is_instance(b, a["object"], a["classes"])); }},
    {"slice.start range.start", kProperty, item_of_self<0>},
    {"slice.stop range.stop", kProperty, item_of_self<1>},
    {"slice.step range.step", kProperty, item_of_self<2>},
};

}  // namespace

Routines object_routines() { return kRoutines; }

}  // namespace plait::library
