#include "driver/pipeline.h"

#include <utility>

#include "driver/remarks.h"
#include "graph/passes.h"
#include "graph/update_in_place.h"
#include "ir/aliases.h"
#include "ir/dead_code.h"
#include "ir/print.h"
#include "ir/traverse.h"
#include "ir/verify.h"
#include "loops/alternate_buffers.h"
#include "loops/delegate_products.h"
#include "loops/kernels/pack_operands.h"
#include "loops/kernels/stop_searches.h"
#include "loops/passes.h"
#include "loops/peel_totals.h"
#include "loops/save_overwritten.h"
#include "loops/tasks/share_work.h"
#include "loops/trim_fills.h"
#include "support/error.h"

namespace plait::driver {
namespace {

using ir::Form;

/// Times a pass, then dumps and verifies what it leaves, so that no pass has to.
void run_pass(const Log& log, ir::Function& function, std::string_view name, Form form, const auto& pass) {
  log.time(name, [&] { pass(function); });
  log.dump(name, [&] { return print(function); });
  try {
    verify(function, form);
  } catch (const InternalError& error) {
    throw InternalError(cat(error.what(), ", after ", name, ":\n", print(function)));
  }
}

/// The passes that serve every processor and device, up to the saving of what is overwritten.
void optimize(ir::Function& function, bool is_for_device, std::span<const graph::Exit> exits,
              Restarts restarts, ir::Remarks& remarks, const Log& log) {
  const auto run = [&](std::string_view name, Form form, const auto& pass) {
    run_pass(log, function, name, form, pass);
  };
  const auto fuse = [&] {
    run("remove-dead-code", Form::Graph, ir::remove_dead_code);
    run("fuse-producers", Form::Graph,
        [&](ir::Function& entry) { graph::fuse_producers(entry, remarks.fusions); });
    run("remove-dead-code", Form::Graph, ir::remove_dead_code);
  };

  // First, since an array that is put in a table which is never read has not been passed on.
  run("remove-dead-code", Form::Graph, ir::remove_dead_code);
  run("purify-updates", Form::Graph, graph::purify_updates);
  fuse();
  run("predicate-masks", Form::Graph, graph::predicate_masks);
  run("update-in-place", Form::Graph, graph::update_in_place);
  // Again, since a mask whose subscripts are no longer needed may now be fused too.
  fuse();
  const auto stored = graph::explain_stored_arrays(function);

  if (is_for_device) run("expose-parallelism", Form::Graph, shaders::expose_parallelism);
  run("build-loops", Form::Loops, [&](ir::Function& entry) { loops::build_loops(entry, !is_for_device); });
  run("peel-totals", Form::Loops, loops::peel_totals);
  run("merge-loops", Form::Loops, [&](ir::Function& entry) { loops::merge_loops(entry, remarks.fusions); });
  // Before references are counted, so that an array that has been merged away is never allocated.
  run("remove-dead-code", Form::Loops, ir::remove_dead_code);
  run("alternate-buffers", Form::Loops, loops::alternate_buffers);
  run("trim-fills", Form::Loops, loops::trim_fills);
  remarks.not_fused = remarks_on(function, stored);
  run("raise-loops", Form::Loops, [&](ir::Function& entry) { loops::raise_loops(entry, remarks.fusions); });
  run("interchange-loops", Form::Loops, loops::interchange_loops);
  // After every pass that moves a write, so that it stands in the way of none.
  run("save-overwritten", Form::Loops, [&](ir::Function& entry) {
    loops::save_overwritten(entry,
                            [&](const ir::Statement& statement) { return restarts.at(statement, exits); });
  });
}

}  // namespace

frontend::Translated capture(graph::Host& host, const graph::Form& function,
                             std::span<const graph::Form> arguments, frontend::Unit unit, const Log& log) {
  frontend::Translated translated;
  run_pass(log, translated.program.function, "translate", Form::Graph, [&](ir::Function& /*result*/) {
    translated = frontend::translate(host, function, arguments, unit);
  });
  return translated;
}

bool is_worth_a_call(const frontend::Translated& translated) {
  // The interpreter takes about as long over this many lines of scalar arithmetic as a call does.
  constexpr std::size_t kMostIdleLines = 8;
  bool has_loops = false;
  for_each_statement(translated.program.function.body, [&](const ir::Statement& statement) {
    const auto* generate = statement.as<ir::Generate>();
    const auto* assign = statement.as<ir::Assign>();
    const auto* evaluate = statement.as<ir::Evaluate>();
    has_loops |= (generate != nullptr && generate->value && !generate->indices.empty()) ||
                 (assign != nullptr && !assign->indices.empty()) ||
                 (evaluate != nullptr && !evaluate->value.is(ir::Op::Element)) ||
                 statement.as<ir::Scan>() != nullptr || statement.as<ir::Loop>() != nullptr ||
                 statement.as<ir::Invoke>() != nullptr;
  });
  return has_loops || translated.lines.size() > kMostIdleLines;
}

bool writes_parameters(const ir::Function& function) {
  const ir::Aliases aliases(function);
  bool writes = false;
  for_each_statement(function.body, [&](const ir::Statement& statement) {
    for (const ir::Value target : targets_of(statement)) writes |= aliases.may_be_parameter(target);
  });
  return writes;
}

Lowered lower_for_cpu(ir::Function function, std::span<const graph::Exit> exits, Restarts restarts,
                      const Log& log) {
  ir::Remarks remarks;
  optimize(function, /*is_for_device=*/false, exits, restarts, remarks, log);
  const auto run = [&](std::string_view name, const auto& pass) {
    run_pass(log, function, name, Form::Loops, pass);
  };
  // After the saves, since a nest that stands in two branches needs only one save.
  loops::Tasks tasks(function);
  run("spread-loops", [&](ir::Function& entry) { loops::spread_loops(entry, tasks); });
  run("delegate-products", loops::delegate_products);
  run("band-rows", [&](ir::Function& entry) { loops::band_rows(entry, tasks); });
  Lowered lowered = lower_task(std::move(function), log);
  lowered.tasks = tasks.release();
  lowered.remarks = std::move(remarks);
  return lowered;
}

Lowered lower_task(ir::Function function, const Log& log) {
  run_pass(log, function, "stop-searches", Form::Loops, loops::stop_searches);
  run_pass(log, function, "pack-operands", Form::Loops, loops::pack_operands);
  run_pass(log, function, "carry-stores", Form::Loops, loops::carry_stores);
  return lower_host(std::move(function), log);
}

shaders::Offloaded offload(ir::Function& function, const shaders::Target& target,
                           std::span<const graph::Exit> exits, Restarts restarts, ir::Remarks& remarks,
                           const Log& log) {
  optimize(function, /*is_for_device=*/true, exits, restarts, remarks, log);
  shaders::Offloaded offloaded;
  run_pass(log, function, "offload", Form::Loops,
           [&](ir::Function& host) { offloaded = shaders::offload(host, target); });
  run_pass(log, function, "claim-for-host", Form::Loops,
           [&](ir::Function& host) { shaders::claim_for_host(host, offloaded.scratch); });
  return offloaded;
}

Lowered lower_host(ir::Function function, const Log& log) {
  run_pass(log, function, "count-references", Form::Loops, loops::count_references);
  std::vector<loops::Kernel> kernels;
  run_pass(log, function, "outline-kernels", Form::Machine,
           [&](ir::Function& entry) { kernels = loops::outline_kernels(entry); });
  return {std::move(function), std::move(kernels)};
}

}  // namespace plait::driver
