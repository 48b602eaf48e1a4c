// What a call has overwritten in its caller's memory, kept so that the interpreter can start the call afresh.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <vector>

#include "runtime/buffers.h"
#include "runtime/runs.h"

namespace plait::runtime {

/// An array of the caller's that has not been saved whole.
struct Loan {
  Region whole;
  std::int64_t logged_bytes = 0;
};

/// Saves the parts of an array that are about to be written, until they take a quarter of its size. Then it
/// saves the whole array, and nothing more. So the cost is in proportion to the lesser of the work and the
/// array. For one thread at a time; costs nothing until used.
class UndoLog {
 public:
  UndoLog() = default;
  UndoLog(const UndoLog&) = delete;
  UndoLog& operator=(const UndoLog&) = delete;
  ~UndoLog();

  // These two return false if memory has run out. They clear the owner's loan once all of it is saved.
  // Requires: it has one.
  bool save(Buffer& owner, const Region& part) noexcept;
  bool save_whole(Buffer& owner) noexcept;

  /// For the state of one of the host's objects. The first time, `capture` gives what puts that back.
  using Restorer = std::function<void()>;
  void save_object(const void* object, const std::function<Restorer()>& capture);

  /// Puts everything back, newest first, which is right for arrays that overlap too. Leaves the gaps between
  /// elements alone.
  void roll_back() const;

  /// The memory that the saved elements take, with their bookkeeping.
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }

 private:
  struct Entry;

  bool append(const Runs& runs) noexcept;
  std::byte* allocate(std::int64_t bytes) noexcept;

  Entry* newest_ = nullptr;
  std::int64_t bytes_ = 0;
  std::byte* blocks_ = nullptr;  ///< Each begins with the address of the one before.
  std::span<std::byte> room_;
  std::set<const void*> objects_;
  std::vector<Restorer> restorers_;
};

}  // namespace plait::runtime
