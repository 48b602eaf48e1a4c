// Comprehensions and generator expressions, as iterators.
//
// Each `for` maps a `Clause` over its iterable. That gives `Unbound` for an item that an `if` rejects, and
// otherwise the element, or the iterator of the next `for`. Its type has its code for `handle`, its
// expression for `big` and its position for `rank`. Its items are the `Function` whose globals it has, and
// tuples of the names and the values of the variables that it sees.
#include <algorithm>

#include "frontend/frame.h"
#include "support/overloaded.h"

namespace plait::frontend {
namespace {

const std::vector<syntax::Comprehension>& clauses_of(const syntax::Expr& expr) {
  using Clauses = const std::vector<syntax::Comprehension>&;
  return std::visit(
      [](const auto& node) -> Clauses {
        if constexpr (requires { node.generators; }) return node.generators;
        internal_error("an expression is no comprehension");
      },
      expr.node);
}

}  // namespace

Object Frame::generate(ExprId id) {
  const std::vector<syntax::Comprehension>& clauses = clauses_of(tree_[id]);
  const Object first = evaluate(clauses.front().iter);
  Variables seen;
  for (const std::string& name : names_within(tree_, id)) {
    if (variables_.contains(name) || code_.locals.contains(name)) seen[name] = slot(name);
  }
  if (std::ranges::any_of(clauses, &syntax::Comprehension::is_async)) refuse("async for is not compiled");
  for (const std::string_view target : comprehension_variables(tree_, clauses)) {
    const std::string name(target);
    seen[name] = code_.captured.contains(name) ? new_cell(name) : Object::of(Kind::Unbound);
  }
  return iterate_clause(id, 0, first, seen);
}

Object Frame::iterate_clause(ExprId id, int position, const Object& iterable, const Variables& seen) {
  Objects names;
  Objects values;
  for (const auto& [name, value] : seen) {
    names.push_back(Builder::text(name));
    values.push_back(value);
  }
  const Object clause{
      {.kind = Kind::Clause, .rank = position, .handle = code_.number, .big = static_cast<std::uint32_t>(id)},
      {},
      {function_, Object::tuple(std::move(names)), Object::tuple(std::move(values))}};
  const std::vector<syntax::Comprehension>& clauses = clauses_of(tree_[id]);
  Object items = library::call(b_, "builtins.map", {clause, iterable});
  if (!clauses[position].ifs.empty()) items = library::sifted(items);
  return position + 1 < std::ssize(clauses) ? library::chained(items) : items;
}

Object Frame::run_clause(const Object& clause, const Object& item) {
  const auto id = static_cast<ExprId>(clause.type.big);
  const int position = clause.type.rank;
  const std::vector<syntax::Comprehension>& clauses = clauses_of(tree_[id]);
  for (std::size_t k = 0; k < clause.items[1].items.size(); ++k) {
    variables_[clause.items[1].items[k].type.name] = clause.items[2].items[k];
  }
  conditional_ = true;

  const Overloaded element{
      [&](const syntax::DictComp& entry) {
        return Object::tuple({evaluate(entry.key), evaluate(entry.value)});
      },
      [&](const syntax::ListComp& list) { return evaluate(list.elt); },
      [&](const syntax::SetComp& set) { return evaluate(set.elt); },
      [&](const syntax::GeneratorExp& generator) { return evaluate(generator.elt); },
      [](const auto& /*other*/) -> Object { internal_error("an expression is no comprehension"); },
  };
  const std::function<Object(std::span<const ExprId>)> if_accepted = [&](std::span<const ExprId> tests) {
    if (!tests.empty()) {
      return b_.branch(
          test(tests.front()), [&] { return if_accepted(tests.subspan(1)); },
          [] { return Object::of(Kind::Unbound); });
    }
    if (position + 1 == std::ssize(clauses)) return std::visit(element, tree_[id].node);
    return iterate_clause(id, position + 1, evaluate(clauses[position + 1].iter), variables_);
  };
  const Restore site(translation_.site, Translation::Site{code_.number, id});
  return at_line(tree_[id].position.line, [&] {
    translation_.count_statement();
    assign(clauses[position].target, item);
    return if_accepted(clauses[position].ifs);
  });
}

}  // namespace plait::frontend
