// The fields of any plain struct, found by the C++ compiler. With no list to keep, none can be forgotten.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>

namespace plait::cache {

struct AnyField {
  template <class T>
  operator T() const;
};

/// The most initialisers that a struct takes.
template <class T, class... Counted>
consteval std::size_t count_fields() {
  if constexpr (requires { T{Counted{}..., AnyField{}}; }) {
    return count_fields<T, Counted..., AnyField>();
  } else {
    return sizeof...(Counted);
  }
}

/// References to the fields. A binding compiles only if it names them all.
template <class T>
  requires std::is_aggregate_v<T>
auto fields_of(T& item) {
  constexpr std::size_t kCount = count_fields<std::remove_const_t<T>>();
  if constexpr (kCount == 1) {
    auto& [a] = item;
    return std::tie(a);
  } else if constexpr (kCount == 2) {
    auto& [a, b] = item;
    return std::tie(a, b);
  } else if constexpr (kCount == 3) {
    auto& [a, b, c] = item;
    return std::tie(a, b, c);
  } else if constexpr (kCount == 4) {
    auto& [a, b, c, d] = item;
    return std::tie(a, b, c, d);
  } else if constexpr (kCount == 5) {
    auto& [a, b, c, d, e] = item;
    return std::tie(a, b, c, d, e);
  } else if constexpr (kCount == 6) {
    auto& [a, b, c, d, e, f] = item;
    return std::tie(a, b, c, d, e, f);
  } else if constexpr (kCount == 7) {
    auto& [a, b, c, d, e, f, g] = item;
    return std::tie(a, b, c, d, e, f, g);
  } else if constexpr (kCount == 8) {
    auto& [a, b, c, d, e, f, g, h] = item;
    return std::tie(a, b, c, d, e, f, g, h);
  } else {
    auto& [a, b, c, d, e, f, g, h, i] = item;
    return std::tie(a, b, c, d, e, f, g, h, i);
  }
}

}  // namespace plait::cache
