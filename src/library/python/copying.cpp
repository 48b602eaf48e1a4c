// `copy.copy` and `copy.deepcopy`.
#include <algorithm>

#include "library/convert.h"
#include "library/python/dicts.h"
#include "library/python/lists.h"
#include "library/python/operators.h"
#include "library/python/records.h"

namespace plait::library {
namespace {

constexpr int kMaxDepth = 16;

/// Whether a deep copy of the object is itself.
bool is_atomic(const Object& object) {
  using enum Kind;
  constexpr Kind kAtoms[] = {Unbound, None,       Ellipsis, String,   Number,  BigInt,  Scalar,        Range,
                             DType,   Enumerator, Class,    Function, Closure, Builtin, ExceptionClass};
  const bool is_whole = object.is(Union) || object.is(Slice) || (object.is(Tuple) && !object.is_instance());
  return is_whole ? std::ranges::all_of(object.items, is_atomic)
                  : std::ranges::count(kAtoms, object.kind()) != 0;
}

Object copy_array(Builder& b, const Object& array) {
  return call(b, "numpy.copy", {array}, {{"order", Builder::text("K")}});
}

[[noreturn]] void refuse_to_copy(const Object& object) {
  refuse("copying a ", type_name(object), " is not compiled");
}

Object shallow_copy(Builder& b, const Object& object) {
  if (auto own = call_special(b, object, "__copy__")) return std::move(*own);
  if (object.is(Kind::Array)) return copy_array(b, object);
  if (object.is(Kind::Dict)) return dict_of(b, object);
  if (object.is(Kind::MutableList)) return object.type.name == "list" ? list_of(b, object) : object;
  if (object.is(Kind::Record)) {
    Object twin = blank_like(b, object);
    for (const auto& [name, value] : attributes_of(b, object))
      b.memory().store(twin, Field::named(name), value);
    return twin;
  }
  if (object.is_instance()) return remake_tuple(b, object, object.items);
  if (!object.is(Kind::Tuple) && !is_atomic(object)) refuse_to_copy(object);
  return object;
}

/// Copies objects whose structure is known when compiling. Which of them are one object must be known too.
class DeepCopier {
 public:
  explicit DeepCopier(Builder& b) : b_(b) {}

  Object copy(const Object& object, int depth) {
    if (is_atomic(object)) return object;
    if (depth > kMaxDepth) refuse("what is copied is nested too deeply");
    if (object.is(Kind::Tuple)) {
      const Objects items = copy_all(object.items, depth);
      return object.is_instance() ? remake_tuple(b_, object, items) : Object::tuple(items);
    }
    if (auto twin = earlier_copy_of(object)) return std::move(*twin);
    if (object.is(Kind::Record))
      return fill(note(object, blank_like(b_, object)), attributes_of(b_, object), depth);
    if (object.is(Kind::Dict)) return copy_dict(object, depth);
    if (object.is(Kind::MutableList)) return copy_list(object, depth);
    return note(object, b_.dispatch(object, [&](const Object& plain) {
      if (!plain.is(Kind::Array) && !is_atomic(plain)) refuse_to_copy(plain);
      return plain.is(Kind::Array) ? copy_array(b_, plain) : plain;
    }));
  }

 private:
  Objects copy_all(Objects items, int depth) {
    for (Object& item : items) item = copy(item, depth + 1);
    return items;
  }

  Object fill(const Object& twin, const Keywords& fields, int depth) {
    for (const auto& [name, value] : fields)
      b_.memory().store(twin, Field::named(name), copy(value, depth + 1));
    return twin;
  }

  Object copy_dict(const Object& dict, int depth) {
    const Object entries = entries_of(b_, dict);
    if (entries.is(Kind::Union)) refuse("a dict whose keys vary is copied deeply");
    Keywords fields;
    for (const Object& pair : entries.items) fields.emplace_back(pair.items[0].type.name, pair.items[1]);
    const Object twin = note(dict, b_.memory().allocate({Kind::Dict}));
    b_.memory().store(twin, Field::head(), b_.memory().load(dict, Field::head()));
    return fill(twin, fields, depth);
  }

  Object copy_list(const Object& list, int depth) {
    bool has_only_atoms = true;
    for_each_item(b_, list, [&](const Object& item) { has_only_atoms &= is_atomic(item); });
    if (has_only_atoms) return note(list, shallow_copy(b_, list));
    if (list.type.name != "list") refuse_to_copy(list);
    const Object twin = note(list, new_list(b_, {}));
    replace_items(b_, twin, iterate(b_, Object::tuple(copy_all(items_of(b_, list), depth))));
    return twin;
  }

  std::optional<Object> earlier_copy_of(const Object& object) {
    for (const auto& [original, twin] : copies_) {
      const Value same = b_.known(truth(b_, compare(b_, syntax::CompareOperator::Is, object, original)));
      if (same.equals(1)) return twin;
      b_.refuse_unless(~same, "what is copied deeply holds one object twice");
    }
    return std::nullopt;
  }

  Object note(const Object& original, const Object& twin) {
    return copies_.emplace_back(original, twin).second;
  }

  Builder& b_;
  std::vector<std::pair<Object, Object>> copies_;
};

constexpr Routine kRoutines[] = {
    {"copy.copy", "x",
     [](Builder& b, const Arguments& a) {
       return b.dispatch(a["x"], [&](const Object& plain) { return shallow_copy(b, plain); });
     },
     true},
    {"copy.deepcopy", "x",
     [](Builder& b, const Arguments& a) {
       return b.dispatch(a["x"], [&](const Object& plain) { return DeepCopier(b).copy(plain, 0); });
     },
     true},
};

}  // namespace

Routines copying_routines() { return kRoutines; }

}  // namespace plait::library
