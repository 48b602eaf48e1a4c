#include "driver/remarks.h"

#include <algorithm>
#include <set>

#include "ir/traverse.h"
#include "loops/passes.h"

namespace plait::driver {

std::vector<ir::Remark> remarks_on(const ir::Function& function, const ir::ValueMap<ir::Remark>& stored) {
  std::vector<ir::Remark> remarks;
  // An unrolled loop, or a function that is inlined twice, says the same again.
  std::set<std::pair<std::vector<std::pair<int, int>>, std::string>> said;
  const auto add = [&](const ir::Remark& remark) {
    std::vector<std::pair<int, int>> lines;
    for (const auto [code, line] : remark.locations) lines.emplace_back(code, line);
    if (said.emplace(std::move(lines), remark.reason).second) remarks.push_back(remark);
  };
  for_each_statement(function.body, [&](const ir::Statement& statement) {
    const auto* allocate = statement.as<ir::Allocate>();
    if (allocate != nullptr && stored.contains(allocate->result)) add(stored.at(allocate->result));
  });
  std::ranges::for_each(loops::explain_separate_loops(function), add);
  return remarks;
}

}  // namespace plait::driver
