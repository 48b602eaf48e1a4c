// Files that are reached through an open directory, so that what has been checked is what is used.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace plait::cache {

/// Names a file, and what is wrong with it.
class FileError : public std::runtime_error {
 public:
  /// `number` is an `errno`.
  FileError(const std::filesystem::path& path, int number);
  FileError(const std::filesystem::path& path, std::string_view fault);

  [[nodiscard]] bool is_absence() const { return number_ == ENOENT; }

 private:
  int number_ = 0;
};

/// Closes a file descriptor.
class Descriptor {
 public:
  /// Takes what `open` has just given for `path`, and throws if that failed.
  Descriptor(int number, const std::filesystem::path& path);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor();

  operator int() const { return number_; }

 private:
  int number_;
};

enum class IfAbsent : std::uint8_t { Fail, Create };

/// A directory that is the user's own, and that nobody else may change. Any member may throw `FileError`.
class Directory {
 public:
  Directory(const std::filesystem::path& path, IfAbsent if_absent);

  /// One within this, which nobody else may read either, and which is no link.
  [[nodiscard]] Directory enter(const std::string& name, IfAbsent if_absent) const;

  /// Reads a private file of the user's own, and notes that it has been used.
  [[nodiscard]] std::string read(const std::string& name, std::uint64_t most_bytes) const;
  /// A reader sees the old file or the new. A writer that is killed may leave another, whose name goes on.
  void replace(const std::string& name, std::string_view contents) const;
  void remove(const std::string& name) const;

  struct File {
    std::string name;
    std::uint64_t bytes;
    std::chrono::nanoseconds last_used;
  };
  /// All but the directories.
  [[nodiscard]] std::vector<File> files() const;

 private:
  Directory(Descriptor descriptor, std::filesystem::path path)
      : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

  Descriptor descriptor_;
  std::filesystem::path path_;  ///< For messages only.
};

}  // namespace plait::cache
