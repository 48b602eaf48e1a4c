// The GIL, for threads that may still be at work when the interpreter exits.
#pragma once

#include <Python.h>
#include <cxxabi.h>
#include <unistd.h>

#include <utility>

namespace plait::bindings {

/// Does something in the course of which this thread may ask for the GIL.
///
/// Up to 3.13, CPython ends a daemon thread that asks during exit by unwinding its stack. That would run our
/// destructors without the GIL, and aborts in code that may not throw. So the thread sleeps for good instead,
/// as it does in later versions.
template <class Action>
decltype(auto) surviving_exit(const Action& action) {
  try {
    return action();
  } catch (const abi::__forced_unwind&) {
    for (;;) pause();
  }
}

/// `PyObject_Vectorcall`, for code that may run for long. At exit no destructor is then run without the GIL.
inline PyObject* call_python(PyObject* function, PyObject* const* arguments = nullptr,
                             std::size_t positional = 0, PyObject* keywords = nullptr) {
  return surviving_exit([&] { return PyObject_Vectorcall(function, arguments, positional, keywords); });
}

/// The GIL, which the thread holds when it makes this, and holds again when this is gone.
class Gil {
 public:
  Gil() = default;
  Gil(const Gil&) = delete;
  Gil& operator=(const Gil&) = delete;
  ~Gil() { take(); }

  // These two do nothing if it is so already.
  void release() {
    if (released_by_ == nullptr) released_by_ = PyEval_SaveThread();
  }
  void take() {
    if (released_by_ == nullptr) return;
    surviving_exit([&] { PyEval_RestoreThread(std::exchange(released_by_, nullptr)); });
  }

  /// Does something with the GIL, and then leaves that as it was.
  template <class Action>
  void holding(const Action& action) {
    struct Afterwards {
      Gil* to_release;
      ~Afterwards() {
        if (to_release != nullptr) to_release->release();
      }
    };
    const Afterwards afterwards{released_by_ != nullptr ? this : nullptr};
    take();
    surviving_exit(action);
  }

 private:
  PyThreadState* released_by_ = nullptr;
};

}  // namespace plait::bindings
