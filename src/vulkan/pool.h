// The memory of a device's arrays.
//
// Drivers allocate slowly, and some only 4096 times in all. So sizes are rounded up to classes, the buffers
// of a class are cut from slabs that double as it grows, and slabs that fall idle are kept.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "vulkan/allocation.h"
#include "vulkan/hazards.h"

namespace plait::vulkan {

struct Slab;
class Spares;

class Storage {
 public:
  VkBuffer buffer;
  std::size_t bytes;
  Slab* slab;

  // While a stream has it.
  LastUses uses;
  std::weak_ptr<Spares> spares;  ///< Where it goes when it is dropped.
};

struct Slab {
  Slab(Connection& connection, std::size_t bytes_each, std::size_t count);

  [[nodiscard]] bool is_idle() const { return free.size() == storages.size(); }
  [[nodiscard]] std::size_t bytes() const { return storages.size() * storages.front().bytes; }

  Allocation allocation;
  std::vector<Storage> storages;
  std::vector<Storage*> free;
};

/// May be used from many threads at once.
class Pool {
 public:
  explicit Pool(Connection& connection) : connection_(connection) {}

  /// The class for a size within the target's limit: at most an eighth larger, unless it is tiny.
  [[nodiscard]] std::size_t size_class(std::size_t bytes) const;

  struct Taken {
    Storage* storage;
    bool is_fresh;  ///< Whether the driver was asked.
  };
  /// Throws `OutOfMemory` only after it has freed every idle slab.
  Taken take(std::size_t size_class);

  /// Requires: no command that uses it is still to run.
  /// Idle slabs are freed, the oldest first, while they hold over an eighth of the device's memory.
  void give_back(Storage& storage);

  void free_idle_slabs();

 private:
  Slab& add_slab(std::size_t size_class);
  void trim(std::size_t most_idle_bytes);

  Connection& connection_;
  std::mutex mutex_;
  std::map<std::size_t, std::list<Slab>> classes_;
  std::vector<Slab*> idle_;  ///< The oldest first.
  std::size_t idle_bytes_ = 0;
};

/// What one stream has dropped. Commands may still be using it, so only that stream can have it again: there,
/// the next use is ordered after them like any other.
class Spares {
 public:
  /// Null if there is none. Otherwise the one dropped first, as the least likely to need a barrier.
  Storage* take(std::size_t size_class);
  void add(Storage& storage);
  /// Requires: the stream has no command still to run.
  void give_all_back(Pool& pool);

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  std::multimap<std::size_t, Storage*> storages_;
  std::size_t bytes_ = 0;
};

}  // namespace plait::vulkan
