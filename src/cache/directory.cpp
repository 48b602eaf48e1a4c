#include "cache/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <span>

#include "support/text.h"

namespace plait::cache {
namespace {

namespace fs = std::filesystem;

constexpr int kOpenDirectory = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
constexpr mode_t kOthersWrite = S_IWGRP | S_IWOTH;
constexpr mode_t kOthersUse = S_IRWXG | S_IRWXO;
/// A file's time of last use is only kept to within this, so that most reads write nothing.
constexpr std::time_t kSecondsBetweenNotes = 3600;

/// The status of what is the user's own, and gives none of the `forbidden` permissions.
struct stat require_own(const Descriptor& file, const fs::path& path, mode_t forbidden) {
  struct stat status{};
  if (fstat(file, &status) != 0) throw FileError(path, errno);
  if (status.st_uid != geteuid()) throw FileError(path, "it belongs to another user");
  if ((status.st_mode & kOthersWrite) != 0) throw FileError(path, "other users may write to it");
  if ((status.st_mode & forbidden) != 0) throw FileError(path, "other users may read it");
  return status;
}

/// Each that it makes is private. A failure shows when the last is opened.
void make_directories(const fs::path& path) {
  if (mkdir(path.c_str(), S_IRWXU) == 0 || errno != ENOENT || !path.has_relative_path()) return;
  make_directories(path.parent_path());
  mkdir(path.c_str(), S_IRWXU);
}

Descriptor open_directory(const fs::path& path, IfAbsent if_absent) {
  if (if_absent == IfAbsent::Create) make_directories(path);
  return {open(path.c_str(), kOpenDirectory), path};
}

/// Reads or writes all of some bytes.
void transfer(const auto& step, const Descriptor& file, auto* bytes, std::size_t size, const fs::path& path) {
  while (size > 0) {
    const ssize_t done = TEMP_FAILURE_RETRY(step(file, bytes, size));
    if (done <= 0) throw FileError(path, done < 0 ? errno : EIO);
    bytes += done;
    size -= done;
  }
}

}  // namespace

FileError::FileError(const fs::path& path, int number)
    : FileError(path, std::generic_category().message(number)) {
  number_ = number;
}

FileError::FileError(const fs::path& path, std::string_view fault)
    : std::runtime_error(cat(path.native(), ": ", fault)) {}

Descriptor::Descriptor(int number, const fs::path& path) : number_(number) {
  if (number < 0) throw FileError(path, errno);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Directory::Directory(const fs::path& path, IfAbsent if_absent)
    : descriptor_(open_directory(path, if_absent)), path_(path) {
  require_own(descriptor_, path_, kOthersWrite);
}

Directory Directory::enter(const std::string& name, IfAbsent if_absent) const {
  const fs::path path = path_ / name;
  if (if_absent == IfAbsent::Create && mkdirat(descriptor_, name.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    throw FileError(path, errno);
  }
  Descriptor inner(openat(descriptor_, name.c_str(), kOpenDirectory | O_NOFOLLOW), path);
  require_own(inner, path, kOthersUse);
  return {std::move(inner), path};
}

std::string Directory::read(const std::string& name, std::uint64_t most_bytes) const {
  const fs::path path = path_ / name;
  // Without blocking, in case it is a pipe.
  const Descriptor file(openat(descriptor_, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC),
                        path);
  const struct stat status = require_own(file, path, kOthersUse);
  if (!S_ISREG(status.st_mode)) throw FileError(path, "it is no plain file");
  if (std::cmp_greater(status.st_size, most_bytes)) throw FileError(path, EFBIG);
  std::string contents(status.st_size, '\0');
  transfer(::read, file, contents.data(), contents.size(), path);
  if (std::time(nullptr) - status.st_mtime > kSecondsBetweenNotes) futimens(file, nullptr);
  return contents;
}

void Directory::replace(const std::string& name, std::string_view contents) const {
  const fs::path path = path_ / name;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const std::string draft = cat(name, ".", std::to_string(gettid()), ".", std::to_string(now.count()));
  const Descriptor file(
      openat(descriptor_, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR), path);
  try {
    transfer(::write, file, contents.data(), contents.size(), path);
    // It is not synchronised first: what a power cut leaves of it fails its checksum.
    if (renameat(descriptor_, draft.c_str(), descriptor_, name.c_str()) != 0) throw FileError(path, errno);
  } catch (const FileError&) {
    unlinkat(descriptor_, draft.c_str(), 0);
    throw;
  }
}

void Directory::remove(const std::string& name) const {
  if (unlinkat(descriptor_, name.c_str(), 0) == 0 || errno == ENOENT) return;
  const int number = errno;
  throw FileError(path_ / name, number);
}

std::vector<Directory::File> Directory::files() const {
  dirent** found = nullptr;
  const int count = scandirat(descriptor_, ".", &found, nullptr, nullptr);
  if (count < 0) throw FileError(path_, errno);
  std::vector<File> files;
  for (dirent* entry : std::span(found, count)) {
    struct stat status{};
    if (fstatat(descriptor_, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISDIR(status.st_mode)) {
      const auto [seconds, nanoseconds] = status.st_mtim;
      files.push_back({entry->d_name, static_cast<std::uint64_t>(status.st_size),
                       std::chrono::seconds(seconds) + std::chrono::nanoseconds(nanoseconds)});
    }
    std::free(entry);
  }
  std::free(static_cast<void*>(found));
  return files;
}

}  // namespace plait::cache
