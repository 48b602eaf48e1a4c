#include <algorithm>
#include <type_traits>

#include "frontend/frame.h"
#include "ir/rewrite.h"
#include "library/convert.h"
#include "library/python/operators.h"
#include "library/python/records.h"

namespace plait::frontend {
namespace {

template <class Node, class... Kinds>
constexpr bool kIsAnyOf = (std::is_same_v<Node, Kinds> || ...);

/// Whether a loop's body has a few lines, no loop of its own, and a call of a method named `append`.
bool is_brief_and_appends(const syntax::Tree& tree, const syntax::Block& body) {
  constexpr int kMaxNodes = 60;
  bool appends = false;
  std::vector<syntax::NodeId> nodes(body.begin(), body.end());
  for (std::size_t k = 0; k < nodes.size() && nodes.size() <= kMaxNodes; ++k) {
    if (const auto* expr = std::get_if<ExprId>(&nodes[k])) {
      const auto* attribute = tree[*expr].as<syntax::Attribute>();
      appends |= attribute != nullptr && attribute->attr == "append";
    } else if (const auto* statement = std::get_if<StmtId>(&nodes[k])) {
      if (tree[*statement].is<syntax::For>() || tree[*statement].is<syntax::While>()) return false;
    }
    std::ranges::copy(children(tree, nodes[k]), std::back_inserter(nodes));
  }
  return appends && nodes.size() <= kMaxNodes;
}

/// Whether a test that can pass uses no variable of its loop, whose first has the id `first_in_loop`.
bool is_always_the_same(ir::Value outcome, int first_in_loop, const ir::Function& function) {
  bool is_same = !outcome.equals(0);
  ir::walk({&outcome, 1}, [&](ir::Value part) {
    const bool is_new = part.is(ir::Op::Variable) && part->id >= first_in_loop;
    return is_same &= !is_new || contains(function.parameters, part);
  });
  return is_same;
}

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
    at_node(id, [&] {
      translation_.count_statement();
      const Detour here(b_, id);
      std::visit([&](const auto& statement) { execute(id, statement); }, tree_[id].node);
    });
  }
}

void Frame::execute(StmtId /*id*/, const syntax::Assign& statement) {
  const Object value = evaluate(statement.value);
  if (statement.targets.size() > 1) library::refuse_to_share(value);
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
  if (const auto* attribute = tree_[statement.target].as<syntax::Attribute>()) {
    const Object owner = evaluate(attribute->value);
    library::set_attribute(b_, owner, attribute->attr,
                           updated(library::get_attribute(b_, owner, attribute->attr)));
    return;
  }
  assign(statement.target, updated(evaluate(statement.target)));
}

void Frame::execute(StmtId /*id*/, const syntax::Delete& statement) {
  for (const ExprId target : statement.targets) {
    if (const auto* item = tree_[target].as<syntax::Subscript>()) {
      const Object container = evaluate(item->value);
      library::delete_item(b_, container, evaluate(item->slice));
      continue;
    }
    if (tree_[target].is<syntax::Name>()) {
      evaluate(target);
    } else if (!tree_[target].is<syntax::Attribute>()) {
      refuse("deleting ", describe(tree_[target]), " is not compiled");
    }
    assign(target, Object::of(Kind::Unbound));
  }
}

void Frame::execute(StmtId id, const syntax::If& statement) {
  const ir::Value condition = b_.known(test(statement.test));
  if (condition.is(ir::Op::Constant)) return execute(condition.equals(1) ? statement.body : statement.orelse);
  merging(assigned_and_live(id, code_.liveness.live_out(id)), [&](Destination after) {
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
  const Names carried = assigned_and_live(id, code_.liveness.live_at_head(id));
  const auto body = [&](Builder::Join& head, ir::Value counter, const Object& state) {
    const Restore before(variables_);
    unpack(carried, state);
    trip({&head, &carried}, counter);
    b_.jump(head, pack(carried));
  };
  unpack(carried, b_.loop(trips, pack(carried), translation_.widening(), body));
}

bool Frame::may_be_shared(syntax::NodeId node) const {
  const syntax::Expr& expression = tree_[std::get<ExprId>(node)];
  if (const auto* name = expression.as<syntax::Name>()) {
    return !code_.locals.contains(name->id) || code_.captured.contains(name->id);
  }
  return expression.is<syntax::Attribute>() || expression.is<syntax::Subscript>() ||
         std::ranges::any_of(children(tree_, node), [&](syntax::NodeId part) { return may_be_shared(part); });
}

void Frame::execute(StmtId id, const syntax::While& statement) {
  const int first_in_loop = b_.pool().size();
  ir::Value outcome;
  // Objects are read when a call begins, so the loop would never see another thread change one.
  const auto refuse_if_waiting = [&] {
    if (outcome && is_always_the_same(outcome, first_in_loop, b_.writer().function()) &&
        may_be_shared(statement.test)) {
      refuse("nothing in this loop changes its test, so it may be waiting for another thread");
    }
  };
  merging(assigned_and_live(id, code_.liveness.live_out(id)), [&](Destination after) {
    const auto loop_until = [&](Destination done) {
      try {
        build_loop(id, {}, [&](Destination head, ir::Value /*counter*/) {
          go_to_unless(outcome = test(statement.test), done);
          run_trip(statement.body, {after, head});
        });
      } catch (const graph::PathEnded&) {
        refuse_if_waiting();
        throw;
      }
    };
    if (statement.orelse.empty()) return loop_until(after);
    merging(assigned_and_live(id, code_.liveness.live_in(statement.orelse.front())), loop_until);
    execute(statement.orelse);
  });
}

void Frame::unroll(StmtId id, const syntax::For& statement, const library::Sequence& sequence,
                   Destination after) {
  const Names carried = assigned_and_live(id, code_.liveness.live_at_head(id));
  const auto most = static_cast<int>(sequence.length->range.high);
  merging(carried, [&](Destination done) {
    for (int trip = 0; trip < most; ++trip) {
      const Detour copy(b_, trip);
      go_to_unless(sequence.has ? sequence.has(b_.integer(trip)) : sequence.length > trip, done);
      merging(carried, [&](Destination next) {
        assign(statement.target, sequence.item(b_.integer(trip)));
        run_trip(statement.body, {after, next});
      });
    }
    if (sequence.has && !b_.known(sequence.has(b_.integer(most))).equals(0)) {
      refuse("a list may grow while this loop goes over it");
    }
  });
}

void Frame::roll(StmtId id, const syntax::For& statement, const library::Sequence& sequence,
                 Destination after) {
  merging(assigned_and_live(id, code_.liveness.live_at_head(id)), [&](Destination done) {
    build_loop(id, sequence.has ? b_.integer(ir::kMaxExtent) : sequence.length,
               [&](Destination head, ir::Value counter) {
                 if (sequence.has) go_to_unless(sequence.has(counter), done);
                 assign(statement.target, sequence.item(counter));
                 run_trip(statement.body, {after, head});
               });
  });
}

void Frame::fold(StmtId id, const syntax::For& statement, const Object& iterable, Destination after) {
  const Names carried = assigned_and_live(id, code_.liveness.live_at_head(id));
  unpack(carried, library::fold(b_, iterable, pack(carried), [&](const Object& state, const Object& item) {
           const Restore before(variables_);
           unpack(carried, state);
           merging(carried, [&](Destination next) {
             assign(statement.target, item);
             run_trip(statement.body, {after, next});
           });
           return pack(carried);
         }));
}

bool Frame::attempt(StmtId id, bool may_fail, const std::function<void()>& build) {
  try {
    b_.all_or_nothing([&] { at_line(tree_[id].position.line, build); });
    return true;
  } catch (const Unsupported&) {
    if (!may_fail) throw;
    return false;
  }
}

void Frame::run_for(StmtId id, const syntax::For& statement, const Object& iterable, Destination after) {
  if (!library::is_sequential(iterable)) return fold(id, statement, iterable, after);
  const library::Sequence sequence = library::iterate(b_, iterable);
  const auto rolled = [&] { roll(id, statement, sequence, after); };
  const auto unrolled = [&] { unroll(id, statement, sequence, after); };
  const ir::Wide most = sequence.length->range.high;
  if (most > library::kMaxUnrolledTrips) return rolled();
  // Unrolled, a loop that builds a short list leaves its items known, as a shape or an index needs them to
  // be.
  if (sequence.is_listed || (most <= ir::kSmallExtent && is_brief_and_appends(tree_, statement.body))) {
    if (!attempt(id, static_cast<bool>(sequence.has), unrolled)) rolled();
  } else if (!attempt(id, true, rolled)) {
    unrolled();  // As `for axis in range(a.ndim)` may need.
  }
}

void Frame::execute(StmtId id, const syntax::For& statement) {
  if (statement.is_async) refuse("async for is not compiled");
  const Object iterable = evaluate(statement.iter);
  merging(assigned_and_live(id, code_.liveness.live_out(id)), [&](Destination after) {
    b_.dispatch(iterable, [&](const Object& plain) -> Object {
      const Restore before(variables_);
      run_for(id, statement, plain, after);
      execute(statement.orelse);
      go_to(after);
    });
  });
}

void require_python_form(const graph::Type& type) {
  using enum Kind;
  constexpr Kind kInternal[] = {Closure, Clause, Descriptor, Super, Method, Iterator, Facade, Cell, Opaque};
  if (std::ranges::count(kInternal, type.kind) == 0 && (type.kind != Partial || type.name != "vectorize")) {
    return;
  }
  refuse(type.kind == Opaque ? type.name : cat("a ", graph::type_name({type})),
         " is returned or stored for the caller, which is not compiled");
}

void Frame::give_back(const Object& result) {
  if (returns_ != nullptr) {
    b_.jump(*returns_, consumer_ != nullptr ? consumer_state() : result);
    throw graph::PathEnded();
  }
  for_each_object(result, [](const Object& item) { require_python_form(item.type); });
  b_.leave(graph::Exit::Reason::Return, result);
  throw graph::PathEnded();
}

Object Frame::outputs_of_region(const syntax::Tuple& variables) {
  Objects outputs{Object::of(Kind::Unbound)};
  for (const ExprId variable : variables.elts) {
    outputs.push_back(slot(tree_[variable].as<syntax::Name>()->id));
    at_node(variable, [&] {
      for_each_object(outputs.back(), [](const Object& item) { require_python_form(item.type); });
    });
  }
  return Object::tuple(std::move(outputs));
}

void Frame::execute(StmtId id, const syntax::Return& statement) {
  const bool in_region = translation_.is_region(code_);
  if (in_region && id == code_.definition.syntax.def().body.back()) {
    give_back(outputs_of_region(*tree_[*statement.value].as<syntax::Tuple>()));
  }
  const Object result = statement.value ? evaluate(*statement.value) : Object::none();
  give_back(in_region ? Object::tuple({result}) : result);
}

void Frame::raise(const Object& exception) {
  b_.dispatch(exception, [&](const Object& plain) -> Object {
    if (!plain.is(Kind::Exception) && !plain.is(Kind::ExceptionClass)) {
      refuse("raising a ", type_name(plain), " is not compiled");
    }
    for_each_object(plain, [](const Object& item) { require_python_form(item.type); });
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
