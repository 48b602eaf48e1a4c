#include "library/python/iteration.h"

#include <algorithm>

#include "library/convert.h"
#include "library/numpy/indexing.h"
#include "library/python/numbers.h"

namespace plait::library {
namespace {

constexpr int kMaxItems = 64;

Value range_length(Builder& b, Value start, Value stop, Value step) {
  const Value backwards = b.known(step < 0);
  const Value low = select(backwards, stop, start);
  const Value high = select(backwards, start, stop);
  const Value pace = select(backwards, -step, step);
  if (pace.equals(1) && apply(Op::SubtractOverflows, {high, low}).equals(0)) return max(high - low, 0);
  if (pace.equals(1) && low->range.low >= 0) return max(high, low) - low;
  // The distance between two int64s always fits a uint64.
  const Value later_steps = (cast(high - low, DType::UInt64) - 1) / cast(pace, DType::UInt64);
  return select(low < high, cast(min(later_steps, highest(DType::Int64) - 1), DType::Int64) + 1, 0);
}

Sequence iterate_range(Builder& b, const Object& range) {
  const Value start = range.items[0].value();
  const Value step = range.items[2].value();
  return {range_length(b, start, range.items[1].value(), step),
          [=](Value k) { return Object::number(start + k * step); }};
}

Sequence iterate_items(Builder& b, const Objects& items) {
  const auto item = [&b, items](Value position) {
    if (items.empty()) b.raise("IndexError", "index out of range");
    if (const auto known = position.integer()) return items.at(static_cast<std::size_t>(*known));
    return b.enumerate(position, 0, static_cast<int>(items.size()) - 1, [&](int k) { return items[k]; });
  };
  return {b.integer(std::ssize(items)), item, true};
}

Sequence iterate_zip(Builder& b, const Objects& iterables) {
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
  return zipped;
}

Sequence iterate_iterator(Builder& b, const Object& iterator) {
  if (iterator.type.name == "zip") return iterate_zip(b, iterator.items);
  Sequence outer = iterate(b, iterator.items[0]);
  if (iterator.type.name == "reversed") {
    outer.item = [inner = outer](Value position) { return inner.item(inner.length - 1 - position); };
    return outer;
  }
  outer.item = [&b, inner = outer, start = iterator.items[1]](Value position) {
    return Object::tuple({number_binary(b, syntax::BinaryOperator::Add, start, Object::number(position)),
                          inner.item(position)});
  };
  return outer;
}

/// Raises now what making an iterator of each would raise.
Object make_iterator(Builder& b, std::string name, const Objects& iterables, Objects more = {}) {
  for (const Object& iterable : iterables) iterate(b, iterable);
  more.insert(more.begin(), iterables.begin(), iterables.end());
  return Object::of(Kind::Iterator, std::move(more), std::move(name));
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
  const Value start = arguments.passed("start") ? as_index(b, arguments["start"]) : b.integer(0);
  return make_iterator(b, "enumerate", {arguments["iterable"]}, {Object::number(start)});
}

Object build_reversed(Builder& b, const Arguments& arguments) {
  const Object& sequence = arguments["sequence"];
  if (sequence.is(Kind::Iterator)) {
    b.raise("TypeError", "'", type_name(sequence), "' object is not reversible");
  }
  return make_iterator(b, "reversed", {sequence});
}

Object build_zip(Builder& b, const Arguments& arguments) {
  const Objects& iterables = arguments["iterables"].items;
  Object zipped = make_iterator(b, "zip", iterables);
  if (truth(b, arguments["strict"]).equals(0)) return zipped;
  // A mismatch would be raised only after the trips that are possible.
  for (const Object& iterable : iterables) {
    if (!b.known(eq(iterate(b, iterable).length, iterate(b, zipped).length)).equals(1)) {
      refuse("zip(strict=True) is compiled only for lengths that are known to be equal");
    }
  }
  return zipped;
}

constexpr Routine kRoutines[] = {
    {"builtins.range", "first, second=, step=, /", build_range},
    {"builtins.enumerate", "iterable, start=", build_enumerate},
    {"builtins.reversed", "sequence, /", build_reversed},
    {"builtins.zip", "*iterables, strict=", build_zip},
};

}  // namespace

Routines iteration_routines() { return kRoutines; }

Sequence iterate(Builder& b, const Object& iterable) {
  switch (iterable.kind()) {
    case Kind::Range: return iterate_range(b, iterable);
    case Kind::Tuple:
    case Kind::List: return iterate_items(b, iterable.items);
    case Kind::Iterator: return iterate_iterator(b, iterable);
    case Kind::Array:
      if (iterable.rank() == 0) b.raise("TypeError", "iteration over a 0-d array");
      return {b.known(iterable.extent(0)),
              [&b, iterable](Value position) { return row_of(b, iterable, position); }};
    case Kind::None:
    case Kind::Number:
    case Kind::Scalar: b.raise("TypeError", "'", type_name(iterable), "' object is not iterable");
    default: break;
  }
  const auto length = call_method(b, iterable, "__len__");
  if (!length) refuse("iteration over a ", type_name(iterable), " is not compiled");
  return {length->value(), [&b, iterable](Value position) {
            return *call_method(b, iterable, "__item__", {Object::number(position)});
          }};
}

Objects items_of(Builder& b, const Object& iterable) {
  if (iterable.is_sequence()) return iterable.items;
  const Wide count = b.known(iterate(b, iterable).length).integer().value_or(kMaxItems + 1);
  if (count > kMaxItems) refuse("the items of a ", type_name(iterable), " of unknown length are listed");
  return unpack(b, iterable, static_cast<int>(count));
}

Objects unpack(Builder& b, const Object& iterable, int count) {
  return b
      .dispatch(iterable,
                [&](const Object& plain) {
                  const Sequence sequence = iterate(b, plain);
                  b.require(sequence.length <= count, "ValueError", "too many values to unpack (expected ",
                            count, ")");
                  b.require(eq(sequence.length, count), "ValueError",
                            "not enough values to unpack (expected ", count, ", got ", sequence.length, ")");
                  Objects items;
                  for (int k = 0; k < count; ++k) items.push_back(sequence.item(b.integer(k)));
                  return Object::tuple(std::move(items));
                })
      .items;
}

}  // namespace plait::library
