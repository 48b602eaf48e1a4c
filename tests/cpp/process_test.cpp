// What the runtime does about the process that it is in: quotas, signals, stacks and forks.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <latch>
#include <map>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "runtime/compiling.h"
#include "runtime/cpus.h"
#include "runtime/launch.h"
#include "runtime/spread.h"
#include "runtime/threads.h"

namespace plait::runtime {
namespace {

std::optional<int> quota_given(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = testing::TempDir() + "plait-quota-" + std::to_string(getpid());
  for (const auto& [name, text] : files) {
    create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << "\n";
  }
  const std::optional<int> quota = cpu_quota(root);
  remove_all(root);
  return quota;
}

TEST(CpuQuota, IsTheTightestOnTheWayUp) {
  EXPECT_EQ(quota_given({{"proc/self/cgroup", "0::/a/b/c"},
                         {"sys/fs/cgroup/a/cpu.max", "800000 100000"},
                         {"sys/fs/cgroup/a/b/cpu.max", "250000 100000"},
                         {"sys/fs/cgroup/a/b/c/cpu.max", "max 100000"}}),
            3);
}

TEST(CpuQuota, IsFoundInAContainerOfTheFirstVersion) {
  EXPECT_EQ(quota_given({{"proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f"},
                         {"sys/fs/cgroup/cpu/other/cpu.max", "1 100000"},
                         {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000"},
                         {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}),
            2);
}

TEST(CpuQuota, MayBeAbsentOrUnreadable) {
  EXPECT_EQ(quota_given({}), std::nullopt);
  EXPECT_EQ(quota_given({{"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/cpu.max", "7 0"}}), std::nullopt);
  EXPECT_EQ(quota_given({{"proc/self/cgroup", "1:cpu:/"},
                         {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"},
                         {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}),
            std::nullopt);
}

/// Its handlers throw at their third run.
struct Impatient final : Interrupts {
  void run_handlers() override {
    EXPECT_EQ(gettid(), getpid());
    if (++runs == 3) throw std::runtime_error("enough");
  }
  [[nodiscard]] bool is_own_code(int /*code*/) const override { return true; }

  int runs = 0;
};

void spin_until_stopped(const Watch& watch) {
  while (watch.may_go_on()) {
  }
}

TEST(Interrupts, ReachATaskOnWhicheverThread) {
  for (const std::int64_t endless : {0, 5, 11}) {
    set_thread_count(3);
    Impatient interrupts;
    const TaskSite site{2, [&](const Slot* in, Call& call) {
                          if (in[0].integer == endless && in[1].integer > 0)
                            spin_until_stopped(call.counters.watch);
                          return true;
                        }};
    Call call{.counters = {.watch = interrupts.watch()}, .tasks = &site};
    const std::array<Slot, 2> trips{{{12}, {12}}};
    Slot completed{};
    EXPECT_FALSE(spread(&call, 0, trips.data(), &completed));
    EXPECT_EQ(interrupts.runs, 3);
  }
}

TEST(Interrupts, ReachAKernelThroughItsPollingVersion) {
  set_thread_count(2);
  Impatient interrupts;
  const KernelCode endless = [](const Slot*, Slot*, std::int64_t, std::int64_t, const Watch* watch) {
    spin_until_stopped(*watch);
  };
  const KernelVersion version{.speculated = kPollingVersion, .body = endless, .grain = 1};
  KernelSite site{.newest = &version};
  Call call{.counters = {.watch = interrupts.watch()}, .kernels = &site};
  EXPECT_FALSE(launch(&call, 0, 0, nullptr, nullptr, 100, std::int64_t{1} << 50));
  EXPECT_TRUE(interrupts.thrown());
}

TEST(Interrupts, AreHeardByTheMainThreadAlone) {
  std::jthread([] { EXPECT_EQ(Impatient().watch().interrupts, nullptr); });
}

TEST(Compiler, GetsAStackWhenLittleIsLeft) {
  const auto descend = [](const auto& self) -> void {
    [[maybe_unused]] volatile char room[1 << 16]{};
    if (has_ample_stack()) {
      self(self);
    } else {
      EXPECT_THROW(run_compiler([] { run_compiler([] { throw std::range_error(""); }); }), std::range_error);
      run_compiler([] { EXPECT_TRUE(has_ample_stack()); });
    }
    room[0] = 1;
  };
  std::jthread([&] { descend(descend); });
}

TEST(Compiler, HoldsNoLockInAChild) {
  std::mutex mutex;
  std::latch is_compiling(1);
  const std::jthread compiler([&] {
    run_compiler([&] {
      const std::scoped_lock lock(mutex);
      is_compiling.count_down();
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    });
  });
  is_compiling.wait();
  const pid_t child = fork();
  if (child == 0) run_compiler([&] { _exit(mutex.try_lock() ? 0 : 1); });
  int status = 1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace plait::runtime
