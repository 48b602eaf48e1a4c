// What `PLAIT_LOG` asks to be written to the standard error stream.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.h"

namespace plait {

/// The variable lists topics, with commas between: "time", "cache", the name of a step, or "all".
class Log {
 public:
  Log() {
    const char* setting = std::getenv("PLAIT_LOG");  // NOLINT(concurrency-mt-unsafe)
    std::istringstream topics(setting != nullptr ? setting : "");
    for (std::string topic; std::getline(topics, topic, ',');) topics_.push_back(topic);
  }

  /// Writes `listing()` if the step is wanted.
  void dump(std::string_view step, const auto& listing) const {
    if (wants(step)) std::cerr << cat("plait: after ", step, "\n", listing());
  }

  /// Writes a line if the topic is wanted.
  void note(std::string_view topic, std::string_view text) const {
    if (wants(topic)) std::cerr << cat("plait: ", topic, ": ", text, "\n");
  }

  /// Whether any step is to be dumped.
  [[nodiscard]] bool wants_listings() const {
    return std::ranges::any_of(topics_,
                               [](const std::string& topic) { return topic != "time" && topic != "cache"; });
  }

  /// Runs `work`, and writes how long it took if times are wanted.
  void time(std::string_view step, const auto& work) const {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
    if (wants("time")) std::cerr << cat("plait: ", step, " took ", taken.count(), " ms\n");
  }

 private:
  [[nodiscard]] bool wants(std::string_view topic) const {
    return std::ranges::any_of(topics_,
                               [&](const std::string& wanted) { return wanted == topic || wanted == "all"; });
  }

  std::vector<std::string> topics_;
};

}  // namespace plait
