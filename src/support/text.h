// Building strings for messages and printers.
#pragma once

#include <sstream>
#include <string>
#include <string_view>

namespace plait {

/// The arguments, streamed one after another.
template <class... Parts>
std::string cat(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

/// `show(item)` for each item, with `separator` between them.
template <class Range, class Show>
std::string join(const Range& items, std::string_view separator, Show show) {
  std::ostringstream out;
  std::string_view gap;
  for (const auto& item : items) {
    out << gap << show(item);
    gap = separator;
  }
  return out.str();
}

}  // namespace plait
