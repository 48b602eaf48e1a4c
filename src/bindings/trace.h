// What one call has done, for `plait.explain`.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "bindings/version.h"

namespace plait::bindings {

/// Hears of all compiled code that runs on its thread while it lives. Needs the GIL.
class Trace {
 public:
  Trace() : outer_(std::exchange(current_, this)) {}
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace() { current_ = outer_; }

  /// Null unless a call is being explained.
  static Trace* current() { return current_; }

  void note_compilation() { has_compiled_ = true; }
  void note_run(const Version& version, std::int64_t allocations, const vulkan::Record& device_work);
  void note_library_call(const graph::LibraryCall& call) { library_calls_.insert(&call); }
  /// An array that compiled code has made is handed to Python.
  void note_output(nb::handle array);
  void note_plan(nb::handle plan) { plans_[plan] = nb::none(); }
  void note_break(nb::handle failure) { breaks_[failure] = nb::none(); }

  /// See `_Trace` in plait/_core.pyi.
  [[nodiscard]] nb::dict describe() const;

 private:
  void describe_jobs(const Version& version, nb::list& kernels, nb::list& on_cpu) const;

  static inline thread_local Trace* current_ = nullptr;

  Trace* outer_;
  bool has_compiled_ = false;
  std::int64_t allocations_ = 0;
  std::vector<std::shared_ptr<const Version>> versions_;
  std::set<const shaders::Job*> jobs_run_;
  std::map<const shaders::Job*, shaders::Obstacle> obstacles_;
  vulkan::Transfers transfers_;
  std::set<const graph::LibraryCall*> library_calls_;
  nb::list outputs_;  ///< Weak references.
  // Sets that keep their order.
  nb::dict plans_;
  nb::dict breaks_;
};

/// Calls `function`, and describes what was done.
nb::dict trace_call(nb::handle function, const nb::tuple& arguments, const nb::dict& keywords);

}  // namespace plait::bindings
