#include "cache/store.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

namespace plait::cache {
namespace {

namespace fs = std::filesystem;

/// Each shard has its share of the limit, so a writer need look through only one.
constexpr int kShards = 64;
constexpr std::uint64_t kShardBytes = Store::kMostBytes / kShards;
constexpr std::uint64_t kBlockBytes = 4096;

/// Starts each entry.
struct Header {
  std::array<char, 12> magic{"plait cache"};
  std::uint32_t format = 1;
  Digest key{};
  Digest checksum{};  ///< Of the payload, which follows.
};

std::string shard_of(const Digest& key) { return std::to_string(key.front() % kShards); }

std::uint64_t in_blocks(std::uint64_t bytes) {
  return std::max<std::uint64_t>((bytes + kBlockBytes - 1) / kBlockBytes, 1) * kBlockBytes;
}

void keep_within_limit(const Directory& shard, const std::string& newest) {
  std::vector<Directory::File> files = shard.files();
  // Whatever the clock has been set to, the one that was just written stays.
  std::ranges::sort(files, std::greater(), [&](const Directory::File& file) {
    return std::pair(file.name == newest, file.last_used);
  });
  std::uint64_t bytes = 0;
  for (const Directory::File& file : files) {
    bytes += in_blocks(file.bytes);
    if (bytes > kShardBytes) shard.remove(file.name);
  }
}

fs::path path_from(const char* variable) {
  const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : "";
}

fs::path home() {
  if (fs::path named = path_from("HOME"); named.is_absolute()) return named;
  std::array<char, 4096> text{};
  passwd account{};
  passwd* found = nullptr;
  getpwuid_r(geteuid(), &account, text.data(), text.size(), &found);
  if (found == nullptr || *account.pw_dir != '/') throw FileError("~", "the user has no home folder");
  return account.pw_dir;
}

}  // namespace

Store Store::of_user() {
  if (const fs::path named = path_from("PLAIT_CACHE_DIR"); !named.empty()) {
    // As a shell would have, had the name not been quoted.
    if (*named.begin() == "~") return Store(home() / named.lexically_relative("~"));
    std::error_code failure;
    fs::path folder = fs::absolute(named, failure);
    if (failure) throw FileError(named, failure.value());
    return Store(std::move(folder));
  }
  const fs::path caches = path_from("XDG_CACHE_HOME");
  return Store((caches.is_absolute() ? caches : home() / ".cache") / "plait");
}

/// The folder may hold the user's other files, so nothing outside this one is ever touched.
Directory Store::open_entries(IfAbsent if_absent) const {
  return Directory(folder_, if_absent).enter("plait-entries", if_absent);
}

std::string Store::read(const Digest& key) const {
  const std::string name = to_hex(key);
  std::string entry =
      open_entries(IfAbsent::Fail).enter(shard_of(key), IfAbsent::Fail).read(name, kShardBytes);
  const Header ours;
  Header found;
  if (entry.size() < sizeof found) throw FileError(name, "it is damaged");
  std::memcpy(&found, entry.data(), sizeof found);
  entry.erase(0, sizeof found);
  if (found.magic != ours.magic || found.format != ours.format)
    throw FileError(name, "it is of another format");
  if (found.key != key) throw FileError(name, "it has another key");
  if (found.checksum != digest_of(entry)) throw FileError(name, "it is damaged");
  return entry;
}

void Store::write(const Digest& key, std::string_view payload) const {
  const std::string name = to_hex(key);
  const Header header{.key = key, .checksum = digest_of(payload)};
  if (sizeof header + payload.size() > kShardBytes) throw FileError(name, "it is too large to keep");
  const Directory shard = open_entries(IfAbsent::Create).enter(shard_of(key), IfAbsent::Create);
  shard.replace(name, std::string(reinterpret_cast<const char*>(&header), sizeof header).append(payload));
  keep_within_limit(shard, name);
}

Store::Usage Store::survey(const std::function<void(const Directory&, const Directory::File&)>& visit) const {
  Usage usage;
  for (int number = 0; number < kShards; ++number) {
    try {
      const Directory shard = open_entries(IfAbsent::Fail).enter(std::to_string(number), IfAbsent::Fail);
      for (const Directory::File& file : shard.files()) {
        visit(shard, file);
        ++usage.entries;
        usage.bytes += in_blocks(file.bytes);
      }
    } catch (const FileError& error) {
      if (!error.is_absence()) throw;
    }
  }
  return usage;
}

Store::Usage Store::usage() const {
  return survey([](const Directory& /*shard*/, const Directory::File& /*file*/) {});
}

Store::Usage Store::clear() const {
  return survey([](const Directory& shard, const Directory::File& file) { shard.remove(file.name); });
}

}  // namespace plait::cache
