// What calls have done, for `plait.explain` and `plait run`.
#pragma once

#include <array>
#include <chrono>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "bindings/version.h"

namespace plait::bindings {

enum class Activity : std::uint8_t { Compiling, Running, Interpreting };

/// Hears of all compiled code that runs within its scopes. Needs the GIL.
class Trace {
 public:
  class Scope;
  class Timed;

  /// To explain a call, what is known not to compile is looked at again. That would spoil a profile's times.
  enum class Purpose : std::uint8_t { Explaining, Profiling };

  explicit Trace(Purpose purpose) : purpose_(purpose) {}
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  /// That of this thread's innermost scope, or null.
  static Trace* current();
  static bool is_explaining() { return current() != nullptr && current()->purpose_ == Purpose::Explaining; }

  void note_call() { ++calls_; }
  /// It has been made, or has run.
  void note_version(const Version& version);
  void note_run(const Version& version, std::int64_t allocations, const vulkan::Record& device_work);
  void note_library_call(const graph::LibraryCall& call) { library_calls_.insert(&call); }
  void note_overflow(const Version& version, const graph::Exit& exit);
  /// An array that compiled code has made is handed to Python.
  static void note_output(nb::handle array);
  void note_plan(nb::handle plan) { plans_[plan] = nb::none(); }
  void note_break(nb::handle failure) { breaks_[failure] = nb::none(); }

  /// See `_Trace` in plait/_core.pyi.
  [[nodiscard]] nb::dict describe() const;

 private:
  using Clock = std::chrono::steady_clock;

  void describe_jobs(const Version& version, nb::list& kernels, nb::list& on_cpu) const;
  [[nodiscard]] nb::tuple describe_times() const;

  Purpose purpose_;
  Clock::time_point start_ = Clock::now();
  bool has_compiled_ = false;
  std::int64_t calls_ = 0;
  std::int64_t temporaries_ = 0;
  std::array<Clock::duration, 3> times_{};  ///< Of each activity.
  Clock::duration late_compiling_{};        ///< The part of `Running` that went on compiling kernels.
  std::vector<std::shared_ptr<const Version>> versions_;
  std::set<const shaders::Job*> jobs_run_;
  std::map<const shaders::Job*, shaders::Obstacle> obstacles_;
  vulkan::Transfers transfers_;
  std::set<const graph::LibraryCall*> library_calls_;
  // Sets that keep their order.
  nb::dict plans_;
  nb::dict breaks_;
  nb::dict overflows_;
};

/// While it lives, its thread's work and time go to one trace, and not to that of the scope around it.
class Trace::Scope {
 public:
  explicit Scope(Trace& trace);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  friend Trace;
  friend Timed;

  /// The count spares an ordinary call the look-up of a thread's variable.
  static Scope* current() { return open_ != 0 ? innermost_ : nullptr; }
  /// Gives the activity that has ended.
  Activity switch_to(Activity activity);
  void forget_freed_outputs();

  static inline int open_ = 0;
  static inline thread_local Scope* innermost_ = nullptr;

  Trace& trace_;
  Scope* outer_;
  Activity activity_ = Activity::Running;
  Clock::time_point start_ = Clock::now();
  Clock::time_point since_ = start_;  ///< When the activity began, as if no inner scope had taken any time.
  std::vector<nb::object> outputs_;   ///< Weak references.
};

/// While it lives, its thread's time goes to an activity. Outside a scope it does nothing.
class Trace::Timed {
 public:
  explicit Timed(Activity activity)
      : scope_(Scope::current()), before_(scope_ != nullptr ? scope_->switch_to(activity) : activity) {}
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() {
    if (scope_ != nullptr) scope_->switch_to(before_);
  }

 private:
  Scope* scope_;
  Activity before_;
};

inline Trace* Trace::current() { return Scope::current() != nullptr ? &Scope::current()->trace_ : nullptr; }

/// Calls `function`, and describes what was done.
nb::dict trace_call(nb::handle function, const nb::tuple& arguments, const nb::dict& keywords);

}  // namespace plait::bindings
