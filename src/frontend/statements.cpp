#include <type_traits>

#include "frontend/frame.h"
#include "library/convert.h"
#include "library/python/operators.h"

namespace plait::frontend {
namespace {

/// Inlining and unrolling multiply statements; past this many, compiling would take longer than it could
/// save.
constexpr int kMaxStatements = 50'000;
/// A loop over a longer tuple picks its items at run time.
constexpr int kMaxUnrolledTrips = 32;

template <class Node, class... Kinds>
constexpr bool kIsAnyOf = (std::is_same_v<Node, Kinds> || ...);

}  // namespace

template <class Node>
void Frame::execute(StmtId id, const Node& statement) {
  if constexpr (std::is_same_v<Node, syntax::ExprStmt>) {
    evaluate(statement.value);
  } else if constexpr (std::is_same_v<Node, syntax::Break>) {
    go_to(loop_->on_break);
  } else if constexpr (std::is_same_v<Node, syntax::Continue>) {
    go_to(loop_->on_continue);
  } else if constexpr (!kIsAnyOf<Node, syntax::Pass, syntax::Global, syntax::Nonlocal>) {
    refuse(describe(tree_[id]), " is not compiled");
  }
}

void Frame::execute(const syntax::Block& block) {
  for (const StmtId id : block) {
    at_line(tree_[id].position.line, [&] {
      if (++translation_.statements > kMaxStatements) {
        refuse("the function is too large once its calls are inlined");
      }
      std::visit([&](const auto& statement) { execute(id, statement); }, tree_[id].node);
    });
  }
}

void Frame::execute(StmtId /*id*/, const syntax::Assign& statement) {
  const Object value = evaluate(statement.value);
  for (const ExprId target : statement.targets) assign(target, value);
}

void Frame::execute(StmtId /*id*/, const syntax::AnnAssign& statement) {
  if (statement.value) {
    assign(statement.target, evaluate(*statement.value));
  } else if (!tree_[statement.target].is<syntax::Name>()) {
    refuse("annotating anything but a name is not compiled");
  }
}

void Frame::execute(StmtId /*id*/, const syntax::AugAssign& statement) {
  const auto updated = [&](const Object& old) {
    return library::in_place(b_, statement.op, old, evaluate(statement.value));
  };
  if (const auto* item = tree_[statement.target].as<syntax::Subscript>()) {
    const Object container = evaluate(item->value);
    const Object key = evaluate(item->slice);
    library::set_item(b_, container, key, updated(library::get_item(b_, container, key)));
    return;
  }
  // The owner of an attribute would be evaluated twice.
  const auto* attribute = tree_[statement.target].as<syntax::Attribute>();
  if (attribute != nullptr && !tree_[attribute->value].is<syntax::Name>()) {
    refuse("updating this attribute is not compiled");
  }
  assign(statement.target, updated(evaluate(statement.target)));
}

void Frame::execute(StmtId /*id*/, const syntax::Delete& statement) {
  for (const ExprId target : statement.targets) {
    const auto* name = tree_[target].as<syntax::Name>();
    if (name == nullptr) refuse("deleting anything but a name is not compiled");
    read(name->id);
    bind(name->id, Object::of(Kind::Unbound));
  }
}

void Frame::execute(StmtId id, const syntax::If& statement) {
  const ir::Value condition = b_.known(test(statement.test));
  if (condition.is(ir::Op::Constant)) return execute(condition.equals(1) ? statement.body : statement.orelse);
  merging(assigned_and_live(id, analysis_.liveness.live_out(id)), [&](Destination after) {
    const auto side = [&](const syntax::Block& block) {
      const Restore before(variables_);
      execute(block);
      b_.jump(*after.join, pack(*after.variables));
    };
    b_.fork(condition, [&] { side(statement.body); }, [&] { side(statement.orelse); });
    throw graph::PathEnded();
  });
}

void Frame::go_to_unless(ir::Value condition, Destination destination) {
  b_.branch(condition, Object::none, [&]() -> Object { go_to(destination); });
}

void Frame::run_trip(const syntax::Block& body, LoopExits exits) {
  const Restore outer(loop_, static_cast<const LoopExits*>(&exits));
  execute(body);
}

void Frame::build_loop(StmtId id, ir::Value trips, const std::function<void(Destination, ir::Value)>& trip) {
  const Names carried = assigned_and_live(id, analysis_.liveness.live_at_head(id));
  std::vector<std::uint32_t> key = translation_.route;
  key.insert(key.end(), {static_cast<std::uint32_t>(function_), static_cast<std::uint32_t>(id)});
  const auto body = [&](Builder::Join& head, ir::Value counter, const Object& state) {
    const Restore before(variables_);
    unpack(carried, state);
    trip({&head, &carried}, counter);
    b_.jump(head, pack(carried));
  };
  unpack(carried, b_.loop(trips, pack(carried), translation_.widenings[key], body));
}

void Frame::execute(StmtId id, const syntax::While& statement) {
  merging(assigned_and_live(id, analysis_.liveness.live_out(id)), [&](Destination after) {
    const auto loop_until = [&](Destination done) {
      build_loop(id, {}, [&](Destination head, ir::Value /*counter*/) {
        go_to_unless(test(statement.test), done);
        run_trip(statement.body, {after, head});
      });
    };
    if (statement.orelse.empty()) return loop_until(after);
    merging(assigned_and_live(id, analysis_.liveness.live_in(statement.orelse.front())), loop_until);
    execute(statement.orelse);
  });
}

void Frame::unroll(StmtId id, const syntax::For& statement, const library::Sequence& sequence,
                   Destination after) {
  const Names carried = assigned_and_live(id, analysis_.liveness.live_at_head(id));
  merging(carried, [&](Destination done) {
    for (std::uint32_t trip = 0; trip < sequence.length->range.high; ++trip) {
      const Restore route(translation_.route);
      translation_.route.push_back(trip);
      go_to_unless(sequence.length > trip, done);
      merging(carried, [&](Destination next) {
        assign(statement.target, sequence.item(b_.integer(trip)));
        run_trip(statement.body, {after, next});
      });
    }
  });
}

bool Frame::try_rolled(StmtId id, const syntax::For& statement, const library::Sequence& sequence,
                       Destination after) {
  const auto trip = [&](Destination head, ir::Value counter) {
    assign(statement.target, sequence.item(counter));
    run_trip(statement.body, {after, head});
  };
  try {
    b_.all_or_nothing(
        [&] { at_line(tree_[id].position.line, [&] { build_loop(id, sequence.length, trip); }); });
    return true;
  } catch (const Unsupported&) {
    if (sequence.length->range.high > kMaxUnrolledTrips) throw;
    return false;
  }
}

void Frame::execute(StmtId id, const syntax::For& statement) {
  if (statement.is_async) refuse("async for is not compiled");
  const Object iterable = evaluate(statement.iter);
  merging(assigned_and_live(id, analysis_.liveness.live_out(id)), [&](Destination after) {
    b_.dispatch(iterable, [&](const Object& plain) -> Object {
      const Restore before(variables_);
      const library::Sequence sequence = library::iterate(b_, plain);
      const bool is_short = sequence.length->range.high <= kMaxUnrolledTrips;
      if ((sequence.is_listed && is_short) || !try_rolled(id, statement, sequence, after)) {
        unroll(id, statement, sequence, after);
      }
      execute(statement.orelse);
      go_to(after);
    });
  });
}

void Frame::give_back(const Object& result) {
  if (returns_ != nullptr) {
    b_.jump(*returns_, result);
    throw graph::PathEnded();
  }
  for_each_object(result, [](const Object& item) {
    if (item.is(Kind::List) || item.is(Kind::Method) || item.is(Kind::Iterator) || item.is(Kind::Facade) ||
        item.is(Kind::Exception)) {
      refuse("returning a ", type_name(item), " is not compiled");
    }
  });
  b_.leave(graph::Exit::Reason::Return, result);
  throw graph::PathEnded();
}

void Frame::execute(StmtId /*id*/, const syntax::Return& statement) {
  give_back(statement.value ? evaluate(*statement.value) : Object::none());
}

void Frame::raise(const Object& exception) {
  b_.dispatch(exception, [&](const Object& plain) -> Object {
    if (!plain.is(Kind::Exception) && !plain.is(Kind::ExceptionClass)) {
      refuse("raising a ", type_name(plain), " is not compiled");
    }
    for_each_object(plain, [](const Object& item) {
      if (item.is(Kind::Method) || item.is(Kind::Iterator) || item.is(Kind::Facade)) {
        refuse("a ", type_name(item), " is put in an exception");
      }
    });
    b_.leave(graph::Exit::Reason::Raise,
             plain.is(Kind::Exception) ? plain : Object::of(Kind::Exception, {plain}));
    throw graph::PathEnded();
  });
  internal_error("a path goes on after raising");
}

void Frame::execute(StmtId /*id*/, const syntax::Raise& statement) {
  if (!statement.exc || statement.cause) {
    refuse(statement.exc ? "raise ... from" : "a bare raise", " is not compiled");
  }
  const Restore raising(raising_, true);
  raise(evaluate(*statement.exc));
}

void Frame::execute(StmtId /*id*/, const syntax::Assert& statement) {
  b_.branch(test(statement.test), Object::none, [&]() -> Object {
    const Restore raising(raising_, true);
    const Restore before(variables_);
    Objects items{Object::named(Kind::ExceptionClass, "builtins.AssertionError")};
    if (statement.msg) items.push_back(evaluate(*statement.msg));
    raise(Object::of(Kind::Exception, std::move(items)));
  });
}

}  // namespace plait::frontend
