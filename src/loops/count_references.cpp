#include <map>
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

/// Backward liveness of the array variables that hold a reference.
class Counter {
 public:
  explicit Counter(const Function& function) : borrowed_(function.parameters) {}

  /// What is live before a block, given what is live after. With `edit`, also adds the counting.
  Arrays visit(Block& block, Arrays live, bool edit) {
    for (auto statement = block.end(); statement != block.begin();) {
      const auto next = statement--;
      Block before;
      Block after;
      live = step(*statement, std::move(live), edit, before, after);
      if (!edit) continue;
      block.splice(next, after);
      const auto added = std::ssize(before);
      block.splice(statement, before);
      std::advance(statement, -added);
    }
    return live;
  }

 private:
  [[nodiscard]] Arrays owners_in(const Values& values) const {
    Arrays owners;
    for (const Value array : arrays_in(values)) {
      if (!contains(borrowed_, array)) owners.insert(array);
    }
    return owners;
  }

  static Block releases(const Arrays& held, const Arrays& kept) {
    Block block;
    for (const Value array : held) {
      if (!kept.contains(array)) block.push_back({Count{array, -1}});
    }
    return block;
  }

  static Block retains(const Values& values) {
    Block block;
    for (const Value value : values) {
      if (value->type.is_array() && !value.is(Op::Undefined)) block.push_back({Count{root_of(value), 1}});
    }
    return block;
  }

  static Arrays united(Arrays a, const Arrays& b) {
    a.insert(b.begin(), b.end());
    return a;
  }

  static Arrays without(Arrays a, const Arrays& b) {
    std::erase_if(a, [&](Value array) { return b.contains(array); });
    return a;
  }

  Arrays step(Statement& statement, Arrays live, bool edit, Block& before, Block& after) {
    const Arrays used = owners_in(uses_of(statement));
    const Arrays defined = owners_in(results_of(statement));
    if (statement.as<Leave>() != nullptr) return used;
    if (const auto* jump = statement.as<Jump>()) {
      before = retains(jump->values);
      before.splice(before.end(), releases(used, at_label_[jump->label]));
      return united(used, at_label_[jump->label]);
    }
    if (auto* branch = statement.as<If>()) {
      const Arrays then = visit(branch->then, live, edit);
      const Arrays otherwise = visit(branch->otherwise, live, edit);
      live = united(united(then, otherwise), used);
      if (edit) branch->then.splice(branch->then.begin(), releases(live, then));
      if (edit) branch->otherwise.splice(branch->otherwise.begin(), releases(live, otherwise));
      return live;
    }
    if (auto* scope = statement.as<Scope>()) {
      after = releases(defined, live);
      at_label_[scope->label] = without(live, defined);
      return visit(scope->body, {}, edit);
    }
    if (auto* loop = statement.as<Loop>()) {
      if (!loop->counter) live.clear();
      at_label_[loop->label] = {};
      const Arrays throughout = without(united(visit(loop->body, {}, false), live), defined);
      const Arrays at_head = united(throughout, defined);
      at_label_[loop->label] = throughout;
      if (edit) loop->body.splice(loop->body.begin(), releases(at_head, visit(loop->body, {}, true)));
      before = retains(loop->initial);
      before.splice(before.end(), releases(used, throughout));
      if (loop->counter) after = releases(at_head, live);
      return united(throughout, used);
    }
    if (const auto* reshape = statement.as<Reshape>()) after = retains({reshape->result});
    after.splice(after.end(), releases(united(used, defined), live));
    return without(united(std::move(live), used), defined);
  }

  Values borrowed_;
  std::map<Label, Arrays> at_label_;  ///< What stays live through a jump there.
};

}  // namespace

void count_references(Function& function) { Counter(function).visit(function.body, {}, true); }

}  // namespace plait::loops
