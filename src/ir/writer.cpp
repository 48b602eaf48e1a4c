#include "ir/writer.h"

#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "support/restore.h"

namespace plait::ir {

Block Writer::capture(const std::function<void()>& write) {
  Block block;
  const Restore outer(block_, &block);
  write();
  return block;
}

void Writer::when(Value condition, const std::function<void()>& then,
                  const std::function<void()>& otherwise) {
  if (condition.equals(1)) {
    then();
  } else if (!condition.equals(0)) {
    add(If{condition, capture(then), otherwise ? capture(otherwise) : Block()});
  } else if (otherwise) {
    otherwise();
  }
}

Values Writer::either(Value condition, const std::function<Values()>& then,
                      const std::function<Values()>& otherwise) {
  if (condition.is(Op::Constant)) return condition.equals(1) ? then() : otherwise();
  const Label label = function_.new_label();
  Values widest;
  const auto arrive = [&](const Values& values) {
    if (widest.empty()) widest = values;
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (values[k]->type.lanes > widest[k]->type.lanes) widest[k] = values[k];
    }
    add(Jump{label, values});
  };
  Block body = capture([&] { when(condition, [&] { arrive(then()); }, [&] { arrive(otherwise()); }); });
  return add(Scope{label, variables_like(widest), std::move(body)}).results;
}

Values Writer::repeat(Value trips, const Values& initial,
                      const std::function<Values(Value, const Values&)>& step) {
  if (trips.equals(0)) return initial;
  Loop loop{function_.new_label(), pool().counter(trips), variables_like(initial), initial};
  loop.body = capture([&] { add(Jump{loop.label, step(loop.counter, loop.state)}); });
  return add(std::move(loop)).state;
}

Values Writer::repeat_while(const Values& initial, const std::function<Value(const Values&)>& proceed,
                            const std::function<Values(const Values&)>& step) {
  const Label done = function_.new_label();
  Loop loop{function_.new_label(), {}, variables_like(initial), initial};
  loop.body = capture([&] {
    when(~proceed(loop.state), [&] { add(Jump{done, loop.state}); });
    add(Jump{loop.label, step(loop.state)});
  });
  return add(Scope{done, variables_like(initial), capture([&] { add(std::move(loop)); })}).results;
}

Values Writer::variables_like(const Values& models) const {
  Values variables;
  for (const Value model : models) variables.push_back(pool().variable(model->type));
  return variables;
}

void lower_statements(Function& function, const std::function<bool(Statement&, Writer&)>& lower) {
  Writer writer(function);
  for_each_block(function.body, [&](Block& block) {
    for (auto statement = block.begin(); statement != block.end();) {
      writer.location = statement->location;
      bool replaced = false;
      block.splice(statement, writer.capture([&] { replaced = lower(*statement, writer); }));
      statement = replaced ? block.erase(statement) : std::next(statement);
    }
  });
}

}  // namespace plait::ir
