// The methods of ufuncs. What has a `Reduction` is one; anything else goes through its elements in order.
#include <algorithm>
#include <cmath>
#include <ranges>

#include "library/algebra/control.h"
#include "library/convert.h"
#include "library/numpy/broadcast.h"
#include "library/numpy/indexing.h"
#include "library/numpy/reductions.h"
#include "library/numpy/ufunc.h"
#include "library/numpy/ufunc_table.h"
#include "library/numpy/views.h"

namespace plait::library {
namespace {

using ir::Reduction;

/// A segment of `reduceat` up to this long is not worth a kernel, and NumPy too adds it in sequence.
constexpr int kShortSegment = 8;

/// A ufunc whose operands NumPy takes in any order.
struct Reorderable {
  std::string_view name;
  std::optional<Reduction> reduction;
  std::optional<double> identity;  ///< Of one that has no `reduction`.
  bool skips_nans = false;
};

constexpr Reorderable kReorderable[] = {
    {"add", Reduction::Sum},
    {"multiply", Reduction::Product},
    {"minimum", Reduction::Minimum},
    {"maximum", Reduction::Maximum},
    {.name = "fmin", .reduction = Reduction::Minimum, .skips_nans = true},
    {.name = "fmax", .reduction = Reduction::Maximum, .skips_nans = true},
    {"logical_and", Reduction::And},
    {"logical_or", Reduction::Or},
    {"logical_xor", Reduction::Xor},
    {"bitwise_and", Reduction::And},
    {"bitwise_or", Reduction::Or},
    {"bitwise_xor", Reduction::Xor},
    {.name = "gcd", .identity = 0},
    {.name = "hypot", .identity = 0},
    {.name = "logaddexp", .identity = -HUGE_VAL},
    {.name = "logaddexp2", .identity = -HUGE_VAL},
};

const Ufunc& receiver_of(const Arguments& args) {
  return *find_ufunc(std::string_view(args["self"].type.name).substr(std::string_view("numpy.").size()));
}

const Ufunc& binary_receiver_of(Builder& b, const Arguments& args) {
  const Ufunc& row = receiver_of(args);
  if (row.inputs != 2) b.raise("ValueError", args.routine(), " is only supported for binary functions");
  return row;
}

void require_one_output(Builder& b, const Arguments& args) {
  if (receiver_of(args).outputs == 1) return;
  const bool is_of_loop = args.routine() != "ufunc.at" && b.host().numpy_version() >= 206;
  b.raise(is_of_loop ? "TypeError" : "ValueError", args.routine(),
          " is only supported for functions returning a single value");
}

/// NumPy would raise part of the way through, at the first negative exponent.
void refuse_integer_powers(const Ufunc& row, DType exponent) {
  if (row.name == "power" && is_signed(exponent)) {
    refuse("the methods of numpy.power are not compiled for signed integers");
  }
}

/// The receiver of a method that combines the elements of one array, with the dtype that it does that in.
class Combiner {
 public:
  Combiner(Builder& b, const Arguments& args, const Object& array)
      : b_(b), row_(binary_receiver_of(b, args)) {
    require_one_output(b, args);
    const std::vector<DType> loop = reduction_loop(b, row_.name, array, args);
    dtype_ = loop.back();
    if (loop[1] != dtype_) refuse("numpy.", row_.name, " is not compiled to combine operands of two dtypes");
    refuse_integer_powers(row_, dtype_);
    const auto* found = std::ranges::find(kReorderable, row_.name, &Reorderable::name);
    is_reorderable_ = found != std::end(kReorderable);
    if (is_reorderable_) traits_ = *found;
    traits_.skips_nans &= is_inexact(dtype_);
    if (traits_.skips_nans && is_complex(dtype_)) traits_.reduction.reset();
  }

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] bool is_reorderable() const { return is_reorderable_; }

  [[nodiscard]] Object reduce(const Object& a, const Grouping& grouping, Value initial) const {
    if (!is_reorderable_ && grouping.axes.size() > 1) {
      b_.raise("ValueError", "reduction operation '", row_.name,
               "' is not reorderable, so at most one axis may be specified");
    }
    if (!traits_.reduction) {
      const bool has_identity = traits_.identity && !initial;
      return in_sequence(a, grouping,
                         has_identity ? cast(b_.pool().real(*traits_.identity), dtype_) : initial);
    }
    return traits_.skips_nans ? extreme_of_numbers(a, grouping, initial)
                              : reduce_array(b_, *traits_.reduction, a, dtype_, grouping, initial);
  }

  /// As `reduce` along one axis, but from the first element even where there is an identity.
  [[nodiscard]] Object reduce_segment(const Object& a, int axis) const {
    const Grouping grouping{{axis}};
    const auto stepwise = [&] { return in_sequence(a, grouping, {}); };
    if (!traits_.reduction) return stepwise();
    return b_.branch((a.extent(axis) <= kShortSegment) & (a.rank() == 1), stepwise,
                     [&] { return reduce(a, grouping, {}); });
  }

  [[nodiscard]] Object accumulate(const Object& a, int axis) const {
    if (traits_.reduction && !traits_.skips_nans) {
      return b_.scan(*traits_.reduction, axis, a.shape(), a.layout(),
                     [&](const Values& at) { return cast(a.at(at), dtype_); });
    }
    if (a.rank() == 1) return accumulate_vector(a);
    const Object running = b_.generate(a.shape(), a.layout(), [&](const Values& at) { return term(a, at); });
    const Values slab = placed(a.shape(), {axis}, {b_.integer(1)});
    for_each_trip(b_, max(a.extent(axis) - 1, 0), [&](Value trip) {
      const auto place = [&](const Values& at) { return placed(at, {axis}, {trip + 1}); };
      b_.scatter(running, slab, a.layout(), place, [&](const Values& at) {
        return combine(running.at(placed(at, {axis}, {trip})), running.at(place(at)));
      });
    });
    return running;
  }

 private:
  [[nodiscard]] Value term(const Object& a, const Values& at) const { return cast(a.at(at), dtype_); }
  [[nodiscard]] Value combine(Value total, Value next) const { return row_.formula({total, next})[0]; }

  /// The total stays in a register.
  [[nodiscard]] Object accumulate_vector(const Object& a) const {
    const Object running = b_.empty(dtype_, a.shape(), {0});
    b_.writer().repeat(a.extent(0), {b_.pool().integer(0, dtype_)}, [&](Value trip, const Values& total) {
      const Value own = term(a, {trip});
      const Value next = b_.evaluate(select(trip < 1, own, combine(total[0], own)));
      store(b_, running, {trip}, next);
      return Values{next};
    });
    return running;
  }

  /// The floats are compared as integers that are in the same order. A NaN becomes the integer that loses to
  /// all others, which is in turn the bits of a NaN.
  [[nodiscard]] Object extreme_of_numbers(const Object& a, const Grouping& grouping, Value initial) const {
    const Reduction reduction = *traits_.reduction;
    const DType bits = *ir::find_dtype('i', size_of(dtype_));
    const Value loser =
        b_.pool().integer(reduction == Reduction::Minimum ? highest(bits) : lowest(bits), bits);
    const auto reflected = [&](Value n) { return select(n < 0, n ^ highest(bits), n); };
    const auto rank_of = [&](Value x) { return select(is_nan(x), loser, reflected(bitcast(x, bits))); };
    const Object ranks = map_elements(b_, a, [&](Value x) { return rank_of(cast(x, dtype_)); });
    const Object best =
        reduce_array(b_, reduction, ranks, bits, grouping, initial ? rank_of(initial) : Value());
    return map_elements(b_, best, [&](Value rank) { return bitcast(reflected(rank), dtype_); });
  }

  /// Without `initial`, each group starts from its first element.
  [[nodiscard]] Object in_sequence(const Object& a, const Grouping& grouping, Value initial) const {
    if (!initial) require_first_elements(b_, row_.name, a, grouping);
    const Values shape = b_.known(a).shape();
    const Axes kept = other_axes(a.rank(), grouping.keepdims ? Axes() : grouping.axes);
    Axes loops = a.layout();
    std::erase_if(loops, [&](int axis) { return !is_among(axis, grouping.axes); });
    const auto member = [&](const Values& group, Value position) {
      Values at = placed(Values(a.rank()), kept, group);
      for (const int axis : std::views::reverse(loops)) {
        at[axis] = axis == loops.front() ? position : position % shape[axis];
        position = position / shape[axis];
      }
      return at;
    };

    const Object start =
        for_each_group(b_, shape, a.layout(), grouping, [&](const Values&, const Values& at) {
          return initial ? initial : term(a, placed(at, loops, Values(loops.size(), b_.integer(0))));
        });
    const int skipped = initial ? 0 : 1;
    const Value count = as_extent(product(b_.pool(), ir::in_order(shape, loops)) - skipped);
    return fold(b_, count, start, [&](Value trip, Value total, const Values& group) {
      const Values at = member(group, trip + skipped);
      const Value next = combine(total, term(a, at));
      return grouping.mask ? select(broadcast_at(b_, *grouping.mask, shape, at), next, total) : next;
    });
  }

  Builder& b_;
  const Ufunc& row_;
  DType dtype_ = DType::Bool;
  bool is_reorderable_ = false;
  Reorderable traits_;
};

Object reduce(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["array"]);
  const Combiner combiner(b, args, a);
  const Object axis = args.passed("axis") || a.rank() == 0 ? args["axis"] : Object::number(b.integer(0));
  return with_grouping(b, axis, args, a, [&](const Grouping& grouping) {
    const Object result = combiner.reduce(a, grouping, initial_of(b, args, combiner.dtype()));
    return combiner.is_reorderable() ? deliver_rounded(b, result, args["out"])
                                     : deliver(b, result, args["out"]);
  });
}

/// Calls `use` with the one axis of an `accumulate` or a `reduceat`.
Object with_single_axis(Builder& b, const Arguments& args, const Object& a,
                        const std::function<Object(int)>& use) {
  const Object axis = integer_or(b, args, "axis", 0);
  if (a.rank() == 0 || !is_index(axis)) refuse(args.routine(), " is compiled along one axis of an array");
  return with_axis(b, axis, a.rank(), use);
}

Object accumulate(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["array"]);
  return with_single_axis(b, args, a, [&](int axis) {
    return deliver(b, Combiner(b, args, a).accumulate(a, axis), args["out"]);
  });
}

Object reduceat(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["array"]);
  const Object given = as_numpy(b, args["indices"]);
  if (given.rank() != 1 || common_dtype(b, {given, Object::scalar(b.integer(0))}) != DType::Int64) {
    refuse("reduceat is compiled for a vector of integers as its indices");
  }
  const Object starts = converted(b, given, DType::Int64);
  const Value count = starts.extent(0);
  return with_single_axis(b, args, a, [&](int axis) {
    const Value length = a.extent(axis);
    const Object inside =
        map_elements(b, starts, [&](Value start) { return (start >= 0) & (start < length); });
    b.require(all_of(b, inside), "IndexError", "an index of reduceat is out of bounds for size ", length);
    const Combiner combiner(b, args, a);
    // The axis has no say in NumPy's choice of a layout.
    const Object slab = b.view(a, placed(a.shape(), {axis}, {b.integer(1)}), std::identity());
    const Object result =
        b.empty(combiner.dtype(), placed(a.shape(), {axis}, {count}), keep_order({slab}, a.rank()));
    for_each_trip(b, count, [&](Value k) {
      const Value start = b.evaluate(starts.at(Values{k}));
      const Value stop = select(k + 1 < count, b.evaluate(starts.at(Values{min(k + 1, count - 1)})), length);
      const Object segment = b.view(a, placed(a.shape(), {axis}, {max(as_extent(stop - start), 1)}),
                                    [&](const Values& at) { return placed(at, {axis}, {start + at[axis]}); });
      const Object totals = combiner.reduce_segment(segment, axis);
      const auto place = [&](Values at) {
        at.insert(at.begin() + axis, k);
        return at;
      };
      b.scatter(result, totals.shape(), totals.layout(), place,
                [&](const Values& at) { return totals.at(at); });
    });
    return deliver(b, result, args["out"]);
  });
}

/// Before NumPy 2.6, `outer` and `at` make arrays of Python's numbers before they choose a loop.
bool stays_weak(Builder& b, const Object& operand) {
  return operand.is(Kind::Number) && operand.dtype() != DType::Bool && b.host().numpy_version() >= 206;
}

Object outer(Builder& b, const Arguments& args) {
  binary_receiver_of(b, args);
  if (stays_weak(b, args["A"]) || stays_weak(b, args["B"])) {
    return call(b, args["self"], {{args["A"], args["B"]}, args.other_keywords()});
  }
  const Object left = as_array(b, args["A"]);
  const Object right = as_array(b, args["B"]);
  const Object column =
      with_unit_axes(b, left, other_axes(left.rank() + right.rank(), ir::c_order(left.rank())));
  return call(b, args["self"], {{column, right}, args.other_keywords()});
}

/// The elements of an array that a key selects, as they were when this was made: the key may itself be a view
/// of the array, and an index that changed after it was checked could be out of bounds.
class Places {
 public:
  Places(Builder& b, const Object& array, const Object& key) : b_(b), rank_(array.rank()) {
    // Only the shape of this is used, so nothing is left of it but NumPy's checks of the key.
    shape_ = index_array(b, array, key).shape();
    const Objects items = key.is(Kind::Tuple) ? key.items : Objects{key};
    const auto is_integers = [](const Object& item) {
      return (item.is_scalar() || item.is(Kind::Array)) && is_integer(item.dtype());
    };
    if (std::ranges::all_of(items, is_integers)) {
      for (const Object& item : items) add(item, array.extent(static_cast<int>(subscripts_.size())));
      return;
    }
    for (int axis = 0; axis < rank_; ++axis) {
      const Object own =
          b.generate(array.shape(), array.layout(), [&](const Values& at) { return at[axis]; });
      add(index_array(b, own, key), array.extent(axis));
    }
  }

  [[nodiscard]] const Values& shape() const { return shape_; }

  [[nodiscard]] Values at(const Values& point) const {
    const int whole_axes = rank_ - static_cast<int>(subscripts_.size());
    const Values shape(shape_.begin(), shape_.end() - whole_axes);
    Values place;
    for (const Object& along : subscripts_) {
      place.push_back(b_.evaluate(broadcast_at(b_, along, shape, point)));
    }
    return ir::concatenate(place, std::span(point).last(whole_axes));
  }

 private:
  void add(const Object& indices, Value extent) {
    subscripts_.push_back(map_elements(
        b_, indices, [&](Value index) { return wrap_subscript(cast(index, DType::Int64), extent); }));
  }

  Builder& b_;
  int rank_;
  Values shape_;
  Objects subscripts_;  ///< For the leading axes of the array. The others are taken whole.
};

Object at(Builder& b, const Arguments& args) {
  const Ufunc& row = receiver_of(args);
  require_one_output(b, args);
  if (args.passed("b") != (row.inputs == 2)) {
    b.raise("ValueError", "numpy.", row.name, ".at needs a second operand if, and only if, it is binary");
  }
  const Object& a = args["a"];
  if (!a.is(Kind::Array)) b.raise("TypeError", "first operand must be array");
  if (!a.type.writeable || a.rank() == 0) refuse("ufunc.at is compiled for a writeable array with axes");

  graph::UfuncCall query{.name = row.name, .inputs = {{a.dtype()}}};
  std::optional<Object> second;
  if (args.passed("b")) {
    second = map_elements(b, as_numpy(b, args["b"]), std::identity());
    query.inputs.push_back({second->dtype(), stays_weak(b, args["b"])});
  }
  const std::vector<DType> loop = resolve_loop(b, query);
  refuse_integer_powers(row, loop[1]);
  if (query.inputs.back().weak) second = Object::scalar(convert_operand(b, args["b"], loop[1]));
  const Places places(b, a, args["indices"]);
  if (second) require_broadcastable(b, *second, places.shape());

  for_each_point(b, places.shape(), [&](const Values& point) {
    const Values place = places.at(point);
    Values inputs = {cast(a.at(place), loop[0])};
    if (second) inputs.push_back(cast(broadcast_at(b, *second, places.shape(), point), loop[1]));
    store(b, a, place, cast(row.formula(inputs)[0], a.dtype()));
  });
  return Object::none();
}

constexpr Routine kRoutines[] = {
    {"ufunc.reduce", "self, /, array, axis=, dtype=, out=, keepdims=, initial=, where=", reduce},
    {"ufunc.accumulate", "self, /, array, axis=, dtype=, out=", accumulate},
    {"ufunc.reduceat", "self, /, array, indices, axis=, dtype=, out=", reduceat},
    {"ufunc.outer", "self, A, B, /, **keywords", outer},
    {"ufunc.at", "self, a, indices, b=, /", at},
};

}  // namespace

Routines ufunc_method_routines() { return kRoutines; }

}  // namespace plait::library
