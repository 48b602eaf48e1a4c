#include "loops/tasks/task.h"

#include <algorithm>

#include "ir/print.h"
#include "ir/traverse.h"
#include "loops/survey.h"
#include "support/text.h"

namespace plait::loops {
namespace {

using namespace ir;

/// The routines of `CallOut` from here down are tasks.
constexpr int kFirstTask = -16;

template <class... Nodes>
bool is_any_of(const Statement& statement) {
  return (std::holds_alternative<Nodes>(statement.node) || ...);
}

/// Equal for two tasks exactly when they do the same with their parameters.
std::string describe(const Function& task) {
  Values variables = task.parameters;
  for_each_statement(task.body, [&](const Statement& statement) {
    variables = concatenate(std::move(variables), results_of(statement));
  });
  const auto known_of = [&](Value variable) {
    const auto dense = task.dense_axes.find(variable);
    return cat(static_cast<std::int64_t>(variable->range.low), " ",
               static_cast<std::int64_t>(variable->range.high), " ",
               dense != task.dense_axes.end() ? dense->second : -1);
  };
  return cat(print(task), join(variables, ", ", known_of));
}

}  // namespace

std::optional<int> task_named_by(const CallOut& call) {
  return call.routine <= kFirstTask ? std::optional(kFirstTask - call.routine) : std::nullopt;
}

Share::Share(Pool& pool)
    : first(pool.variable({}, Range{0, kMaxExtent})), count(pool.variable({}, Range{0, kMaxExtent})) {}

bool is_self_contained(const Statement& statement) {
  return is_any_of<If, Scope, Loop, Jump, Check, Leave, Evaluate, Allocate, Nest, NewIdentity>(statement);
}

Statement Tasks::add(SharedWork work, Value condition, Block original) {
  CallOut run{.results = {function_.pool->variable({DType::Bool})}, .arguments = {work.largest, work.total}};
  Task task = extract(std::move(work), run.arguments);
  const auto [known, is_new] = numbers_.try_emplace(describe(task.body), static_cast<int>(tasks_.size()));
  run.routine = kFirstTask - known->second;
  if (is_new) {
    tasks_.push_back(std::move(task));
  } else {
    std::ranges::copy(task.lines, std::back_inserter(tasks_[known->second].lines));
  }

  Writer writer(function_);
  writer.location = original.front().location;
  Scope scope{function_.new_label()};
  scope.body = writer.capture([&] {
    const auto done = [&] { writer.add(Jump{scope.label}); };
    writer.when(condition, [&] { writer.when(writer.add(run).results.front(), done); });
    writer.add_all(std::move(original));
    done();
  });
  return {std::move(scope), writer.location};
}

std::optional<int> Tasks::dense_axis(Value array) {
  if (!dense_axes_) {
    dense_axes_ = function_.dense_axes;
    for_each_statement(function_.body, [&](const Statement& statement) {
      if (const auto* allocate = statement.as<Allocate>(); allocate != nullptr && !allocate->order.empty()) {
        (*dense_axes_)[allocate->result] = allocate->order.back();
      }
    });
  }
  const auto found = dense_axes_->find(array);
  return found != dense_axes_->end() ? std::optional(found->second) : std::nullopt;
}

/// Adds to `arguments` what the task takes from outside.
Task Tasks::extract(SharedWork work, Values& arguments) {
  Task task;
  Function& into = task.body;
  into.fast_math = function_.fast_math;
  into.parameters_overlap = true;
  Pool& pool = *into.pool;

  ValueSet inner;
  for (const Statement& statement : work.body) inner.merge(defined_within(statement));
  Rewriter copy(
      [&](Value value) -> Value {
        if (value.is(Op::Index)) return pool.index(copy(value[0]));
        if (value.is(Op::Counter) && inner.contains(value)) return pool.counter(copy(value[0]));
        if (!value.is(Op::Variable) && !value.is(Op::Counter)) return {};
        const Value twin = pool.variable(value->type, value->range);
        if (inner.contains(value)) return twin;
        if (const auto axis = dense_axis(value)) into.dense_axes[twin] = *axis;
        arguments.push_back(value);
        return into.parameters.emplace_back(twin);
      },
      &pool);
  const Share share(pool);
  into.parameters = {share.first, share.count};
  copy.replace(Values{work.share.first, work.share.count}, into.parameters);

  std::map<Label, Label> labels;
  for_each_statement(work.body, [&](Statement& statement) {
    if (auto* scope = statement.as<Scope>()) scope->label = labels[scope->label] = into.new_label();
    if (auto* loop = statement.as<Loop>()) loop->label = labels[loop->label] = into.new_label();
    if (auto* jump = statement.as<Jump>()) jump->label = labels.at(jump->label);
    auto* check = statement.as<Check>();
    if (Leave* exit = check != nullptr ? &check->failure : statement.as<Leave>()) *exit = {Task::kFailed};
    rewrite_uses(statement, copy);
    rewrite_results(statement, copy);
    if (is_any_of<Nest, Loop>(statement)) task.lines.push_back(statement.location);
  });
  into.body = std::move(work.body);
  into.body.push_back({Leave{Task::kCompleted}});
  return task;
}

}  // namespace plait::loops
