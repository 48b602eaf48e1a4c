// Remembers the results of pure functions from one process to the next.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "cache/encoding.h"
#include "cache/store.h"
#include "support/error.h"
#include "support/log.h"

namespace plait::cache {

/// May be used from any thread. Whatever goes wrong on disk is just a miss.
class Cache {
 public:
  using Clock = std::chrono::steady_clock;

  /// Keeps nothing.
  Cache() = default;
  /// Uses the user's store. `setting` is all that results depend on, beside their inputs and this binary.
  explicit Cache(std::string_view setting);

  /// What `make()` gives, or once gave for a step of this name with equal inputs.
  ///
  /// Requires: the result follows from the inputs, which `make` may then use up. See `encode` for their
  /// types.
  template <class Make, class... Inputs>
  auto recall(std::string_view step, const Make& make, const Inputs&... inputs) {
    if (!store_) return miss(make);
    const Digest key = digest_of(encode(setting_, step, inputs...));
    try {
      if (const auto kept = read(step, key)) return decode<decltype(make())>(*kept);
    } catch (const InternalError& error) {
      log_.note("cache", cat(step, " not read: ", error.what()));
    }
    auto made = miss(make);
    write(step, key, encode(made));
    return made;
  }

  /// Whether anything has had to be made since then.
  [[nodiscard]] bool has_missed_since(Clock::time_point moment) const { return last_miss_.load() >= moment; }

 private:
  auto miss(const auto& make) {
    last_miss_ = Clock::now();
    return make();
  }
  [[nodiscard]] std::optional<std::string> read(std::string_view step, const Digest& key) const;
  void write(std::string_view step, const Digest& key, std::string_view payload) const;

  Log log_;
  std::optional<Store> store_;
  std::string setting_;
  std::atomic<Clock::time_point> last_miss_ = Clock::time_point::min();
};

}  // namespace plait::cache
