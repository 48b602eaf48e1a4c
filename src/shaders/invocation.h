// A shader in the IR: what one invocation does, written in the pool of the host's function.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "ir/writer.h"
#include "shaders/target.h"

namespace plait::shaders {

/// Thrown for work that this device cannot do at all. The reason is in the user's terms.
struct Declined {
  std::string reason;
};

// What a shader asks of its device, as a `CallOut`.

/// Waits for the workgroup, and sees what it has written to shared arrays.
inline constexpr int kBarrier = 0;
/// Takes a uint32 and a distance, and gives that of the invocation so much further on in the subgroup.
inline constexpr int kShuffleDown = 1;
/// Takes an array, an offset and a number, and atomically raises the uint32 there to that.
inline constexpr int kRaiseTo = 2;

/// A shader numbers its invocations in 31 bits.
inline constexpr std::int64_t kMostInvocations = (std::int64_t{1} << 31) - 1;
/// A workgroup has no more subgroups than this.
inline constexpr int kMostSubgroups = 64;

/// Any value that depends on no variable of the invocation's own is computed by the host, and passed in.
struct Invocation {
  /// `groups` is the host's.
  Invocation(ir::Pool& pool, int group_size, ir::Value groups);

  /// Its number among all of the dispatch.
  [[nodiscard]] ir::Value global() const;
  /// An array that the workgroup shares.
  ir::Value add_shared(ir::DType dtype, int elements);

  int group_size;
  ir::Value groups;
  ir::Value group, local;
  ir::Value subgroup, subgroups, lane;

  struct Array {
    ir::Value variable;
    int elements;
    bool is_shared;  ///< Otherwise each invocation has its own.
  };
  std::vector<Array> arrays;
  /// Scalar machine form. A `Leave` gives up.
  ir::Block body;
  /// The host's float64 bound on the trips of its loops, which is within the target's. Without one, they are
  /// counted.
  ir::Value trips;
};

/// The size of workgroups that suits a target.
int group_size_for(const Target& target);

}  // namespace plait::shaders
