#include "runtime/buffers.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>

namespace plait::runtime {
namespace {

constexpr std::size_t kMebibyte = std::size_t{1} << 20;

/// Beyond any machine, and low enough that no sum of sizes overflows.
constexpr std::size_t kLargestRequest = SIZE_MAX / 8;
/// NumPy's threshold for asking for huge pages.
constexpr std::size_t kSmallestHugeData = 4 * kMebibyte;
/// From here on `malloc` may map pages of its own for a block.
constexpr std::size_t kSmallestMappedData = kMebibyte / 8;
/// A load waits for any recent store whose address is the same modulo this.
constexpr std::size_t kAliasingPeriod = 4096;
/// From here on `calloc` always maps new pages, whose zeros cost nothing until they are touched.
constexpr std::size_t kSmallestLazyZeros = 32 * kMebibyte;
/// What a heap may keep whatever its peak.
constexpr std::size_t kFreeAllowance = 4 * kMebibyte;

/// Lies just before the data. Aligning by hand, unlike `aligned_alloc`, lets `calloc` supply zeros.
struct alignas(16) Prefix {
  void* block;
  std::size_t bytes;
};

Prefix* prefix_of(void* data) { return static_cast<Prefix*>(data) - 1; }

std::size_t round_up(std::size_t value, std::size_t power_of_two) {
  return (value + power_of_two - 1) & ~(power_of_two - 1);
}

std::byte* align_up(std::byte* pointer, std::size_t alignment) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  return pointer + (round_up(address, alignment) - address);
}

void advise_huge_pages(std::byte* data, std::size_t bytes) {
  std::byte* first_page = align_up(data, sysconf(_SC_PAGESIZE));
  madvise(first_page, data + bytes - first_page, MADV_HUGEPAGE);
}

/// Rounds up by at most an eighth, so that a slowly growing temporary seldom outgrows its buffer.
std::size_t capacity_for(std::size_t bytes) {
  return round_up(std::max(bytes, kCacheLine), std::max(std::bit_floor(bytes) / 8, kCacheLine));
}

/// A much larger buffer does not fit: the array might hold on to it for long.
bool fits(const Buffer& buffer, std::size_t bytes) {
  return bytes <= buffer.capacity && buffer.capacity <= bytes + (bytes / 2) + kCacheLine;
}

/// Freed data of middling size, kept from one call to the next. `free` would give its pages back to the
/// system, and faulting them in again can take longer than a short call's work.
class Spares {
 public:
  /// Null if none is of about this size.
  std::byte* take(std::size_t bytes) {
    if (!is_middling(bytes)) return nullptr;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    for (std::size_t index = lock ? count_ : 0; index-- > 0;) {
      const std::size_t size = prefix_of(data_[index])->bytes;
      if (bytes <= size && size <= bytes + (bytes / 8)) return remove(index);
    }
    return nullptr;
  }

  bool keep(std::byte* data) {
    const std::size_t size = prefix_of(data)->bytes;
    if (!is_middling(size)) return false;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return false;
    while (count_ == data_.size() || bytes_ + size > kFreeAllowance) std::free(prefix_of(remove(0))->block);
    data_[count_++] = data;
    bytes_ += size;
    return true;
  }

 private:
  static bool is_middling(std::size_t bytes) {
    return bytes >= kMebibyte / 32 && bytes <= kFreeAllowance / 2;
  }

  std::byte* remove(std::size_t index) {
    std::byte* data = data_[index];
    std::shift_left(data_.begin() + index, data_.begin() + count_--, 1);
    bytes_ -= prefix_of(data)->bytes;
    return data;
  }

  std::mutex mutex_;                   ///< Never waited for, since a forked child may find it held for good.
  std::array<std::byte*, 16> data_{};  ///< Oldest first.
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

constinit Spares spares;

}  // namespace

std::byte* allocate_data(std::size_t bytes, bool zeroed) noexcept {
  if (bytes > kLargestRequest) return nullptr;
  if (std::byte* spare = spares.take(bytes)) {
    if (zeroed) std::memset(spare, 0, bytes);
    return spare;
  }
  const std::size_t alignment = bytes < kSmallestAlignedData ? alignof(Prefix) : kCacheLine;
  const bool may_be_mapped = bytes >= kSmallestMappedData;
  const std::size_t padded = sizeof(Prefix) + alignment + (may_be_mapped ? kAliasingPeriod : 0) + bytes;
  void* block = zeroed ? std::calloc(padded, 1) : std::malloc(padded);
  if (block == nullptr) return nullptr;

  std::byte* data = align_up(static_cast<std::byte*>(block) + sizeof(Prefix), alignment);
  // NumPy's mapped arrays start 16 bytes into a page. A result that starts just after that is stored just
  // ahead of their loads, which slows a loop by half.
  if (may_be_mapped && reinterpret_cast<std::uintptr_t>(data) % kAliasingPeriod == kCacheLine) {
    data = align_up(data, kAliasingPeriod);
  }
  if (bytes >= kSmallestHugeData) advise_huge_pages(data, bytes);
  *prefix_of(data) = {.block = block, .bytes = bytes};
  return data;
}

std::byte* reallocate_data(void* data, std::size_t bytes) noexcept {
  std::byte* moved = allocate_data(bytes, false);
  if (moved != nullptr && data != nullptr) {
    std::memcpy(moved, data, std::min(bytes, prefix_of(data)->bytes));
    free_data(data);
  }
  return moved;
}

void free_data(void* data) noexcept {
  if (data != nullptr && !spares.keep(static_cast<std::byte*>(data))) std::free(prefix_of(data)->block);
}

// Defaulted out of line, so that `Heap{}` does not clear `kept_`.
Heap::Heap() noexcept = default;

Heap::~Heap() {
  while (all_ != nullptr) {
    const Buffer* buffer = all_;
    all_ = buffer->next;
    if (buffer->owns_data) free_data(buffer->data);
    delete buffer;
  }
}

Buffer* Heap::allocate(std::size_t bytes, bool zeroed) noexcept {
  ++allocations_;
  if (zeroed && bytes >= kSmallestLazyZeros) return allocate_fresh(bytes, zeroed);

  // Newest first: that one is the likeliest to be in the cache.
  for (std::size_t index = kept_count_; index-- > 0;) {
    if (!fits(*kept_[index], bytes)) continue;
    Buffer* buffer = take_kept(index);
    buffer->references = 1;
    if (zeroed) std::memset(buffer->data, 0, bytes);
    return buffer;
  }
  return allocate_fresh(bytes, zeroed);
}

void Heap::recycle(Buffer* buffer) noexcept {
  if (!buffer->owns_data) return;
  if (kept_count_ == kMostKept) free_oldest_kept();
  kept_[kept_count_++] = buffer;
}

bool Heap::enlarge(Buffer* buffer, std::size_t bytes) noexcept {
  Buffer* larger = allocate(bytes, false);
  if (larger == nullptr) return false;
  std::copy_n(buffer->data, buffer->capacity, larger->data);
  if (buffer->owns_data) {
    std::swap(larger->data, buffer->data);
    std::swap(larger->capacity, buffer->capacity);
    recycle(larger);
  } else {
    buffer->data = larger->data;
    buffer->capacity = larger->capacity;
  }
  return true;
}

Buffer* Heap::adopt(std::byte* data, std::size_t bytes) noexcept {
  make_room(bytes);
  Buffer* buffer = empty_buffer();
  if (buffer == nullptr) return nullptr;
  buffer->references = 1;
  buffer->data = data;
  buffer->capacity = bytes;
  buffer->owns_data = true;
  bytes_held_ += bytes;
  return buffer;
}

std::byte* Heap::detach(Buffer* buffer) noexcept {
  if (buffer->owns_data) bytes_held_ -= buffer->capacity;
  buffer->owns_data = false;
  return buffer->data;
}

Buffer* Heap::take_kept(std::size_t index) {
  Buffer* buffer = kept_[index];
  --kept_count_;
  std::copy_n(kept_.begin() + index + 1, kept_count_ - index, kept_.begin() + index);
  return buffer;
}

Buffer* Heap::allocate_fresh(std::size_t bytes, bool zeroed) {
  if (bytes > kLargestRequest) return nullptr;
  const std::size_t capacity = capacity_for(bytes);
  make_room(capacity);

  std::byte* data = allocate_data(capacity, zeroed);
  while (data == nullptr && kept_count_ > 0) {
    free_oldest_kept();
    data = allocate_data(capacity, zeroed);
  }
  Buffer* buffer = data != nullptr ? adopt(data, capacity) : nullptr;
  if (buffer == nullptr) free_data(data);
  return buffer;
}

Buffer* Heap::empty_buffer() {
  Buffer* buffer = empty_;
  if (buffer != nullptr) {
    empty_ = buffer->next_empty;
    return buffer;
  }
  buffer = new (std::nothrow) Buffer{.next = all_};
  if (buffer != nullptr) all_ = buffer;
  return buffer;
}

// The heap grows only here, so reuse needs no bookkeeping.
void Heap::make_room(std::size_t capacity) {
  std::size_t live_bytes = bytes_held_ + capacity;
  for (std::size_t index = 0; index < kept_count_; ++index) live_bytes -= kept_[index]->capacity;
  peak_live_bytes_ = std::max(peak_live_bytes_, live_bytes);

  const std::size_t limit = std::max(peak_live_bytes_ + (peak_live_bytes_ / 16), kFreeAllowance);
  while (bytes_held_ + capacity > limit) free_oldest_kept();
}

void Heap::free_oldest_kept() {
  Buffer* buffer = take_kept(0);
  free_data(detach(buffer));
  buffer->next_empty = empty_;
  empty_ = buffer;
}

}  // namespace plait::runtime
