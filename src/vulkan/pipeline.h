// Shaders as the driver has compiled them.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "vulkan/api.h"
#include "vulkan/connection.h"

namespace plait::vulkan {

class Pipeline {
 public:
  Pipeline(Connection& connection, std::span<const std::uint32_t> module, std::uint32_t bindings,
           std::uint32_t push_constant_bytes);

  std::uint32_t bindings;
  std::uint32_t push_constant_bytes;
  OwnedSetLayout set_layout;
  OwnedPipelineLayout layout;
  OwnedPipeline handle;
};

/// May be used from many threads at once. One that compiles holds up only those that want the same module.
class Pipelines {
 public:
  explicit Pipelines(Connection& connection) : connection_(connection) {}

  const Pipeline& get(std::span<const std::uint32_t> module, std::uint32_t bindings,
                      std::uint32_t push_constant_bytes);

 private:
  using Key = std::tuple<std::uint32_t, std::uint32_t, std::vector<std::uint32_t>>;
  struct Entry {
    std::mutex mutex;
    std::optional<Pipeline> pipeline;
  };

  Entry& entry_for(Key key);

  Connection& connection_;
  std::mutex mutex_;
  std::map<Key, Entry> entries_;
};

}  // namespace plait::vulkan
