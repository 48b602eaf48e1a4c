#include "vulkan/pool.h"

#include <algorithm>
#include <bit>

namespace plait::vulkan {
namespace {

constexpr std::size_t kClassesPerDoubling = 8;
constexpr std::size_t kFirstSlabBytes = 16 << 10;
constexpr std::size_t kLargestSharedSlabBytes = 64 << 20;
constexpr std::size_t kMostBuffersInSlab = 1024;
constexpr std::size_t kIdleShare = 8;

}  // namespace

Slab::Slab(Connection& connection, std::size_t bytes_each, std::size_t count)
    : allocation(connection, Purpose::Arrays, bytes_each, count) {
  for (const OwnedBuffer& buffer : allocation.buffers) storages.push_back({buffer.get(), bytes_each, this});
  for (Storage& storage : storages) free.push_back(&storage);
}

std::size_t Pool::size_class(std::size_t bytes) const {
  const auto rounded = [](std::size_t size, std::size_t step) {
    return round_up(std::max<std::size_t>(size, 1), std::max<std::size_t>(step, kAlignment));
  };
  return std::min(rounded(bytes, std::bit_floor(bytes) / kClassesPerDoubling),
                  rounded(connection_.target().buffer_bytes, 1));
}

Pool::Taken Pool::take(std::size_t size_class) {
  const std::scoped_lock lock(mutex_);
  std::list<Slab>& slabs = classes_[size_class];
  const auto found = std::ranges::find_if(slabs, [](const Slab& slab) { return !slab.free.empty(); });
  const bool is_fresh = found == slabs.end();
  Slab& slab = is_fresh ? add_slab(size_class) : *found;
  if (!is_fresh && slab.is_idle()) {
    std::erase(idle_, &slab);
    idle_bytes_ -= slab.bytes();
  }
  Storage* storage = slab.free.back();
  slab.free.pop_back();
  return {storage, is_fresh};
}

void Pool::give_back(Storage& storage) {
  const std::scoped_lock lock(mutex_);
  storage.uses = {};
  storage.spares.reset();
  Slab& slab = *storage.slab;
  slab.free.push_back(&storage);
  if (!slab.is_idle()) return;
  idle_.push_back(&slab);
  idle_bytes_ += slab.bytes();
  trim(connection_.adapter().description.memory_bytes / kIdleShare);
}

void Pool::free_idle_slabs() {
  const std::scoped_lock lock(mutex_);
  trim(0);
}

Slab& Pool::add_slab(std::size_t size_class) {
  std::list<Slab>& slabs = classes_[size_class];
  std::size_t so_far = 0;
  for (const Slab& slab : slabs) so_far += slab.storages.size();
  const std::size_t count = std::min({std::max(so_far, kFirstSlabBytes / size_class),
                                      kLargestSharedSlabBytes / size_class, kMostBuffersInSlab});
  try {
    return slabs.emplace_back(connection_, size_class, std::max<std::size_t>(count, 1));
  } catch (const OutOfMemory&) {
    trim(0);
    return slabs.emplace_back(connection_, size_class, 1);
  }
}

void Pool::trim(std::size_t most_idle_bytes) {
  while (idle_bytes_ > most_idle_bytes) {
    const Slab* oldest = idle_.front();
    idle_.erase(idle_.begin());
    idle_bytes_ -= oldest->bytes();
    classes_[oldest->storages.front().bytes].remove_if([&](const Slab& slab) { return &slab == oldest; });
  }
}

Storage* Spares::take(std::size_t size_class) {
  const auto first = storages_.lower_bound(size_class);
  if (first == storages_.end() || first->first != size_class) return nullptr;
  bytes_ -= size_class;
  return storages_.extract(first).mapped();
}

void Spares::add(Storage& storage) {
  storages_.emplace(storage.bytes, &storage);
  bytes_ += storage.bytes;
}

void Spares::give_all_back(Pool& pool) {
  for (const auto& [size, storage] : storages_) pool.give_back(*storage);
  *this = {};
}

}  // namespace plait::vulkan
