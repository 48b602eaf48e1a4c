// Containers for the path of every call, where a `malloc` or even a hash table's constructor would show.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <unordered_map>

namespace plait {

/// A vector of plain values that has room for the first few in itself.
template <class T, std::size_t Few>
class SmallVector {
  static_assert(std::is_trivial_v<T>);

 public:
  SmallVector() {}  // NOLINT(modernize-use-equals-default): that would clear the room.
  SmallVector(const SmallVector&) = delete;
  SmallVector& operator=(const SmallVector&) = delete;
  ~SmallVector() = default;

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] const T* begin() const { return data_; }
  [[nodiscard]] const T* end() const { return data_ + size_; }
  const T& operator[](std::size_t position) const { return data_[position]; }

  void push_back(T item) {
    if (size_ == capacity_) grow();
    data_[size_++] = item;
  }
  void append(const auto& items) {
    for (const auto item : items) push_back(item);
  }
  void append(std::initializer_list<T> items) { append<std::initializer_list<T>>(items); }
  /// Requires: it has at least so many.
  void truncate(std::size_t size) { size_ = size; }

 private:
  [[gnu::noinline]] void grow() {
    auto larger = std::make_unique_for_overwrite<T[]>(capacity_ *= 2);
    std::copy_n(data_, size_, larger.get());
    many_ = std::move(larger);
    data_ = many_.get();
  }

  std::array<T, Few> few_;
  T* data_ = few_.data();
  std::size_t size_ = 0;
  std::size_t capacity_ = Few;
  std::unique_ptr<T[]> many_;
};

/// A list in which the first position of a key can be found: by a search while it is short, then by hashing.
template <class Key>
class KeyList {
 public:
  [[nodiscard]] std::size_t size() const { return keys_.size(); }
  Key operator[](std::size_t position) const { return keys_[position]; }

  /// -1 if it is absent.
  [[nodiscard]] std::int64_t find(Key key) const {
    for (std::size_t k = 0; k < std::min(size(), kSearched); ++k) {
      if (keys_[k] == key) return static_cast<std::int64_t>(k);
    }
    if (later_ == nullptr) return -1;
    const auto found = later_->find(key);
    return found == later_->end() ? -1 : found->second;
  }

  std::int64_t add(Key key) {
    const auto position = static_cast<std::int64_t>(size());
    if (size() >= kSearched) remember(key, position);
    keys_.push_back(key);
    return position;
  }

  void truncate(std::size_t size) {
    if (later_ != nullptr) {
      std::erase_if(*later_,
                    [&](const auto& entry) { return static_cast<std::size_t>(entry.second) >= size; });
    }
    keys_.truncate(size);
  }

 private:
  static constexpr std::size_t kSearched = 16;

  [[gnu::noinline]] void remember(Key key, std::int64_t position) {
    if (later_ == nullptr) later_ = std::make_unique<std::unordered_map<Key, std::int64_t>>();
    later_->try_emplace(key, position);
  }

  SmallVector<Key, kSearched> keys_;
  std::unique_ptr<std::unordered_map<Key, std::int64_t>> later_;
};

}  // namespace plait
