// A write makes a new tensor of the old one and the value.
#include <algorithm>

#include "ir/linear.h"
#include "ir/traverse.h"
#include "onnx/formulas/evaluator.h"

namespace plait::onnx {
namespace {

using ir::Op;
using ir::Reduction;

bool is_stretch(const Place& place) { return place.walk && place.walk->step.equals(1); }

Values indices_along(const Places& places) {
  Values indices;
  for (const Place& place : places) indices.push_back(place.walk->index);
  return indices;
}

Value flat_position(ir::Pool& pool, const Places& places) {
  Value position = pool.integer(0);
  for (const Place& place : places) position = position * place.extent + place.subscript;
  return position;
}

Tensor flattened(Builder& b, Tensor x) { return reshape(b, x, b.integers({-1}), 1); }

Tensor scatter_elements(Builder& b, const Tensors& inputs, std::string reduction) {
  return b.add("ScatterElements", inputs[0]->type, inputs, {{"reduction", std::move(reduction)}});
}

}  // namespace

void Evaluator::assign(const ir::Assign& assign) {
  auto [array, subscripts, value] = assign.write;
  if (array.is(Op::Part) || array.is(Op::View)) {
    // As a read would be, this is of one part of the complex array underneath.
    const Value target = element(array, subscripts);
    const Value underneath = target.is(Op::Part) ? target[0] : target;
    array = underneath[0];
    subscripts = ir::concatenate({}, subscripts_of(underneath));
    if (target.is(Op::Part)) subscripts.push_back(env_.pool.integer(target->payload));
  }
  if (!array.is(Op::Variable)) {
    Tensor& owner = env_.path.contents.at(env_.sharing.owner_of(array));
    owner = b_.unsupported(owner->type, "an array's bytes are written with another dtype or other strides");
    return;
  }
  Values indices = assign.indices;
  if (is_complex(value.dtype())) indices.push_back(env_.part);
  write(array, subscripts, std::move(indices), field(value));
}

void Evaluator::write(Value variable, const Values& subscripts, Values indices, const Field& value) {
  Places places = places_of(variable, subscripts);
  for (Place& place : places) {
    if (!place.extent.equals(1) || !place.subscript.equals(0)) continue;
    place.subscript = indices.emplace_back(env_.pool.index(place.extent));
    place.walk = Affine::of(place.subscript);
  }
  const Tensor before = contents(variable);
  replace(variable, joined_if_complete(before, written(before, places, indices, value), places, value));
}

void Evaluator::replace(Value variable, Tensor whole) {
  const ir::Reshape* view = env_.sharing.reshaping_of(variable);
  if (view == nullptr) {
    env_.path.contents.at(variable) = whole;
    return;
  }
  Values indices;
  for (const Value extent : view->from) indices.push_back(env_.pool.index(extent));
  const Value before = element(view->source, indices);
  Field after;
  for (const Value index : indices) after.axes.push_back({index, {index[0]}});
  if (is_complex(variable.dtype())) after.axes.push_back({env_.part, {env_.part[0]}});
  after.tensor = reshape(b_, whole, vector(extents_of(after.indices())), static_cast<int>(after.axes.size()));
  known_[before] = after;
  assign({indices, {view->source, indices, before}});
}

bool Evaluator::is_everywhere(const Place& place) const {
  return is_stretch(place) && env_.same(place.walk->count, place.extent);
}

/// Takes off one axis after another, writes to what is left, and puts that back.
Tensor Evaluator::written(Tensor x, Places places, const Values& indices, const Field& value) {
  const auto moving = std::ranges::find_if_not(places, &Place::is_fixed);
  const auto is_in_places = [&](Value index) {
    return std::ranges::any_of(places,
                               [&](const Place& place) { return depends_on(place.subscript, index); });
  };
  if (moving != places.begin() && std::ranges::all_of(indices, is_in_places)) {
    Places leading(places.begin(), moving);
    const Tensor at = coordinates(leading, {});
    const Tensor rest = written(take_fixed(x, leading), {moving, places.end()}, indices, value);
    return scatter(b_, x, at, rest);
  }
  const auto partial = std::ranges::find_if(
      places, [&](const Place& place) { return is_stretch(place) && !is_everywhere(place); });
  if (partial == places.end()) return scattered(x, places, indices, value);

  const int axis = static_cast<int>(partial - places.begin());
  const auto [index, start, step, count] = *partial->walk;
  const Value extent = partial->extent;
  const Cut cut = *cut_for(*partial, axis);
  *partial = {index, count, Affine::of(index)};
  Tensors pieces{written(slice(b_, x, {cut}), places, indices, value)};
  if (!start.equals(0)) pieces.insert(pieces.begin(), slice(b_, x, {{axis, b_.integer(0), cut.start}}));
  if (!env_.same(start + count, extent)) {
    pieces.push_back(slice(b_, x, {{axis, tensor(start + count), b_.integer(kLargestInteger)}}));
  }
  return concat(b_, pieces, axis);
}

/// For places that are each everywhere, or else picked by subscripts.
Tensor Evaluator::scattered(Tensor x, const Places& places, const Values& indices, const Field& value) {
  Places picked;
  Places others;
  Integers order;
  for (const bool everywhere : {false, true}) {
    for (std::size_t axis = 0; axis < places.size(); ++axis) {
      if (is_everywhere(places[axis]) != everywhere) continue;
      (everywhere ? others : picked).push_back(places[axis]);
      order.push_back(static_cast<std::int64_t>(axis));
    }
  }
  const Values across = indices_along(others);
  Values points = indices;
  std::erase_if(points, [&](Value index) { return contains(across, index); });
  if (picked.empty() && !points.empty())
    return b_.unsupported(x->type, "an array that repeats an element is written");
  const Values all = ir::concatenate(points, across);
  Tensor updates = arranged(value, all, all).tensor;
  if (picked.empty()) return updates;
  if (std::ranges::any_of(points, [&](Value index) { return value.find(index) >= 0; })) {
    updates = last_of_repeated(picked, points, updates);
  }

  Integers back(order.size());
  for (std::size_t k = 0; k < order.size(); ++k) back[order[k]] = static_cast<std::int64_t>(k);
  if (picked.size() == 1 && points.empty() && order.front() != 0) {
    const Tensor layer = unsqueeze(b_, updates, {order.front()});
    const Tensor at = expand(b_, coordinates(picked, {}), shape_of(b_, layer), x->type.rank);
    return b_.add("ScatterElements", x->type, {x, at, layer}, {{"axis", order.front()}});
  }
  return transpose(b_, scatter(b_, transpose(b_, x, order), coordinates(picked, points), updates), back);
}

/// ONNX does not say which of several writes to an element wins, so each is given the value of the last.
Tensor Evaluator::last_of_repeated(const Places& picked, const Values& points, Tensor updates) {
  Values subscripts;
  for (const Place& place : picked) subscripts.push_back(place.subscript);
  Values colliding = colliding_indices(subscripts, points);
  std::erase_if(colliding, [&](Value index) {
    return std::ranges::any_of(env_.selections, [&](const auto& selection) {
      return std::ranges::all_of(selection.second->results, [&](Value listed) {
        return contains(subscripts, element(listed, {&index, 1}));
      });
    });
  });
  if (colliding.empty()) return updates;

  Value size = env_.pool.integer(1);
  for (const Place& place : picked) size = size * place.extent;
  const int rank = static_cast<int>(points.size());
  const Tensor targets = tensor(flat_position(env_.pool, picked), points);
  const Value count = product(env_.pool, extents_of(points));
  const Tensor latest = scatter_elements(
      b_, {expand(b_, b_.integer(0), vector({size}), 1), flattened(b_, targets), count_to(b_, tensor(count))},
      "max");
  if (rank > 1) {
    const Tensor shape = concat(b_, {vector({count}), shape_of(b_, updates, rank, updates->type.rank)}, 0);
    updates = reshape(b_, updates, shape, updates->type.rank - rank + 1);
  }
  return gather(b_, updates, gather(b_, latest, targets, 0), 0);
}

/// An array that is filled from one end to the other, as `concatenate` does it, is a `Concat` of what was
/// written.
Tensor Evaluator::joined_if_complete(Tensor before, Tensor after, const Places& places, const Field& value) {
  const auto is_partial = [&](const Place& place) { return !is_everywhere(place); };
  if (std::ranges::count_if(places, is_partial) != 1) return after;
  Places layer = places;
  const auto axis = static_cast<int>(std::ranges::find_if(places, is_partial) - places.begin());
  Place& place = layer[axis];
  if (place.is_fixed())
    place.walk = Affine{env_.pool.index(env_.pool.integer(1)), place.subscript, {}, env_.pool.integer(1)};
  if (!place.is_fixed() && !is_stretch(place)) return after;

  Environment::Prefix prefix{axis, env_.pool.integer(0)};
  if (!place.walk->start.equals(0) && env_.prefixes.contains(before)) prefix = env_.prefixes.at(before);
  if (prefix.axis != axis || !env_.same(prefix.length, place.walk->start)) return after;
  prefix.length = prefix.length + place.walk->count;
  prefix.pieces.push_back(arranged(value, indices_along(layer), indices_along(layer)).tensor);
  if (env_.same(prefix.length, place.extent)) return concat(b_, prefix.pieces, axis);
  env_.prefixes.insert_or_assign(after, std::move(prefix));
  return after;
}

void Evaluator::accumulate(const ir::Assign& assign, Reduction reduction) {
  const auto& [variable, subscripts, term] = assign.write;
  const Tensor whole = contents(variable);
  const Tensors inputs{
      flattened(b_, whole),
      flattened(b_, tensor(flat_position(env_.pool, places_of(variable, subscripts)), assign.indices)),
      flattened(b_, tensor(term, assign.indices))};
  const bool adds = reduction == Reduction::Sum;
  const bool multiplies = reduction == Reduction::Product;
  Tensor result = scatter_elements(
      b_, inputs, adds ? "add" : (multiplies ? "mul" : (reduction == Reduction::Minimum ? "min" : "max")));
  if (is_float(term.dtype()) && !adds && !multiplies) {
    // A sum of magnitudes is NaN only if one of them is.
    const Tensor total = scatter_elements(
        b_, {apply(b_, "Abs", {inputs[0]}), inputs[1], apply(b_, "Abs", {inputs[2]})}, "add");
    result = where(b_, apply(b_, "IsNaN", {total}), total, result);
  }
  replace(variable,
          whole->type.rank == 1 ? result : reshape(b_, result, shape_of(b_, whole), whole->type.rank));
}

}  // namespace plait::onnx
