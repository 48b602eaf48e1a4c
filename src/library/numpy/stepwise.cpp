#include "library/numpy/stepwise.h"

namespace plait::library {

Value carry_through(Builder& b, Value trips, Value initial,
                    const std::function<Value(Value trip, Value carried)>& body) {
  const auto state_of = [](Value value) { return Object::tuple({Object::scalar(value)}); };
  const auto step = [&](Builder::Join& next, Value trip, const Object& state) {
    b.jump(next, state_of(b.evaluate(body(trip, state.items.front().value()))));
  };
  Builder::Widening unknown;
  return b.loop(trips, state_of(initial), unknown, step).items.front().value();
}

void only_if(Builder& b, Value condition, const std::function<void()>& body) {
  const auto run = [&] {
    body();
    return Object::none();
  };
  b.branch(condition, run, Object::none);
}

Value reduce_points(Builder& b, ir::Reduction reduction, const Values& shape, const AxisOrder& order,
                    const Builder::Formula& term) {
  const Builder::Domain points = b.domain(shape);
  const Value value = term(points.subscripts);
  return b.evaluate(shape.empty() ? value : reduce(reduction, ir::in_order(points.indices, order), value));
}

Value reduce_range(Builder& b, ir::Reduction reduction, Value count,
                   const std::function<Value(Value)>& term) {
  return reduce_points(b, reduction, {count}, {0}, [&](const Values& at) { return term(at[0]); });
}

Value reduce_elements(Builder& b, ir::Reduction reduction, const Object& operand,
                      const std::function<Value(Value)>& term) {
  return reduce_points(b, reduction, operand.shape(), operand.layout(),
                       [&](const Values& at) { return term(operand.at(at)); });
}

}  // namespace plait::library
