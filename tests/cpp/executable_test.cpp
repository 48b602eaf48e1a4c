#include "cpu/executable.h"

#include <gtest/gtest.h>

#include "ir/arithmetic.h"
#include "loops/tasks/task.h"
#include "support/error.h"

namespace plait::cpu {
namespace {

TEST(Executable, RunsTheOriginalOfATaskThatFailsToCompile) {
  constexpr ir::ExitId kByTask{0};
  constexpr ir::ExitId kByOriginal{1};
  ir::Function function;
  ir::Pool& pool = *function.pool;
  const loops::SharedWork work{{}, loops::Share(pool), pool.integer(9), pool.integer(9)};
  function.body = {
      loops::Tasks(function).add(work, pool.boolean(true), {{ir::Check{pool.boolean(false), {kByOriginal}}}}),
      {ir::Leave{kByTask}}};
  const auto fail = []() -> std::unique_ptr<Executable> { throw InternalError("a fault"); };
  Executable executable(compile_entry(function, Log()), {}, {{{.slots = 2}, fail}}, Log());

  for (const bool is_first : {true, false}) {
    runtime::Call call;
    EXPECT_EQ(executable.run(nullptr, nullptr, call), static_cast<int>(kByOriginal));
    EXPECT_EQ(executable.take_fault(), is_first ? std::optional<std::string>("a fault") : std::nullopt);
  }
}

}  // namespace
}  // namespace plait::cpu
