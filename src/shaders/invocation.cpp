#include "shaders/invocation.h"

#include <algorithm>
#include <bit>

#include "ir/arithmetic.h"

namespace plait::shaders {

using namespace ir;

Invocation::Invocation(Pool& pool, int group_size, Value groups)
    : group_size(group_size),
      groups(groups),
      group(pool.variable({}, Range{0, kMostInvocations / group_size})),
      local(pool.variable({}, Range{0, group_size - 1})),
      subgroup(pool.variable({}, Range{0, kMostSubgroups - 1})),
      subgroups(pool.variable({}, Range{1, kMostSubgroups})),
      lane(pool.variable({}, Range{0, group_size - 1})) {}

Value Invocation::global() const { return group * group_size + local; }

Value Invocation::add_shared(DType dtype, int elements) {
  return arrays.emplace_back(Array{group.pool().variable({dtype, 1}), elements, true}).variable;
}

int group_size_for(const Target& target) {
  // Without shuffles, each invocation stands for a subgroup.
  return static_cast<int>(
      std::min(target.shuffles ? 256U : kMostSubgroups, std::bit_floor(target.group_size)));
}

}  // namespace plait::shaders
