#include "library/python/dicts.h"

#include <algorithm>
#include <numeric>

#include "library/convert.h"
#include "library/python/lists.h"
#include "library/python/operators.h"
#include "library/python/records.h"

namespace plait::library {
namespace {

constexpr std::string_view kChangedSize = "dictionary changed size during iteration";
constexpr std::string_view kMixedKeys = "a dict has both strings and other objects for keys";

const std::string& key_name(const Object& key) {
  if (!key.is(Kind::String)) {
    refuse("a dict that is passed in, or unpacked, is compiled only with strings for keys");
  }
  return key.type.name;
}

/// Calls `use` with the keys that are strings, in order.
Object with_keys(Builder& b, const Object& dict, const std::function<Object(const Object&)>& use) {
  return b.dispatch(b.memory().load(dict, Field::head()), [&](const Object& keys) {
    if (!keys.is(Kind::Tuple)) refuse("a dict has too many keys");
    std::ranges::for_each(keys.items, key_name);
    return use(keys);
  });
}

bool may_be_input(const Object& dict) { return dict.origins.rbegin()->sort != graph::Origin::Sort::Site; }

Object invoke(Builder& b, const Object& self, std::string_view method, const Objects& arguments) {
  return *call_special(b, self, method, {arguments});
}

Field entries_field() { return Field::named(std::string(kEntriesField)); }

/// Whether the dict may have keys that are no strings.
bool is_hashed(Builder& b, const Object& dict) {
  return dict.origins.begin()->sort == graph::Origin::Sort::Site &&
         !b.memory().load(dict, entries_field()).is(Kind::Unbound);
}

Object no_keys() { return Object::of(Kind::Tuple, {}, "keys"); }

/// The dict's `Entries`, which are made if it has none. Requires: it has no strings for keys.
Object unchecked_hash_table_of(Builder& b, const Object& dict) {
  return bound_or(b, b.memory().load(dict, entries_field()), [&] {
    Object entries = call(b, stand_in(b, "Entries"), {});
    b.memory().store(dict, entries_field(), entries);
    return entries;
  });
}

Object hash_table_of(Builder& b, const Object& dict) {
  if (may_be_input(dict)) key_name(Object::none());
  if (b.memory().load(dict, Field::head()) != no_keys()) refuse(kMixedKeys);
  return unchecked_hash_table_of(b, dict);
}

/// `Unbound` if there is no such key.
Object value_of(Builder& b, const Object& dict, const Object& key) {
  if (key.is(Kind::String)) return b.memory().load(dict, Field::named(key.type.name));
  const Object entries = hash_table_of(b, dict);
  const Object position = invoke(b, entries, "find", {key});
  const auto found = [&] {
    return iterate_list(b, get_attribute(b, entries, "values")).item(position.value());
  };
  return b.branch(position.value() >= 0, found, [] { return Object::of(Kind::Unbound); });
}

/// Deletes the entry if the value is `Unbound`.
void put(Builder& b, const Object& dict, const Object& key, const Object& value) {
  if (!key.is(Kind::String)) {
    const Object entries = hash_table_of(b, dict);
    value.is(Kind::Unbound) ? invoke(b, entries, "remove", {key}) : invoke(b, entries, "put", {key, value});
    return;
  }
  if (is_hashed(b, dict)) refuse(kMixedKeys);
  bool changes = false;
  const Object keys = with_keys(b, dict, [&](Object present) {
    const bool has = std::ranges::count(present.items, key) != 0;
    changes |= has == value.is(Kind::Unbound);
    if (!has) present.items.push_back(key);
    if (value.is(Kind::Unbound)) std::erase(present.items, key);
    return present;
  });
  if (changes) b.memory().store(dict, Field::head(), keys);
  b.memory().store(dict, Field::named(key.type.name), value);
}

/// Calls `use` with one case of a key that may be a string. A hash table takes a union as it is.
Object with_key(Builder& b, const Object& key, const std::function<Object(const Object&)>& use) {
  return std::ranges::count(key.items, Kind::String, &Object::kind) != 0 ? b.dispatch(key, use) : use(key);
}

[[noreturn]] void raise_missing(Builder& b, const Object& key) {
  b.leave(graph::Exit::Reason::Raise,
          Object::of(Kind::Exception, {Object::named(Kind::ExceptionClass, "builtins.KeyError"), key}));
  throw graph::PathEnded();
}

Object existing_value(Builder& b, const Object& dict, const Object& key) {
  return bound_or(b, value_of(b, dict, key), [&]() -> Object { raise_missing(b, key); });
}

template <Object (*kUse)(Builder&, const Object& dict, const Object& key, const Arguments&)>
Object by_key(Builder& b, const Arguments& args) {
  return with_key(b, args["key"], [&](const Object& key) { return kUse(b, args["self"], key, args); });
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
    if (!args.takes("default") || !args.passed("default")) raise_missing(b, key);
    return args["default"];
  });
  put(b, dict, key, Object::of(Kind::Unbound));
  return value;
}

/// Specialises on the length of each list of strings that the caller gives to an iterable, so that the keys
/// which come from it are known.
void pin_names(Builder& b, const Object& iterable) {
  for (const Object& inner : iterable.is(Kind::Iterator) ? iterable.items : Objects()) pin_names(b, inner);
  const Field first = Field::item(b.integer(0));
  if (iterable.is(Kind::MutableList) && !length_of(b, iterable).integer() &&
      b.memory().recalls(iterable, first) && b.memory().load(iterable, first).is(Kind::String)) {
    b.memory().exact_length(iterable);
  }
}

/// Runs `state = step(state, key, value)` on the pairs of an iterable, with no union among keys that are
/// strings.
Object fold_pairs(Builder& b, const Object& pairs, const Object& start,
                  const std::function<Object(const Object&, const Object&, const Object&)>& step) {
  const Step with_pair = [&](const Object& state, const Object& pair) {
    const Objects both = unpack(b, pair, 2);
    return with_key(b, both[0], [&](const Object& key) { return step(state, key, both[1]); });
  };
  return b.dispatch(pairs, [&](const Object& plain) {
    pin_names(b, plain);
    // However many there are, since a loop would mix up their keys.
    const auto listed = plain.is(Kind::MutableList) ? known_items(b, plain)
                        : plain.is_sequence()       ? std::optional(plain.items)
                                                    : std::nullopt;
    return listed ? std::accumulate(listed->begin(), listed->end(), start, with_pair)
                  : fold(b, plain, start, with_pair);
  });
}

/// The pairs that a call of `dict` or `update` is given.
Objects given_pairs(Builder& b, const Arguments& args) {
  Objects named;
  for (const auto& [name, value] : args.other_keywords()) {
    named.push_back(Object::tuple({Builder::text(name), value}));
  }
  return {args.passed("mapping") ? pairs_of(b, args["mapping"]) : Object::tuple({}), Object::tuple(named)};
}

Object update(Builder& b, const Arguments& args) {
  for (const Object& pairs : given_pairs(b, args)) {
    fold_pairs(b, pairs, Object::none(), [&](const Object& none, const Object& key, const Object& value) {
      return put(b, args["self"], key, value), none;
    });
  }
  return Object::none();
}

Object merged(Builder& b, const Arguments& args) {
  if (!args["other"].is(Kind::Dict)) refuse("dict | ", type_name(args["other"]), " is not compiled");
  return dict_of_all(b, {pairs_of(b, args["self"]), pairs_of(b, args["other"])});
}

Object from_keys(Builder& b, const Arguments& args) {
  pin_names(b, args["keys"]);
  const Sequence keys = iterate_list(b, list_of(b, args["keys"]));
  return dict_of(
      b, list_from(b, {keys.length, [&](Value k) { return Object::tuple({keys.item(k), args["value"]}); },
                       keys.is_listed}));
}

Sequence iterate_hashed(Builder& b, const Object& view) {
  const Object entries = hash_table_of(b, view.items[0]);
  const auto size = [&b, entries] { return get_attribute(b, entries, "size").value(); };
  const Value length = as_extent(size());
  const auto item = [&b, entries, sort = view.type.name](Value position) {
    invoke(b, entries, "compact", {});
    const auto from = [&](const char* list) {
      return library::get_item(b, get_attribute(b, entries, list), Object::number(position));
    };
    return sort == "dict_items" ? Object::tuple({from("keys"), from("values")})
                                : from(sort == "dict_keys" ? "keys" : "values");
  };
  const auto has = [&b, size, length](Value position) {
    b.require(eq(size(), length), "RuntimeError", kChangedSize);
    return position < length;
  };
  return {length, item, false, has};
}

Object view(Builder& /*b*/, const Arguments& args) {
  return Object::of(Kind::Facade, {args["self"]},
                    cat("dict_", args.routine().substr(std::string_view("dict.").size())));
}

constexpr Routine kRoutines[] = {
    {"builtins.dict", "mapping=, /, **entries",
     [](Builder& b, const Arguments& a) { return dict_of_all(b, given_pairs(b, a)); }, true},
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
    {"dict.copy", "self, /", [](Builder& b, const Arguments& a) { return dict_of(b, a["self"]); }},
    {"dict.keys dict.values dict.items", "self, /", view},
};

}  // namespace

Routines dict_routines() { return kRoutines; }

Object new_dict(Builder& b, const Keywords& entries) {
  Object dict = b.memory().allocate({Kind::Dict});
  Objects keys;
  for (const auto& [name, value] : entries) {
    if (std::ranges::count(keys, Builder::text(name)) == 0) keys.push_back(Builder::text(name));
    b.memory().store(dict, Field::named(name), value);
  }
  b.memory().store(dict, Field::head(), Object::of(Kind::Tuple, std::move(keys), "keys"));
  return dict;
}

Object dict_of(Builder& b, const Object& mapping) { return dict_of_all(b, {pairs_of(b, mapping)}); }

Object dict_of_all(Builder& b, const Objects& parts) {
  Object dict = b.memory().allocate({Kind::Dict});
  bool has_others = false;
  const auto add = [&](const Object& keys, const Object& key, const Object& value) {
    if (!key.is(Kind::String)) {
      has_others = true;
      return invoke(b, unchecked_hash_table_of(b, dict), "put", {key, value}), keys;
    }
    b.memory().store(dict, Field::named(key.type.name), value);
    return b.dispatch(keys, [&](Object present) {
      if (std::ranges::count(present.items, key) == 0) present.items.push_back(key);
      return present;
    });
  };
  // The keys are stored only at the end, so that the dict is never thought to have only some of them.
  Object keys = no_keys();
  for (const Object& part : parts) keys = fold_pairs(b, part, keys, add);
  if (has_others && keys != no_keys()) refuse(kMixedKeys);
  b.memory().store(dict, Field::head(), keys);
  return dict;
}

Object pairs_of(Builder& b, const Object& mapping) {
  return b.dispatch(mapping, [&](const Object& plain) {
    if (plain.is(Kind::Dict) && !is_hashed(b, plain)) return entries_of(b, plain);
    if (!plain.is(Kind::Dict) && !plain.is(Kind::Record)) return plain;
    if (plain.is(Kind::Record) && !is_stand_in(b, plain)) {
      refuse("a ", type_name(plain), " is used as a dict");
    }
    return list_of(b, call(b, get_attribute(b, plain, "items"), {}));
  });
}

Object entries_of(Builder& b, const Object& dict) {
  if (is_hashed(b, dict)) key_name(Object::none());
  return with_keys(b, dict, [&](const Object& keys) {
    Object entries = Object::of(Kind::Tuple, {}, "entries");
    for (const Object& key : keys.items) {
      entries.items.push_back(Object::tuple({key, existing_value(b, dict, key)}));
    }
    return entries;
  });
}

Object set_of(Builder& b, const Object& iterable) { return call(b, stand_in(b, "Set"), {{iterable}}); }

Object in_any_order(Builder& b, const Object& iterable) {
  return call_special(b, iterable, "_in_any_order").value_or(iterable);
}

Sequence iterate_dict(Builder& b, const Object& view) {
  if (is_hashed(b, view.items[0])) return iterate_hashed(b, view);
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
      b.require(position < std::ssize(keys.items), "RuntimeError", kChangedSize);
      return b.dispatch(iterate(b, keys).item(position), entry);
    });
  };
  const Value first_length = length();
  const auto has = [&b, length, first_length](Value position) {
    b.require(eq(length(), first_length), "RuntimeError", kChangedSize);
    return position < first_length;
  };
  return {first_length, item, true, has};
}

}  // namespace plait::library
