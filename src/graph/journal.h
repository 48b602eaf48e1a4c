#pragma once

#include <memory>
#include <optional>
#include <set>

#include "graph/object.h"

namespace plait::graph {

/// What one path has done with tables, so that a row which it has put or got need not be got again. A table
/// that is then never read is dead code, which is how most cells, lists and records come to cost nothing.
///
/// Cheap to copy: copies share what they have in common.
class Journal {
 public:
  struct Row {
    Value table;
    bool is_new = false;  ///< Whether `table` is the result of a `NewTable`.
    Value position;
    ir::Places places;
  };
  using Written = std::set<int>;

  void note_new(Value table) { add({Event::New, {table, true}}); }
  void note_put(Row row, Object content) { add({Event::Put, std::move(row), std::move(content)}); }
  void note_got(Row row, Object content) { add({Event::Got, std::move(row), std::move(content)}); }
  /// Any row in these places may have changed.
  void forget(const Written& places);

  /// What the row holds, if that is known: `Unbound` if nothing has been put there.
  [[nodiscard]] std::optional<Object> find(const Row& row) const;
  /// Adds the places that have changed since `earlier`, except in tables that were made from `first_id` on.
  void add_written(Written& written, const Journal& earlier, int first_id) const;

 private:
  enum class Event : std::uint8_t { New, Put, Got, Forgot };
  struct Entry {
    Event event;
    Row row;
    Object content;
    std::shared_ptr<const Entry> previous;
  };

  void add(Entry entry);

  std::shared_ptr<const Entry> latest_;
};

}  // namespace plait::graph
