#include "driver/restarts.h"

#include "ir/traverse.h"
#include "support/overloaded.h"

namespace plait::driver {
namespace {

/// Later passes may store the operands or the results of a reduction within a nest.
bool may_get_temporaries(const ir::Statement& nest) {
  bool found = false;
  walk(uses_of(nest), [&](ir::Value value) {
    found |= value.is(ir::Op::Reduce) && !value->indices.empty();
    return value->reads;
  });
  return found;
}

}  // namespace

bool Restarts::at(const graph::Exit& exit) const {
  using enum graph::Exit::Reason;
  return exit.reason == Raise ? on_raise : exit.reason != Return;
}

bool Restarts::at(const ir::Statement& statement, std::span<const graph::Exit> exits) const {
  const auto by = [&](ir::ExitId exit) { return at(exits[static_cast<std::size_t>(exit)]); };
  return std::visit(Overloaded{
                        [&](const ir::Leave& leave) { return by(leave.exit); },
                        [&](const ir::Check& check) { return by(check.failure.exit); },
                        [&](const ir::Invoke& invoke) { return by(invoke.too_deep); },
                        // Refused if its result is of another type than it was in rehearsal.
                        [](const ir::CallOut& /*call*/) { return true; },
                        // These five may run out of memory.
                        [&](const ir::Allocate& /*allocate*/) { return on_raise; },
                        [&](const ir::NewTable& /*table*/) { return on_raise; },
                        [&](const ir::PutRow& /*put*/) { return on_raise; },
                        [&](const ir::Gemm& /*gemm*/) { return on_raise; },
                        [&](const ir::Nest& /*nest*/) { return on_raise && may_get_temporaries(statement); },
                        [](const auto& /*other*/) { return false; },
                    },
                    statement.node);
}

}  // namespace plait::driver
