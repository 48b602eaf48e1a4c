#include "runtime/undo_log.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <ranges>
#include <utility>

namespace plait::runtime {
namespace {

using Axis = Region::Axis;

/// An array is this many times as large as the parts of it that are saved before the whole is.
constexpr std::int64_t kWholeToParts = 4;
constexpr std::int64_t kSmallestBlock = 512;
constexpr std::int64_t kLargestSharedBlock = 1 << 18;

/// The commonest size needs no call.
void copy(std::byte* to, const std::byte* from, std::int64_t bytes) {
  bytes == sizeof(double) ? std::memcpy(to, from, sizeof(double)) : std::memcpy(to, from, bytes);
}

}  // namespace

/// Followed by its axes, and then by the contents of its runs.
struct UndoLog::Entry {
  Entry* older;
  std::byte* start;
  std::int64_t run_bytes;
  std::size_t rank;

  static std::int64_t bytes_for(const Runs& runs) {
    std::int64_t contents = runs.run_bytes;
    for (const Axis& axis : runs.axes()) contents *= axis.extent;
    const std::size_t padded = (contents + alignof(Entry) - 1) / alignof(Entry) * alignof(Entry);
    return static_cast<std::int64_t>(sizeof(Entry) + runs.axes().size_bytes() + padded);
  }

  std::span<Axis> axes() { return {reinterpret_cast<Axis*>(this + 1), rank}; }

  /// Calls `visit(the caller's bytes, the saved ones)`.
  void for_each_run(const auto& visit) {
    auto* saved = reinterpret_cast<std::byte*>(axes().data() + rank);
    for_each_point(start, axes(),
                   [&](std::byte* run) { visit(run, std::exchange(saved, saved + run_bytes)); });
  }
};

UndoLog::~UndoLog() {
  while (blocks_ != nullptr) free_data(std::exchange(blocks_, *reinterpret_cast<std::byte**>(blocks_)));
}

bool UndoLog::save(Buffer& owner, const Region& part) noexcept {
  const Runs runs(part);
  if (runs.run_bytes == 0) return true;
  Loan& loan = *owner.loan;
  std::int64_t whole_bytes = loan.whole.item_bytes;
  for (const Axis& axis : loan.whole.axes) whole_bytes *= axis.extent;
  loan.logged_bytes += Entry::bytes_for(runs);
  return loan.logged_bytes > whole_bytes / kWholeToParts ? save_whole(owner) : append(runs);
}

bool UndoLog::save_whole(Buffer& owner) noexcept {
  const Runs runs(std::exchange(owner.loan, nullptr)->whole);
  return runs.run_bytes == 0 || append(runs);
}

void UndoLog::save_object(const void* object, const std::function<Restorer()>& capture) {
  if (objects_.insert(object).second) restorers_.push_back(capture());
}

void UndoLog::roll_back() const {
  for (Entry* entry = newest_; entry != nullptr; entry = entry->older) {
    entry->for_each_run([&](std::byte* run, const std::byte* saved) { copy(run, saved, entry->run_bytes); });
  }
  for (const Restorer& restore : restorers_ | std::views::reverse) restore();
}

bool UndoLog::append(const Runs& runs) noexcept {
  std::byte* memory = allocate(Entry::bytes_for(runs));
  if (memory == nullptr) return false;
  newest_ = new (memory) Entry{newest_, runs.start, runs.run_bytes, runs.axes().size()};
  std::ranges::uninitialized_copy(runs.axes(), newest_->axes());
  newest_->for_each_run([&](const std::byte* run, std::byte* saved) { copy(saved, run, runs.run_bytes); });
  return true;
}

std::byte* UndoLog::allocate(std::int64_t bytes) noexcept {
  if (bytes > std::ssize(room_)) {
    const std::size_t size = std::max(bytes, std::clamp(bytes_, kSmallestBlock, kLargestSharedBlock));
    std::byte* block = allocate_data(sizeof(std::byte*) + size, false);
    if (block == nullptr) return nullptr;
    *reinterpret_cast<std::byte**>(block) = std::exchange(blocks_, block);
    room_ = {block + sizeof(std::byte*), size};
  }
  bytes_ += bytes;
  return std::exchange(room_, room_.subspan(bytes)).data();
}

}  // namespace plait::runtime
