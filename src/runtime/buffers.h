// The memory of the arrays that compiled code creates.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace plait::runtime {

/// Data of at least `kSmallestAlignedData` bytes starts on a cache line, and smaller data on 16 bytes.
inline constexpr std::size_t kCacheLine = 64;
inline constexpr std::size_t kSmallestAlignedData = 256;

/// Memory that belongs to no heap. Null on failure only, so not for 0 bytes.
///
/// Big blocks ask for huge pages, as NumPy's do, and get their zeros from the system untouched.
/// This function and the next two may be called from any thread.
std::byte* allocate_data(std::size_t bytes, bool zeroed) noexcept;

/// As `realloc`: `data` may be null, and is left as it was on failure.
std::byte* reallocate_data(void* data, std::size_t bytes) noexcept;

/// Frees what `allocate_data`, `reallocate_data` or `Heap::detach` returned. Null is ignored.
void free_data(void* data) noexcept;

struct Loan;

/// A counted block of memory. Compiled code counts `references`, and reads `data` and `loan` in place.
struct Buffer {
  std::int64_t references;
  std::byte* data;
  std::size_t capacity;
  Loan* loan;  ///< Null unless it stands for memory of the caller's that a write must save: see undo_log.h.

  // Only for a table: see tables.h.
  std::int64_t rows;
  std::int64_t row_bytes;
  bool holds_references;

  // The rest is the heap's own.
  bool owns_data;
  Buffer* next;        ///< Among all the buffers of the heap.
  Buffer* next_empty;  ///< Among those that have given up their data.
};
static_assert(offsetof(Buffer, references) == 0 && offsetof(Buffer, data) == sizeof(std::int64_t));

/// The buffers of one call of a compiled function. For one thread at a time; costs nothing until used.
///
/// Recycled buffers are kept for reuse, so a temporary in a loop meets neither `malloc` nor a page
/// fault. They never take the heap above 4 MiB, or a sixteenth over its peak of live memory if that is more.
class Heap {
 public:
  Heap() noexcept;
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;

  /// Frees everything that was not detached, whatever its count: this is how errors clean up.
  ~Heap();

  /// A buffer of at least `bytes` with one reference, or null if memory has run out.
  Buffer* allocate(std::size_t bytes, bool zeroed) noexcept;

  /// Takes back a buffer whose count has reached zero. One that was detached is left alone.
  void recycle(Buffer* buffer) noexcept;

  /// A buffer with one reference for data from `allocate_data`. On failure null, and the data stays the
  /// caller's.
  Buffer* adopt(std::byte* data, std::size_t bytes) noexcept;

  /// Gives a live buffer room for `bytes`, keeping its contents. False if memory has run out.
  /// One that is not the heap's borrows the room for as long as the heap lives.
  bool enlarge(Buffer* buffer, std::size_t bytes) noexcept;

  /// Hands the data of a live buffer to the caller, who frees it with `free_data`.
  /// The data does not move, and `buffer` stays readable for as long as the heap lives.
  std::byte* detach(Buffer* buffer) noexcept;

  /// How many times `allocate` was called.
  [[nodiscard]] std::int64_t allocations() const { return allocations_; }

  /// How many buffers have been for arrays, as their takers have said, and not for tables.
  [[nodiscard]] std::int64_t arrays() const { return arrays_; }
  void count_array(std::int64_t count = 1) { arrays_ += count; }

  /// The capacity of all live and kept buffers.
  [[nodiscard]] std::size_t bytes_held() const { return bytes_held_; }

 private:
  static constexpr std::size_t kMostKept = 64;

  Buffer* take_kept(std::size_t index);
  Buffer* allocate_fresh(std::size_t bytes, bool zeroed);
  Buffer* empty_buffer();
  void make_room(std::size_t capacity);
  void free_oldest_kept();

  Buffer* all_ = nullptr;
  Buffer* empty_ = nullptr;
  std::int64_t allocations_ = 0;
  std::int64_t arrays_ = 0;
  std::size_t bytes_held_ = 0;
  std::size_t peak_live_bytes_ = 0;
  std::size_t kept_count_ = 0;
  std::array<Buffer*, kMostKept> kept_;  ///< Oldest first. Uninitialised from `kept_count_` on.
};

}  // namespace plait::runtime
