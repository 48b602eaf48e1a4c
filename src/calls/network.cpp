#include "calls/network.h"

#include <utility>

namespace plait::calls {
namespace {

using syntax::BitSet;

constexpr std::uint32_t kIndirect = 1;

std::uint32_t encode(Value value) {
  return (static_cast<std::uint32_t>(value.thing) << 1U) | (value.is_indirect ? kIndirect : 0);
}

Value decode(std::uint32_t number) { return {ThingId{number >> 1U}, (number & kIndirect) != 0}; }

/// The indirect forms of `values`, except those in `known`.
BitSet made_indirect(const BitSet& values, const BitSet& known) {
  BitSet result;
  values.for_each([&](std::uint32_t number) {
    if (!known.contains(number | kIndirect)) result.insert(number | kIndirect);
  });
  return result;
}

}  // namespace

Node Network::add_point(Point point) {
  points_.push_back(std::move(point));
  return static_cast<Node>(points_.size() - 1);
}

void Network::add(Node node, Value value) {
  BitSet single;
  single.insert(encode(value));
  deliver(single, node);
}

void Network::flow(Node from, Node to) {
  at(from).successors.push_back(to);
  deliver(at(from).values, to);
}

void Network::deliver(const BitSet& values, Node node) {
  Point& point = at(node);
  if (point.pending.merge(values, point.values) && !std::exchange(point.is_queued, true)) queue_.push(node);
}

void Network::solve() {
  while (!queue_.empty()) {
    Point& point = at(queue_.top());
    queue_.pop();
    point.is_queued = false;
    BitSet fresh = std::exchange(point.pending, {});
    if (point.is_gate) fresh = made_indirect(fresh, point.values);
    point.values.merge(fresh);
    for (const Node successor : point.successors) deliver(fresh, successor);
    if (point.action) fresh.for_each([&](std::uint32_t number) { point.action(decode(number)); });
  }
}

}  // namespace plait::calls
