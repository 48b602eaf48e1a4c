// `sorted` and `list.sort`, as a stable merge sort of positions.
#include "library/convert.h"
#include "library/formulas.h"
#include "library/python/dicts.h"
#include "library/python/lists.h"
#include "library/python/operators.h"

namespace plait::library {
namespace {

/// Where the keys have no order, CPython's result depends on which of them its own method compares.
void refuse_nan(Builder& b, const Object& key) {
  b.dispatch(key, [&](const Object& plain) {
    if (plain.is_scalar()) b.refuse_unless(~is_nan(plain.value()), "NaN is among the keys of a sort");
    if (is_nested(plain)) for_each_item(b, plain, [&](const Object& item) { refuse_nan(b, item); });
    return Object::none();
  });
}

/// The positions of the keys in sorted order. Runs of 1, 2, 4... are merged from one row of a matrix to the
/// other.
Sequence sorted_positions(Builder& b, const Sequence& keys, Value descending) {
  const Value count = keys.length;
  const Object rows = b.generate({b.integer(2), count}, {0, 1}, [](const Values& at) { return at[1]; });
  const auto position = [&b, rows](Value pass, Value k) { return b.evaluate(rows.at(Values{pass & 1, k})); };
  const auto precedes = [&](Value first, Value second) {
    const Object less = keys.item(select(descending, second, first));
    return Object::number(truth(
        b, compare(b, syntax::CompareOperator::Lt, less, keys.item(select(descending, first, second)))));
  };
  Value passes = b.integer(0);
  for (Wide width = 1; width < count->range.high; width *= 2) {
    passes = passes + cast(count > width, DType::Int64);
  }

  Builder::Widening learnt;
  b.loop(passes, Object::tuple({}), learnt, [&](Builder::Join& again, Value pass, const Object& nothing) {
    const Value width = apply(Op::ShiftLeft, {b.integer(1), pass});
    const auto take_next = [&](const Object& taken, const Object& trip) {
      const Value k = trip.value();
      const Value start = k & -(2 * width);
      const Value middle = min(start + width, count);
      const Value left = select(eq(k, start), start, taken.value());
      const Value right = middle + k - left;
      const Value has_right = right < min(middle + width, count);
      const Value takes_right = b.branch(
                                     has_right & (left < middle),
                                     [&] { return precedes(position(pass, right), position(pass, left)); },
                                     [&] { return Object::number(has_right); })
                                    .value();
      const Value next = position(pass, select(takes_right, right, left));
      b.scatter(
          rows, {}, {}, [&](const Values&) { return Values{~pass & 1, k}; },
          [&](const Values&) { return next; });
      return Object::number(left + cast(~takes_right, DType::Int64));
    };
    fold(b, count_to(count), Object::number(b.integer(0)), take_next);
    b.jump(again, nothing);
  });
  return {count, [=](Value k) { return Object::number(position(passes, k)); }};
}

/// Requires: nothing else refers to `list`.
Sequence sorted_items(Builder& b, const Object& list, const Arguments& args) {
  const Object keys = list_of(b, args.has("key") ? mapped(args["key"], list) : list);
  for_each_item(b, keys, [&](const Object& key) { refuse_nan(b, key); });
  const Sequence order = sorted_positions(b, iterate_list(b, keys), truth(b, args["reverse"]));
  return {length_of(b, list),
          [order, items = iterate_list(b, list)](Value k) { return items.item(order.item(k).value()); }};
}

Object sort(Builder& b, const Arguments& args) {
  replace_items(b, args["self"], sorted_items(b, list_of(b, args["self"]), args));
  return Object::none();
}

constexpr Routine kRoutines[] = {
    {"builtins.sorted", "iterable, /, *, key=, reverse=",
     [](Builder& b, const Arguments& a) {
       return list_from(
           b, sorted_items(b, list_of(b, a.has("key") ? a["iterable"] : in_any_order(b, a["iterable"])), a));
     },
     true},
    {"list.sort", "self, /, *, key=, reverse=", sort, true},
};

}  // namespace

Routines list_sorting_routines() { return kRoutines; }

}  // namespace plait::library
