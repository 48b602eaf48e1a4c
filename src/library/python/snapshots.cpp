// Lists on their way to and from NumPy's routines: `with_snapshots` and `with_new_lists` of lists.h.
#include <algorithm>

#include "library/convert.h"
#include "library/python/lists.h"

namespace plait::library {
namespace {

/// A list may hold itself.
constexpr int kMaxNesting = 16;

/// A list whose dtype has been found has a rank of 1.
bool needs_snapshot(const Object& object) {
  if (object.is(Kind::MutableList)) return object.rank() == 0;
  const bool is_container = object.is_sequence() || object.is(Kind::Union);
  return is_container && std::ranges::any_of(object.items, needs_snapshot);
}

/// What the numbers within an object promote to, as a `DType`, or `None` if there are none.
Object dtype_within(Builder& b, const Object& object, int depth) {
  const auto promote = [&](const Object& so_far, const Object& item) {
    return b.dispatch_all({so_far, dtype_within(b, item, depth + 1)}, [&](const Objects& both) {
      if (both[0].is(Kind::None) || both[1].is(Kind::None)) return both[0].is(Kind::None) ? both[1] : both[0];
      return Object::dtype_object(
          b.host().result_type(std::vector<graph::Operand>{{both[0].dtype()}, {both[1].dtype()}}));
    });
  };
  return b.dispatch(object, [&](const Object& plain) {
    if (plain.is_scalar() || plain.is(Kind::Array)) return Object::dtype_object(plain.dtype());
    if (!is_nested(plain) || depth > kMaxNesting) refuse("a ", type_name(plain), " is made into an array");
    Sequence items = iterate(b, plain);
    items.has = nullptr;
    const auto from_first = [&] {
      return fold(b, items, dtype_within(b, items.item(b.integer(0)), depth + 1), promote);
    };
    return b.branch(items.length > 0, from_first, Object::none);
  });
}

Object snapshot_of_unknown(Builder& b, const Object& list) {
  const auto with_dtype = [&](const Object& dtype) {
    Object settled = list;
    settled.type.rank = 1;
    settled.type.dtype = dtype.is(Kind::None) ? DType::Float64 : dtype.dtype();
    return settled;
  };
  bool is_flat = false;
  const auto nonempty = [&] {
    is_flat = ignoring_origin(b.memory().load(list, Field::item(b.integer(0)))).is_scalar();
    return b.dispatch(dtype_within(b, list, 0), with_dtype);
  };
  const Object either = b.branch(length_of(b, list) > 0, nonempty, [&] {
    return Object::of(list.type.name == "list" ? Kind::List : Kind::Tuple);
  });
  // An empty list counts as one of floats, and so needs no case of its own.
  const bool is_like_empty = is_flat && either.items.size() == 2 && either.items[0].dtype() == DType::Float64;
  return is_like_empty ? with_dtype(Object::none()) : either;
}

/// Leaves the lists within unions.
Object snapshot(Builder& b, Object object, int depth) {
  if (depth > kMaxNesting) refuse("lists are nested too deeply");
  if (!needs_snapshot(object) || object.is(Kind::Union)) return object;
  if (object.is(Kind::MutableList)) {
    auto items = known_items(b, object);
    if (!items) return snapshot_of_unknown(b, object);
    object = Object::of(object.type.name == "list" ? Kind::List : Kind::Tuple, std::move(*items));
  }
  for (Object& item : object.items) item = snapshot(b, item, depth + 1);
  return object;
}

Object take_snapshots(Builder& b, const Objects& objects, const std::function<Object(const Objects&)>& use,
                      int depth) {
  const Objects taken = snapshot(b, Object::tuple(objects), depth).items;
  bool is_split = false;
  const auto has_lists = [&](const Object& cases) {
    const bool has = holds(cases, Kind::MutableList);
    is_split |= has;
    return has;
  };
  return b.dispatch_all(
      taken,
      [&](const Objects& plain) { return is_split ? take_snapshots(b, plain, use, depth + 1) : use(plain); },
      has_lists);
}

}  // namespace

Object with_snapshots(Builder& b, const Objects& objects, const std::function<Object(const Objects&)>& use) {
  return std::ranges::any_of(objects, needs_snapshot) ? take_snapshots(b, objects, use, 0) : use(objects);
}

Object with_new_lists(Builder& b, Object object) {
  if (!holds(object, Kind::List)) return object;
  return b.dispatch(object, [&](Object plain) {
    if (!plain.is_sequence()) return plain;
    for (Object& item : plain.items) item = with_new_lists(b, item);
    return plain.is(Kind::List) ? new_list(b, plain.items) : plain;
  });
}

}  // namespace plait::library
