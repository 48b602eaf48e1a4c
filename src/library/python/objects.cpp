// The builtins that make and inspect objects.
#include <algorithm>

#include "library/convert.h"
#include "library/python/iteration.h"
#include "library/python/records.h"

namespace plait::library {
namespace {

Object length_of_any(Builder& b, const Object& object) {
  if (auto length = call_special(b, object, "__len__")) {
    const Value count =
        b.dispatch(*length, [&](const Object& one) { return Object::number(as_index(b, one)); }).value();
    b.require(count >= 0, "ValueError", "__len__() should return >= 0");
    return Object::number(count);
  }
  if (object.is(Kind::Array) && object.rank() == 0) b.raise("TypeError", "len() of unsized object");
  if (object.is_scalar() || object.is(Kind::None) || object.is(Kind::Iterator) || object.is(Kind::Record)) {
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

Object build_str(Builder& /*b*/, const Arguments& arguments) {
  const Object& object = arguments["object"];
  if (object.is(Kind::String)) return object;
  if (!object.is_scalar() || object.dtype() != DType::Int64 || !object.constant()) {
    refuse("str() is compiled only for a constant int");
  }
  return Builder::text(cat(object.value()->payload));
}

bool is_data_class(Builder& b, const Object& cls) {
  if (cls.is(Kind::Class)) {
    return is_stand_in(b, cls) || b.host().is_subclass(cls.type, {.name = "collections.abc.Mapping"});
  }
  constexpr std::string_view kNames[] = {
      "builtins.NoneType", "builtins.bool",  "builtins.int",  "builtins.float", "builtins.complex",
      "builtins.str",      "builtins.tuple", "builtins.list", "builtins.dict",  "numpy.ndarray"};
  return std::ranges::count(kNames, cls.type.name) != 0;
}

/// Python decides, since NumPy's scalars have a deep hierarchy and `numbers` registers them with more
/// classes.
bool is_instance(Builder& b, const Object& object, const Object& classes) {
  if (classes.is(Kind::Tuple)) {
    return std::ranges::any_of(classes.items, [&](const Object& one) { return is_instance(b, object, one); });
  }
  if (!classes.is(Kind::Builtin) && !classes.is(Kind::Class)) {
    refuse("isinstance is not compiled for a ", type_name(classes));
  }
  // Their exact classes are not known, but they are no data.
  const bool is_exotic = object.is(Kind::Iterator) || object.is(Kind::Facade) ||
                         (object.kind() >= Kind::Function && object.kind() <= Kind::Partial);
  if (is_exotic && is_data_class(b, classes)) return false;
  return b.host().is_subclass(class_of(object).type, classes.type);
}

template <int kPosition>
Object item_of_self(Builder& /*b*/, const Arguments& arguments) {
  return arguments["self"].items[kPosition];
}

constexpr Routine kRoutines[] = {
    {"builtins.len", "object, /",
     [](Builder& b, const Arguments& a) {
       return b.dispatch(a["object"], [&](const Object& one) { return length_of_any(b, one); });
     },
     true},
    {"builtins.slice", "first, second=, step=, /", build_slice, true},
    {"builtins.bool", "x=, /",
     [](Builder& b, const Arguments& a) { return Object::number(truth(b, a["x"])); }, true},
    {"builtins.str", "object, /", build_str},
    {"builtins.type", "object, /", [](Builder&, const Arguments& a) { return class_of(a["object"]); }},
    {"builtins.isinstance", "object, classes, /",
     [](Builder& b, const Arguments& a) { return b.boolean(is_instance(b, a["object"], a["classes"])); }},
    {"slice.start range.start", kProperty, item_of_self<0>},
    {"slice.stop range.stop", kProperty, item_of_self<1>},
    {"slice.step range.step", kProperty, item_of_self<2>},
};

}  // namespace

Routines object_routines() { return kRoutines; }

}  // namespace plait::library
