// The entries on disk: see docs/cache.md for their format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "cache/digest.h"
#include "cache/directory.h"

namespace plait::cache {

/// Bytes by their key. It holds nothing open and takes no lock, so any threads and processes may share its
/// folder, and that may be deleted at any time. Any member may throw `FileError`.
class Store {
 public:
  static constexpr std::uint64_t kMostBytes = std::uint64_t{256} << 20;

  explicit Store(std::filesystem::path folder) : folder_(std::move(folder)) {}
  /// Where the environment says: `PLAIT_CACHE_DIR`, or in the user's cache folder.
  static Store of_user();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  /// What has been written for this key, to the bit.
  [[nodiscard]] std::string read(const Digest& key) const;
  /// Makes room by removing what has been unused for longest.
  void write(const Digest& key, std::string_view payload) const;

  struct Usage {
    std::uint64_t entries = 0;
    std::uint64_t bytes = 0;  ///< In whole blocks.
  };
  [[nodiscard]] Usage usage() const;
  /// Gives what it has removed.
  Usage clear() const;  // NOLINT(modernize-use-nodiscard)

 private:
  [[nodiscard]] Directory open_entries(IfAbsent if_absent) const;
  Usage survey(const std::function<void(const Directory&, const Directory::File&)>& visit) const;

  std::filesystem::path folder_;
};

}  // namespace plait::cache
