#include "runtime/tables.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <utility>

namespace plait::runtime {
namespace {

/// Calls `on_last` with each buffer to which the row held the last reference.
void drop_references(Slot* row, const auto& on_last) {
  const RowHeader header = header_of(row);
  for (const Slot& slot : std::span(row + header.first_owner, header.owners)) {
    if (slot.owner != nullptr && --slot.owner->references == 0) on_last(slot.owner);
  }
}

/// Requires: the table gets no smaller either way.
bool resize(Heap& heap, Buffer& table, std::int64_t rows, std::int64_t row_bytes) {
  const auto bytes = static_cast<std::size_t>(rows * row_bytes);
  if (bytes > table.capacity && !heap.enlarge(&table, std::max(bytes, 2 * table.capacity))) return false;
  for (std::int64_t k = table.rows - 1; k > 0 && row_bytes != table.row_bytes; --k) {
    std::memmove(table.data + k * row_bytes, row_of(table, k), table.row_bytes);
  }
  table.row_bytes = row_bytes;
  for (; table.rows < rows; ++table.rows) header_of(row_of(table, table.rows)) = {};
  return true;
}

}  // namespace

Buffer* new_table(Heap& heap) noexcept {
  Buffer* table = heap.allocate(0, false);
  if (table != nullptr) table->rows = table->row_bytes = 0;
  return table;
}

Slot* prepare_row(Heap& heap, Buffer* table, std::int64_t position, std::int64_t slots,
                  RowHeader header) noexcept {
  const auto row_bytes = static_cast<std::int64_t>(slots * sizeof(Slot));
  if (position >= table->rows || row_bytes > table->row_bytes) {
    if (!resize(heap, *table, std::max(position + 1, table->rows), std::max(row_bytes, table->row_bytes))) {
      return nullptr;
    }
  }
  Slot* row = row_of(*table, position);
  drop_references(row, [&](Buffer* unused) { release(heap, unused); });
  header_of(row) = header;
  table->holds_references |= header.owners > 0;
  return row;
}

void move_row(Buffer* table, std::int64_t from, std::int64_t to) noexcept {
  const std::int64_t low = std::min(from, to);
  const std::int64_t high = std::max(from, to);
  const auto bytes = static_cast<std::size_t>(table->row_bytes);
  std::array<std::byte, 256> held;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  if (bytes > held.size()) {
    std::rotate(row_of(*table, low), row_of(*table, from < to ? low + 1 : high), row_of(*table, high + 1));
  } else {
    std::memcpy(held.data(), row_of(*table, from), bytes);
    std::memmove(row_of(*table, from < to ? low : low + 1), row_of(*table, from < to ? low + 1 : low),
                 (high - low) * bytes);
    std::memcpy(row_of(*table, to), held.data(), bytes);
  }
  // Only the table of an input has rows that were not put.
  for (std::int64_t k = low; k <= high && !table->owns_data; ++k) {
    RowHeader& header = header_of(row_of(*table, k));
    header.first_owner = std::max<std::uint16_t>(header.first_owner, 1);
  }
}

void release(Heap& heap, Buffer* buffer) noexcept {
  // Without recursion, since a linked list may be long. A buffer that is in use has no other need of its
  // link.
  buffer->next_empty = nullptr;
  for (Buffer* pending = buffer; pending != nullptr;) {
    Buffer* unused = std::exchange(pending, pending->next_empty);
    const std::int64_t rows = std::exchange(unused->holds_references, false) ? unused->rows : 0;
    for (std::int64_t k = 0; k < rows; ++k) {
      drop_references(row_of(*unused, k),
                      [&](Buffer* held) { held->next_empty = std::exchange(pending, held); });
    }
    heap.recycle(unused);
  }
}

}  // namespace plait::runtime
