#include "shaders/dispatches.h"

#include "ir/traverse.h"
#include "shaders/job_writer.h"

namespace plait::shaders {
namespace {

using namespace ir;

void find_within(const Block& block, Rewriter& example, std::vector<Dispatch>& found) {
  for (const Statement& statement : block) {
    if (is_job(statement)) {
      const CallOut& call = *statement.as<CallOut>();
      Dispatch& dispatch = found.emplace_back(Dispatch{static_cast<std::size_t>(call.routine - kFirstJob)});
      for (const Value argument : call.arguments) {
        dispatch.slots.push_back(example(argument));
        if (argument->type.is_array()) dispatch.slots.emplace_back();
      }
    }
    const auto* branch = statement.as<If>();
    if (const auto truth = branch != nullptr ? example(branch->condition).integer() : std::nullopt) {
      find_within(*truth != 0 ? branch->then : branch->otherwise, example, found);
      if (!falls_through(*truth != 0 ? branch->then : branch->otherwise)) return;
      continue;
    }
    for (const Block* inner : blocks_of(statement)) find_within(*inner, example, found);
  }
}

}  // namespace

std::vector<Dispatch> find_dispatches(const Function& function, Rewriter& example) {
  std::vector<Dispatch> found;
  find_within(function.body, example, found);
  return found;
}

}  // namespace plait::shaders
