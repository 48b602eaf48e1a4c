#pragma once

#include <cstddef>

namespace plait::library {

/// Of a list or an array. Each costs about a millisecond to compile, and far less to interpret.
inline constexpr std::size_t kMaxWrittenItems = 1024;

}  // namespace plait::library
