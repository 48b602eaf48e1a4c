#include "library/algebra/control.h"

#include "library/numpy/arrays.h"

namespace plait::library {

Object fold(Builder& b, Value trips, const Object& start, const Recurrence& step) {
  trips = b.known(trips);
  if (const auto count = trips.integer(); count && *count <= kMaxWrittenSteps) {
    return b.compute(start.shape(), start.layout(), [&](const Values& at) {
      Value state = start.at(at);
      for (int trip = 0; trip < *count; ++trip) state = step(b.integer(trip), state, at);
      return state;
    });
  }
  if (start.rank() == 0) {
    const auto advance = [&](Value trip, const Values& state) {
      return Values{b.evaluate(step(trip, state[0], {}))};
    };
    return Object::scalar(b.writer().repeat(trips, {b.evaluate(start.at({}))}, advance)[0]);
  }
  const Object states = copy_of(b, start, start.dtype());
  for_each_trip(b, trips, [&](Value trip) {
    b.assign(states, [&](const Values& at) { return step(trip, states.at(at), at); });
  });
  return states;
}

void for_each_trip(Builder& b, Value trips, const std::function<void(Value)>& body) {
  Builder::Widening stateless;
  b.loop(b.known(trips), Object::none(), stateless, [&](Builder::Join& next, Value trip, const Object& none) {
    body(trip);
    b.jump(next, none);
  });
}

void for_each_point(Builder& b, const Values& shape, const std::function<void(const Values&)>& body) {
  if (shape.empty()) {
    body({});
    return;
  }
  for_each_trip(b, shape.front(), [&](Value first) {
    for_each_point(b, {shape.begin() + 1, shape.end()},
                   [&](const Values& rest) { body(ir::concatenate({first}, rest)); });
  });
}

void store(Builder& b, const Object& array, const Values& subscripts, Value value) {
  b.scatter(
      array, {}, {}, [&](const Values& /*at*/) { return subscripts; },
      [&](const Values& /*at*/) { return value; });
}

void refuse_unless(Builder& b, Value condition, std::string_view reason) {
  if (b.known(condition).equals(0)) refuse(reason);
  b.branch(condition, Object::none, [&]() -> Object {
    b.leave(graph::Exit::Reason::Refusal, Builder::text(reason));
    throw graph::PathEnded();
  });
}

}  // namespace plait::library
