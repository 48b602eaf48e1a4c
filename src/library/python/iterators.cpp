#include "library/python/iterators.h"

#include <algorithm>

#include "library/convert.h"
#include "library/python/lists.h"
#include "library/python/numbers.h"
#include "library/python/records.h"

namespace plait::library {
namespace {

/// Whether getting an item runs the program's own code.
bool computes(const Object& iterable) {
  return iterable.is(Kind::Iterator) &&
         (iterable.type.name.ends_with("map") || std::ranges::any_of(iterable.items, computes));
}

Sequence iterate_zip(Builder& b, std::span<const Object> iterables) {
  std::vector<Sequence> parts;
  Sequence zipped{b.integer(iterables.empty() ? 0 : highest(DType::Int64))};
  for (const Object& iterable : iterables) {
    parts.push_back(iterate(b, iterable));
    zipped.length = min(zipped.length, parts.back().length);
    zipped.is_listed |= parts.back().is_listed;
  }
  zipped.item = [parts](Value position) {
    Objects items;
    for (const Sequence& part : parts) items.push_back(part.item(position));
    return Object::tuple(std::move(items));
  };
  if (std::ranges::none_of(parts, [](const Sequence& part) { return static_cast<bool>(part.has); })) {
    return zipped;
  }
  zipped.has = [parts](Value position) {
    Value all = position.pool().boolean(true);
    for (const Sequence& part : parts) all = all & part.reaches(position);
    return all;
  };
  return zipped;
}

Sequence iterate_columns(Builder& b, const Object& list) {
  Sequence rows = iterate_list(b, list);
  rows.has = nullptr;
  const auto with_row = [&b](const Object& row, const std::function<Object(const Sequence&)>& use) {
    return b.dispatch(row, [&](const Object& plain) { return use(iterate(b, plain)); });
  };
  const auto length = [&](const Object& row) {
    return with_row(row, [](const Sequence& items) { return Object::number(items.length); });
  };
  const auto shorter = [&](const Object& least, const Object& row) {
    return Object::number(min(least.value(), length(row).value()));
  };
  const Object count = b.branch(
      rows.length > 0, [&] { return fold(b, rows, length(rows.item(b.integer(0))), shorter); },
      [&] { return Object::number(b.integer(0)); });
  return {count.value(), [&b, rows, with_row](Value column) {
            const auto item = [&](Value k) {
              return with_row(rows.item(k), [&](const Sequence& items) {
                b.require(column < items.length, "RuntimeError", "a row has become shorter");
                return items.item(column);
              });
            };
            return list_from(b, {rows.length, item}, "tuple");
          }};
}

/// For a zip of which only the first iterable is not sequential.
Object fold_zip(Builder& b, const Objects& iterables, const Object& start, const Step& step) {
  const Sequence others = iterate_zip(b, std::span(iterables).subspan(1));
  return b.join([&](Builder::Join& end) {
    const auto counted = [&](const Object& both, const Object& first) {
      const Value k = both.items[1].value();
      stop_if(b, ~others.reaches(k), end, both.items[0]);
      Object all = others.item(k);
      all.items.insert(all.items.begin(), first);
      return Object::tuple({step(both.items[0], all), Object::number(k + 1)});
    };
    b.jump(end,
           fold(b, iterables[0], Object::tuple({start, Object::number(b.integer(0))}), counted).items[0]);
  });
}

Object successor(Builder& b, const Object& count, Value distance) {
  return number_binary(b, syntax::BinaryOperator::Add, count, Object::number(distance));
}

/// Raises now what making an iterator of each would raise.
Object make_iterator(Builder& b, std::string name, const Objects& iterables, const Objects& more = {}) {
  const auto make = [&](Objects items) {
    for (Object& iterable : items) {
      if (iterable.is(Kind::Record)) iterable = iterable_of(b, iterable);
      if (!iterable.is(Kind::Iterator)) iterate(b, iterable);
    }
    items.insert(items.end(), more.begin(), more.end());
    return Object::of(Kind::Iterator, std::move(items), name);
  };
  return with_plain(b, iterables, make);
}

Object build_range(Builder& b, const Arguments& arguments) {
  const auto index = [&](std::string_view name) { return as_index(b, arguments[name]); };
  const bool has_start = arguments.passed("second");
  const Values bounds{has_start ? index("first") : b.integer(0), index(has_start ? "second" : "first"),
                      arguments.passed("step") ? index("step") : b.integer(1)};
  b.require(ne(bounds[2], 0), "ValueError", "range() arg 3 must not be zero");
  return Object::of(Kind::Range, Object::integers(bounds).items);
}

Object build_enumerate(Builder& b, const Arguments& arguments) {
  const auto index = [&](const Object& start) { return Object::number(as_index(b, start)); };
  const Object start =
      arguments.passed("start") ? b.dispatch(arguments["start"], index) : Object::number(b.integer(0));
  return make_iterator(b, "enumerate", {arguments["iterable"]}, {start});
}

Object build_reversed(Builder& b, const Arguments& arguments) {
  const Object& sequence = arguments["sequence"];
  if (sequence.is(Kind::Record)) refuse("reversing a ", type_name(sequence), " is not compiled");
  if (sequence.is(Kind::Iterator)) {
    b.raise("TypeError", "'", type_name(sequence), "' object is not reversible");
  }
  return make_iterator(b, "reversed", {sequence}, {Object::number(iterate(b, sequence).length)});
}

Object build_zip(Builder& b, const Arguments& arguments) {
  const Objects& iterables = arguments["iterables"].items;
  Object zipped = make_iterator(b, "zip", iterables);
  if (truth(b, arguments["strict"]).equals(0)) return zipped;
  // A mismatch would be raised only after the trips that are possible.
  for (const Object& iterable : zipped.items) {
    b.refuse_unless(eq(iterate(b, iterable).length, iterate(b, zipped.items[0]).length),
                    "zip(strict=True) is compiled only for equal lengths");
  }
  return zipped;
}

Object build_map(Builder& b, const Arguments& arguments) {
  const Objects& iterables = arguments["iterables"].items;
  if (iterables.empty()) b.raise("TypeError", "map() must have at least two arguments.");
  if (iterables.size() == 1) return make_iterator(b, "map", iterables, {arguments["function"]});
  return make_iterator(b, "starmap", {make_iterator(b, "zip", iterables)}, {arguments["function"]});
}

/// An iterator can be used only once, so no more than its first item is ever asked for.
Object build_next(Builder& b, const Arguments& arguments) {
  if (!arguments["iterator"].is(Kind::Iterator)) refuse("next() is compiled only for a new iterator");
  return b.join([&](Builder::Join& end) {
    for_each_item(b, arguments["iterator"], [&](const Object& item) { stop(b, end, item); });
    if (!arguments.passed("default")) b.raise("StopIteration");
    b.jump(end, arguments["default"]);
  });
}

constexpr Routine kRoutines[] = {
    {"builtins.range", "first, second=, step=, /", build_range},
    {"builtins.enumerate", "iterable, start=", build_enumerate, true},
    {"builtins.reversed", "sequence, /", build_reversed},
    {"builtins.zip", "*iterables, strict=", build_zip},
    {"builtins.map", "function, /, *iterables", build_map, true},
    {"builtins.filter", "function, iterable, /",
     [](Builder& b, const Arguments& a) {
       return make_iterator(b, "filter", {a["iterable"]}, {a["function"]});
     },
     true},
    {"builtins.iter", "iterable, /",
     [](Builder& b, const Arguments& a) { return make_iterator(b, "iter", {a["iterable"]}); }, true},
    {"builtins.next", "iterator, default=, /", build_next, true},
    {"itertools.starmap", "function, iterable, /",
     [](Builder& b, const Arguments& a) {
       return make_iterator(b, "starmap", {a["iterable"]}, {a["function"]});
     },
     true},
    {"itertools.chain", "*iterables", [](Builder&, const Arguments& a) { return chained(a["iterables"]); },
     true},
    {"itertools.chain.from_iterable", "self, iterable, /",
     [](Builder& b, const Arguments& a) { return make_iterator(b, "chain", {a["iterable"]}); }, true},
};

}  // namespace

Routines iteration_routines() { return kRoutines; }

Object mapped(const Object& function, const Object& iterable) {
  return Object::of(Kind::Iterator, {iterable, function}, "map");
}
Object sifted(const Object& iterable) { return Object::of(Kind::Iterator, {iterable}, "sift"); }
Object chained(const Object& iterable) { return Object::of(Kind::Iterator, {iterable}, "chain"); }

void refuse_to_share(const Object& object) {
  if (holds(object, Kind::Iterator)) refuse("an iterator may be used more than once");
}

Object zip_all(Builder& b, const Object& rows) {
  const Object list = list_of(b, rows);
  const auto known = known_items(b, list);
  return known ? call(b, "builtins.zip", *known) : Object::of(Kind::Iterator, {list}, "columns");
}

bool is_sequential(const Object& iterable) {
  if (iterable.is(Kind::Record) || iterable.is(Kind::Union)) return false;
  if (!iterable.is(Kind::Iterator)) return true;
  const std::string& name = iterable.type.name;
  if (name == "columns") return true;
  // A zip computes one item more of its first iterable, if another is shorter.
  if (name == "zip") {
    return std::ranges::all_of(iterable.items, is_sequential) &&
           (iterable.items.size() < 2 || !computes(iterable.items[0]));
  }
  return name != "generator" && name != "filter" && name != "sift" && name != "chain" &&
         is_sequential(iterable.items[0]);
}

Sequence iterate_iterator(Builder& b, const Object& iterator) {
  const std::string& name = iterator.type.name;
  if (!is_sequential(iterator)) {
    refuse("a generator, or an iterator that filters or nests, is compiled in zip() only as the first");
  }
  if (name == "zip") return iterate_zip(b, iterator.items);
  if (name == "columns") return iterate_columns(b, iterator.items[0]);
  const Sequence inner = iterate(b, iterator.items[0]);
  Sequence outer = inner;
  if (name == "reversed") {
    const Value length = outer.length = iterator.items[1].value();
    outer.item = [inner, length](Value position) { return inner.item(length - 1 - position); };
    if (inner.has) {
      outer.has = [inner, length](Value position) {
        return (position < length) & inner.has(length - 1 - position);
      };
    }
  } else if (name == "enumerate") {
    outer.item = [&b, inner, start = iterator.items[1]](Value position) {
      return Object::tuple({successor(b, start, position), inner.item(position)});
    };
  } else if (name != "iter") {
    outer.item = [&b, inner, iterator](Value position) {
      const Object item = inner.item(position);
      return call(b, iterator.items[1],
                  {iterator.type.name == "starmap" ? items_of(b, item) : Objects{item}});
    };
  }
  return outer;
}

Object fold_iterator(Builder& b, const Object& iterator, const Object& start, const Step& step) {
  const std::string& name = iterator.type.name;
  const auto over_inner = [&](const Object& state, const Step& inner) {
    return fold(b, iterator.items[0], state, inner);
  };
  if (name == "generator") return b.exhaust(iterator, start, step);
  if (name == "reversed") {
    return with_plain(b, iterator.items, [&](const Objects& plain) {
      return fold(b, iterate(b, Object::of(Kind::Iterator, plain, name)), start, step);
    });
  }
  if (name == "zip" && std::ranges::count(iterator.items, Kind::Union, &Object::kind) != 0) {
    return with_plain(b, iterator.items, [&](const Objects& plain) {
      return fold(b, Object::of(Kind::Iterator, plain, name), start, step);
    });
  }
  if (name == "zip") {
    return iterator.items.size() > 1 ? fold_zip(b, iterator.items, start, step)
                                     : over_inner(start, [&](const Object& state, const Object& item) {
                                         return step(state, Object::tuple({item}));
                                       });
  }
  if (name == "enumerate") {
    const auto counted = [&](const Object& both, const Object& item) {
      const Object& count = both.items[1];
      return Object::tuple(
          {step(both.items[0], Object::tuple({count, item})), successor(b, count, b.integer(1))});
    };
    return over_inner(Object::tuple({start, iterator.items[1]}), counted).items[0];
  }
  return over_inner(start, [&](const Object& state, const Object& item) {
    if (name == "iter") return step(state, item);
    if (name == "chain") return fold(b, item, state, step);
    if (name == "map") return step(state, call(b, iterator.items[1], {{item}}));
    if (name == "starmap") return step(state, call(b, iterator.items[1], {items_of(b, item)}));
    const Value is_kept =
        name == "sift"
            ? is_bound(b, item)
            : truth(b, iterator.items[1].is(Kind::None) ? item : call(b, iterator.items[1], {{item}}));
    return b.branch(is_kept, [&] { return step(state, b.known(item)); }, [&] { return state; });
  });
}

}  // namespace plait::library
