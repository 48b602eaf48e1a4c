// The builder's control flow.
#include <algorithm>
#include <utility>

#include "graph/builder.h"
#include "graph/memory.h"
#include "graph/pattern.h"
#include "ir/traverse.h"
#include "support/restore.h"

namespace plait::graph {
namespace {

constexpr int kMaxWidenings = 24;
constexpr std::size_t kMaxCombinations = 64;
/// More alternatives than this are told apart by halving.
constexpr int kMaxTestsInARow = 8;
/// The most work, in the units of `OpInfo::cost`, that is done needlessly to save a branch.
constexpr int kMaxSpeculatedCost = 6;

/// If `jump` is the last thing on one side of some nested `If`s whose other sides never come out, moves that
/// side to the end of `block` and drops the jump.
bool straighten(ir::Block& block, const ir::Jump* jump) {
  if (block.empty()) return false;
  if (block.back().as<ir::Jump>() == jump) {
    block.pop_back();
    return true;
  }
  if (block.back().as<ir::If>() == nullptr) return false;
  for (ir::Block* side : blocks_of(block.back())) {
    if (straighten(*side, jump)) {
      block.splice(block.end(), *side);
      return true;
    }
  }
  return false;
}

/// The results of a scope as selects, if all that it does is choose between cheap numbers.
std::optional<Values> as_selects(const ir::Block& body, int first_id) {
  const auto* choice = body.size() == 1 ? body.front().as<ir::If>() : nullptr;
  if (choice == nullptr || choice->then.size() != 1 || choice->otherwise.size() != 1) return std::nullopt;
  const auto* first = choice->then.front().as<ir::Jump>();
  const auto* second = choice->otherwise.front().as<ir::Jump>();
  if (first == nullptr || second == nullptr) return std::nullopt;

  int cost = 0;
  Values results;
  for (std::size_t k = 0; k < first->values.size(); ++k) {
    const Values both{first->values[k], second->values[k]};
    if (both[0]->type.is_array()) return std::nullopt;
    results.push_back(select(choice->condition, both[0], both[1]));
    if (results.back() == both[0] || results.back() == both[1]) continue;
    walk(both, [&](Value value) {
      if (value->id >= first_id) cost += info(value->op).cost;
      return value->id >= first_id;
    });
  }
  return cost <= kMaxSpeculatedCost ? std::optional(results) : std::nullopt;
}

Object* first_union(Objects& objects, const std::function<bool(const Object&)>& wanted) {
  for (Object& object : objects) {
    if (object.is(Kind::Union) && (!wanted || wanted(object))) return &object;
    if (Object* inner = first_union(object.items, wanted)) return inner;
  }
  return nullptr;
}

/// Whether the path goes on after `build`.
bool completes(const std::function<void()>& build) {
  try {
    build();
    return true;
  } catch (const PathEnded&) {
    return false;
  }
}

}  // namespace

Builder::Join::Join(Builder& builder)
    : jumps_(builder.jumps_),
      earlier_jumps_(std::ssize(jumps_)),
      label_(builder.program_.function.new_label()),
      first_id_(builder.pool().size()) {}

Builder::Join::~Join() {
  jumps_.erase(std::remove(jumps_.begin() + earlier_jumps_, jumps_.end(), this), jumps_.end());
}

void Builder::Join::widen(Object& pattern) const {
  for (const Arrival& arrival : arrivals_) {
    const ir::Facts& facts = arrival.path.facts;
    graph::widen(pattern, arrival.object, [&](Value kept, Value offered) {
      return kept == offered || (kept->type == ir::Type{} && facts.simplify(kept) == facts.simplify(offered));
    });
    punch(pattern, [&](Value part) { return part->newest >= first_id_; });
  }
}

void Builder::Join::add_written(Journal::Written& written, const Journal& before) const {
  for (const Arrival& arrival : arrivals_) arrival.path.journal.add_written(written, before, first_id_);
}

ir::Block Builder::side_path(const std::function<void()>& body) {
  const Restore path(path_);
  const Restore location(writer_.location);
  return writer_.capture([&] { completes(body); });
}

void Builder::jump(Join& join, Object object) {
  join.arrivals_.push_back({&writer_.add(ir::Jump{join.label_}), std::move(object), path_});
  jumps_.push_back(&join);
}

void Builder::take_back_jumps(std::size_t since) {
  for (; jumps_.size() > since; jumps_.pop_back()) jumps_.back()->arrivals_.pop_back();
}

void Builder::all_or_nothing(const std::function<void()>& build) {
  const std::size_t earlier_jumps = jumps_.size();
  Path before = path_;
  bool goes_on = false;
  try {
    writer_.add_all(writer_.capture([&] { goes_on = completes(build); }));
  } catch (...) {
    take_back_jumps(earlier_jumps);
    path_ = std::move(before);
    throw;
  }
  if (!goes_on) throw PathEnded();
}

Object Builder::join(const std::function<void(Join&)>& body) {
  Join join(*this);
  ir::Block block = side_path([&] { body(join); });
  if (join.arrivals_.empty()) {
    writer_.add_all(std::move(block));
    throw PathEnded();
  }
  if (Join::Arrival& only = join.arrivals_.front();
      join.arrivals_.size() == 1 && straighten(block, only.jump)) {
    writer_.add_all(std::move(block));
    path_ = std::move(only.path);
    return std::move(only.object);
  }
  return merge(join, std::move(block));
}

Object Builder::merge(Join& join, ir::Block body) {
  Object pattern = join.arrivals_.front().object;
  join.widen(pattern);
  const Instance merged(pool(), std::move(pattern));
  for (const Join::Arrival& arrival : join.arrivals_) arrival.jump->values = merged.arguments(arrival.object);

  const auto selects = join.arrivals_.size() == 2 ? as_selects(body, join.first_id_) : std::nullopt;
  if (!selects) {
    writer_.add(ir::Scope{join.label_, merged.variables(), std::move(body)});
    path_.selections.clear();
    Journal::Written written;
    join.add_written(written, path_.journal);
    path_.journal.forget(written);
    return merged.object();
  }
  ir::Rewriter choose([](Value value) { return value; });
  choose.replace(merged.variables(), *selects);
  Object result = merged.object();
  for_each_object(result, [&](Object& object) { object.parts = choose(object.parts); });
  return result;
}

Object Builder::loop(Value trips, const Object& initial, Widening& learnt,
                     const std::function<void(Join&, Value, const Object&)>& body) {
  path_.selections.clear();
  Object pattern = initial;
  // A number that a loop assigns nearly always changes, and finding that out would cost a pass over the body.
  for (Object& variable : pattern.items) {
    if (variable.is_scalar()) variable.parts = {Value()};
  }
  if (learnt.outline) widen_to_outline(pattern, *learnt.outline);

  const std::size_t earlier_jumps = jumps_.size();
  for (int attempt = 0; attempt < kMaxWidenings; ++attempt) {
    Join head(*this);
    const Value counter = trips ? pool().counter(trips) : Value();
    const Instance state(pool(), pattern);
    const int epoch = memory_->epoch();
    path_.journal.forget(learnt.written);
    ir::Block block = side_path([&] { body(head, counter, state.object()); });
    const Object assumed = pattern;
    const std::size_t assumed_written = learnt.written.size();
    head.widen(pattern);
    head.add_written(learnt.written, path_.journal);
    if (pattern != assumed || learnt.written.size() != assumed_written || memory_->epoch() != epoch) {
      take_back_jumps(earlier_jumps);
      continue;
    }

    for (const Join::Arrival& arrival : head.arrivals_) {
      arrival.jump->values = state.arguments(arrival.object);
    }
    writer_.add(
        ir::Loop{head.label_, counter, state.variables(), state.arguments(initial), std::move(block)});
    learnt.outline = outline_of(std::move(pattern));
    if (!trips) throw PathEnded();
    return state.object();
  }
  refuse("a variable changes type on every trip of a loop");
}

void Builder::fork(Value condition, const std::function<void()>& then,
                   const std::function<void()>& otherwise) {
  condition = known(condition);
  if (condition.is(ir::Op::Constant)) {
    (condition.equals(1) ? then : otherwise)();
    return;
  }
  const auto side = [&](Value assumption, const std::function<void()>& body) {
    return side_path([&] {
      path_.facts.assume(assumption);
      body();
    });
  };
  writer_.add(ir::If{condition, side(condition, then), side(~condition, otherwise)});
}

Object Builder::branch(Value condition, const Thunk& then, const Thunk& otherwise) {
  condition = known(condition);
  if (condition.is(ir::Op::Constant)) return condition.equals(1) ? then() : otherwise();
  return join(
      [&](Join& end) { fork(condition, [&] { jump(end, then()); }, [&] { jump(end, otherwise()); }); });
}

Object Builder::enumerate(Value value, int low, int high, const std::function<Object(int)>& use) {
  while (high > low && known(eq(value, high)).equals(0)) --high;
  if (low == high) return use(low);
  const int middle = high - low > kMaxTestsInARow ? low + (high - low) / 2 : low;
  return branch(
      middle == low ? eq(value, low) : value <= middle, [&] { return enumerate(value, low, middle, use); },
      [&] { return enumerate(value, middle + 1, high, use); });
}

Object Builder::dispatch(const Object& object, const std::function<Object(const Object&)>& use) {
  if (!object.is(Kind::Union)) return use(object);
  std::optional<Refusal> refusal;
  const auto try_case = [&](int k) {
    Object result;
    try {
      all_or_nothing([&] { result = use(object.items[k]); });
    } catch (const Refusal& refused) {
      refusal = refused;
      leave(Exit::Reason::Refusal, text(refused.reason));
      throw PathEnded();
    }
    return result;
  };
  Object merged;
  if (completes([&] {
        merged = enumerate(object.tag(), 0, static_cast<int>(object.items.size()) - 1, try_case);
      })) {
    return merged;
  }
  if (refusal) throw Refusal{refusal->reason};
  throw PathEnded();
}

Object Builder::dispatch_all(const Objects& objects, const std::function<Object(const Objects&)>& use,
                             const std::function<bool(const Object&)>& wanted) {
  std::size_t combinations = 0;
  const std::function<Object(Objects)> narrow = [&](Objects narrowed) {
    Object* open = first_union(narrowed, wanted);
    if (combinations > kMaxCombinations) refuse("an operation has too many operands whose types vary");
    if (open == nullptr) {
      ++combinations;
      return use(narrowed);
    }
    return dispatch(Object(*open), [&](const Object& present) {
      *open = present;
      return narrow(narrowed);
    });
  };
  return narrow(objects);
}

}  // namespace plait::graph
