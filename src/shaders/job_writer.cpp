#include "shaders/job_writer.h"

#include "ir/arithmetic.h"

namespace plait::shaders {

using namespace ir;

Value JobWriter::write(Writer& writer, std::span<const Plan> plans, bool follows_data) {
  if (plans.empty()) return writer.pool().boolean(false);
  const Plan& plan = plans.front();
  Value others;
  Block otherwise;
  if (!plan.suits.equals(1)) {
    otherwise = writer.capture([&] { others = write(writer, plans.subspan(1), follows_data); });
  }
  const auto try_others = [&] {
    writer.add_all(std::move(otherwise));
    return Values{others};
  };
  if (plan.suits.equals(0)) return try_others().front();

  Job job{plan.shape, {}, writer.location, follows_data};
  Arguments arguments;
  try {
    for (const Invocation& step : plan.steps) job.steps.push_back(emitter_.emit(step, arguments));
  } catch (const Declined&) {
    if (plans.size() == 1 || !others) throw;
    return try_others().front();
  }
  Value obstacle = plan.obstacle;
  for (const Value is_aligned : arguments.alignments) {
    obstacle = select(is_aligned, obstacle, static_cast<int>(Obstacle::Misaligned));
  }
  CallOut call{{writer.pool().variable({DType::Bool})},
               kFirstJob + static_cast<int>(offloaded_.jobs.size()),
               {obstacle}};
  for (const Value value : arguments.values())
    call.arguments.push_back(value->type.is_array() ? as_operand(value) : value);
  offloaded_.jobs.push_back(std::move(job));

  const auto run = [&] {
    for (const Allocate& scratch : plan.scratch) allocate(writer, scratch);
    return writer.add(std::move(call)).results;
  };
  return writer.either(plan.suits, run, try_others).front();
}

Value JobWriter::allocate(Writer& writer, const Allocate& scratch) {
  offloaded_.scratch.insert(scratch.result);
  return writer.add(scratch).result;
}

Value as_operand(Value array) { return strided(array, array.dtype(), array.pool().integer(0), {}); }

bool is_job(const Statement& statement) {
  return statement.as<CallOut>() != nullptr && statement.as<CallOut>()->routine >= kFirstJob;
}

}  // namespace plait::shaders
