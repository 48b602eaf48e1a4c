#include "library/python/lists.h"

#include <algorithm>

#include "library/convert.h"
#include "library/numpy/arrays.h"
#include "library/numpy/indexing.h"
#include "library/python/operators.h"
#include "support/restore.h"

namespace plait::library {
namespace {

constexpr int kMaxKnownItems = 256;

void set_length(Builder& b, const Object& list, Value length) {
  b.memory().store(list, Field::head(), Object::number(length));
}

Object item_of(Builder& b, const Object& list, Value position) {
  return b.memory().load(list, Field::item(position));
}

Object empty_list(Builder& b, std::string name) {
  Object list = b.memory().allocate({.kind = Kind::MutableList, .name = std::move(name)});
  set_length(b, list, b.integer(0));
  return list;
}

/// While one of these lasts, a list is half-way through a change. The loops meanwhile are as if of a routine
/// with no lines, by which an interrupt knows not to hand the list to the caller.
class HalfWay {
 public:
  explicit HalfWay(Builder& b) : callers_(b.callers), location_(b.writer().location) {
    const ir::Location line = std::exchange(b.writer().location, {});
    if (line.code >= 0) b.callers.push_back(line);
  }

 private:
  Restore<std::vector<ir::Location>> callers_;
  Restore<ir::Location> location_;
};

/// Sets the length, and lets go of any items beyond it.
void resize(Builder& b, const Object& list, Value length) {
  const HalfWay changing(b);
  const Sequence dropped = count_to(b.known(max(length_of(b, list) - length, 0)));
  for_each_item(b, dropped, [&](const Object& k) { b.memory().erase(list, length + k.value()); });
  set_length(b, list, length);
}

void append(Builder& b, const Object& list, const Object& item) {
  const Value length = length_of(b, list);
  b.memory().store(list, Field::item(length), item);
  set_length(b, list, length + 1);
}

/// Stores the items from `start` on, and leaves the length alone.
void store_items(Builder& b, const Object& list, Value start, const Sequence& items) {
  for_each_item(b, Sequence{items.length, Object::number, items.is_listed}, [&](const Object& k) {
    b.memory().store(list, Field::item(start + k.value()), items.item(k.value()));
  });
}

void extend(Builder& b, const Object& list, const Object& iterable) {
  b.dispatch(iterable, [&](const Object& plain) {
    // Only an iterator runs code between one item and the next, which might look at the list.
    if (!is_sequential(plain) || plain.is(Kind::Iterator)) {
      for_each_item(b, plain, [&](const Object& item) { append(b, list, item); });
    } else {
      const Sequence items = iterate(b, plain);
      const Value length = length_of(b, list);
      store_items(b, list, length, items);
      set_length(b, list, length + items.length);
    }
    return Object::none();
  });
}

/// Moves the items from `start` on to `destination`, which makes the list longer or shorter.
void move_tail(Builder& b, const Object& list, Value start, Value destination) {
  const Value count = b.known(max(length_of(b, list) - start, 0));
  for_each_item(b, Sequence{count, Object::number, known_items(b, list).has_value()},
                [&](const Object& trip) {
                  const Value k = select(destination > start, count - 1 - trip.value(), trip.value());
                  b.memory().store(list, Field::item(destination + k), item_of(b, list, start + k));
                });
  resize(b, list, destination + count);
}

Value position_in(Builder& b, const Object& list, const Object& key, std::string_view complaint) {
  const auto index = [&](const Object& one) { return Object::number(as_index(b, one)); };
  const Value length = length_of(b, list);
  const Value position = wrap_subscript(b.dispatch(key, index).value(), length);
  b.require((position >= 0) & (position < length), "IndexError", complaint, " index out of range");
  return b.known(position);
}

Object collect(Builder& b, const Object& iterable, const std::string& name) {
  return b.dispatch(iterable, [&](const Object& plain) {
    if (is_sequential(plain)) {
      const Sequence items = iterate(b, plain);
      if (!items.has || !plain.is(Kind::Iterator)) return list_from(b, items, name);
    }
    Object list = empty_list(b, name);
    extend(b, list, plain);
    return list;
  });
}

Object get_items(Builder& b, const Arguments& args) {
  const Object& list = args["self"];
  if (!args["key"].is(Kind::Slice)) {
    return item_of(b, list, position_in(b, list, args["key"], list.type.name));
  }
  const auto slice = resolve_slice(b, args["key"], length_of(b, list));
  const auto item = [&](Value k) { return item_of(b, list, slice.start + k * slice.step); };
  return list_from(b, {slice.count, item, known_items(b, list).has_value()}, list.type.name);
}

/// `list[slice] = items`.
void splice(Builder& b, const Object& list, const Object& key, const Sequence& items) {
  const auto slice = resolve_slice(b, key, length_of(b, list));
  b.refuse_unless(eq(slice.step, 1), "a slice of a list is changed whose step is not 1");
  const HalfWay changing(b);
  move_tail(b, list, slice.start + slice.count, slice.start + items.length);
  store_items(b, list, slice.start, items);
}

Object set_items(Builder& b, const Arguments& args) {
  const Object& list = args["self"];
  if (args["key"].is(Kind::Slice)) {
    splice(b, list, args["key"], iterate_list(b, list_of(b, args["value"])));
  } else {
    b.memory().store(list, Field::item(position_in(b, list, args["key"], "list assignment")), args["value"]);
  }
  return Object::none();
}

Object remove_at(Builder& b, const Object& list, Value position) {
  Object item = item_of(b, list, position);
  const Value last = length_of(b, list) - 1;
  if (position.is(Op::Constant) && known_items(b, list)) {
    move_tail(b, list, position + 1, position);
  } else {
    if (!b.known(eq(position, last)).equals(1)) b.memory().move(list, position, last);
    b.memory().erase(list, last);
    set_length(b, list, last);
  }
  return item;
}

Object delete_items(Builder& b, const Arguments& args) {
  if (args["key"].is(Kind::Slice)) {
    splice(b, args["self"], args["key"], count_to(b.integer(0)));
  } else {
    remove_at(b, args["self"], position_in(b, args["self"], args["key"], "list assignment"));
  }
  return Object::none();
}

Object pop(Builder& b, const Arguments& args) {
  const Object& list = args["self"];
  const Value length = length_of(b, list);
  b.require(length > 0, "IndexError", "pop from empty list");
  return remove_at(b, list, args.passed("index") ? position_in(b, list, args["index"], "pop") : length - 1);
}

Object insert(Builder& b, const Arguments& args) {
  const Object& list = args["self"];
  const Value index =
      b.dispatch(args["index"], [&](const Object& one) { return Object::number(as_index(b, one)); }).value();
  const Value length = length_of(b, list);
  const Value position = b.known(min(max(wrap_subscript(index, length), 0), length));
  if (position.is(Op::Constant) && known_items(b, list)) {
    move_tail(b, list, position, position + 1);
    b.memory().store(list, Field::item(position), args["item"]);
  } else {
    append(b, list, args["item"]);
    b.memory().move(list, length, position);
  }
  return Object::none();
}

/// The position of the first item that equals the argument.
Object index_of(Builder& b, const Arguments& args) {
  return b.join([&](Builder::Join& end) {
    for_each_item(b, call(b, "builtins.enumerate", {args["self"]}), [&](const Object& pair) {
      stop_if(b, same_item(b, pair.items[1], args["item"]), end, pair.items[0]);
    });
    b.raise("ValueError", args.routine(), "(x): x not in ", type_name(args["self"]));
  });
}

Object count(Builder& b, const Arguments& args) {
  return fold(b, args["self"], Object::number(b.integer(0)), [&](const Object& found, const Object& item) {
    return Object::number(found.value() + cast(same_item(b, item, args["item"]), DType::Int64));
  });
}

Object concatenated(Builder& b, const Arguments& args) {
  if (type_name(args["other"]) != type_name(args["self"])) {
    refuse("a ", type_name(args["other"]), " is added to a ", type_name(args["self"]));
  }
  Object both = list_from(b, iterate(b, args["self"]), type_name(args["self"]));
  extend(b, both, args["other"]);
  return both;
}

Object repeated(Builder& b, const Arguments& args) {
  const Sequence items = iterate(b, args["self"]);
  const Value times = max(as_index(b, args["times"]), 0);
  b.require(~apply(Op::MultiplyOverflows, {items.length, times}) & (items.length * times <= ir::kMaxExtent),
            "MemoryError");
  const auto item = [&](Value k) {
    return items.item(items.length.equals(1) ? b.integer(0) : apply(Op::Remainder, {k, items.length}));
  };
  return list_from(b, {b.known(as_extent(items.length * times)), item, items.is_listed},
                   type_name(args["self"]));
}

Object to_lists(Builder& b, const Object& array) {
  if (array.rank() == 0) return python_number(b, b.evaluate(array.at({})));
  const Sequence rows = iterate(b, array);
  return list_from(b, {rows.length, [&](Value k) { return to_lists(b, rows.item(k)); }});
}

/// For the methods that give `None`.
template <void (*kChange)(Builder&, const Object&, const Object&)>
Object change(Builder& b, const Arguments& args) {
  kChange(b, args["self"], args["argument"]);
  return Object::none();
}

Object reverse(Builder& b, const Arguments& args) {
  replace_items(b, args["self"],
                iterate_list(b, list_of(b, call(b, "builtins.reversed", {list_of(b, args["self"])}))));
  return Object::none();
}

constexpr Routine kRoutines[] = {
    {"builtins.list", "iterable=, /",
     [](Builder& b, const Arguments& a) {
       return a.passed("iterable") ? list_of(b, a["iterable"]) : new_list(b, {});
     },
     true},
    {"builtins.tuple", "iterable=, /",
     [](Builder& b, const Arguments& a) {
       return a.passed("iterable") ? tuple_of(b, a["iterable"]) : Object::tuple({});
     },
     true},
    {"list.__getitem__ tuple.__getitem__", "self, key, /", get_items, true},
    {"list.__setitem__", "self, key, value, /", set_items, true},
    {"list.__delitem__", "self, key, /", delete_items, true},
    {"list.__add__ tuple.__add__", "self, other, /", concatenated, true},
    {"list.__mul__ tuple.__mul__", "self, times, /", repeated, true},
    {"list.append", "self, argument, /", change<append>, true},
    {"list.extend", "self, argument, /", change<extend>, true},
    {"list.insert", "self, index, item, /", insert, true},
    {"list.pop", "self, index=, /", pop, true},
    {"list.remove", "self, item, /",
     [](Builder& b, const Arguments& a) {
       return remove_at(b, a["self"], index_of(b, a).value()), Object::none();
     },
     true},
    {"list.clear", "self, /",
     [](Builder& b, const Arguments& a) { return resize(b, a["self"], b.integer(0)), Object::none(); }},
    {"list.copy", "self, /", [](Builder& b, const Arguments& a) { return list_of(b, a["self"]); }},
    {".tolist", "self, /", [](Builder& b, const Arguments& a) { return to_lists(b, a["self"]); }},
    {"list.reverse", "self, /", reverse},
    {"list.index tuple.index", "self, item, /", index_of, true},
    {"list.count tuple.count", "self, item, /", count, true},
};

}  // namespace

Routines list_routines() { return kRoutines; }

Object new_list(Builder& b, const Objects& items) {
  Object list = b.memory().allocate({.kind = Kind::MutableList, .name = "list"});
  for (std::size_t k = 0; k < items.size(); ++k) b.memory().store(list, Field::item(b.integer(k)), items[k]);
  set_length(b, list, b.integer(std::ssize(items)));
  return list;
}

Object list_from(Builder& b, const Sequence& items, std::string name) {
  Object list = b.memory().allocate({.kind = Kind::MutableList, .name = std::move(name)});
  b.require(items.length <= ir::kMaxExtent, "MemoryError");
  replace_items(b, list, items);
  return list;
}

void replace_items(Builder& b, const Object& list, const Sequence& items) {
  const HalfWay changing(b);
  store_items(b, list, b.integer(0), items);
  set_length(b, list, items.length);
}

Object list_of(Builder& b, const Object& iterable) { return collect(b, iterable, "list"); }

Object tuple_of(Builder& b, const Object& iterable) {
  return b.dispatch(iterable, [&](const Object& plain) {
    if (plain.is_sequence()) return Object::tuple(plain.items);
    // A short tuple may be a shape or an index, for which its length must be a constant.
    const bool is_input = plain.is(Kind::MutableList) && b.memory().exact_length(plain).constant().value_or(
                                                             ir::kMaxExtent) <= kMaxUnrolledTrips;
    const Object all = is_input ? plain : collect(b, plain, "tuple");
    const bool is_short =
        is_input || length_of(b, all).integer().value_or(ir::kMaxExtent) <= kMaxUnrolledTrips;
    return is_short ? Object::tuple(items_of(b, all)) : all;
  });
}

Value length_of(Builder& b, const Object& list) {
  return b.known(as_extent(b.memory().load(list, Field::head()).value()));
}

Sequence iterate_list(Builder& b, const Object& list) {
  const Value length = length_of(b, list);
  bool is_listed = length.integer().value_or(ir::kMaxExtent) <= kMaxKnownItems;
  for (int k = 0; is_listed && k < length->payload; ++k) {
    is_listed = b.memory().recalls(list, Field::item(b.integer(k)));
  }
  return {length, [&b, list](Value position) { return item_of(b, list, position); }, is_listed,
          [&b, list](Value position) { return position < length_of(b, list); }};
}

std::optional<Objects> known_items(Builder& b, const Object& list) {
  const Sequence sequence = iterate_list(b, list);
  if (!sequence.is_listed && sequence.length.integer().value_or(ir::kMaxExtent) > ir::kSmallExtent) {
    return std::nullopt;
  }
  Objects items;
  for (int k = 0; k < sequence.length->payload; ++k) items.push_back(sequence.item(b.integer(k)));
  return items;
}

}  // namespace plait::library
