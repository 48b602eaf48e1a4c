#include "runtime/threads.h"

#include <gtest/gtest.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <latch>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace plait::runtime {
namespace {

template <class Body>
void for_each_task(std::int64_t tasks, Body body) {
  parallel_for(
      tasks, [](void* context, std::int64_t index) { (*static_cast<Body*>(context))(index); }, &body);
}

bool runs_each_task_once(std::int64_t tasks) {
  std::vector<std::atomic<int>> runs(tasks);
  for_each_task(tasks, [&](std::int64_t index) { ++runs[index]; });
  return std::ranges::all_of(runs, [](int count) { return count == 1; });
}

/// Whether `check` holds in a forked child. One that hangs is ended by its alarm.
template <class Check>
bool holds_in_child(Check check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(check() ? 0 : 1);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

/// Returns only if that many tasks run at the same time.
bool tasks_meet(int tasks) {
  std::latch all_started(tasks);
  for_each_task(tasks, [&](std::int64_t) { all_started.arrive_and_wait(); });
  return all_started.try_wait();
}

TEST(ParallelFor, RunsEachTaskOnce) {
  for (const int threads : {1, 2, 5}) {
    set_thread_count(threads);
    EXPECT_EQ(thread_count(), threads);
    for (const int tasks : {0, 1, 2, 7, 1000}) {
      EXPECT_TRUE(runs_each_task_once(tasks)) << tasks << " tasks on " << threads << " threads";
      rest_workers();
    }
  }
}

TEST(ParallelFor, MayBeNested) {
  set_thread_count(2);
  std::atomic<int> complete = 0;
  for_each_task(8, [&](std::int64_t) {
    complete += runs_each_task_once(50) ? 1 : 0;
    rest_workers();
  });
  EXPECT_EQ(complete, 8);
}

TEST(ParallelFor, ServesManyCallersWhileTheCountChanges) {
  std::atomic<int> complete = 0;
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int round = 0; round < 100; ++round) {
        set_thread_count(1 + (round / 10 % 3));
        complete += runs_each_task_once(100) ? 1 : 0;
        rest_workers();
      }
    });
  }
  callers.clear();
  EXPECT_EQ(complete, 400);
}

TEST(ParallelFor, HasFreshWorkersAfterAFork) {
  set_thread_count(3);
  ASSERT_TRUE(runs_each_task_once(10));
  EXPECT_TRUE(holds_in_child([] {
    rest_workers();
    return tasks_meet(3) && holds_in_child([] { return tasks_meet(3); });
  }));
}

TEST(ParallelFor, SurvivesAForkInTheMiddleOfALoop) {
  set_thread_count(2);
  std::atomic<bool> child_had_workers = false;
  for_each_task(2, [&](std::int64_t index) {
    if (index == 0) child_had_workers = holds_in_child([] { return tasks_meet(2); });
  });
  EXPECT_TRUE(child_had_workers);
}

/// A pool of three that starts threads afresh for each loop.
struct Rival {
  static inline std::atomic<int> loops = 0;

  static int run(int threads, void (*work)(void*), void* first, int record_bytes) {
    std::vector<std::jthread> workers;
    for (std::ptrdiff_t k = 0; k < threads; ++k) {
      workers.emplace_back(work, static_cast<std::byte*>(first) + k * record_bytes);
    }
    return ++loops;
  }
  static constexpr RivalPool kPool{[] { return 3; }, run};
};

TEST(ParallelFor, BorrowsTheWorkersOfARivalThatHasEnough) {
  // In a child, which starts without a rival and has had no stall.
  const auto borrows_for = [](int threads) {
    return holds_in_child([&] {
      set_thread_count(threads);
      make_way_for(Rival::kPool);
      return runs_each_task_once(1000) && Rival::loops == 1;
    });
  };
  EXPECT_TRUE(borrows_for(2));
  EXPECT_TRUE(borrows_for(3));
  EXPECT_FALSE(borrows_for(4));
}

TEST(ThreadCount, RejectsCountsOutOfRange) {
  set_thread_count(2);
  for (const int count : {0, -1, kMostThreads + 1}) {
    EXPECT_THROW(set_thread_count(count), std::invalid_argument);
  }
  EXPECT_EQ(thread_count(), 2);
}

/// The default is settled once in a process, so each of these tests starts a new one.
class DefaultThreadCount : public testing::Test {
 protected:
  void SetUp() override { testing::FLAGS_gtest_death_test_style = "threadsafe"; }

  /// Exits with the count as its status, or with 0 after printing the error.
  static void exit_with_count(const char* variable) {
    setenv("PLAIT_NUM_THREADS", variable, 1);
    if (!runs_each_task_once(10)) std::abort();
    try {
      _exit(thread_count());
    } catch (const std::invalid_argument& error) {
      std::cerr << error.what();
      _exit(0);
    }
  }

  static void stay_on_this_cpu() {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
  }
};

TEST_F(DefaultThreadCount, ComesFromTheEnvironment) {
  EXPECT_EXIT(exit_with_count("3"), testing::ExitedWithCode(3), "");
}

TEST_F(DefaultThreadCount, OtherwiseFollowsTheAffinity) {
  EXPECT_EXIT((stay_on_this_cpu(), exit_with_count("")), testing::ExitedWithCode(1), "");
}

TEST_F(DefaultThreadCount, NamesABadValue) {
  for (const std::string value : {"many", "2x", "0", "-3", "99999999999"}) {
    EXPECT_EXIT(exit_with_count(value.c_str()), testing::ExitedWithCode(0),
                "PLAIT_NUM_THREADS must be a whole number from 1 to 1024, not '" + value + "'");
  }
}

}  // namespace
}  // namespace plait::runtime
