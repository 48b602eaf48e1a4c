#include "library/python/dicts.h"

#include <algorithm>

#include "graph/memory.h"
#include "library/convert.h"

namespace plait::library {
namespace {

using graph::Field;

/// Calls `use` with the keys, in order.
Object with_keys(Builder& b, const Object& dict, const std::function<Object(const Object&)>& use) {
  return b.dispatch(b.memory().load(dict, Field::head()), [&](const Object& keys) {
    if (!keys.is(Kind::Tuple)) refuse("a dict has too many keys");
    std::ranges::for_each(keys.items, key_name);
    return use(keys);
  });
}

Object value_of(Builder& b, const Object& dict, const Object& key) {
  return b.memory().load(dict, Field::named(key_name(key)));
}

/// Deletes the entry if the value is `Unbound`.
void put(Builder& b, const Object& dict, const Object& key, const Object& value) {
  const Field field = Field::named(key_name(key));
  bool changes = false;
  const Object keys = with_keys(b, dict, [&](Object present) {
    const bool has = std::ranges::count(present.items, key) != 0;
    changes |= has == value.is(Kind::Unbound);
    if (!has) present.items.push_back(key);
    if (value.is(Kind::Unbound)) std::erase(present.items, key);
    return present;
  });
  if (changes) b.memory().store(dict, Field::head(), keys);
  b.memory().store(dict, field, value);
}

Object existing_value(Builder& b, const Object& dict, const Object& key) {
  return bound_or(b, value_of(b, dict, key), [&]() -> Object { b.raise("KeyError", key); });
}

/// Calls `use` with one case of the key, leaving the unions in the other arguments.
template <Object (*kUse)(Builder&, const Object& dict, const Object& key, const Arguments&)>
Object by_key(Builder& b, const Arguments& args) {
  return b.dispatch(args["key"], [&](const Object& key) { return kUse(b, args["self"], key, args); });
}

Object get_item(Builder& b, const Object& dict, const Object& key, const Arguments& /*args*/) {
  return existing_value(b, dict, key);
}

Object set_item(Builder& b, const Object& dict, const Object& key, const Arguments& args) {
  put(b, dict, key, args["value"]);
  return Object::none();
}

Object contains(Builder& b, const Object& dict, const Object& key, const Arguments& /*args*/) {
  return Object::number(is_bound(b, value_of(b, dict, key)));
}

Object get(Builder& b, const Object& dict, const Object& key, const Arguments& args) {
  return bound_or(b, value_of(b, dict, key), [&] { return args["default"]; });
}

Object set_default(Builder& b, const Object& dict, const Object& key, const Arguments& args) {
  return bound_or(b, value_of(b, dict, key),
                  [&] { return put(b, dict, key, args["default"]), args["default"]; });
}

Object pop(Builder& b, const Object& dict, const Object& key, const Arguments& args) {
  Object value = bound_or(b, value_of(b, dict, key), [&] {
    if (!args.takes("default") || !args.passed("default")) b.raise("KeyError", key);
    return args["default"];
  });
  put(b, dict, key, Object::of(Kind::Unbound));
  return value;
}

Keywords given_entries(Builder& b, const Arguments& args) {
  Keywords entries = args.passed("mapping") ? entries_of(b, args["mapping"]) : Keywords();
  entries.insert(entries.end(), args.other_keywords().begin(), args.other_keywords().end());
  return entries;
}

Object update(Builder& b, const Arguments& args) {
  for (const auto& [key, value] : given_entries(b, args)) put(b, args["self"], Builder::text(key), value);
  return Object::none();
}

Object merged(Builder& b, const Arguments& args) {
  if (!args["other"].is(Kind::Dict)) refuse("dict | ", type_name(args["other"]), " is not compiled");
  Keywords entries = entries_of(b, args["self"]);
  std::ranges::copy(entries_of(b, args["other"]), std::back_inserter(entries));
  return new_dict(b, entries);
}

Object from_keys(Builder& b, const Arguments& args) {
  Keywords entries;
  for (const Object& key : items_of(b, args["keys"])) entries.emplace_back(key_name(key), args["value"]);
  return new_dict(b, entries);
}

Object view(Builder& /*b*/, const Arguments& args) {
  return Object::of(Kind::Facade, {args["self"]},
                    cat("dict_", args.routine().substr(std::string_view("dict.").size())));
}

constexpr Routine kRoutines[] = {
    {"builtins.dict", "mapping=, /, **entries",
     [](Builder& b, const Arguments& a) { return new_dict(b, given_entries(b, a)); }, true},
    {"builtins.dict.fromkeys", "self, keys, value=, /", from_keys, true},
    {"dict.__getitem__", "self, key, /", by_key<get_item>, true},
    {"dict.__setitem__", "self, key, value, /", by_key<set_item>, true},
    {"dict.__delitem__", "self, key, /", by_key<pop>, true},
    {"dict.__contains__", "self, key, /", by_key<contains>, true},
    {"dict.__or__", "self, other, /", merged},
    {"dict.get", "self, key, default=, /", by_key<get>, true},
    {"dict.setdefault", "self, key, default=, /", by_key<set_default>, true},
    {"dict.pop", "self, key, default=, /", by_key<pop>, true},
    {"dict.update", "self, mapping=, /, **entries", update, true},
    {"dict.copy", "self, /",
     [](Builder& b, const Arguments& a) { return new_dict(b, entries_of(b, a["self"])); }},
    {"dict.keys dict.values dict.items", "self, /", view},
};

}  // namespace

Routines dict_routines() { return kRoutines; }

const std::string& key_name(const Object& key) {
  if (!key.is(Kind::String)) {
    refuse("a dict is compiled only with constant strings for keys, not a ", type_name(key));
  }
  return key.type.name;
}

Object new_dict(Builder& b, const Keywords& entries) {
  Object dict = b.memory().allocate({Kind::Dict});
  Objects keys;
  for (const auto& [name, value] : entries) {
    if (std::ranges::count(keys, Builder::text(name)) == 0) keys.push_back(Builder::text(name));
    b.memory().store(dict, Field::named(name), value);
  }
  b.memory().store(dict, Field::head(), Object::tuple(std::move(keys)));
  return dict;
}

Keywords entries_of(Builder& b, const Object& mapping) {
  const Object pairs = b.dispatch(mapping, [](const Object& plain) {
    if (plain.is(Kind::Record)) refuse("a ", type_name(plain), " is used as a dict");
    return plain.is(Kind::Dict) ? Object::of(Kind::Facade, {plain}, "dict_items") : plain;
  });
  Keywords entries;
  for (const Object& pair : items_of(b, pairs)) {
    const Objects both = unpack(b, pair, 2);
    entries.emplace_back(key_name(both[0]), both[1]);
  }
  return entries;
}

Sequence iterate_dict(Builder& b, const Object& view) {
  const auto length = [&b, dict = view.items[0]] {
    return with_keys(b, dict,
                     [&](const Object& keys) { return Object::number(b.integer(std::ssize(keys.items))); })
        .value();
  };
  const auto entry = [&b, view](const Object& key) {
    if (view.type.name == "dict_keys") return key;
    const Object value = existing_value(b, view.items[0], key);
    return view.type.name == "dict_values" ? value : Object::tuple({key, value});
  };
  const auto item = [&b, dict = view.items[0], entry](Value position) {
    return with_keys(b, dict, [&](const Object& keys) {
      b.require(position < std::ssize(keys.items), "RuntimeError",
                "dictionary changed size during iteration");
      return b.dispatch(iterate(b, keys).item(position), entry);
    });
  };
  const Value first_length = length();
  const auto has = [&b, length, first_length](Value position) {
    b.require(eq(length(), first_length), "RuntimeError", "dictionary changed size during iteration");
    return position < first_length;
  };
  return {first_length, item, true, has};
}

}  // namespace plait::library
