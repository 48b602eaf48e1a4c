#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "ir/facts.h"
#include "loops/dependence.h"
#include "loops/tasks/task.h"

namespace plait::loops {

/// The outermost index that is not serial, if there is one.
ir::Value row_of(const ir::Nest& nest);

/// Consecutive statements that can be run for some rows at a time. Their control flow and their numbers are
/// the same for all rows, since those read nothing that the band writes.
class Band {
 public:
  static constexpr int kFewestRuns = 8;

  Band(const ir::Function& function, const ir::Aliases& aliases, Tasks& tasks, ir::Facts facts,
       ir::Value rows);

  /// False, and the band is of no further use, if the statement cannot join it.
  bool add(const ir::Statement& statement);

  /// Whether it goes over its rows more than once.
  [[nodiscard]] bool has_several_passes() const { return all_.passes > 1; }
  [[nodiscard]] const ir::ValueSet& defined() const { return all_.defined; }
  /// Whether each access to an array has just the row for its outermost subscript.
  [[nodiscard]] bool can_shrink(const ir::Allocate& allocate) const;

  /// When running it as a task is correct, and worth while.
  [[nodiscard]] ir::Value condition() const;
  /// Requires: `body` is the band, but for the allocations that do not shrink.
  [[nodiscard]] SharedWork for_some_rows(ir::Block body) const;

 private:
  /// Where some statements touch arrays, in terms of `row_`.
  struct Footprint {
    std::vector<Access> writes;
    std::vector<Access> reads;
    ir::ValueSet defined;
    int passes = 0;         ///< Over the rows. A loop counts as one more.
    bool has_scan = false;  ///< Whether vectors can run only across the rows of some nest.

    void add(const Footprint& other);
    [[nodiscard]] bool all_of(const auto& test) const {
      return std::ranges::all_of(writes, test) && std::ranges::all_of(reads, test);
    }
  };

  bool survey(const ir::Statement& statement, std::set<ir::Label>& labels, Footprint& found);
  [[nodiscard]] bool is_rows(ir::Value extent) const;
  [[nodiscard]] bool cuts_across(const Access& access) const;
  bool stay_in_their_rows(const Access& write, const Access& other);

  [[nodiscard]] ir::Value bytes_in_row() const;
  [[nodiscard]] ir::Value rows_at_once() const;
  [[nodiscard]] ir::Value shrink(ir::Allocate& allocate, const Share& share) const;
  [[nodiscard]] ir::If restricted(ir::Nest nest, const Share& share, ir::Location location) const;

  const ir::Function& function_;
  const ir::Aliases& aliases_;
  Tasks& tasks_;
  ir::Pool& pool_;
  ir::Facts facts_;
  ir::Value row_;
  Footprint all_;
  ir::ValueSet measured_;  ///< The arrays whose strides are asked for.
  std::vector<std::pair<ir::Value, ir::Value>> unless_apart_;
};

}  // namespace plait::loops
