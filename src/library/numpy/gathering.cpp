// Picking elements by subscripts or by conditions.
#include <algorithm>

#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/broadcast.h"
#include "library/numpy/mapping.h"
#include "library/numpy/positions.h"
#include "library/numpy/stepwise.h"
#include "library/numpy/views.h"
#include "library/python/iteration.h"
#include "library/python/operators.h"

namespace plait::library {
namespace {

/// NumPy's iterator takes no more operands than this, beside the subscripts.
constexpr int kMaxChoices = 63;

std::string_view mode_of(const Arguments& args) { return one_of(args, "mode", {"raise", "wrap", "clip"}); }

Object taken(Builder& b, const Object& a, int axis, const Object& indices, std::string_view mode) {
  const Value extent = a.extent(axis);
  Values shape = a.shape();
  const Values inserted = indices.shape();
  shape.insert(shape.erase(shape.begin() + axis), inserted.begin(), inserted.end());
  b.require((extent > 0) | eq(product(b.pool(), shape), 0), "IndexError",
            "cannot do a non-empty take from an empty axes.");
  if (mode == "raise") {
    // With nothing before the axis, NumPy does not look at the indices.
    const Value unused = eq(product(b.pool(), std::span(shape).first(axis)), 0);
    const auto is_bad = [&](Value index) { return is_outside(wrap_subscript(index, extent), extent); };
    b.require(unused | ~reduce_elements(b, ir::Reduction::Or, indices, is_bad), "IndexError",
              "an index is out of bounds for axis ", axis, " with size ", extent);
  }
  return b.compute(shape, ir::c_order(shape.size()), [&](Values at) {
    const Value index = indices.at(std::span(at).subspan(axis, indices.rank()));
    at.insert(at.erase(at.begin() + axis, at.begin() + axis + indices.rank()),
              mode == "raise" ? wrap_subscript(index, extent) : under_mode(mode, index, extent));
    return a.at(at);
  });
}

Object take(Builder& b, const Arguments& args) {
  if (args["indices"].is(Kind::Array)) require_same_kind(b, args["indices"].dtype(), DType::Int64);
  const Object indices = as_unsafely(b, args["indices"], DType::Int64);
  return along_axis_or_flat(b, as_array(b, args["a"]), args["axis"], [&](const Object& a, int axis) {
    return deliver(b, taken(b, a, axis, indices, mode_of(args)), args["out"]);
  });
}

Object compress(Builder& b, const Arguments& args) {
  const Object condition = as_numpy(b, args["condition"]);
  if (condition.rank() != 1) b.raise("ValueError", "condition must be a 1-d array");
  return call(b, "numpy.take",
              {args["a"], call(b, "numpy.flatnonzero", {condition}), args["axis"], args["out"]});
}

Object extract(Builder& b, const Arguments& args) {
  return call(b, "numpy.take", {args["arr"], call(b, "numpy.flatnonzero", {args["condition"]})});
}

/// The key that takes `indices` along one axis, and each position in turn along the others.
Object key_along(Builder& b, const Object& array, const Object& indices, int axis) {
  if (!is_integer(indices.dtype())) b.raise("IndexError", "`indices` must be an integer array");
  if (indices.rank() != array.rank()) {
    b.raise("ValueError", "`indices` and `arr` must have the same number of dimensions");
  }
  Objects key(array.rank(), indices);
  for (const int other : other_axes(array.rank(), {axis})) {
    const Values shape = placed(Values(array.rank(), b.integer(1)), {other}, {array.extent(other)});
    key[other] = b.generate(shape, ir::c_order(array.rank()), [&](const Values& at) { return at[other]; });
  }
  return Object::tuple(key);
}

void require_arrays(const Arguments& args) {
  if (!args["arr"].is(Kind::Array) || !args["indices"].is(Kind::Array)) {
    refuse(args.routine(), "() is compiled for arrays");
  }
}

Object take_along_axis(Builder& b, const Arguments& args) {
  require_arrays(args);
  if (!args.passed("axis") && b.host().numpy_version() < 203) refuse("take_along_axis() needs an axis");
  const auto along = [&](const Object& a, int axis) {
    return index_array(b, a, key_along(b, a, args["indices"], axis));
  };
  const Object axis = integer_or(b, args, "axis", -1);
  if (axis.is(Kind::None)) {
    if (args["indices"].rank() != 1) {
      b.raise("ValueError", "when axis=None, `indices` must have a single dimension.");
    }
    return along(flattened(b, args["arr"]), 0);
  }
  return with_axis(b, axis, args["arr"].rank(), [&](int number) { return along(args["arr"], number); });
}

Object put_along_axis(Builder& b, const Arguments& args) {
  require_arrays(args);
  if (!args.has("axis")) refuse("versions of NumPy differ on what put_along_axis(axis=None) writes to");
  const Object& a = args["arr"];
  return with_axis(b, args["axis"], a.rank(), [&](int axis) {
    assign_to_array(b, a, key_along(b, a, args["indices"], axis), args["values"]);
    return Object::none();
  });
}

/// Gives an element of the result from the number of a choice, and the shape and subscripts of the result.
using Pick = std::function<Value(Value, const Values&, const Values&)>;

/// `models` are operands that have the shapes of the choices.
Object chosen(Builder& b, const Arguments& args, Value count, Objects models, const Pick& pick) {
  b.require((count > 0) & (count <= kMaxChoices), "ValueError",
            "Need at least 1 and at most 64 array objects.");
  const std::string_view mode = mode_of(args);
  const Object numbers = models.emplace_back(as_safely(b, args["a"], DType::Int64));
  const Values shape = broadcast_shape(b, models);
  if (mode == "raise") {
    const Value any_bad =
        reduce_elements(b, ir::Reduction::Or, numbers, [&](Value k) { return is_outside(k, count); });
    b.require(~any_bad | eq(product(b.pool(), shape), 0), "ValueError", "invalid entry in choice array");
  }
  return b.compute(shape, ir::c_order(shape.size()), [&](const Values& at) {
    return pick(under_mode(mode, broadcast_at(b, numbers, shape, at), count), shape, at);
  });
}

Object choose(Builder& b, const Arguments& args) {
  const Object& table = args["choices"];
  if (table.is(Kind::Array) && table.rank() > 0) {
    b.require(table.extent(0) > 0, "ValueError", "0-length sequence.");
    const Object row = row_of(b, table, b.integer(0));
    return chosen(b, args, table.extent(0), {row}, [&](Value number, const Values& shape, const Values& at) {
      return table.at(ir::concatenate({number}, broadcast_subscripts(b, row, shape, at)));
    });
  }
  Objects choices = items_of(b, table);
  if (choices.empty()) b.raise("ValueError", "0-length sequence.");
  for (Object& choice : choices) choice = as_operand(b, choice);
  const DType dtype = common_dtype(b, choices);
  for (Object& choice : choices) choice = as_numpy(b, choice);
  return chosen(b, args, b.integer(std::ssize(choices)), choices,
                [&](Value number, const Values& shape, const Values& at) {
                  Value picked = b.pool().undefined({dtype});
                  for (int k = 0; k < std::ssize(choices); ++k) {
                    picked =
                        select(eq(number, k), cast(broadcast_at(b, choices[k], shape, at), dtype), picked);
                  }
                  return picked;
                });
}

Object select_routine(Builder& b, const Arguments& args) {
  Objects conditions = items_of(b, args["condlist"]);
  Objects choices = items_of(b, args["choicelist"]);
  if (conditions.size() != choices.size()) {
    b.raise("ValueError", "list of cases must be same length as list of conditions");
  }
  if (conditions.empty()) b.raise("ValueError", "select with an empty condition list is not possible");
  choices.push_back(integer_or(b, args, "default", 0));
  for (Object& choice : choices) choice = as_operand(b, choice);
  const DType dtype = common_dtype(b, choices);
  for (Objects* list : {&conditions, &choices}) {
    for (Object& item : *list) item = as_numpy(b, item);
    broadcast_shape(b, *list);
  }
  for (const Object& condition : conditions) {
    if (condition.dtype() != DType::Bool) {
      b.raise("TypeError", "invalid entry in condlist: should be boolean ndarray");
    }
  }
  Objects operands = conditions;
  operands.insert(operands.end(), choices.begin(), choices.end());
  const Values shape = broadcast_shape(b, operands);
  for (std::size_t k = 0; k < conditions.size(); ++k) require_same_kind(b, choices[k].dtype(), dtype);

  return b.generate(shape, ir::c_order(shape.size()), [&](const Values& at) {
    const auto choice = [&](std::size_t k) { return cast(broadcast_at(b, choices[k], shape, at), dtype); };
    Value picked = choice(conditions.size());
    for (std::size_t k = conditions.size(); k-- > 0;) {
      picked = select(broadcast_at(b, conditions[k], shape, at), choice(k), picked);
    }
    return picked;
  });
}

Object piecewise(Builder& b, const Arguments& args) {
  const Object x = as_array(b, args["x"]);
  const Object& listed = args["condlist"];
  Objects conditions = listed.rank() == 1 ? Objects{listed} : items_of(b, listed);
  const Objects pieces = items_of(b, args["funclist"]);
  const auto is_like_x = [&](const Object& condition) { return condition.rank() == x.rank(); };
  if (x.rank() == 0 || conditions.empty() || !std::ranges::all_of(conditions, is_like_x)) {
    refuse("piecewise() is compiled for conditions that are arrays of the rank of x");
  }
  for (Object& condition : conditions) {
    b.require(same_shape(b, condition.shape(), conditions.front().shape()), "ValueError",
              "the conditions differ in shape");
    condition = copy_of(b, condition, DType::Bool);
  }
  if (pieces.size() == conditions.size() + 1) {
    conditions.push_back(Mapping(b, conditions).generate([&](const Values& truths) {
      Value otherwise = b.pool().boolean(true);
      for (const Value holds : truths) otherwise = otherwise & ~holds;
      return otherwise;
    }));
  }
  if (pieces.size() != conditions.size()) {
    b.raise("ValueError", "there must be a piece for each condition, or one more");
  }

  // A function would be given a snapshot of a list, and not the list.
  const auto is_plain = [](const Object& extra) { return extra.is_scalar() || extra.is(Kind::Array); };
  if (!std::ranges::all_of(args["args"].items, is_plain))
    refuse("piecewise() passes on only numbers and arrays");

  Object result = call(b, "numpy.zeros_like", {x});
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    const auto fill = [&](const Object& values) {
      return set_item(b, result, conditions[k], values), Object::none();
    };
    if (pieces[k].is_scalar()) {
      fill(pieces[k]);
      continue;
    }
    if (!truth(b, call(b, "builtins.callable", {pieces[k]})).equals(1)) {
      refuse("piecewise() is compiled for pieces that are numbers or functions");
    }
    Call given{args["args"].items};
    given.positional.insert(given.positional.begin(), index_array(b, x, conditions[k]));
    b.branch(
        given.positional[0].extent(0) > 0, [&] { return fill(call(b, pieces[k], given)); }, Object::none);
  }
  return result;
}

constexpr Routine kRoutines[] = {
    {"numpy.take ndarray.take", "a, indices, axis=, out=, mode=", take},
    {"numpy.compress", "condition, a, axis=, out=", compress},
    {"ndarray.compress", "a, /, condition, axis=, out=", compress},
    {"numpy.extract", "condition, arr", extract},
    {"numpy.take_along_axis", "arr, indices, axis=", take_along_axis},
    {"numpy.put_along_axis", "arr, indices, values, axis", put_along_axis},
    {"numpy.choose ndarray.choose", "a, choices, *, mode=", choose},
    {"numpy.select", "condlist, choicelist, default=", select_routine},
    {"numpy.piecewise", "x, condlist, funclist, *args", piecewise},
};

}  // namespace

Routines gathering_routines() { return kRoutines; }

}  // namespace plait::library
