// Reaching definitions, for one row of one table.
#include <map>

#include "onnx/passes/tables.h"

namespace plait::onnx {
namespace {

using namespace ir;

/// Empty where control does not come.
using Puts = std::set<const PutRow*>;

struct Flow {
  Value table;
  std::int64_t position;
  const Statement& reader;
  Puts seen;  ///< By the reader.
  std::map<Label, Puts> arrivals;

  Puts through(const Block& block, Puts puts) {
    for (const Statement& statement : block) puts = through(statement, std::move(puts));
    return puts;
  }

  Puts through(const Statement& statement, Puts puts) {
    if (puts.empty()) return puts;
    if (&statement == &reader) seen.insert(puts.begin(), puts.end());
    if (const auto* made = statement.as<NewTable>(); made != nullptr && made->result == table)
      return {nullptr};
    if (const auto* put = statement.as<PutRow>()) {
      if (put->table == table && put->position.equals(position)) return {put};
    } else if (const auto* branch = statement.as<If>()) {
      Puts after = through(branch->then, puts);
      after.merge(through(branch->otherwise, puts));
      return after;
    } else if (const auto* scope = statement.as<Scope>()) {
      through(scope->body, puts);
      return arrivals[scope->label];
    } else if (const auto* loop = statement.as<Loop>()) {
      return through(*loop, puts);
    } else if (const auto* jump = statement.as<Jump>()) {
      arrivals[jump->label].merge(puts);
      return {};
    }
    return statement.as<Leave>() != nullptr ? Puts() : puts;
  }

  Puts through(const Loop& loop, Puts entering) {
    const Puts& repeating = arrivals[loop.label];
    for (std::size_t known = 0; known != entering.size();
         entering.insert(repeating.begin(), repeating.end())) {
      known = entering.size();
      through(loop.body, entering);
    }
    if (!loop.counter) return {};
    return loop.counter[0]->range.low > 0 ? repeating : entering;
  }
};

}  // namespace

Puts reaching_puts(const Block& body, Value table, std::int64_t position, const Statement& reader) {
  Flow flow{table, position, reader};
  flow.through(body, {nullptr});
  return flow.seen;
}

}  // namespace plait::onnx
