#include "loops/flatten_trip.h"

#include <algorithm>
#include <map>

#include "ir/arithmetic.h"
#include "ir/traverse.h"

namespace plait::loops {
namespace {

using namespace ir;
using Store = FlatTrip::Store;

/// A longer body gains less from vectors than it costs to compile twice.
constexpr int kMostStatements = 200;

struct Declined {};

void decline_unless(bool condition) {
  if (!condition) throw Declined();
}

/// One way through the body, so far.
struct Path {
  Value taken;
  std::vector<Store> stores;
  Values passed;  ///< By the jump that ends it.
};

template <class Stores>
auto* store_to(Stores& stores, Value array, std::span<const Value> subscripts) {
  const auto found = std::ranges::find_if(stores, [&](const Store& store) {
    return store.write.array == array && std::ranges::equal(store.write.subscripts, subscripts);
  });
  return found != stores.end() ? &*found : nullptr;
}

/// The path that is `a` where that is taken, and elsewhere `b`.
Path either(Path a, Path b) {
  for (const auto& [from, to] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    for (const auto& [write, is_conditional] : from->stores) {
      if (store_to(to->stores, write.array, write.subscripts) != nullptr) continue;
      to->stores.push_back({{write.array, write.subscripts, element(write.array, write.subscripts)}, true});
    }
  }
  for (auto& [write, is_conditional] : b.stores) {
    const Store& other = *store_to(a.stores, write.array, write.subscripts);
    write.value = select(a.taken, other.write.value, write.value);
    is_conditional |= other.is_conditional;
  }
  for (std::size_t k = 0; k < b.passed.size(); ++k) b.passed[k] = select(a.taken, a.passed[k], b.passed[k]);
  b.taken = a.taken | b.taken;
  return b;
}

class Flattener {
 public:
  explicit Flattener(Precondition& precondition) : precondition_(precondition) {}

  FlatTrip flatten(const Loop& loop) {
    Path end = run_trip(loop);
    trip_.stores = std::move(end.stores);
    trip_.next = std::move(end.passed);
    return std::move(trip_);
  }

 private:
  Path run_trip(const Loop& loop) {
    decline_unless(static_cast<bool>(loop.counter));
    bound_.replace(loop.counter, open(loop.counter[0]));
    const Path start{loop.counter.pool().boolean(true)};
    const auto end = std::prev(loop.body.end());
    const auto* again = end->as<Jump>();
    const bool ends_in_loop = again != nullptr && again->label == loop.label && end != loop.body.begin() &&
                              repeats(*std::prev(end));
    if (!ends_in_loop) return run_to(loop.label, loop.body, start);

    // What comes before the inner loop is done at each of its points, so it must change nothing.
    std::optional<Path> path = start;
    for (auto statement = loop.body.begin(); std::next(statement) != end; ++statement) {
      path = run(*statement, std::move(*path));
      decline_unless(path && path->stores.empty() && path->taken.equals(1));
    }
    if (const auto* nest = std::prev(end)->as<Nest>()) {
      decline_unless(loop.state.empty() && nest->serial.empty() && nest->totals.empty());
      trip_.lines.push_back(std::prev(end)->location);
      for (const Value index : nest->indices) bound_.replace(index, open(index[0]));
      write(*nest, *path);
      return *path;
    }
    // The state must pass straight through, so that the trips of both loops form one sequence.
    const Loop& inner = *std::prev(end)->as<Loop>();
    decline_unless(inner.initial == loop.state && again->values == inner.state);
    bound_.replace(inner.state, bound_(loop.state));
    return run_trip(inner);
  }

  static bool repeats(const Statement& statement) {
    const auto* nest = statement.as<Nest>();
    return statement.as<Loop>() != nullptr ||
           (nest != nullptr && !nest->indices.empty() && !nest->writes.empty());
  }

  Value open(Value trips) {
    const Value extent = bound_(trips);
    decline_unless(precondition_.is_invariant(extent));
    return trip_.indices.emplace_back(extent.pool().index(extent));
  }

  /// The paths that jump to a label, as one.
  Path run_to(Label label, const Block& body, const Path& start) {
    arrivals_[label] = {};
    const int earlier_jumps = jumps_;
    run(body, start);
    const std::vector<Path> arrivals = std::move(arrivals_.extract(label).mapped());
    decline_unless(!arrivals.empty());
    Path joined = arrivals.back();
    for (auto other = arrivals.rbegin() + 1; other != arrivals.rend(); ++other) {
      joined = either(*other, joined);
    }
    jumps_ -= static_cast<int>(arrivals.size());
    if (jumps_ == earlier_jumps) joined.taken = start.taken;
    return joined;
  }

  /// Nothing if control does not come out at the end.
  std::optional<Path> run(const Block& block, Path start) {
    std::optional<Path> path = std::move(start);
    for (auto statement = block.begin(); path && statement != block.end(); ++statement) {
      path = run(*statement, std::move(*path));
    }
    return path;
  }

  std::optional<Path> run(const Statement& statement, Path path) {
    decline_unless(++statements_ <= kMostStatements);
    if (const auto* evaluate = statement.as<Evaluate>()) {
      bound_.replace(evaluate->result, read(evaluate->value, path));
    } else if (const auto* check = statement.as<Check>()) {
      require(value_of(check->condition), path);
    } else if (const auto* nest = statement.as<Nest>()) {
      decline_unless(nest->indices.empty() || (nest->writes.empty() && path.taken.equals(1)));
      for (std::size_t k = 0; k < nest->totals.size(); ++k) {
        bound_.replace(nest->results[k], read(nest->totals[k], path));
      }
      write(*nest, path);
      trip_.lines.push_back(statement.location);
    } else if (const auto* branch = statement.as<If>()) {
      return run(*branch, path);
    } else if (const auto* scope = statement.as<Scope>()) {
      path = run_to(scope->label, scope->body, path);
      bound_.replace(scope->results, std::exchange(path.passed, {}));
    } else if (const auto* jump = statement.as<Jump>()) {
      decline_unless(arrivals_.contains(jump->label));
      for (const Value value : jump->values) {
        decline_unless(!value->type.is_array());
        path.passed.push_back(value_of(value));
      }
      arrivals_[jump->label].push_back(std::move(path));
      ++jumps_;
      return std::nullopt;
    } else {
      throw Declined();
    }
    return path;
  }

  std::optional<Path> run(const If& branch, const Path& path) {
    const Value condition = value_of(branch.condition);
    const int earlier_jumps = jumps_;
    const auto then = run(branch.then, {path.taken & condition, path.stores});
    const auto otherwise = run(branch.otherwise, {path.taken & ~condition, path.stores});
    if (!then || !otherwise) return then ? then : otherwise;
    Path joined = either(*then, *otherwise);
    if (jumps_ == earlier_jumps) joined.taken = path.taken;
    return joined;
  }

  void require(Value condition, const Path& path) {
    if (precondition_.ensure(condition)) return;
    trip_.checks.push_back(~path.taken | condition);
    trip_.checks_counters |= !condition->reads && !condition->indices.empty();
  }

  void write(const Nest& nest, Path& path) {
    std::vector<Write> writes;
    for (const Write& write : nest.writes) {
      Write& bound = writes.emplace_back(Write{bound_(write.array), {}, read(write.value, path)});
      for (const Value subscript : write.subscripts) bound.subscripts.push_back(read(subscript, path));
      decline_unless(precondition_.is_invariant(bound.array));
    }
    for (Write& write : writes) {
      Store* earlier = store_to(path.stores, write.array, write.subscripts);
      (earlier != nullptr ? *earlier : path.stores.emplace_back()) = {std::move(write), false};
    }
  }

  Value value_of(Value value) { return precondition_.without_wrapping(bound_(value)); }

  /// The value of an expression whose own reads are done now. Those in its variables were done before.
  Value read(Value value, const Path& path) {
    Rewriter now([&](Value part) -> Value {
      if (!part->reads) return value_of(part);
      if (!part.is(Op::Element)) return {};
      const Access access{bound_(part[0]), now(subscripts_of(part))};
      decline_unless(precondition_.is_invariant(access.array));
      if (const Store* store = store_to(path.stores, access.array, access.subscripts)) {
        if (store->is_conditional) trip_.reads.push_back({access, true});
        return store->write.value;
      }
      trip_.reads.push_back({access, !path.taken.equals(1)});
      return element(access.array, access.subscripts);
    });
    return now(value);
  }

  Precondition& precondition_;
  FlatTrip trip_;
  Rewriter bound_;  ///< From counters to indices, and from variables to their expressions.
  std::map<Label, std::vector<Path>> arrivals_;
  int jumps_ = 0;  ///< Those whose labels are still open.
  int statements_ = 0;
};

}  // namespace

std::optional<FlatTrip> flatten_trip(const Loop& loop, Precondition& precondition) {
  try {
    return Flattener(precondition).flatten(loop);
  } catch (const Declined&) {
    return std::nullopt;
  }
}

}  // namespace plait::loops
