#include "cpu/executable.h"

#include <stdexcept>
#include <utility>

#include "loops/tasks/task.h"
#include "runtime/compiling.h"
#include "runtime/spread.h"

namespace plait::cpu {

namespace {

/// Adds its lifetime to a total.
class Stopwatch {
 public:
  explicit Stopwatch(std::chrono::nanoseconds& total) : total_(total) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { total_ += std::chrono::steady_clock::now() - start_; }

 private:
  std::chrono::nanoseconds& total_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

Executable::Executable(const EntryImage& entry, std::vector<Kernel> kernels, std::vector<Task> tasks, Log log)
    : log_(std::move(log)),
      entry_(reinterpret_cast<runtime::EntryCode>(code_.load(entry.object, log_).front())),
      result_slots_(entry.result_slots),
      brief_(entry.is_brief),
      kernels_(std::move(kernels)),
      sites_(kernels_.size()),
      tasks_(std::move(tasks)),
      compiled_tasks_(tasks_.size()),
      is_task_settled_(tasks_.size()) {
  for (std::size_t task = 0; task < tasks_.size(); ++task) {
    const auto run = [this, task](const runtime::Slot* in, runtime::Call& call) {
      return run_task(task, in, call);
    };
    task_sites_.push_back({tasks_[task].facts.slots, run});
  }
  for (std::size_t kernel = 0; kernel < sites_.size(); ++kernel) {
    sites_[kernel].compile = [this, kernel](std::uint64_t speculated) {
      const runtime::KernelVersion* version = nullptr;
      runtime::run_compiler([&] { version = compile(kernel, speculated); });
      return version;
    };
  }
}

const runtime::KernelVersion* Executable::compile(std::size_t kernel, std::uint64_t speculated) {
  const std::scoped_lock lock(mutex_);
  if (const runtime::KernelVersion* ready = sites_[kernel].find(speculated)) return ready;
  const Stopwatch timed(late_compile_time_);
  try {
    return add_version(kernel, {speculated, /*may_vectorize=*/true});
  } catch (const std::logic_error& fault) {
    note_fault(fault.what());
    return add_version(kernel, {speculated, /*may_vectorize=*/false});
  }
}

const runtime::KernelVersion* Executable::add_version(std::size_t kernel, Variant variant) {
  runtime::KernelSite& site = sites_[kernel];
  const KernelImage image = kernels_[kernel].compile(variant);
  const std::vector<void*> addresses = code_.load(image.object, log_);
  const auto code = [&](std::size_t unit) {
    return unit < addresses.size() ? reinterpret_cast<runtime::KernelCode>(addresses[unit]) : nullptr;
  };

  const auto& [launched_from, parallel] = kernels_[kernel].facts;
  compiled_.push_back({kernel, launched_from, image.vectorized, parallel});
  versions_.push_back(
      {variant.speculated, code(0), code(1), image.state_slots, image.grain, site.newest.load()});
  site.newest.store(&versions_.back(), std::memory_order_release);
  return &versions_.back();
}

bool Executable::run_task(std::size_t task, const runtime::Slot* in, runtime::Call& call) {
  if (!is_task_settled_[task]) runtime::run_compiler([&] { compile_task(task); });
  Executable* compiled = compiled_tasks_[task].get();
  if (compiled == nullptr) return false;
  const TaskFacts& facts = tasks_[task].facts;
  const runtime::Borrowed arguments({in, static_cast<std::size_t>(facts.slots)}, facts.owners);
  const std::int64_t status = compiled->run(arguments.slots(), nullptr, call);
  if (auto fault = compiled->take_fault()) {
    const std::scoped_lock lock(mutex_);
    note_fault(std::move(*fault));
  }
  if (status == runtime::kOutOfMemory) throw std::bad_alloc();
  return status == static_cast<int>(loops::Task::kCompleted);
}

void Executable::compile_task(std::size_t task) {
  const std::scoped_lock lock(mutex_);
  try {
    if (const auto compile = std::exchange(tasks_[task].compile, nullptr)) {
      const Stopwatch timed(late_compile_time_);
      compiled_tasks_[task] = compile();
    }
  } catch (const std::logic_error& fault) {
    note_fault(fault.what());
  }
  is_task_settled_[task] = true;
}

void Executable::note_fault(std::string fault) {
  fault_ = std::move(fault);
  has_fault_ = true;
}

std::optional<std::string> Executable::take_fault() {
  if (!has_fault_.load(std::memory_order_relaxed) || !has_fault_.exchange(false)) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  return fault_;
}

std::chrono::nanoseconds Executable::take_late_compile_time() {
  const std::scoped_lock lock(mutex_);
  std::chrono::nanoseconds time = std::exchange(late_compile_time_, {});
  for (const auto& task : compiled_tasks_) {
    if (task != nullptr) time += task->take_late_compile_time();
  }
  return time;
}

std::vector<Executable::CompiledKernel> Executable::compiled_kernels() const {
  const std::scoped_lock lock(mutex_);
  std::vector<CompiledKernel> all = compiled_;
  std::size_t first = kernels_.size();
  for (std::size_t task = 0; task < tasks_.size(); ++task) {
    if (compiled_tasks_[task] == nullptr) continue;
    std::vector<CompiledKernel> within = compiled_tasks_[task]->compiled_kernels();
    if (within.empty()) within.push_back({0, tasks_[task].facts.lines, false});
    for (const CompiledKernel& kernel : within) {
      all.push_back({first + kernel.number, kernel.launched_from, kernel.vectorized, /*parallel=*/true});
    }
    first += compiled_tasks_[task]->kernels_.size() + 1;
  }
  return all;
}

}  // namespace plait::cpu
