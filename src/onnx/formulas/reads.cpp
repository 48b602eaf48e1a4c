#include <algorithm>

#include "ir/linear.h"
#include "onnx/formulas/evaluator.h"

namespace plait::onnx {
namespace {

using ir::Op;

bool shares_index(const Places& places, const Place& place) {
  return std::ranges::any_of(places, [&](const Place& other) {
    return &other != &place &&
           std::ranges::find_first_of(other.subscript->indices, place.subscript->indices) !=
               other.subscript->indices.end();
  });
}

}  // namespace

Tensor Evaluator::copy(Value array, const Values& shape) {
  Values indices;
  for (const Value extent : shape) indices.push_back(env_.pool.index(extent));
  return tensor(element(array, indices), indices);
}

Tensor Evaluator::contents(Value variable) {
  const ir::Reshape* view = env_.sharing.reshaping_of(variable);
  if (view == nullptr) return env_.path.contents.at(variable);
  const Tensor source = copy(view->source, view->from);
  Values shape = view->to;
  if (is_complex(variable.dtype())) shape.push_back(env_.part[0]);
  return reshape(b_, source, shape.size() == 1 ? b_.integers({-1}) : vector(shape),
                 static_cast<int>(shape.size()));
}

Places Evaluator::places_of(Value variable, Values subscripts) {
  Values shape = env_.extents.of(variable);
  if (is_complex(variable.dtype())) shape.push_back(env_.part[0]);
  if (subscripts.size() < shape.size()) subscripts.push_back(env_.part);
  Places places;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) places.push_back({subscripts[axis], shape[axis]});
  for (Place& place : places) {
    if (!shares_index(places, place)) place.walk = Affine::of(place.subscript);
  }
  return places;
}

Field Evaluator::read(Value element) {
  const Value variable = element[0];
  if (variable.is(Op::Undefined)) return field(env_.pool.undefined(element->type));
  if (!variable.is(Op::Variable)) {
    return unsupported(element, "an array's bytes are viewed with another dtype or other strides");
  }
  Values subscripts = ir::concatenate({}, subscripts_of(element));
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
    // The one element may stand for many: see `Extents`.
    if (env_.extents.of(variable)[axis].equals(1) && !subscripts[axis]->indices.empty())
      subscripts[axis] = env_.pool.integer(0);
  }
  Places places = places_of(variable, subscripts);
  Tensor x = take_fixed(contents(variable), places);

  std::vector<Cut> cuts;
  std::vector<Field> fields;  // For each axis; without a tensor where it is cut.
  bool are_apart = true;
  for (const Place& place : places) {
    const auto cut = cut_for(place, static_cast<int>(fields.size()));
    if (cut) cuts.push_back(*cut);
    fields.push_back(cut ? Field{nullptr, {{place.walk->index, {place.walk->count}}}}
                         : field(without_wrapping(place.subscript, env_.path.facts.simplify(place.extent))));
    are_apart &= !shares_index(places, place);
  }
  x = slice(b_, x, cuts);
  if (!are_apart) return gather_together(x, places, fields);

  Field result;
  for (const Field& along : fields) {
    if (along.tensor != nullptr) x = gather(b_, x, along.tensor, static_cast<int>(result.axes.size()));
    result.axes.insert(result.axes.end(), along.axes.begin(), along.axes.end());
  }
  result.tensor = x;
  return result;
}

/// Removes the axes whose subscripts depend on no index, and their places.
Tensor Evaluator::take_fixed(Tensor x, Places& places) {
  const auto is_unit = [](const Place& place) { return place.extent.equals(1) && place.subscript.equals(0); };
  Integers units;
  for (int axis = 0; axis < std::ssize(places); ++axis) {
    if (is_unit(places[axis])) units.push_back(axis);
  }
  x = squeeze(b_, x, units);
  std::erase_if(places, is_unit);

  const auto moving = std::ranges::find_if_not(places, &Place::is_fixed);
  if (const auto leading = static_cast<int>(moving - places.begin()); leading > 1) {
    x = b_.add("GatherND", {x->type.dtype, x->type.rank - leading},
               {x, coordinates({places.begin(), moving}, {})});
    places.erase(places.begin(), moving);
  }
  int axis = 0;
  for (const Place& place : places) {
    if (!place.is_fixed()) {
      ++axis;
    } else {
      x = gather(b_, x, tensor(without_wrapping(place.subscript, env_.path.facts.simplify(place.extent))),
                 axis);
    }
  }
  std::erase_if(places, std::mem_fn(&Place::is_fixed));
  return x;
}

std::optional<Cut> Evaluator::cut_for(const Place& place, int axis) {
  if (!place.walk) return std::nullopt;
  const auto [index, start, step, count] = *place.walk;
  const bool is_all = env_.same(count, place.extent);
  if (is_all && step.equals(1) && env_.same(start, like(start, 0)))
    return Cut{axis, b_.integer(0), b_.integer(kLargestInteger)};
  if (is_all && step.equals(-1) && env_.same(start, place.extent - 1)) {
    return Cut{axis, b_.integer(-1), b_.integer(-kLargestInteger), -1};
  }
  if (step.integer().value_or(0) <= 0) return std::nullopt;

  Value stop = start + step * count;
  // A slice that stops before it starts is empty too.
  if (step.equals(1) && count.is(Op::Maximum) && count[1].equals(0) &&
      proves_at_most(count[1], start + count[0])) {
    stop = start + count[0];
  }
  const Value extent = env_.path.facts.simplify(place.extent);
  const auto bound = [&](Value clamped) {
    return tensor(without_clamping(env_.path.facts.simplify(clamped), extent));
  };
  return Cut{axis, bound(start), bound(stop), static_cast<std::int64_t>(*step.integer())};
}

Field Evaluator::gather_together(Tensor x, const Places& places, const std::vector<Field>& fields) {
  Integers order;
  Places picked;
  std::vector<Field> picking;
  for (std::size_t axis = 0; axis < places.size(); ++axis) {
    if (fields[axis].tensor == nullptr) continue;
    order.push_back(static_cast<std::int64_t>(axis));
    picked.push_back(places[axis]);
    picking.push_back(fields[axis]);
  }
  Field result{nullptr, common_axes(picking)};
  const Tensor points = coordinates(picked, result.indices());
  for (Field::Axis& axis : result.axes) axis.lengths = {axis.index[0]};
  for (std::size_t axis = 0; axis < places.size(); ++axis) {
    if (fields[axis].tensor != nullptr) continue;
    order.push_back(static_cast<std::int64_t>(axis));
    result.axes.push_back(fields[axis].axes.front());
  }
  result.tensor = b_.add("GatherND", {x->type.dtype, static_cast<int>(result.axes.size())},
                         {transpose(b_, x, order), points});
  return result;
}

Tensor Evaluator::coordinates(const Places& places, const Values& points) {
  Tensors each;
  for (const Place& place : places) {
    each.push_back(tensor(without_wrapping(place.subscript, env_.path.facts.simplify(place.extent)), points));
  }
  return stack(b_, each, static_cast<int>(points.size()));
}

}  // namespace plait::onnx
