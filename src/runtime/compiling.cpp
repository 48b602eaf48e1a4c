#include "runtime/compiling.h"

#include <pthread.h>

#include <condition_variable>
#include <exception>
#include <mutex>
#include <new>

#include "runtime/stack.h"
#include "support/restore.h"

namespace plait::runtime {
namespace {

constexpr std::size_t kAmpleStack = std::size_t{4} << 20;
constexpr std::size_t kOwnStack = std::size_t{16} << 20;

/// Lets any number of threads in until it is closed. A shared mutex might starve whoever closes it.
class Gate {
 public:
  void lock() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closings_ == 0; });
    ++inside_;
  }
  void unlock() {
    const std::scoped_lock lock(mutex_);
    if (--inside_ == 0) changed_.notify_all();
  }

  void close() {
    std::unique_lock lock(mutex_);
    ++closings_;
    changed_.wait(lock, [&] { return inside_ == 0; });
  }
  void open() {
    const std::scoped_lock lock(mutex_);
    if (--closings_ == 0) changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int inside_ = 0;
  int closings_ = 0;
};

/// Never destroyed, since threads may wait at it for good. A child makes its own.
Gate* gate = new Gate;
thread_local bool has_pass = false;

[[maybe_unused]] const int kForkHandlers =
    pthread_atfork([] { gate->close(); }, [] { gate->open(); }, [] { new (gate) Gate; });

struct Errand {
  const std::function<void()>& work;
  bool has_pass;
  std::exception_ptr thrown;

  static void* run(void* self) {
    auto& errand = *static_cast<Errand*>(self);
    runtime::has_pass = errand.has_pass;
    try {
      errand.work();
    } catch (...) {
      errand.thrown = std::current_exception();
    }
    return nullptr;
  }
};

}  // namespace

bool has_ample_stack() { return stack_left() >= kAmpleStack; }

void with_ample_stack(const std::function<void()>& work) {
  if (has_ample_stack()) return work();
  Errand errand{work, has_pass};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kOwnStack);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, Errand::run, &errand);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::bad_alloc();
  pthread_join(thread, nullptr);
  if (errand.thrown) std::rethrow_exception(errand.thrown);
}

void run_compiler(const std::function<void()>& work) {
  if (has_pass) return with_ample_stack(work);
  const std::scoped_lock inside(*gate);
  const Restore pass(has_pass, true);
  with_ample_stack(work);
}

void retire_compiler() {
  gate->close();
  has_pass = true;
}

}  // namespace plait::runtime
