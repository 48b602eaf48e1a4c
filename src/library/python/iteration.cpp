#include "library/python/iteration.h"

#include "library/convert.h"
#include "library/numpy/indexing.h"
#include "library/python/dicts.h"
#include "library/python/iterators.h"
#include "library/python/lists.h"
#include "library/python/records.h"

namespace plait::library {
namespace {

constexpr int kMaxItems = 64;
constexpr std::string_view kChangesLength = "a list changes its length while it is consumed";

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

Objects characters_of(std::string_view text) {
  Objects characters;
  for (const char byte : text) {
    const bool continues = (byte & 0xC0) == 0x80;
    if (!continues) characters.push_back(Builder::text(""));
    characters.back().type.name += byte;
  }
  return characters;
}

/// For listed items of which an unknown number are taken, as by `zip(names, array)`. Each keeps its own type.
Object fold_prefix(Builder& b, const Sequence& items, Object state, const Step& step) {
  return b.join([&](Builder::Join& end) {
    const auto most = static_cast<int>(items.length->range.high);
    for (int k = 0; k < most; ++k) {
      stop_if(b, ~items.reaches(b.integer(k)), end, state);
      state = step(state, items.item(b.integer(k)));
    }
    if (items.has) b.refuse_unless(~items.has(b.integer(most)), kChangesLength);
    b.jump(end, state);
  });
}

}  // namespace

Sequence count_to(Value count) { return {count, Object::number}; }

Sequence iterate(Builder& b, const Object& iterable) {
  switch (iterable.kind()) {
    case Kind::Range: return iterate_range(b, iterable);
    case Kind::Tuple:
    case Kind::List: return iterate_items(b, iterable.items);
    case Kind::Iterator: return iterate_iterator(b, iterable);
    case Kind::MutableList: return iterate_list(b, iterable);
    case Kind::Dict: return iterate_dict(b, Object::of(Kind::Facade, {iterable}, "dict_keys"));
    case Kind::String: return iterate_items(b, characters_of(iterable.type.name));
    case Kind::Facade:
      if (iterable.type.name.starts_with("dict_")) return iterate_dict(b, iterable);
      break;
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

Object fold(Builder& b, const Sequence& items, Object state, const Step& step) {
  const auto count = b.known(items.length).integer();
  if (count && *count <= (items.is_listed ? kMaxUnrolledTrips : ir::kSmallExtent)) {
    for (int k = 0; k <= *count; ++k) {
      if (items.has) {
        b.refuse_unless(eq(items.has(b.integer(k)), k < *count), kChangesLength);
      }
      if (k < *count) state = step(state, items.item(b.integer(k)));
    }
    return state;
  }
  return b.join([&](Builder::Join& end) {
    const auto trip = [&](Builder::Join& next, Value counter, const Object& carried) {
      if (items.has) stop_if(b, ~items.has(counter), end, carried.items[0]);
      b.jump(next, Object::tuple({step(carried.items[0], items.item(counter))}));
    };
    Builder::Widening learnt;
    b.jump(end,
           b.loop(items.has ? b.integer(ir::kMaxExtent) : items.length, Object::tuple({state}), learnt, trip)
               .items[0]);
  });
}

Object fold(Builder& b, const Object& iterable, const Object& state, const Step& step) {
  return b.dispatch(iterable, [&](const Object& plain) {
    if (plain.is(Kind::Record)) return fold(b, iterable_of(b, plain), state, step);
    if (!is_sequential(plain)) return fold_iterator(b, plain, state, step);
    const Sequence items = iterate(b, plain);
    const bool is_prefix =
        items.is_listed && !b.known(items.length).integer() && items.length->range.high <= kMaxUnrolledTrips;
    return is_prefix ? fold_prefix(b, items, state, step) : fold(b, items, state, step);
  });
}

void stop(Builder& b, Builder::Join& end, const Object& result) {
  b.jump(end, result);
  throw graph::PathEnded();
}

void stop_if(Builder& b, Value condition, Builder::Join& end, const Object& result) {
  b.branch(~condition, Object::none, [&]() -> Object { stop(b, end, result); });
}

Objects items_of(Builder& b, const Object& iterable) {
  if (iterable.is_sequence()) return iterable.items;
  if (iterable.is(Kind::Union)) {
    Object all = b.dispatch(iterable, [&](const Object& one) { return Object::tuple(items_of(b, one)); });
    if (all.is(Kind::Union)) refuse("items are listed whose number depends on the data");
    return std::move(all.items);
  }
  if (!is_sequential(iterable)) return items_of(b, list_of(b, iterable));
  const Value length = iterable.is(Kind::MutableList) ? b.memory().exact_length(iterable).value()
                                                      : iterate(b, iterable).length;
  const Wide count = b.known(length).integer().value_or(kMaxItems + 1);
  if (count > kMaxItems) refuse("the items of a ", type_name(iterable), " of unknown length are listed");
  return unpack(b, iterable, static_cast<int>(count));
}

Objects unpack(Builder& b, const Object& iterable, int count) {
  const auto take = [&](const Object& plain) {
    const Sequence sequence = iterate(b, is_sequential(plain) ? plain : list_of(b, plain));
    b.require(sequence.length <= count, "ValueError", "too many values to unpack (expected ", count, ")");
    b.require(eq(sequence.length, count), "ValueError", "not enough values to unpack (expected ", count,
              ", got ", sequence.length, ")");
    Objects items;
    for (int k = 0; k < count; ++k) {
      if (sequence.has) {
        b.refuse_unless(sequence.has(b.integer(k)), kChangesLength);
      }
      items.push_back(sequence.item(b.integer(k)));
    }
    return Object::tuple(std::move(items));
  };
  return b.dispatch(iterable, take).items;
}

}  // namespace plait::library
