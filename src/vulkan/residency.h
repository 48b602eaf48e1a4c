// Which of the host and the device has the present contents of each array of one call.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "runtime/buffers.h"
#include "vulkan/stream.h"

namespace plait::vulkan {

/// The device's copy of some of the host's memory: one buffer, or inputs that overlap.
struct Mirror {
  enum class State : std::uint8_t { Unspecified, Zeros, OnHost, OnBoth, OnDevice };

  std::byte* data;
  std::size_t bytes;
  State state = State::OnHost;
  Memory memory;
  /// For inputs: a size that divides every element and its place. Zero for a buffer.
  std::size_t word = 0;
  /// The device's copy of an input before it was written. Only words that differ from it come back, since the
  /// others may be another thread's.
  Memory before;

  [[nodiscard]] bool is_on_device() const { return state == State::OnBoth || state == State::OnDevice; }
};

struct Transfers {
  std::int64_t uploads = 0;
  std::int64_t downloads = 0;
  std::int64_t bytes = 0;
  double seconds = 0;  ///< Only while they are timed.
};

/// For benchmarks: has each transfer wait for the device before and after, so that it can be timed.
void time_transfers(bool is_wanted);

/// A mirror holds a reference to its buffer, and is dropped some time after that is the last one. So neither
/// the heap nor compiled code need know of it.
class Residency {
 public:
  /// Requires: the loans of the inputs are still there.
  Residency(Stream& stream, runtime::Heap& heap, std::span<runtime::Buffer* const> inputs);

  void note_new(runtime::Buffer* owner, std::size_t bytes, bool zeroed);
  /// Stays valid until the next `note_new` or `drop_unused`.
  Mirror& mirror_of(runtime::Buffer* owner);
  /// Now and then drops the mirrors of arrays that are no more.
  void drop_unused();

  void claim_for_host(runtime::Buffer* owner, bool writes);
  /// Requires: it is within the device's limit.
  void send(Mirror& mirror);
  /// To be called before the device writes. Requires: it has been sent.
  void prepare_write(Mirror& mirror);
  /// Brings back every array that is still in use.
  void finish();

  [[nodiscard]] const Transfers& transfers() const { return transfers_; }

 private:
  void fetch(Mirror& mirror);
  void transfer(std::int64_t& count, const Mirror& mirror, const std::function<void()>& copy);

  Stream& stream_;
  runtime::Heap& heap_;
  std::deque<Mirror> input_mirrors_;
  std::unordered_map<runtime::Buffer*, Mirror*> inputs_;
  std::unordered_map<runtime::Buffer*, Mirror> buffers_;
  std::size_t bytes_ = 0;  ///< Of the buffers.
  std::size_t count_when_dropped_ = 0;
  std::size_t bytes_when_dropped_ = 0;
  Transfers transfers_;
};

}  // namespace plait::vulkan
