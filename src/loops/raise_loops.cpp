#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "ir/writer.h"
#include "loops/flatten_trip.h"
#include "loops/passes.h"
#include "loops/survey.h"

namespace plait::loops {
namespace {

using namespace ir;

/// Fewer points than this are done before a kernel is launched.
constexpr double kFewestPoints = 32;
/// Of vector mathematics, which takes about a third of the time of a scalar call.
constexpr int kMostWastedCalls = 2;
/// A Python int that starts within the first of these and goes by steps within the second never overflows.
constexpr Wide kLargestStart = Wide{1} << 61;
constexpr Wide kLargestStep = 1 << 12;

/// Decides whether the trips of a flattened loop may run in any order, and writes the nest that does so.
class Raising {
 public:
  Raising(const Function& function, const Aliases& aliases, const ValueMap<Values>& shapes, const Loop& loop,
          FlatTrip trip, Precondition& precondition)
      : function_(function),
        pool_(*function.pool),
        aliases_(aliases),
        shapes_(shapes),
        loop_(loop),
        trip_(std::move(trip)),
        precondition_(precondition) {}

  bool is_possible() {
    Value points = pool_.real(1);
    for (const Value index : trip_.indices) points = points * cast(max(index[0], 0), DType::Float64);
    const auto is_invariant = [&](Value value) { return precondition_.is_invariant(value); };
    return find_totals() && (!trip_.stores.empty() || !nest_.totals.empty()) &&
           is_rectangular(expressions(), is_invariant) && wastes_little() && can_check_first() &&
           can_access_everywhere() && has_no_dependence() &&
           precondition_.ensure((points >= kFewestPoints) & (points <= static_cast<double>(kMaxExtent)));
  }

  /// Jumps to `done` with the loop's last state, unless the loop itself must run.
  void write(Writer& writer, Label done) {
    const auto run = [&] {
      for (const FlatTrip::Store& store : trip_.stores) nest_.writes.push_back(store.write);
      nest_.indices = trip_.indices;
      writer.add(nest_);
      writer.add(Jump{done, finals_});
    };
    writer.when(precondition_.condition(), [&] {
      if (trip_.checks.empty()) return run();
      Value passes = pool_.boolean(true);
      for (const Value check : trip_.checks) passes = passes & check;
      const Value all_pass = pool_.variable({DType::Bool});
      writer.add(Nest{.indices = trip_.indices,
                      .totals = {reduce(Reduction::And, trip_.indices, passes)},
                      .results = {all_pass}});
      writer.when(all_pass, run);
    });
  }

 private:
  /// Each variable of the state must be set to an invariant, or be a sum that may be reordered.
  bool find_totals() {
    for (std::size_t k = 0; k < loop_.state.size(); ++k) {
      const Value state = loop_.state[k];
      if (precondition_.is_invariant(trip_.next[k])) {
        finals_.push_back(trip_.next[k]);
        continue;
      }
      const bool may_reorder = is_integer(state.dtype()) || (is_float(state.dtype()) && function_.fast_math);
      const Value term = may_reorder ? added_to(state, trip_.next[k]) : Value();
      if (!term) return false;
      const Reduction sum = is_float(state.dtype()) ? Reduction::PairwiseSum : Reduction::Sum;
      nest_.totals.push_back(reduce(sum, trip_.indices, term));
      finals_.push_back(loop_.initial[k] + nest_.results.emplace_back(pool_.variable(state->type)));
      std::erase_if(trip_.checks, [&](Value check) { return is_vain_overflow_check(check, k); });
    }
    return !mentions(expressions(), loop_.state);
  }

  [[nodiscard]] bool uses_state(Value value) const { return mentions({&value, 1}, loop_.state); }

  /// The term that `value` adds to `state`, if that is all that it does with the state.
  [[nodiscard]] Value added_to(Value state, Value value) const {
    if (value == state) return like(state, 0);
    if (value.is(Op::Select) && !uses_state(value[0])) {
      const Value a = added_to(state, value[1]);
      const Value b = a ? added_to(state, value[2]) : a;
      return b ? select(value[0], a, b) : b;
    }
    if (!value.is(Op::Add) && !value.is(Op::Subtract)) return {};
    const std::size_t side = value.is(Op::Add) && uses_state(value[1]) ? 1 : 0;
    const Value rest = uses_state(value[1 - side]) ? Value() : added_to(state, value[side]);
    return rest ? apply(value->op, {rest, value[1 - side]}) : rest;
  }

  /// Whether a check is that a count has not overflowed, which it cannot.
  bool is_vain_overflow_check(Value check, std::size_t k) {
    if (check.is(Op::Or)) return is_vain_overflow_check(check[0], k) || is_vain_overflow_check(check[1], k);
    if (!check.is(Op::Not) || !(check[0].is(Op::AddOverflows) || check[0].is(Op::SubtractOverflows))) {
      return false;
    }
    const auto is_step = [](Value term) { return term && term->range.within({-kLargestStep, kLargestStep}); };
    const auto is_near = [&](Value value) {
      return is_step(value) || is_step(added_to(loop_.state[k], value));
    };
    return is_near(check[0][0]) && is_near(check[0][1]) && is_near(trip_.next[k]) &&
           (is_step(check[0][0]) || is_step(check[0][1])) &&
           precondition_.ensure((loop_.initial[k] <= kLargestStart) & (loop_.initial[k] >= -kLargestStart));
  }

  [[nodiscard]] Values expressions() const { return concatenate(stored_values(), trip_.checks); }

  [[nodiscard]] Values stored_values() const {
    Values all = nest_.totals;
    for (const auto& [write, is_conditional] : trip_.stores) {
      all = concatenate(concatenate(std::move(all), write.subscripts), {&write.value, 1});
    }
    return all;
  }

  /// The nest computes both sides of each choice at every point, however seldom the loop took one.
  [[nodiscard]] bool wastes_little() const {
    ValueSet needed;
    const std::function<bool(Value)> note = [&](Value part) {
      if (!needed.insert(part).second) return false;
      if (part.is(Op::Select)) walk(std::span(part->operands).first(1), note);
      return !part.is(Op::Select);
    };
    walk(stored_values(), note);
    int calls = 0;
    walk(expressions(), [&](Value part) {
      if (part.is(Op::Call) && !part->indices.empty() && !needed.contains(part)) {
        calls += info(static_cast<MathFunction>(part->payload)).vectorized ? 1 : kMostWastedCalls + 1;
      }
      return true;
    });
    return calls <= kMostWastedCalls;
  }

  /// A pass of its own can clear the checks, unless it would itself read what one of them guards.
  [[nodiscard]] bool can_check_first() const {
    const auto gathers = [](Value read) {
      return std::ranges::any_of(subscripts_of(read), [](Value at) { return at->reads; });
    };
    const Values reads = reads_in(trip_.checks);
    return reads.empty() || (!trip_.checks_counters && std::ranges::none_of(reads, gathers));
  }

  /// The nest reads and writes at every point what the loop did at only some.
  bool can_access_everywhere() {
    const auto is_safe = [&](const Access& access) {
      const auto is_same = [&](const FlatTrip::Read& read) {
        return !read.is_conditional && read.access.array == access.array &&
               read.access.subscripts == access.subscripts;
      };
      return std::ranges::any_of(trip_.reads, is_same) || ensure_within_bounds(access);
    };
    // Another thread of the caller's may be writing the elements that this loop leaves alone.
    return std::ranges::all_of(
               trip_.reads, [&](const auto& read) { return !read.is_conditional || is_safe(read.access); }) &&
           std::ranges::all_of(trip_.stores, [&](const auto& store) {
             return !store.is_conditional ||
                    (!aliases_.may_be_parameter(store.write.array) && is_safe(Access::of(store.write)));
           });
  }

  bool ensure_within_bounds(const Access& access) {
    const Value read = element(access.array, access.subscripts);
    const auto shape = read.is(Op::Element) ? shapes_.find(read[0]) : shapes_.end();
    if (shape == shapes_.end()) return false;
    Value within = pool_.boolean(true);
    for (std::size_t axis = 0; axis < shape->second.size(); ++axis) {
      within = within & (read[1 + axis] >= 0) & (read[1 + axis] < shape->second[axis]);
    }
    return precondition_.ensure(within);
  }

  bool has_no_dependence() {
    std::vector<Access> accesses;
    for (const auto& read : trip_.reads) accesses.push_back(read.access);
    for (const auto& store : trip_.stores) accesses.push_back(Access::of(store.write));
    return std::ranges::all_of(trip_.stores, [&](const FlatTrip::Store& store) {
      return std::ranges::all_of(
          accesses, [&](const Access& other) { return are_independent(Access::of(store.write), other); });
    });
  }

  bool are_independent(const Access& write, const Access& other) {
    const Dependence found = dependence(write, other, trip_.indices, aliases_);
    // A trip's reads see its earlier writes only where they name the element alike.
    if (found == Dependence::SamePoint) {
      return write.array == other.array && write.subscripts == other.subscripts;
    }
    if (found == Dependence::None) return true;
    if (write.array != other.array) {
      return precondition_.ensure_apart(write.array, other.array, function_, aliases_);
    }
    // As two rows that are picked before the loop are.
    Value apart = pool_.boolean(false);
    for (std::size_t axis = 0; axis < write.subscripts.size(); ++axis) {
      const Value differ = ne(write.subscripts[axis], other.subscripts[axis]);
      if (precondition_.is_invariant(write.subscripts[axis]) && precondition_.is_invariant(differ)) {
        apart = apart | differ;
      }
    }
    return precondition_.ensure(apart);
  }

  const Function& function_;
  Pool& pool_;
  const Aliases& aliases_;
  const ValueMap<Values>& shapes_;
  const Loop& loop_;
  FlatTrip trip_;
  Precondition& precondition_;
  Nest nest_;
  Values finals_;
};

class Raiser {
 public:
  Raiser(Function& function, std::vector<Fusion>& fusions)
      : function_(function), aliases_(function), shapes_(known_shapes(function)), fusions_(fusions) {}

  /// Outer loops come first, so that a nest has as many indices as it can.
  void raise_within(Block& block) {
    for (Statement& statement : block) {
      if (statement.as<Loop>() != nullptr && raise(statement)) continue;
      for (Block* inner : blocks_of(statement)) raise_within(*inner);
    }
  }

 private:
  bool raise(Statement& statement) {
    Loop& loop = *statement.as<Loop>();
    Precondition precondition(*function_.pool, defined_within(statement));
    auto trip = flatten_trip(loop, precondition);
    if (!trip) return false;
    const std::vector<Location> lines = trip->lines;
    Raising raising(function_, aliases_, shapes_, loop, std::move(*trip), precondition);
    if (!raising.is_possible()) return false;
    for (const Location line : lines) fusions_.push_back({line, statement.location});

    Writer writer(function_);
    writer.location = statement.location;
    Scope scope{function_.new_label(), loop.state};
    scope.body = writer.capture([&] { raising.write(writer, scope.label); });
    if (falls_through(scope.body)) {
      // What follows the loop goes on using its old variables, which are now the scope's.
      Rewriter rename;
      rename.replace(scope.results, loop.state = writer.variables_like(scope.results));
      for_each_statement(loop.body, [&](Statement& inner) { rewrite_uses(inner, rename); });
      const Jump done{scope.label, loop.state};
      scope.body.push_back(std::move(statement));
      scope.body.push_back({done, writer.location});
    }
    statement = {std::move(scope), writer.location};
    return true;
  }

  Function& function_;
  Aliases aliases_;
  ValueMap<Values> shapes_;
  std::vector<Fusion>& fusions_;
};

}  // namespace

void raise_loops(Function& function, std::vector<Fusion>& fusions) {
  Raiser(function, fusions).raise_within(function.body);
}

}  // namespace plait::loops
