// Parts of a function that threads share, whatever statements they hold.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/writer.h"

namespace plait::loops {

/// Some trips of a loop, or some rows of several nests, as a function in the loops form.
struct Task {
  static constexpr ir::ExitId kCompleted{0};
  static constexpr ir::ExitId kFailed{1};

  /// Takes the two numbers of its `Share`, and then what it uses from outside.
  ir::Function body;
  std::vector<ir::Location> lines;
};

/// The task that a statement runs, if it is not a call of the host. See `runtime::spread` for how.
std::optional<int> task_named_by(const ir::CallOut& call);

/// What one run of a task is to do.
struct Share {
  explicit Share(ir::Pool& pool);

  ir::Value first;
  ir::Value count;
};

/// Statements that do one share of some work.
struct SharedWork {
  ir::Block body;
  Share share;
  ir::Value total;    ///< What the counts of all shares come to.
  ir::Value largest;  ///< The most that one run should take on.
};

/// Whether a statement's own effects stay within the arrays that it names, so that a task may hold it.
bool is_self_contained(const ir::Statement& statement);

/// The tasks of one function. Those that differ only in their operands are one.
class Tasks {
 public:
  explicit Tasks(ir::Function& function) : function_(function) {}

  /// A statement that does `work` as a task if `condition` holds. Otherwise, or if any run of the task takes
  /// an exit, it runs `original`.
  ir::Statement add(SharedWork work, ir::Value condition, ir::Block original);

  /// The axis along which the elements of an array are adjacent, if that is known.
  std::optional<int> dense_axis(ir::Value array);

  std::vector<Task> release() { return std::move(tasks_); }

 private:
  Task extract(SharedWork work, ir::Values& arguments);

  ir::Function& function_;
  std::vector<Task> tasks_;
  std::map<std::string, int> numbers_;
  std::optional<ir::ValueMap<int>> dense_axes_;
};

}  // namespace plait::loops
