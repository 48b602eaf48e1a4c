#pragma once

#include <utility>

namespace plait {

/// Puts a variable's present value back when the C++ scope ends, however it ends.
template <class T>
class Restore {
 public:
  explicit Restore(T& variable) : variable_(variable), saved_(variable) {}
  Restore(T& variable, T meanwhile)
      : variable_(variable), saved_(std::exchange(variable, std::move(meanwhile))) {}
  Restore(const Restore&) = delete;
  Restore& operator=(const Restore&) = delete;
  ~Restore() { variable_ = std::move(saved_); }

 private:
  T& variable_;
  T saved_;
};

}  // namespace plait
