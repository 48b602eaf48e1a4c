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
using Step = std::function<Object(const Object& state, const Object& item)>;

/// From this version on, `sum` of Python's floats carries its rounding errors along.
constexpr int kCompensatedSumVersion = 312;

/// Combines the items after the first into `state`. Requires: there is a first.
Object fold_rest(Builder& b, const Sequence& items, Object state, const Step& step) {
  if (const auto count = items.length.integer(); count && (items.is_listed || *count <= ir::kSmallExtent)) {
    for (int k = 1; k < *count; ++k) state = step(state, items.item(b.integer(k)));
    return state;
  }
  Builder::Widening learnt;
  const auto trip = [&](Builder::Join& next, Value counter, const Object& carried) {
    b.jump(next, Object::tuple({step(carried.items[0], items.item(counter + 1))}));
  };
  return b.loop(max(items.length - 1, 0), Object::tuple({state}), learnt, trip).items[0];
}

/// The first step is taken apart, because it is where a start such as `0` takes on the items' type.
Object fold(Builder& b, const Object& iterable, const Object& start, const Step& step) {
  const Sequence items = iterate(b, iterable);
  return b.branch(
      items.length > 0, [&] { return fold_rest(b, items, step(start, items.item(b.integer(0))), step); },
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

Object build_extreme(Builder& b, const Arguments& arguments) {
  const bool greatest = arguments.routine() == "builtins.max";
  const std::string_view name = greatest ? "max" : "min";
  const Objects& given = arguments["items"].items;
  if (given.empty() || (given.size() > 1 && arguments.passed("default"))) {
    refuse(name, "() is called with the wrong arguments");
  }

  return b.dispatch(given.size() == 1 ? given[0] : arguments["items"], [&](const Object& iterable) {
    const Sequence items = iterate(b, iterable);
    const auto search = [&] {
      if (is_vector(iterable) && is_integer(iterable.dtype())) {
        return Object::scalar(
            reduce_vector(b, greatest ? Reduction::Maximum : Reduction::Minimum, iterable, iterable.dtype()));
      }
      return fold_rest(b, items, items.item(b.integer(0)), [&](const Object& best, const Object& item) {
        return better_of(b, greatest, best, item);
      });
    };
    if (arguments.passed("default")) {
      return b.branch(items.length > 0, search, [&] { return arguments["default"]; });
    }
    b.require(items.length > 0, "ValueError", name, "() arg is an empty sequence");
    return search();
  });
}

bool may_be_python_inexact(const Object& object) {
  if (object.is(Kind::Union)) return std::ranges::any_of(object.items, may_be_python_inexact);
  return object.is(Kind::Number) && is_inexact(object.dtype());
}

/// Neumaier's summation, as CPython does it from the first float on.
Object compensated_sum(Builder& b, const Object& start, const Objects& items) {
  const auto is_python_float = [](const Object& item) {
    return item.is(Kind::Number) && is_float(item.dtype());
  };
  Object total = start;
  auto next = items.begin();
  // One addition alone has nothing to compensate.
  while (next != items.end() && (!may_be_python_inexact(total) || next + 1 == items.end())) {
    total = binary(b, BinaryOperator::Add, total, *next++);
  }
  if (next == items.end()) return total;
  if (!is_python_float(total) || !std::all_of(next, items.end(), is_python_float)) {
    refuse("sum() of Python floats among numbers of other types is not compiled");
  }
  Value sum = total.value();
  Value lost = like(sum, 0);
  for (; next != items.end(); ++next) {
    const Value x = next->value();
    lost = lost + select(absolute(sum) >= absolute(x), (sum - (sum + x)) + x, (x - (sum + x)) + sum);
    sum = sum + x;
  }
  return Object::number(select(ne(lost, 0) & is_finite(lost), sum + lost, sum));
}

Object start_of(Builder& b, const Arguments& arguments, int usual) {
  return arguments.passed("start") ? arguments["start"] : Object::number(b.integer(usual));
}

Object build_sum(Builder& b, const Arguments& arguments) {
  const Object start = start_of(b, arguments, 0);
  if (start.is(Kind::String)) b.raise("TypeError", "sum() can't sum strings [use ''.join(seq) instead]");
  return b.dispatch(arguments["iterable"], [&](const Object& iterable) {
    if (b.host().python_version() >= kCompensatedSumVersion && iterate(b, iterable).is_listed) {
      const Objects items = items_of(b, iterable);
      if (std::ranges::any_of(items, may_be_python_inexact)) return compensated_sum(b, start, items);
    }
    return fold(b, iterable, start, [&](const Object& total, const Object& item) {
      return binary(b, BinaryOperator::Add, total, item);
    });
  });
}

Object build_prod(Builder& b, const Arguments& arguments) {
  return b.dispatch(arguments["iterable"], [&](const Object& iterable) {
    return fold(b, iterable, start_of(b, arguments, 1), [&](const Object& total, const Object& item) {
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
      fold(b, iterable, Object::none(), [&](const Object& /*state*/, const Object& item) {
        return b.branch(ne(truth(b, item), wanted), Object::none, [&]() -> Object {
          b.jump(end, b.boolean(wanted));
          throw graph::PathEnded();
        });
      });
      b.jump(end, b.boolean(!wanted));
    });
  });
}

constexpr Routine kRoutines[] = {
    {"builtins.min builtins.max", "*items, default=", build_extreme, true},
    {"builtins.sum", "iterable, /, start=", build_sum, true},
    {"math.prod", "iterable, /, *, start=", build_prod, true},
    {"builtins.any builtins.all", "iterable, /", build_search, true},
};

}  // namespace

Routines aggregate_routines() { return kRoutines; }

}  // namespace plait::library
