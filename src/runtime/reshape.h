#pragma once

#include <cstdint>

namespace plait::runtime {

/// Finds strides under which `to_rank` extents visit the same elements, in C order, as `from_rank` extents
/// with their strides do. False if there are none, and the array must be copied.
///
/// `numbers` holds the old extents, the old strides and the new extents, and has room after them for the new
/// strides. Requires: both shapes have the same size.
bool reshape(std::int64_t* numbers, std::int64_t from_rank, std::int64_t to_rank,
             std::int64_t element_size) noexcept;

}  // namespace plait::runtime
