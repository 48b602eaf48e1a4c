#include "cpu/frame_arrays.h"

#include <optional>

#include "ir/traverse.h"

namespace plait::cpu {
namespace {

using namespace ir;

constexpr std::int64_t kLargestArray = 512;

std::optional<std::int64_t> small_size(const Allocate& allocate) {
  Wide bytes = size_of(allocate.result.dtype());
  for (const Value extent : allocate.shape) {
    bytes *= extent.integer().value_or(kMaxExtent);
    if (bytes <= 0 || bytes > kLargestArray) return std::nullopt;
  }
  return static_cast<std::int64_t>(bytes);
}

/// Whether a statement is done with its arrays when it ends.
bool only_borrows(const Statement& statement) {
  return statement.as<Load>() != nullptr || statement.as<Store>() != nullptr ||
         statement.as<Launch>() != nullptr || statement.as<Gemm>() != nullptr ||
         statement.as<Count>() != nullptr;
}

}  // namespace

ValueMap<std::int64_t> frame_arrays(const Block& body, std::int64_t budget) {
  std::vector<const Allocate*> allocations;
  ValueSet escaping;
  const auto survey = [&](const Statement& statement) {
    if (const auto* allocate = statement.as<Allocate>()) allocations.push_back(allocate);
    if (only_borrows(statement)) return;
    for (const Value use : uses_of(statement)) {
      if (use->type.is_array()) escaping.insert(root_of(use));
    }
  };
  for (const Statement& statement : body) {
    if (statement.as<Procedure>() != nullptr) continue;
    const std::span<const Statement> alone(&statement, 1);
    for_each_statement(alone, survey);
  }

  ValueMap<std::int64_t> chosen;
  for (const Allocate* allocate : allocations) {
    const auto bytes = escaping.contains(allocate->result) ? std::nullopt : small_size(*allocate);
    if (!bytes || *bytes > budget) continue;
    chosen[allocate->result] = *bytes;
    budget -= *bytes;
  }
  return chosen;
}

}  // namespace plait::cpu
