#include "runtime/stack.h"

#include <pthread.h>

#include <algorithm>

namespace plait::runtime {
namespace {

constexpr std::size_t kReserve = std::size_t{1} << 20;

std::uintptr_t find_limit() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<std::uintptr_t>(lowest) + std::min(kReserve, size / 2);
}

}  // namespace

std::uintptr_t stack_limit() {
  thread_local const std::uintptr_t limit = find_limit();
  return limit;
}

std::size_t stack_left() {
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  return here - std::min(here, stack_limit());
}

}  // namespace plait::runtime
