#include "frontend/translation.h"

#include <algorithm>

#include "frontend/frame.h"
#include "frontend/limits.h"
#include "graph/memory.h"

namespace plait::frontend {
namespace {

/// Past this many, compiling would take longer than it could save.
constexpr int kMaxStatements = 50'000;

/// Visits nodes from the top down, and not below those for which `visit` is false.
void walk(const syntax::Tree& tree, std::vector<syntax::NodeId> pending,
          const std::function<bool(syntax::NodeId)>& visit) {
  while (!pending.empty()) {
    const syntax::NodeId node = pending.back();
    pending.pop_back();
    if (visit(node)) std::ranges::copy(children(tree, node), std::back_inserter(pending));
  }
}

template <class Node>
const Node* as(const syntax::Tree& tree, syntax::NodeId node) {
  using Id = std::conditional_t<std::is_constructible_v<syntax::StmtNode, Node>, StmtId, ExprId>;
  const Id* id = std::get_if<Id>(&node);
  return id != nullptr ? tree[*id].template as<Node>() : nullptr;
}

/// Whether a call is of one of the builtins that use up an iterator before they return. Were the name another
/// function's, that could not keep the iterator, but could return it.
bool consumes_at_once(const syntax::Tree& tree, const syntax::Call& call, const syntax::NameSet& locals) {
  static const syntax::NameSet consumers{"all", "any",  "dict",   "list", "max",
                                         "min", "next", "sorted", "sum",  "tuple"};
  const auto* name = tree[call.func].as<syntax::Name>();
  return name != nullptr && consumers.contains(name->id) && !locals.contains(name->id);
}

/// CPython's cells are more than are needed: a variable that only comprehensions capture, which run at once,
/// is better passed to them by value.
syntax::NameSet find_captured(syntax::Codes& codes, int code, const syntax::NameSet& locals) {
  const syntax::Definition& definition = codes.definition(code);
  const syntax::Tree& tree = definition.syntax.tree;
  const syntax::Block& body = definition.syntax.def().body;
  syntax::NameSet captured;
  std::set<syntax::NodeId> consumed;
  walk(tree, {body.begin(), body.end()}, [&](syntax::NodeId node) {
    if (const auto* call = as<syntax::Call>(tree, node);
        call != nullptr && consumes_at_once(tree, *call, locals)) {
      consumed.insert(call->args.begin(), call->args.end());
    }
    if (as<syntax::GeneratorExp>(tree, node) != nullptr && !consumed.contains(node)) {
      const syntax::NameSet names = names_within(tree, node);
      std::ranges::copy_if(definition.cell_variables, std::inserter(captured, captured.end()),
                           [&](const std::string& name) { return names.contains(name); });
    }
    if (as<syntax::FunctionDef>(tree, node) == nullptr && as<syntax::Lambda>(tree, node) == nullptr) {
      return true;
    }
    try {
      const std::vector<std::string>& free = codes.definition(codes.nested(code, node)).free_variables;
      captured.insert(free.begin(), free.end());
    } catch (const syntax::NoDefinition&) {  // NOLINT(bugprone-empty-catch): it is refused if it is reached.
    }
    return true;
  });
  return captured;
}

/// Those that are defined once, plainly, and whose names are otherwise only called.
syntax::NameSet find_fixed_functions(const syntax::Function& function) {
  const syntax::Tree& tree = function.tree;
  syntax::NameSet defined;
  syntax::NameSet others;
  std::set<syntax::NodeId> callees;
  for (const syntax::Parameter& parameter : function.def().parameters) others.insert(parameter.name);
  walk(tree, {function.def().body.begin(), function.def().body.end()}, [&](syntax::NodeId node) {
    if (const auto* call = as<syntax::Call>(tree, node)) callees.insert(call->func);
    if (const auto* name = as<syntax::Name>(tree, node); name != nullptr && !callees.contains(node)) {
      others.insert(name->id);
    }
    if (const auto* nested = as<syntax::FunctionDef>(tree, node)) {
      const auto varies = [&](const syntax::Parameter& parameter) {
        return parameter.default_value && !tree[*parameter.default_value].is<syntax::Constant>();
      };
      const bool is_plain =
          nested->decorator_list.empty() && std::ranges::none_of(nested->parameters, varies);
      if (!defined.insert(nested->name).second || !is_plain) others.insert(nested->name);
    }
    return true;
  });
  std::erase_if(defined, [&](const std::string& name) { return others.contains(name); });
  return defined;
}

bool is_generator(const syntax::Function& function) {
  bool found = false;
  walk(function.tree, {function.def().body.begin(), function.def().body.end()}, [&](syntax::NodeId node) {
    found |= as<syntax::Yield>(function.tree, node) != nullptr ||
             as<syntax::YieldFrom>(function.tree, node) != nullptr;
    return as<syntax::FunctionDef>(function.tree, node) == nullptr &&
           as<syntax::Lambda>(function.tree, node) == nullptr;
  });
  return found;
}

}  // namespace

syntax::NameSet names_within(const syntax::Tree& tree, syntax::NodeId node) {
  syntax::NameSet names;
  walk(tree, {node}, [&](syntax::NodeId inner) {
    if (const auto* name = as<syntax::Name>(tree, inner)) names.insert(name->id);
    return true;
  });
  return names;
}

Translation::Translation(Builder& builder, int root, Unit unit)
    : b_(builder), root_(root), unit_(unit), procedures_(builder) {
  b_.interpret = [this](const Object& callee, const Call& arguments) { return call(callee, arguments); };
  b_.exhaust = [this](const Object& generator, const Object& state, const Builder::Step& step) {
    return exhaust(generator, state, step);
  };
}

const Code& Translation::code(int number) {
  if (const auto found = codes_.find(number); found != codes_.end()) return found->second;
  syntax::Codes& codes = b_.host().codes();
  try {
    const syntax::Definition& definition = codes.definition(number);
    if (definition.syntax.def().is_async) refuse(definition.name, "() is a coroutine, which is not compiled");
    if (const auto excess = excess_of(definition.syntax))
      refuse(definition.name, "() is too large: ", *excess);
    const auto& [tree, root] = definition.syntax;
    const syntax::NameSet locals = local_variables(tree, root);
    return codes_
        .emplace(number, Code{number, definition, locals, syntax::Liveness(tree, root),
                              find_captured(codes, number, locals), is_generator(definition.syntax),
                              find_fixed_functions(definition.syntax)})
        .first->second;
  } catch (const syntax::NoDefinition& missing) {
    refuse(b_.host().name_of_code(number), "() has no usable source: ", missing.reason);
  }
}

void Translation::count_statement() {
  require_stack();
  lines_.emplace(b_.writer().location.code, b_.writer().location.line);
  if (++statements_ > kMaxStatements) refuse("the function is too large once its calls are inlined");
}

std::vector<ir::Location> Translation::lines() const {
  std::vector<ir::Location> lines;
  for (const auto& [code, line] : lines_) lines.push_back({code, line});
  return lines;
}

Translated translate(graph::Host& host, const graph::Form& function, std::span<const graph::Form> arguments,
                     Unit unit) try {
  graph::Program program;
  Builder builder(host, program);
  const int number = host.code_of(function.type.handle);
  Translation translation(builder, number, unit);
  const Object root = builder.parameter(function);
  Objects parameters;
  for (const graph::Form& form : arguments) parameters.push_back(builder.parameter(form));
  const Code& code = translation.code(number);
  if (code.is_generator) {
    refuse(code.definition.name, "() is a generator, which is compiled only where compiled code consumes it");
  }
  try {
    Frame(translation, code, root, nullptr).run(parameters);
  } catch (const graph::PathEnded&) {
    translation.finish();
    std::vector<graph::Form> results;
    for (const graph::Exit& exit : program.exits) {
      if (exit.reason != graph::Exit::Reason::Refusal) results.push_back(exit.form);
    }
    builder.memory().for_each_escaping(std::move(results),
                                       [](const graph::Form& form) { require_python_form(form.type); });
    return {std::move(program), translation.lines()};
  }
  internal_error("a path of the function has no end");
} catch (const graph::Refusal& refusal) {
  throw Unsupported{refusal.reason};
}

}  // namespace plait::frontend
