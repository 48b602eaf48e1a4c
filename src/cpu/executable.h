#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cpu/images.h"
#include "runtime/call.h"

namespace plait::cpu {

/// A function that can be run. Its entry is loaded at once, each version of a kernel when first launched,
/// and each task when first run.
class Executable {
 public:
  struct KernelFacts {
    std::vector<ir::Location> launched_from;
    bool parallel = false;
  };
  struct Kernel {
    KernelFacts facts;
    std::function<KernelImage(Variant)> compile;
  };

  /// See `loops::Task`.
  struct TaskFacts {
    std::vector<ir::Location> lines;
    int slots = 0;
    std::vector<int> owners;  ///< Which of the slots hold the owners of arrays.
  };
  struct Task {
    TaskFacts facts;
    std::function<std::unique_ptr<Executable>()> compile;
  };

  Executable(const EntryImage& entry, std::vector<Kernel> kernels, std::vector<Task> tasks, Log log);

  /// Returns what `runtime::EntryCode` does. May be called from many threads at once.
  std::int64_t run(const runtime::Slot* in, runtime::Slot* out, runtime::Call& call) {
    call.kernels = sites_.data();
    call.tasks = task_sites_.data();
    return entry_(in, out, &call);
  }

  // See `EntryImage`.
  [[nodiscard]] int result_slots() const { return result_slots_; }
  [[nodiscard]] bool is_brief() const { return brief_; }

  /// A fault of our own that a run has met in compiling, and gone round: by a kernel without vectors, or by
  /// the statements that a task stands for. Each is given once.
  std::optional<std::string> take_fault();

  /// How long runs have spent on compiling kernels and tasks, since this was last asked.
  std::chrono::nanoseconds take_late_compile_time();

  struct CompiledKernel {
    std::size_t number;
    std::vector<ir::Location> launched_from;
    bool vectorized;
    bool parallel;  ///< Whether threads share it when it is large enough.
  };
  /// One for each version that has been compiled so far. A task counts as one, unless it has some of its own.
  [[nodiscard]] std::vector<CompiledKernel> compiled_kernels() const;

 private:
  const runtime::KernelVersion* compile(std::size_t kernel, std::uint64_t speculated);

  const runtime::KernelVersion* add_version(std::size_t kernel, Variant variant);
  bool run_task(std::size_t task, const runtime::Slot* in, runtime::Call& call);
  /// Leaves it null if it cannot be compiled.
  void compile_task(std::size_t task);
  void note_fault(std::string fault);

  Log log_;
  Code code_;
  runtime::EntryCode entry_;
  int result_slots_;
  bool brief_;
  std::vector<Kernel> kernels_;
  std::vector<runtime::KernelSite> sites_;
  std::vector<Task> tasks_;
  std::vector<runtime::TaskSite> task_sites_;

  std::atomic<bool> has_fault_ = false;
  mutable std::mutex mutex_;  ///< Guards the rest.
  std::deque<runtime::KernelVersion> versions_;
  std::vector<CompiledKernel> compiled_;
  std::string fault_;
  std::chrono::nanoseconds late_compile_time_{};
  std::vector<std::unique_ptr<Executable>> compiled_tasks_;  ///< Null until first run.
  /// Whether that is final. A run then takes no lock, which a forked child might find held.
  std::vector<std::atomic<bool>> is_task_settled_;
};

}  // namespace plait::cpu
