#pragma once

#include <vector>

#include "ir/aliases.h"
#include "ir/statement.h"

namespace plait::graph {

/// The statements of a function in program order, for asking whether a computation can be put off.
class Timeline {
 public:
  explicit Timeline(ir::Function& function);

  [[nodiscard]] int size() const { return static_cast<int>(entries_.size()); }
  [[nodiscard]] ir::Statement& operator[](int position) const { return *entries_[position].statement; }

  /// Whether the statement at `later` is within a loop that the one at `earlier` is not.
  [[nodiscard]] bool repeats(int earlier, int later) const { return outermost_loop(earlier, later) >= 0; }
  /// Whether any of the arrays may be written after the statement at `earlier` and before that at `later`
  /// begins.
  [[nodiscard]] bool may_change(const ir::Values& arrays, int earlier, int later) const;

 private:
  struct Entry {
    ir::Statement* statement;
    int loop;  ///< The position of the nearest loop around it, or -1.
    int end;   ///< The position after everything within it.
  };
  struct Write {
    int position;
    ir::Value array;  ///< Absent if it may be any.
  };

  void add(ir::Block& block, int loop);
  [[nodiscard]] int outermost_loop(int earlier, int later) const;

  ir::Aliases aliases_;
  std::vector<Entry> entries_;
  std::vector<Write> writes_;
};

}  // namespace plait::graph
