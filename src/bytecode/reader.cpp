#include "bytecode/reader.h"

#include <algorithm>

#include "bytecode/function_reader.h"
#include "bytecode/idioms.h"
#include "bytecode/machine.h"
#include "bytecode/paths.h"
#include "bytecode/structure.h"
#include "support/text.h"
#include "syntax/codes.h"

namespace plait::bytecode {
namespace {

using syntax::ParameterKind;

bool has(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

/// Whether a handler is one of CPython's own: it passes a throw on to a delegate, or restores the slots of a
/// comprehension and raises again.
bool is_implicit_handler(const Instructions& instructions, int index) {
  const auto tidies = [](const Instruction& instruction) {
    return instruction.op == Op::Swap || instruction.op == Op::Pop || instruction.op == Op::StoreLocal;
  };
  const auto last = std::find_if_not(instructions.begin() + index, instructions.end(), tidies);
  return last != instructions.end() && (last->op == Op::Reraise || last->op == Op::Cleanup);
}

}  // namespace

FunctionReader::FunctionReader(Draft& draft, const Code& code, FunctionReader* parent)
    : draft_(draft), code_(code), parent_(parent), names_(code.bytecode), used_(names_.used_names(0)) {
  check_constructs();
  steps_ = find_steps(recognize_idioms(names_.instructions(), code), code);
  for (const Step& step : steps_) {
    if (step.op == Op::StoreGlobal || step.op == Op::DeleteGlobal) {
      assigned_globals_.insert(code.bytecode.names[step.operand]);
    }
  }
}

void FunctionReader::check_constructs() const {
  if (code_.is_async) decline("await or async", code_.first_line);
  if (!code_.is_function) decline("the body of a module or a class", code_.first_line);
  const Instructions& instructions = names_.instructions();
  for (const Instruction& instruction : instructions) {
    const int line = code_.span_at(instruction.offset).start.line;
    if (!instruction.construct.empty()) decline(instruction.construct, line);
    if (instruction.handler != kNowhere && !is_implicit_handler(instructions, instruction.handler)) {
      decline("a try statement", line);
    }
  }
}

syntax::Parameters FunctionReader::read_parameters(const Closure& closure, std::optional<ExprId>& returns) {
  const auto& [positional_only, positional, keyword_only, has_args, has_keywords] = code_.signature;
  syntax::Parameters parameters;
  const auto declare = [&](int slot, ParameterKind kind) {
    parameters.push_back({code_.bytecode.slots.at(slot), kind});
  };
  for (int k = 0; k < positional; ++k) {
    declare(k, k < positional_only ? ParameterKind::PositionalOnly : ParameterKind::PositionalOrKeyword);
  }
  if (has_args) declare(positional + keyword_only, ParameterKind::VarPositional);
  for (int k = 0; k < keyword_only; ++k) declare(positional + k, ParameterKind::KeywordOnly);
  if (has_keywords) declare(positional + keyword_only + int{has_args}, ParameterKind::VarKeyword);

  const auto display = [&]<class Node>(std::optional<ExprId> id, const Node& absent) {
    if (id && !draft_[*id].is<Node>()) decline("a function that no definition makes", closure.position.line);
    return id ? *draft_[*id].as<Node>() : absent;
  };
  const auto named = [&](std::optional<ExprId> key) -> syntax::Parameter* {
    const std::string* name = key ? text_of(draft_[*key]) : nullptr;
    const auto found =
        name == nullptr ? parameters.end() : std::ranges::find(parameters, *name, &syntax::Parameter::name);
    return found == parameters.end() ? nullptr : &*found;
  };
  const Exprs defaults = display(closure.defaults, syntax::Tuple()).elts;
  if (std::ssize(defaults) > positional) decline("too many defaults", closure.position.line);
  for (std::size_t k = 0; k < defaults.size(); ++k)
    parameters[positional - defaults.size() + k].default_value = defaults[k];
  for (const auto& [key, value] : display(closure.keyword_defaults, syntax::Dict()).items) {
    if (named(key) == nullptr) decline("a default of no parameter", closure.position.line);
    named(key)->default_value = value;
  }
  const Exprs annotations = display(closure.annotations, syntax::Tuple()).elts;
  for (std::size_t k = 0; k + 1 < annotations.size(); k += 2) {
    syntax::Parameter* parameter = named(annotations[k]);
    (parameter != nullptr ? parameter->annotation : returns) = annotations[k + 1];
  }
  return parameters;
}

Block FunctionReader::read_body() {
  auto [body, meetings] = structure(find_paths(*this), draft_);
  meetings_ = std::move(meetings);
  const auto yields = [](const Step& step) { return step.op == Op::Yield || step.op == Op::YieldFrom; };
  if (code_.is_generator && std::ranges::none_of(steps_, yields)) {
    // The `yield` that made it a generator is dead code.
    const Position position{code_.first_line};
    body.push_back(draft_.add(syntax::Return{}, position));
    body.push_back(draft_.add(syntax::ExprStmt{draft_.add({syntax::Yield{}, position})}, position));
  }
  return body;
}

/// The code carries a variable to a meeting if it writes it anywhere and reads it from there on. The front
/// end carries what is live in the tree, so those must all be. Cells are left out: to the code, any call
/// reads them.
void FunctionReader::check_carried(StmtId function) const {
  if (meetings_.empty()) return;
  const Bytecode& bytecode = code_.bytecode;
  const syntax::Liveness liveness = draft_.liveness_of(function);
  for (const auto [offset, statement] : meetings_) {
    if (!liveness.covers(statement)) continue;
    const bool is_for = draft_[statement].is<syntax::For>();
    const syntax::LiveSet live = is_for ? liveness.live_at_head(statement) : liveness.live_in(statement);
    for (const std::string& name : names_.used_names(offset).reads) {
      if (live.contains(name) || !used_.writes.contains(name)) continue;
      if (has(bytecode.cell_variables, name) || has(bytecode.free_variables, name)) continue;
      decline(cat("a path that needs '", name, "' and is lost in reading it"),
              draft_[statement].position.line);
    }
  }
}

/// Those that the function takes in, though they are neither parameters nor free and it never binds them.
syntax::NameSet FunctionReader::unbound_locals() const {
  const Bytecode& bytecode = code_.bytecode;
  syntax::NameSet unbound = used_.reads;
  for (int slot = 0; slot < code_.signature.size(); ++slot) unbound.erase(bytecode.slots.at(slot));
  std::erase_if(unbound, [&](const std::string& name) {
    return used_.writes.contains(name) || has(bytecode.free_variables, name);
  });
  return unbound;
}

Block FunctionReader::declarations() {
  syntax::Global global;
  for (const std::string& name : used_.globals) {
    bool is_shadowed = false;
    for (const FunctionReader* around = parent_; around != nullptr; around = around->parent_) {
      is_shadowed |= has(around->code_.bytecode.slots, name);
    }
    if (is_shadowed || assigned_globals_.contains(name)) global.names.push_back(name);
  }
  syntax::Nonlocal nonlocal;
  std::ranges::copy_if(code_.bytecode.free_variables, std::back_inserter(nonlocal.names),
                       [&](const std::string& name) { return used_.writes.contains(name); });

  const Position position{code_.first_line};
  Block block;
  if (!global.names.empty()) block.push_back(draft_.add(std::move(global), position));
  if (!nonlocal.names.empty()) block.push_back(draft_.add(std::move(nonlocal), position));
  for (const std::string& name : unbound_locals()) {
    const ExprId target = draft_.add({syntax::Name{name}, position});
    block.push_back(
        draft_.add(syntax::AnnAssign{target, draft_.add({syntax::Constant{}, position})}, position));
  }
  return block;
}

void FunctionReader::hand_up_globals() const {
  parent_->used_.globals.insert(used_.globals.begin(), used_.globals.end());
  parent_->assigned_globals_.insert(assigned_globals_.begin(), assigned_globals_.end());
}

StmtId FunctionReader::read_def(std::string name, const Closure& closure) {
  syntax::FunctionDef function{.name = std::move(name), .decorator_list = closure.decorators};
  function.parameters = read_parameters(closure, function.returns);
  const Block body = read_body();
  function.body = declarations();
  function.body.insert(function.body.end(), body.begin(), body.end());
  if (function.body.empty()) function.body.push_back(draft_.add(syntax::Pass{}, closure.position));
  draft_.set_code(function.body.front(), code_);
  const StmtId definition = draft_.add(std::move(function), closure.position);
  check_carried(definition);
  return definition;
}

Expr FunctionReader::read_lambda(const Closure& closure) {
  std::optional<ExprId> returns;
  syntax::Lambda lambda{read_parameters(closure, returns)};
  const Block body = read_body();
  const auto* result = body.size() == 1 ? draft_[body.front()].as<syntax::Return>() : nullptr;
  if ((result == nullptr && !body.empty()) || !unbound_locals().empty()) {
    decline("a lambda that is no single expression", closure.position.line);
  }
  lambda.body = result != nullptr && result->value ? *result->value
                                                   : draft_.add({syntax::Constant{}, closure.position});
  draft_.set_code(lambda.body, code_);
  hand_up_globals();
  return {std::move(lambda), closure.position};
}

Expr FunctionReader::read_comprehension(Expr first_iterable) {
  first_iterable_ = std::move(first_iterable);
  Expr comprehension = find_comprehension(*this);
  // What `:=` binds belongs to the function around it.
  for (const std::string& name : code_.bytecode.free_variables) {
    if (used_.writes.contains(name)) parent_->used_.writes.insert(name);
  }
  hand_up_globals();
  return comprehension;
}

Reading read_function(const Code& code) {
  try {
    Draft draft;
    const StmtId root = FunctionReader(draft, code, nullptr).read_def(code.name, {&code, {code.first_line}});
    return draft.finish(root);
  } catch (const BadBytecode& error) {
    throw syntax::NoDefinition{error.what()};
  }
}

}  // namespace plait::bytecode
