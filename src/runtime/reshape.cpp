#include "runtime/reshape.h"

#include <algorithm>

namespace plait::runtime {

bool reshape(std::int64_t* numbers, std::int64_t from_rank, std::int64_t to_rank,
             std::int64_t element_size) noexcept {
  const std::int64_t* from = numbers;
  const std::int64_t* from_strides = from + from_rank;
  const std::int64_t* to = from_strides + from_rank;
  std::int64_t* to_strides = numbers + 2 * from_rank + to_rank;
  const bool empty = std::count(from, from + from_rank, 0) != 0;

  // From the innermost axis outwards, new axes use up a run of evenly spaced elements, which grows by whole
  // old axes.
  std::int64_t stride = element_size;
  std::int64_t run = 1;
  std::int64_t old = from_rank;
  for (std::int64_t axis = to_rank - 1; axis >= 0; --axis) {
    while (!empty && run % to[axis] != 0) {
      if (from[--old] == 1) continue;
      if (run == 1) stride = from_strides[old];
      if (from_strides[old] != stride * run) return false;
      run *= from[old];
    }
    to_strides[axis] = stride;
    stride *= std::max<std::int64_t>(to[axis], 1);
    if (!empty) run /= to[axis];
  }
  return true;
}

}  // namespace plait::runtime
