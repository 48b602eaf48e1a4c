#include "onnx/model/control.h"

#include <algorithm>

#include "onnx/model/operators.h"

namespace plait::onnx {

Choice::Choice(Builder& b, Tensor condition, const std::function<void()>& then,
               const std::function<void()>& otherwise)
    : b_(b), node_(b.prepare("If", {condition})) {
  node_.graphs = {&b.nest(false, then), &b.nest(false, otherwise)};
}

Tensor Choice::merge(Tensor first, Tensor second) {
  if (first == second) return first;
  if (first == nullptr) return b_.sees(second) ? second : merge(b_.filler(second->type), second);
  if (second == nullptr) return b_.sees(first) ? first : merge(first, b_.filler(first->type));

  Tensor& result = merged_[{first, second}];
  if (result != nullptr) return result;
  const Type type = first->type;
  if (type == Type{type.dtype} && !is_float(type.dtype) && b_.sees(first) && b_.sees(second)) {
    return result = where(b_, node_.inputs[0], first, second);
  }
  node_.graphs[0]->outputs.push_back(first);
  node_.graphs[1]->outputs.push_back(second);
  return result = b_.output(node_, type);
}

// The condition is optional, but ONNX Runtime needs it in a loop that carries nothing.
Repetition::Repetition(Builder& b, Tensor trips, const std::function<void(Repetition&, Tensor)>& body)
    : b_(b), node_(b.prepare("Loop", {trips, b.boolean(true)})) {
  node_.graphs = {&b.nest(true, [&] {
    const Tensor counter = b.parameter({});
    b.parameter({DType::Bool});
    body(*this, counter);
  })};
}

Tensor Repetition::carry(Tensor initial) {
  node_.inputs.push_back(initial);
  return b_.parameter(initial->type);
}

Tensor Repetition::advance(Tensor carried, Tensor next) {
  const Tensor last = b_.output(node_, carried->type);
  advanced_[carried] = {next, last};
  return last;
}

Tensor Repetition::keep_last(Tensor inside, Tensor initial) {
  node_.inputs.push_back(initial);
  return advance(b_.parameter(*node_.graphs[0], inside->type), inside);
}

Tensor Repetition::collect(Tensor inside) {
  return collected_.emplace_back(inside, b_.output(node_, {inside->type.dtype, inside->type.rank + 1}))
      .second;
}

void Repetition::finish(Tensor goes_on) {
  Graph& body = *node_.graphs[0];
  body.outputs = {integer_in(goes_on) != 1 ? goes_on : body.inputs[1]};
  node_.outputs.clear();
  const auto give = [&](const std::pair<Tensor, Tensor>& inside_and_after) {
    body.outputs.push_back(inside_and_after.first);
    node_.outputs.push_back(inside_and_after.second);
  };
  for (std::size_t k = kFirstCarried; k < body.inputs.size(); ++k) give(advanced_.at(body.inputs[k]));
  std::ranges::for_each(collected_, give);
  b_.place(node_);
}

Tensor either(Builder& b, Tensor condition, const std::function<Tensor()>& then,
              const std::function<Tensor()>& otherwise) {
  if (const auto known = integer_in(condition)) return *known != 0 ? then() : otherwise();
  Tensor first = nullptr;
  Tensor second = nullptr;
  Choice choice(b, condition, [&] { first = then(); }, [&] { second = otherwise(); });
  const Tensor result = choice.merge(first, second);
  choice.finish();
  return result;
}

Tensors repeat(Builder& b, Tensor trips, const Tensors& initial,
               const std::function<Tensors(const Tensors&)>& step) {
  Tensors state;
  Tensors next;
  Repetition loop(b, trips, [&](Repetition& inside, Tensor /*counter*/) {
    for (const Tensor first : initial) state.push_back(inside.carry(first));
    next = step(state);
  });
  for (std::size_t k = 0; k < state.size(); ++k) state[k] = loop.advance(state[k], next[k]);
  loop.finish(trips != nullptr ? b.boolean(true) : next.front());
  return state;
}

}  // namespace plait::onnx
