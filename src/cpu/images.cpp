#include "cpu/images.h"

#include <algorithm>

#include "cpu/target.h"
#include "ir/print.h"
#include "ir/traverse.h"
#include "ir/verify.h"
#include "loops/kernels/vector_plan.h"
#include "runtime/call.h"

namespace plait::cpu {
namespace {

int most_result_slots(const ir::Function& function) {
  int most = 0;
  for_each_statement(function.body, [&](const ir::Statement& statement) {
    const auto* check = statement.as<ir::Check>();
    const auto* leave = check != nullptr ? &check->failure : statement.as<ir::Leave>();
    if (leave != nullptr) most = std::max(most, count_slots(leave->values));
  });
  return most;
}

}  // namespace

EntryImage compile_entry(const ir::Function& entry, const Log& log) {
  return {compile({{{&entry, Convention::Entry}}}, log), most_result_slots(entry), !repeats(entry)};
}

KernelImage compile_kernel(const loops::Kernel& kernel, Variant variant, std::size_t number, const Log& log) {
  const Target& target = Target::host();
  const int vector_bytes = calls_vector_math(kernel.sweep) ? target.math_bytes : target.vector_bytes;
  loops::KernelVersion version;
  log.time("schedule", [&] {
    version = specialize(kernel, variant.speculated, variant.may_vectorize ? vector_bytes : 0);
  });
  log.dump("schedule", [&] {
    return cat("kernel", number, " speculating ", variant.speculated, "\n", print(version.body));
  });
  verify(version.body, ir::Form::Machine);

  const bool polls = (variant.speculated & runtime::kPollingVersion) != 0;
  std::vector<Unit> units{{&version.body, polls ? Convention::PollingKernel : Convention::Kernel}};
  if (version.combine) units.push_back({&*version.combine, Convention::Combine});
  return {compile(units, log), most_result_slots(version.body), version.grain, version.vectorized};
}

}  // namespace plait::cpu
