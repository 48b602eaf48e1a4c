// Python's signal handlers, run in the course of a compiled call.
#pragma once

#include <vector>

#include "bindings/codes.h"
#include "bindings/gil.h"
#include "runtime/interrupts.h"

namespace plait::bindings {

class Signals final : public runtime::Interrupts {
 public:
  Signals(Gil& gil, const PythonCodes& codes) : gil_(gil), codes_(codes) {}

  // These two require the GIL, and that a handler has thrown.

  [[nodiscard]] nanobind::object exception() const;
  /// For a call that has come to its own end. The interpreter raises the exception at its first opportunity,
  /// as if the signal had come only then.
  void raise_later() const;

 private:
  void run_handlers() override;
  [[nodiscard]] bool is_own_code(int code) const override;

  Gil& gil_;
  const PythonCodes& codes_;
  std::vector<bool> own_codes_;  ///< Filled when a handler throws, since it takes the GIL.
};

}  // namespace plait::bindings
