// Tables: buffers of rows, in which compiled code keeps what can change, such as the items of a list.
#pragma once

#include <cstdint>

#include "runtime/call.h"

namespace plait::runtime {

/// The first slot of a row, which its values follow. All zero in a row that holds nothing.
struct RowHeader {
  std::int32_t form;
  /// The slots that repeat the owners of the row's arrays, to each of which it holds a reference.
  std::uint16_t first_owner;
  std::uint16_t owners;

  /// As against a row that is empty, or as the host filled it.
  [[nodiscard]] bool was_put() const { return form != 0 && first_owner != 0; }
};
static_assert(sizeof(RowHeader) == sizeof(Slot));

/// An empty table with one reference, or null if memory has run out.
Buffer* new_table(Heap& heap) noexcept;

/// Drops what a row held, makes it at least `slots` wide, and gives it its header. Null if memory has run
/// out.
Slot* prepare_row(Heap& heap, Buffer* table, std::int64_t position, std::int64_t slots,
                  RowHeader header) noexcept;

/// As `ir::MoveRow`. The rows that move count as put.
void move_row(Buffer* table, std::int64_t from, std::int64_t to) noexcept;

/// Requires: the table has that row.
inline Slot* row_of(const Buffer& table, std::int64_t position) {
  return reinterpret_cast<Slot*>(table.data + position * table.row_bytes);
}

inline RowHeader& header_of(Slot* row) { return *reinterpret_cast<RowHeader*>(row); }

/// Recycles a buffer whose count has reached zero, and with a table all that only it held.
void release(Heap& heap, Buffer* buffer) noexcept;

}  // namespace plait::runtime
