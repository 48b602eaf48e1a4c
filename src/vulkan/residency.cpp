#include "vulkan/residency.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstring>
#include <numeric>

#include "runtime/tables.h"
#include "runtime/undo_log.h"

namespace plait::vulkan {
namespace {

using runtime::Buffer;
using runtime::Runs;
using enum Mirror::State;

/// So few can be looked through at every step.
constexpr std::size_t kFewMirrors = 64;

std::atomic<bool> times_transfers = false;

template <std::size_t kWord>
void copy_changed(std::byte* to, const std::byte* before, std::span<const std::byte> after) {
  for (std::size_t k = 0; k < after.size(); k += kWord) {
    if (std::memcmp(&after[k], before + k, kWord) != 0) std::memcpy(to + k, &after[k], kWord);
  }
}

constexpr std::array kCopyChanged{copy_changed<1>, copy_changed<2>, copy_changed<4>, copy_changed<8>};

}  // namespace

void time_transfers(bool is_wanted) { times_transfers = is_wanted; }

Residency::Residency(Stream& stream, runtime::Heap& heap, std::span<Buffer* const> inputs)
    : stream_(stream), heap_(heap) {
  std::vector<std::pair<std::span<std::byte>, Buffer*>> spans;
  for (Buffer* owner : inputs) {
    const Runs runs(owner->loan->whole);
    spans.emplace_back(std::span(runs.start, runs.run_bytes == 0 ? runs.start : runs.end()), owner);
  }
  std::ranges::sort(spans, {}, [](const auto& entry) { return entry.first.data(); });
  for (const auto& [span, owner] : spans) {
    if (input_mirrors_.empty() || span.data() >= input_mirrors_.back().data + input_mirrors_.back().bytes) {
      input_mirrors_.push_back({.data = span.data(), .bytes = 0, .word = sizeof(double)});
    }
    Mirror& mirror = input_mirrors_.back();
    mirror.bytes = std::max<std::size_t>(mirror.bytes, span.data() + span.size() - mirror.data);
    const runtime::Region& whole = owner->loan->whole;
    std::int64_t word = std::gcd(whole.item_bytes, span.data() - mirror.data);
    for (const auto [extent, stride] : whole.axes) word = extent > 1 ? std::gcd(word, stride) : word;
    mirror.word = std::gcd(mirror.word, static_cast<std::size_t>(word));
    inputs_[owner] = &mirror;
  }
}

void Residency::note_new(Buffer* owner, std::size_t bytes, bool zeroed) {
  drop_unused();
  ++owner->references;
  bytes_ += bytes;
  buffers_.emplace(owner, Mirror{owner->data, bytes, zeroed ? Zeros : Unspecified});
}

Mirror& Residency::mirror_of(Buffer* owner) {
  if (const auto input = inputs_.find(owner); input != inputs_.end()) return *input->second;
  const auto [entry, is_new] = buffers_.try_emplace(owner, Mirror{owner->data, owner->capacity});
  if (is_new) {
    ++owner->references;
    bytes_ += owner->capacity;
  }
  return entry->second;
}

void Residency::drop_unused() {
  const bool has_grown = buffers_.size() >= 2 * count_when_dropped_ || bytes_ >= bytes_when_dropped_ / 4 * 5;
  if (buffers_.size() > kFewMirrors && !has_grown) return;
  std::erase_if(buffers_, [&](const auto& entry) {
    const auto& [owner, mirror] = entry;
    if (owner->references > 1) return false;
    bytes_ -= mirror.bytes;
    owner->references = 0;
    runtime::release(heap_, owner);
    return true;
  });
  count_when_dropped_ = buffers_.size();
  bytes_when_dropped_ = bytes_;
}

void Residency::claim_for_host(Buffer* owner, bool writes) {
  if (!inputs_.contains(owner) && !buffers_.contains(owner)) return;
  Mirror& mirror = mirror_of(owner);
  fetch(mirror);
  if (writes) mirror.state = OnHost;
}

void Residency::send(Mirror& mirror) {
  if (mirror.is_on_device()) return;
  if (mirror.memory == nullptr) mirror.memory = stream_.allocate(mirror.bytes);
  if (mirror.state == Zeros) stream_.zero(*mirror.memory, mirror.bytes);
  if (mirror.state == OnHost) {
    transfer(transfers_.uploads, mirror, [&] {
      stream_.upload(*mirror.memory, mirror.bytes, [&](std::size_t offset, std::span<std::byte> piece) {
        std::memcpy(piece.data(), mirror.data + offset, piece.size());
      });
    });
  }
  mirror.state = OnBoth;
}

void Residency::prepare_write(Mirror& mirror) {
  if (mirror.word == 0 || mirror.state == OnDevice) return;
  if (mirror.before == nullptr) mirror.before = stream_.allocate(mirror.bytes);
  stream_.copy(*mirror.memory, *mirror.before, mirror.bytes);
}

void Residency::fetch(Mirror& mirror) {
  if (mirror.state != OnDevice) return;
  const auto copy_into = [](std::byte* to) {
    return
        [to](std::size_t offset, std::span<const std::byte> piece) { std::ranges::copy(piece, to + offset); };
  };
  transfer(transfers_.downloads, mirror, [&] {
    if (mirror.word == 0) return stream_.download(*mirror.memory, mirror.bytes, copy_into(mirror.data));
    const auto before = std::make_unique_for_overwrite<std::byte[]>(mirror.bytes);
    stream_.download(*mirror.before, mirror.bytes, copy_into(before.get()));
    stream_.download(*mirror.memory, mirror.bytes, [&](std::size_t offset, std::span<const std::byte> piece) {
      kCopyChanged[std::countr_zero(mirror.word)](mirror.data + offset, before.get() + offset, piece);
    });
  });
  mirror.state = OnBoth;
}

void Residency::transfer(std::int64_t& count, const Mirror& mirror, const std::function<void()>& copy) {
  if (mirror.bytes == 0) return;
  ++count;
  transfers_.bytes += static_cast<std::int64_t>(mirror.bytes);
  if (!times_transfers) return copy();
  stream_.finish();
  const auto start = std::chrono::steady_clock::now();
  copy();
  stream_.finish();
  transfers_.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void Residency::finish() {
  for (Mirror& mirror : input_mirrors_) fetch(mirror);
  for (auto& [owner, mirror] : buffers_) {
    if (owner->references > 1) fetch(mirror);
  }
}

}  // namespace plait::vulkan
