// Plain data as bytes, and back: numbers, strings, containers, variants, structs of those, and the IR.
//
// The bytes are complete, since every field of a struct is visited and a type that is not understood does not
// compile. They are canonical too: they hold no address, and nothing of a pool but what is used of it.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "cache/fields.h"
#include "ir/value.h"

namespace plait::cache {

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T> || std::is_same_v<T, ir::Wide>;

class Encoder {
 public:
  template <class... Items>
  void put_all(const Items&... items) {
    (put(items), ...);
  }

  /// The expressions that have been mentioned, and then all that has been put.
  [[nodiscard]] std::string finish() const;

 private:
  void put_number(ir::Wide number);
  void put(std::string_view text);
  void put(const std::string& text) { put(std::string_view(text)); }
  void put(ir::Value value);
  void put(const std::unique_ptr<ir::Pool>& /*pool*/) {}

  template <class T>
  void put(const std::optional<T>& item) {
    put(item.has_value());
    if (item) put(*item);
  }

  template <class... Cases>
  void put(const std::variant<Cases...>& item) {
    put(item.index());
    std::visit([&](const auto& chosen) { this->put(chosen); }, item);
  }

  template <class T>
  void put(const ir::ValueMap<T>& map) {
    ir::Values keys;
    for (const auto& entry : map) keys.push_back(entry.first);
    std::ranges::sort(keys, ir::older);
    put(keys.size());
    for (const ir::Value key : keys) put_all(key, map.at(key));
  }

  template <class T>
  void put(const T& item) {
    if constexpr (Number<T>) {
      put_number(static_cast<ir::Wide>(item));
    } else if constexpr (std::ranges::sized_range<T>) {
      put(item.size());
      for (const auto& element : item) put(element);
    } else {
      std::apply([&](const auto&... fields) { put_all(fields...); }, fields_of(item));
    }
  }

  std::string bytes_;
  ir::Values mentioned_;
  ir::ValueMap<std::size_t> numbers_;  ///< Positions in `mentioned_`, from 1.
};

/// Throws `InternalError` where the bytes are not those of what is asked for.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes);

  template <class T>
  T take() {
    T item{};
    get(item);
    return item;
  }

 private:
  ir::Wide take_number();
  /// A number that is less than `limit`.
  std::size_t take_below(std::size_t limit);
  /// Of things that are yet to be taken.
  std::size_t take_count() { return take_below(rest_.size()); }
  ir::Value take_expression(const ir::Values& older);

  void get(std::string& text);
  void get(ir::Value& value) { value = mentioned_[take_below(mentioned_.size())]; }
  void get(std::unique_ptr<ir::Pool>& pool) { pool = std::move(pool_); }

  template <class T>
  void get(std::optional<T>& item) {
    if (take<bool>()) item = take<T>();
  }

  template <class... Cases>
  void get(std::variant<Cases...>& item) {
    const std::size_t chosen = take_below(sizeof...(Cases));
    std::size_t position = 0;
    ((position++ == chosen ? get(item.template emplace<Cases>()) : void()), ...);
  }

  template <class T>
  void get(ir::ValueMap<T>& map) {
    for (std::size_t left = take_count(); left > 0; --left) get(map[take<ir::Value>()]);
  }

  template <class T>
  void get(T& item) {
    if constexpr (Number<T>) {
      item = static_cast<T>(take_number());
    } else if constexpr (std::ranges::sized_range<T>) {
      for (std::size_t left = take_count(); left > 0; --left) get(item.emplace_back());
    } else {
      std::apply([&](auto&... fields) { (this->get(fields), ...); }, fields_of(item));
    }
  }

  std::string_view rest_;
  std::unique_ptr<ir::Pool> pool_ = std::make_unique<ir::Pool>();
  ir::Values mentioned_{ir::Value()};
};

/// Requires: any expressions are of one pool.
template <class... Items>
std::string encode(const Items&... items) {
  Encoder encoder;
  encoder.put_all(items...);
  return encoder.finish();
}

/// Expressions keep their order of age. Requires: if there are any, `T` has a field for their pool.
template <class T>
T decode(std::string_view bytes) {
  return Decoder(bytes).take<T>();
}

}  // namespace plait::cache
