// The order of the passes.
#include "onnx/export.h"

#include "graph/passes.h"
#include "ir/dead_code.h"
#include "ir/print.h"
#include "ir/verify.h"
#include "onnx/emit.h"
#include "onnx/model/prune.h"
#include "onnx/passes/passes.h"

namespace plait::onnx {

void export_model(Plan& plan, Model& model, const Folder& fold, const Log& log) {
  const auto run = [&](std::string_view name, void (*pass)(Plan&)) {
    log.time(name, [&] {
      pass(plan);
      simplify_control(plan);
    });
    log.dump(name, [&] { return print(plan.function()); });
    verify(plan.function(), ir::Form::Graph);
  };
  run("inline-procedures", inline_procedures);
  run("expand-library-calls", expand_library_calls);
  run("settle-layouts", settle_layouts);
  run("hand-over-lists", hand_over_lists);
  run("list-results", list_results);
  // After that, since a list that is returned has by then been read.
  run("merge-tables", merge_tables);
  run("split-tables", split_tables);
  run("join-returns", join_returns);
  run("drop-needless-checks", drop_needless_checks);
  run("predicate-masks", [](Plan& same) { graph::predicate_masks(same.function()); });
  run("expand-scans", expand_scans);

  log.time("emit-onnx", [&] { emit(plan, model, fold); });
  log.time("prune", [&] { prune(model, plan.definition); });
}

}  // namespace plait::onnx
