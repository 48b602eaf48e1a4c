#include "driver/compilation.h"

#include <utility>

#include "driver/pipeline.h"

namespace plait::driver {
namespace {

/// What the passes and LLVM make of a function. Its kernels and tasks are compiled at first need, perhaps by
/// another process, so they are kept encoded. Those bytes are their keys too, so no machine code is ever
/// paired with a caller that was made for another.
struct Compiled {
  struct Kernel {
    cpu::Executable::KernelFacts facts;
    std::string encoded;
  };
  struct Task {
    cpu::Executable::TaskFacts facts;
    std::string encoded;
  };

  cpu::EntryImage entry;
  std::vector<Kernel> kernels;
  std::vector<Task> tasks;
  ir::Remarks remarks;
};

Compiled compile(Lowered lowered, const Log& log) {
  Compiled compiled{.entry = cpu::compile_entry(lowered.entry, log), .remarks = std::move(lowered.remarks)};
  for (loops::Kernel& kernel : lowered.kernels) {
    // Without its lines, so that it is still found after they have moved, and by other functions.
    cpu::Executable::KernelFacts facts{std::exchange(kernel.launched_from, {}),
                                       static_cast<bool>(kernel.shared_index)};
    compiled.kernels.push_back({std::move(facts), cache::encode(kernel)});
  }
  for (const loops::Task& task : lowered.tasks) {
    cpu::Executable::TaskFacts facts{task.lines};
    for (const ir::Value parameter : task.body.parameters) {
      if (parameter->type.is_array()) facts.owners.push_back(facts.slots + 1);
      facts.slots += cpu::count_slots({parameter});
    }
    compiled.tasks.push_back({std::move(facts), cache::encode(task.body)});
  }
  return compiled;
}

std::unique_ptr<cpu::Executable> load(Compiled compiled, const SharedCache& cache, const Log& log) {
  std::vector<cpu::Executable::Kernel> kernels;
  for (Compiled::Kernel& kernel : compiled.kernels) {
    auto image = [encoded = std::move(kernel.encoded), number = kernels.size(), cache,
                  log](cpu::Variant variant) {
      const auto make = [&] {
        return compile_kernel(cache::decode<loops::Kernel>(encoded), variant, number, log);
      };
      return cache->recall("kernel", make, encoded, variant);
    };
    kernels.push_back({std::move(kernel.facts), std::move(image)});
  }
  std::vector<cpu::Executable::Task> tasks;
  for (Compiled::Task& task : compiled.tasks) {
    auto executable = [encoded = std::move(task.encoded), cache, log] {
      const auto make = [&] { return compile(lower_task(cache::decode<ir::Function>(encoded), log), log); };
      return load(cache->recall("task", make, encoded), cache, log);
    };
    tasks.push_back({std::move(task.facts), std::move(executable)});
  }
  return std::make_unique<cpu::Executable>(compiled.entry, std::move(kernels), std::move(tasks), log);
}

}  // namespace

SharedCache open_cache(std::string_view host_versions) {
  return std::make_shared<cache::Cache>(cache::encode(cpu::describe_machine(), host_versions));
}

std::unique_ptr<cpu::Executable> compile_for_cpu(ir::Function function, std::span<const graph::Exit> exits,
                                                 Restarts restarts, ir::Remarks& remarks,
                                                 const SharedCache& cache, const Log& log) {
  // The passes are given the reasons and no more, since the rest of an exit is not in the key.
  std::vector<graph::Exit> bare_exits;
  std::vector<graph::Exit::Reason> reasons;
  for (const graph::Exit& exit : exits) bare_exits.push_back({reasons.emplace_back(exit.reason)});
  const auto make = [&] {
    return compile(lower_for_cpu(std::move(function), bare_exits, restarts, log), log);
  };
  Compiled compiled = cache->recall("function", make, function, reasons, restarts);
  remarks = std::move(compiled.remarks);
  return load(std::move(compiled), cache, log);
}

std::unique_ptr<cpu::Executable> compile_host(ir::Function function, const SharedCache& cache,
                                              const Log& log) {
  const auto make = [&] { return compile(lower_host(std::move(function), log), log); };
  return load(cache->recall("host", make, function), cache, log);
}

}  // namespace plait::driver
