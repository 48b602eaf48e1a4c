#include "graph/journal.h"

#include <algorithm>

#include "ir/arithmetic.h"

namespace plait::graph {
namespace {

bool may_be_same(const Journal::Row& a, const Journal::Row& b) {
  if (std::ranges::find_first_of(a.places, b.places) == a.places.end()) return false;
  if (!a.table) return true;
  if (a.table != b.table && (older(a.table, b.table) ? b : a).is_new) return false;
  return !eq(a.position, b.position).equals(0);
}

}  // namespace

void Journal::add(Entry entry) {
  entry.previous = std::move(latest_);
  latest_ = std::make_shared<const Entry>(std::move(entry));
}

void Journal::forget(const Written& places) {
  if (!places.empty()) add({Event::Forgot, {.places = {places.begin(), places.end()}}});
}

std::optional<Object> Journal::find(const Row& row) const {
  for (const Entry* entry = latest_.get(); entry != nullptr; entry = entry->previous.get()) {
    if (entry->row.table == row.table) {
      if (entry->event == Event::New) return Object::of(Kind::Unbound);
      if (entry->row.position == row.position) return entry->content;
    }
    if (entry->event != Event::Got && may_be_same(entry->row, row)) break;
  }
  return std::nullopt;
}

void Journal::add_written(Written& written, const Journal& earlier, int first_id) const {
  for (const Entry* entry = latest_.get(); entry != earlier.latest_.get(); entry = entry->previous.get()) {
    const Row& row = entry->row;
    if (entry->event == Event::Got || (row.is_new && row.table->id >= first_id)) continue;
    written.insert(row.places.begin(), row.places.end());
  }
}

}  // namespace plait::graph
