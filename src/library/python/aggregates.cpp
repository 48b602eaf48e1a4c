// The functions that combine the items of an iterable. They go in order, so nothing is rounded differently.
#include <algorithm>

#include "library/convert.h"
#include "library/formulas.h"
#include "library/python/floats.h"
#include "library/python/iteration.h"
#include "library/python/operands.h"
#include "library/python/operators.h"

namespace plait::library {
namespace {

using ir::Reduction;
using syntax::BinaryOperator;

/// From this version on, `sum` of Python's floats carries its rounding errors along.
constexpr int kCompensatedSumVersion = 312;
/// From this one on, those from the ints among them too.
constexpr int kCompensatedIntegersVersion = 314;

Sequence but_first(const Sequence& items) {
  return {max(items.length - 1, 0), [items](Value k) { return items.item(k + 1); }, items.is_listed};
}

/// Whether the first item costs so little that it can have code of its own.
bool is_stored(const Object& iterable) {
  return is_sequential(iterable) && !iterable.is(Kind::Iterator) && !iterable.is(Kind::MutableList);
}

/// As `fold`, with the first step apart: that is where a start such as `0` takes on the items' type.
Object fold_from(Builder& b, const Object& iterable, const Object& start, const Step& step) {
  if (!is_stored(iterable)) return fold(b, iterable, start, step);
  const Sequence items = iterate(b, iterable);
  return b.branch(
      items.length > 0,
      [&] { return fold(b, but_first(items), step(start, items.item(b.integer(0))), step); },
      [&] { return start; });
}

bool is_vector(const Object& object) { return object.is(Kind::Array) && object.rank() == 1; }

Value reduce_vector(Builder& b, Reduction reduction, const Object& vector, DType dtype) {
  const auto [indices, subscripts] = b.domain(vector.shape());
  return b.evaluate(reduce(reduction, indices, cast(vector.at(subscripts), dtype)));
}

/// The first of two equals wins, as does the first of two that are unordered.
Object better_of(Builder& b, bool greatest, const Object& best, const Object& item) {
  const bool alike = best.is_scalar() && best.type == item.type;
  if (alike && !is_inexact(best.dtype())) {
    return {best.type, {greatest ? max(best.value(), item.value()) : min(best.value(), item.value())}};
  }
  const Value wins =
      truth(b, compare(b, greatest ? syntax::CompareOperator::Gt : syntax::CompareOperator::Lt, item, best));
  if (alike) return {best.type, {select(wins, item.value(), best.value())}};
  return b.branch(wins, [&] { return item; }, [&] { return best; });
}

/// The best item of any iterable, or `Unbound`.
Object best_by_key(Builder& b, bool greatest, const Object& iterable, const Object& key) {
  const auto step = [&](const Object& leader, const Object& item) {
    const Object entry =
        key.is(Kind::None) ? Object::tuple({item}) : Object::tuple({call(b, key, {{item}}), item});
    return b.dispatch(leader, [&](const Object& best) {
      if (best.is(Kind::Unbound)) return Object(entry);
      const Object wins = compare(b, greatest ? syntax::CompareOperator::Gt : syntax::CompareOperator::Lt,
                                  entry.items[0], best.items[0]);
      return b.branch(truth(b, wins), [&] { return Object(entry); }, [&] { return best; });
    });
  };
  return b.dispatch(fold(b, iterable, Object::of(Kind::Unbound), step),
                    [](const Object& best) { return best.is(Kind::Unbound) ? best : best.items.back(); });
}

Object build_extreme(Builder& b, const Arguments& arguments) {
  const bool greatest = arguments.routine() == "builtins.max";
  const std::string_view name = greatest ? "max" : "min";
  const Objects& given = arguments["items"].items;
  if (given.empty() || (given.size() > 1 && arguments.passed("default"))) {
    refuse(name, "() is called with the wrong arguments");
  }

  const auto otherwise = [&] {
    if (!arguments.passed("default")) b.raise("ValueError", name, "() arg is an empty sequence");
    return arguments["default"];
  };
  return b.dispatch(given.size() == 1 ? given[0] : arguments["items"], [&](const Object& iterable) {
    if (arguments.has("key") || !is_stored(iterable)) {
      return bound_or(b, best_by_key(b, greatest, iterable, arguments["key"]), otherwise);
    }
    const Sequence items = iterate(b, iterable);
    const auto search = [&] {
      if (is_vector(iterable) && is_integer(iterable.dtype())) {
        return Object::scalar(
            reduce_vector(b, greatest ? Reduction::Maximum : Reduction::Minimum, iterable, iterable.dtype()));
      }
      return fold(b, but_first(items), items.item(b.integer(0)),
                  [&](const Object& best, const Object& item) { return better_of(b, greatest, best, item); });
    };
    return b.branch(items.length > 0, search, otherwise);
  });
}

bool is_python_float(const Object& object) { return object.is(Kind::Number) && is_float(object.dtype()); }

/// A sum and the rounding errors that have been lost from it, as one number.
Object corrected(const Object& total, Value lost) {
  return is_python_float(total)
             ? Object::number(select(ne(lost, 0) & is_finite(lost), total.value() + lost, total.value()))
             : total;
}

/// Neumaier's summation, which CPython uses for as long as it adds its own floats.
Object compensated_sum(Builder& b, const Object& iterable, const Object& start) {
  const Object zero = Object::number(b.pool().real(0));
  const auto add = [&](const Object& state, const Object& next) {
    const Value lost = state.items[1].value();
    return with_plain(b, {state.items[0], next}, [&](const Objects& both) {
      const Object& item = both[1];
      if (!is_python_float(both[0]) || !item.is(Kind::Number) || is_complex(item.dtype())) {
        return Object::tuple({binary(b, BinaryOperator::Add, corrected(both[0], lost), item), zero});
      }
      const Value sum = both[0].value();
      const Value x = cast(item.value(), DType::Float64);
      const Value error = select(absolute(sum) >= absolute(x), (sum - (sum + x)) + x, (x - (sum + x)) + sum);
      const bool counts = is_python_float(item) || b.host().python_version() >= kCompensatedIntegersVersion;
      return Object::tuple({Object::number(sum + x), Object::number(counts ? lost + error : lost)});
    });
  };
  const Object last = fold_from(b, iterable, Object::tuple({start, zero}), add);
  return b.dispatch(last.items[0],
                    [&](const Object& total) { return corrected(total, last.items[1].value()); });
}

Object start_of(Builder& b, const Arguments& arguments, int usual) {
  return arguments.passed("start") ? arguments["start"] : Object::number(b.integer(usual));
}

Object build_sum(Builder& b, const Arguments& arguments) {
  const Object start = start_of(b, arguments, 0);
  if (start.is(Kind::String)) b.raise("TypeError", "sum() can't sum strings [use ''.join(seq) instead]");
  return b.dispatch(arguments["iterable"], [&](const Object& iterable) {
    if (b.host().python_version() >= kCompensatedSumVersion && !iterable.is(Kind::Array)) {
      return compensated_sum(b, iterable, start);
    }
    return fold_from(b, iterable, start, [&](const Object& total, const Object& item) {
      return binary(b, BinaryOperator::Add, total, item);
    });
  });
}

Object build_prod(Builder& b, const Arguments& arguments) {
  return b.dispatch(arguments["iterable"], [&](const Object& iterable) {
    return fold_from(b, iterable, start_of(b, arguments, 1), [&](const Object& total, const Object& item) {
      return binary(b, BinaryOperator::Mult, total, item);
    });
  });
}

/// `any` looks for a true item and `all` for a false one. Neither takes the truth of those after it, which
/// may raise.
Object build_search(Builder& b, const Arguments& arguments) {
  const bool wanted = arguments.routine() == "builtins.any";
  return b.dispatch(arguments["iterable"], [&](const Object& iterable) {
    if (is_vector(iterable)) {
      return Object::number(reduce_vector(b, wanted ? Reduction::Or : Reduction::And, iterable, DType::Bool));
    }
    return b.join([&](Builder::Join& end) {
      for_each_item(b, iterable, [&](const Object& item) {
        stop_if(b, eq(truth(b, item), wanted), end, b.boolean(wanted));
      });
      b.jump(end, b.boolean(!wanted));
    });
  });
}

constexpr Routine kRoutines[] = {
    {"builtins.min builtins.max", "*items, default=, key=", build_extreme, true},
    {"builtins.sum", "iterable, /, start=", build_sum, true},
    {"math.prod", "iterable, /, *, start=", build_prod, true},
    {"builtins.any builtins.all", "iterable, /", build_search, true},
};

}  // namespace

Routines aggregate_routines() { return kRoutines; }

}  // namespace plait::library
