#include <map>
#include <ranges>
#include <set>

#include "ir/traverse.h"
#include "loops/passes.h"

namespace plait::loops {
namespace {

using namespace ir;

struct ByAge {
  bool operator()(Value a, Value b) const { return older(a, b); }
};
using Arrays = std::set<Value, ByAge>;

Arrays operator|(Arrays a, const Arrays& b) {
  a.insert(b.begin(), b.end());
  return a;
}

Arrays operator-(Arrays a, const Arrays& b) {
  std::erase_if(a, [&](Value array) { return b.contains(array); });
  return a;
}

/// Backward liveness of the array variables that hold a reference: all but the parameters.
class Lifetimes {
 public:
  struct Around {
    Arrays used;
    Arrays defined;
    Arrays before;
    Arrays after;
  };

  explicit Lifetimes(const Function& function)
      : parameters_(function.parameters.begin(), function.parameters.end()) {
    for (const Statement& statement : function.body) {
      const auto* procedure = statement.as<Procedure>();
      if (procedure != nullptr) {
        parameters_.insert(procedure->parameters.begin(), procedure->parameters.end());
      }
    }
    analyze(function.body, {});
  }

  [[nodiscard]] const Around& around(const Statement& statement) const { return around_.at(&statement); }
  [[nodiscard]] const Arrays& at_start(const Block& block) const { return at_start_.at(&block); }
  /// What stays live through a jump to the label, its own variables aside.
  [[nodiscard]] const Arrays& through(Label label) const { return through_.at(label); }

 private:
  [[nodiscard]] Arrays owners_in(const Values& values) const {
    const Values arrays = arrays_in(values);
    return Arrays(arrays.begin(), arrays.end()) - parameters_;
  }

  /// While `final` is false, only what is live at the start of the block comes out right.
  Arrays analyze(const Block& block, Arrays live, bool final = true) {
    for (const Statement& statement : block | std::views::reverse) {
      Around& around =
          around_[&statement] = {owners_in(uses_of(statement)), owners_in(results_of(statement)), {}, live};
      live = around.before =
          around.used | passing_through(statement, live - around.defined, around.defined, final);
    }
    return at_start_[&block] = live;
  }

  Arrays passing_through(const Statement& statement, const Arrays& after, const Arrays& defined, bool final) {
    if (statement.as<Leave>() != nullptr) return {};
    if (const auto* jump = statement.as<Jump>()) return through_.at(jump->label);
    if (const auto* branch = statement.as<If>()) {
      return analyze(branch->then, after, final) | analyze(branch->otherwise, after, final);
    }
    if (const auto* scope = statement.as<Scope>()) {
      through_[scope->label] = after;
      return analyze(scope->body, {}, final);
    }
    if (const auto* procedure = statement.as<Procedure>()) {
      through_[procedure->label] = {};
      analyze(procedure->body, {}, final);
    }
    if (const auto* loop = statement.as<Loop>()) {
      // One pass finds what any trip needs, and a second keeps that live through all of them.
      through_[loop->label] = after;
      through_[loop->label] = (after | analyze(loop->body, {}, false)) - defined;
      if (final) analyze(loop->body, {});
      return through_[loop->label];
    }
    return after;
  }

  Arrays parameters_;
  std::map<const Statement*, Around> around_;
  std::map<const Block*, Arrays> at_start_;
  std::map<Label, Arrays> through_;
};

Block releases(const Arrays& arrays) {
  Block block;
  for (const Value array : arrays) block.push_back({Count{array, -1}});
  return block;
}

Block retains(const Values& values) {
  Block block;
  for (const Value value : values) {
    if (value->type.is_array() && !value.is(Op::Undefined)) block.push_back({Count{root_of(value), 1}});
  }
  return block;
}

/// `held` is what has a reference as the block begins.
void add_counts(Block& block, const Arrays& held, const Lifetimes& lifetimes) {
  for (auto next = block.begin(); next != block.end();) {
    const auto statement = next++;
    const auto& [used, defined, before, after] = lifetimes.around(*statement);
    const auto hand_over = [&](Label label, const Values& values) {
      block.splice(statement, retains(values));
      block.splice(statement, releases(used - lifetimes.through(label)));
    };
    if (const auto* jump = statement->as<Jump>()) {
      hand_over(jump->label, jump->values);
    } else if (auto* branch = statement->as<If>()) {
      add_counts(branch->then, before, lifetimes);
      add_counts(branch->otherwise, before, lifetimes);
    } else if (auto* scope = statement->as<Scope>()) {
      add_counts(scope->body, before, lifetimes);
      block.splice(next, releases(defined - after));
    } else if (auto* procedure = statement->as<Procedure>()) {
      add_counts(procedure->body, {}, lifetimes);
    } else if (auto* loop = statement->as<Loop>()) {
      const Arrays at_head = lifetimes.through(loop->label) | defined;
      hand_over(loop->label, loop->initial);
      add_counts(loop->body, at_head, lifetimes);
      if (loop->counter) block.splice(next, releases(at_head - after));
    } else if (statement->as<Leave>() == nullptr) {
      if (const auto* reshape = statement->as<Reshape>()) block.splice(next, retains({reshape->result}));
      if (const auto* get = statement->as<GetRow>()) block.splice(next, retains(get->results));
      if (const auto* put = statement->as<PutRow>()) block.splice(statement, retains(put->values));
      block.splice(next, releases((used | defined) - after));
    }
  }
  block.splice(block.begin(), releases(held - lifetimes.at_start(block)));
}

}  // namespace

void count_references(Function& function) { add_counts(function.body, {}, Lifetimes(function)); }

}  // namespace plait::loops
