// Walking and rebuilding expressions. Each visits a shared subexpression once.
#pragma once

#include <functional>
#include <span>
#include <utility>

#include "ir/value.h"

namespace plait::ir {

/// Rebuilds expressions from the top down, simplifying on the way back up, and remembers its results.
class Rewriter {
 public:
  /// Gives the replacement for a value, or nothing to have its operands rewritten instead.
  using Rule = std::function<Value(Value)>;

  Rewriter() = default;
  /// With `into`, results are built in that pool, and the rule must replace every variable.
  explicit Rewriter(Rule rule, Pool* into = nullptr) : rule_(std::move(rule)), into_(into) {}
  /// `finish` has the last word on each value that the rule left to be rebuilt.
  Rewriter(Rule rule, Rule finish) : rule_(std::move(rule)), finish_(std::move(finish)) {}

  void replace(Value from, Value to) { results_[from] = to; }
  void replace(std::span<const Value> from, std::span<const Value> to);

  Value operator()(Value value);
  Values operator()(std::span<const Value> values);

 private:
  Rule rule_;
  Rule finish_;
  Pool* into_ = nullptr;
  ValueMap<Value> results_;
};

/// `value` with each of the indices replaced, all at once.
Value substitute(Value value, std::span<const Value> indices, std::span<const Value> replacements);
Value substitute(Value value, Value index, Value replacement);

/// Calls `enter` on the roots and, wherever it returns true, on the operands.
void walk(std::span<const Value> roots, const std::function<bool(Value)>& enter);

/// Every `Element` or `Fetch` within the roots.
Values reads_in(std::span<const Value> roots);

/// The summed cost of what must be evaluated at each point of an index space.
int cost_of(std::span<const Value> roots);

}  // namespace plait::ir
