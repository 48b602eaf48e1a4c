// Nested functions and lambdas.
//
// The items of a `Closure` are the `Function` whose globals it has, a tuple of the cells of its free
// variables, and a tuple of the default of each parameter, which is `Unbound` where there is none.
//
// A function that calls itself has `None` for the cell of its own name. That cell would hold the function,
// which holds the cell, and so neither would be freed before the compiled call ends.
#include <algorithm>
#include <ranges>

#include "frontend/frame.h"
#include "graph/memory.h"

namespace plait::frontend {
namespace {

enum Item : std::uint8_t { kGlobals, kCells, kDefaults };

}  // namespace

Object default_of(Builder& b, const Object& callee, std::size_t position, const std::string& name) {
  return callee.is(Kind::Closure) ? callee.items[kDefaults].items[position]
                                  : b.read({graph::Source::Place::Default, callee.type.handle, name});
}

Frame::Frame(Translation& translation, const Code& code, const Object& callee, Builder::Join* returns)
    : translation_(translation),
      b_(translation.builder()),
      code_(code),
      tree_(code.definition.syntax.tree),
      function_(callee.is(Kind::Closure) ? callee.items[kGlobals] : callee),
      returns_(returns) {
  for (std::size_t k = 0; callee.is(Kind::Closure) && k < callee.items[kCells].items.size(); ++k) {
    const std::string& name = code.definition.free_variables[k];
    Object& cell = variables_[name] = callee.items[kCells].items[k];
    if (cell.is(Kind::None)) b_.memory().store(cell = new_cell(name), graph::Field::head(), callee);
  }
}

Object Frame::new_cell(const std::string& name) {
  const Detour own_site(b_, std::hash<std::string>()(name));
  return b_.memory().allocate({Kind::Cell});
}

Object Frame::make_closure(syntax::NodeId node, const syntax::Parameters& parameters) {
  int nested = 0;
  try {
    nested = b_.host().codes().nested(code_.number, node);
  } catch (const syntax::NoDefinition& missing) {
    refuse("this function has no usable source: ", missing.reason);
  }
  Objects defaults;
  for (const syntax::Parameter& parameter : parameters) {
    defaults.push_back(parameter.default_value ? evaluate(*parameter.default_value)
                                               : Object::of(Kind::Unbound));
  }
  std::ranges::for_each(defaults, library::refuse_to_share);
  Objects cells;
  for (const std::string& name : translation_.code(nested).definition.free_variables) {
    const auto* statement = std::get_if<StmtId>(&node);
    const bool is_itself = statement != nullptr &&
                           tree_[*statement].as<syntax::FunctionDef>()->name == name &&
                           code_.locals.contains(name) && code_.fixed_functions.contains(name);
    cells.push_back(is_itself ? Object::none() : slot(name));
    expect(is_itself || cells.back().is(Kind::Cell), "a captured variable has no cell");
  }
  return {{.kind = Kind::Closure, .handle = nested},
          {},
          {function_, Object::tuple(std::move(cells)), Object::tuple(std::move(defaults))}};
}

/// Annotations are not evaluated.
void Frame::execute(StmtId id, const syntax::FunctionDef& statement) {
  if (!statement.type_params.empty()) refuse("a generic function is not compiled");
  const Objects decorators = evaluate_all(statement.decorator_list);
  Object function = make_closure(id, statement.parameters);
  for (const Object& decorator : decorators | std::views::reverse) {
    function = library::call(b_, decorator, {{function}});
  }
  bind(statement.name, std::move(function));
}

}  // namespace plait::frontend
