#include <algorithm>
#include <map>

#include "ir/traverse.h"
#include "onnx/passes/passes.h"

namespace plait::onnx {
namespace {

using namespace ir;

class Inliner {
 public:
  explicit Inliner(Function& function) : function_(function) {}

  void run() {
    function_.body.remove_if([&](Statement& statement) {
      auto* procedure = statement.as<Procedure>();
      if (procedure != nullptr) procedures_.emplace(procedure->label, std::move(*procedure));
      return procedure != nullptr;
    });
    inline_within(function_.body);
  }

 private:
  void inline_within(Block& block) {
    for (Statement& statement : block) {
      const auto* invoke = statement.as<Invoke>();
      if (invoke != nullptr) {
        if (std::ranges::count(open_, invoke->procedure) != 0) {
          throw Unsupported{"this call is recursive, and ONNX has no recursion", statement.location};
        }
        open_.push_back(invoke->procedure);
        statement.node = copy_for(*invoke);
      }
      for (Block* inner : blocks_of(statement)) inline_within(*inner);
      if (invoke != nullptr) open_.pop_back();
    }
  }

  /// The procedure's body, with variables and labels of its own.
  Scope copy_for(const Invoke& invoke) {
    const Procedure& procedure = procedures_.at(invoke.procedure);
    Scope scope{function_.new_label(), invoke.results, procedure.body};
    std::map<Label, Label> labels{{procedure.label, scope.label}};
    const auto renew = [&](Label& label) {
      label = labels.emplace(label, function_.new_label()).first->second;
    };
    Pool& pool = *function_.pool;
    Rewriter rename;
    rename.replace(procedure.parameters, invoke.arguments);
    for_each_statement(scope.body, [&](Statement& statement) {
      if (auto* inner = statement.as<Scope>()) renew(inner->label);
      if (auto* jump = statement.as<Jump>()) jump->label = labels.at(jump->label);
      if (auto* loop = statement.as<Loop>()) {
        renew(loop->label);
        if (loop->counter) rename.replace(loop->counter, pool.counter(rename(loop->counter[0])));
      }
      for (const Value result : results_of(statement)) {
        rename.replace(result, pool.variable(result->type, result->range));
      }
      rewrite_uses(statement, rename);
      rewrite_results(statement, rename);
    });
    return scope;
  }

  Function& function_;
  std::map<Label, Procedure> procedures_;
  std::vector<Label> open_;
};

}  // namespace

void inline_procedures(Plan& plan) { Inliner(plan.function()).run(); }

}  // namespace plait::onnx
