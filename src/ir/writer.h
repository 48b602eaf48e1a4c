#pragma once

#include <functional>
#include <utility>

#include "ir/statement.h"

namespace plait::ir {

/// Appends statements to a function, and builds the usual shapes of control flow.
class Writer {
 public:
  explicit Writer(Function& function) : function_(function), block_(&function.body) {}

  [[nodiscard]] Function& function() const { return function_; }
  [[nodiscard]] Pool& pool() const { return *function_.pool; }
  [[nodiscard]] Value integer(Wide number) const { return pool().integer(number); }

  /// The reference stays valid for as long as the statement exists.
  template <class Node>
  Node& add(Node node) {
    return std::get<Node>(block_->emplace_back(Statement{std::move(node), location}).node);
  }
  void add_all(Block block) { block_->splice(block_->end(), block); }

  /// What `write` adds, as a block of its own.
  Block capture(const std::function<void()>& write);

  void when(Value condition, const std::function<void()>& then, const std::function<void()>& otherwise = {});
  /// The values of `then` if the condition holds, and else those of `otherwise`.
  Values either(Value condition, const std::function<Values()>& then,
                const std::function<Values()>& otherwise);
  /// Runs `step(counter, state)` `trips` times, and gives the final state.
  Values repeat(Value trips, const Values& initial, const std::function<Values(Value, const Values&)>& step);
  /// Runs `step(state)` while `proceed(state)` holds, and gives the final state.
  Values repeat_while(const Values& initial, const std::function<Value(const Values&)>& proceed,
                      const std::function<Values(const Values&)>& step);

  /// New variables of the same types as `models`.
  [[nodiscard]] Values variables_like(const Values& models) const;

  /// Given to each statement that is added.
  Location location;

 private:
  Function& function_;
  Block* block_;
};

/// Replaces each statement for which `lower` returns true by what it wrote. Inner blocks come first.
void lower_statements(Function& function, const std::function<bool(Statement&, Writer&)>& lower);

}  // namespace plait::ir
