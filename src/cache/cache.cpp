#include "cache/cache.h"

namespace plait::cache {

Cache::Cache(std::string_view setting) : setting_(encode(build_id(), setting)) {
  // A step that is skipped could not be shown.
  if (log_.wants_listings()) return;
  try {
    if (build_id().empty()) throw FileError("Plait's binary", "it has no build ID");
    store_ = Store::of_user();
  } catch (const FileError& error) {
    log_.note("cache", cat("unused: ", error.what()));
  }
}

std::optional<std::string> Cache::read(std::string_view step, const Digest& key) const {
  try {
    std::string payload = store_->read(key);
    log_.note("cache", cat(step, " found"));
    return payload;
  } catch (const FileError& error) {
    log_.note("cache", error.is_absence() ? cat(step, " not found") : cat(step, " not read: ", error.what()));
    return std::nullopt;
  }
}

void Cache::write(std::string_view step, const Digest& key, std::string_view payload) const {
  try {
    store_->write(key, payload);
  } catch (const FileError& error) {
    log_.note("cache", cat(step, " not kept: ", error.what()));
  }
}

}  // namespace plait::cache
