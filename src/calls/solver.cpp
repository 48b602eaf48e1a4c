#include "calls/solver.h"

#include <algorithm>

#include "calls/containers.h"
#include "support/error.h"
#include "support/overloaded.h"

namespace plait::calls {
namespace {

using Kind = Argument::Kind;

/// Choices among partials of partials multiply the ways in which a callee arrives. Past this many at one
/// site, the site becomes incomplete. It keeps every callee, since each partial is still unwrapped once.
constexpr int kMaxRepeats = 4096;

bool is_inside_itself(const Arrival& arrival) {
  for (const Arrival* outer = arrival.outer; outer != nullptr; outer = outer->outer) {
    if (outer->value.thing == arrival.value.thing) return true;
  }
  return false;
}

}  // namespace

Solver::Solver(syntax::Codes& codes, World& world) : codes_(codes), world_(world), heap_(network_, world) {
  network_.watch(heap_.escaped(), [this](Value value) {
    if (escaped_.insert(value.thing).second) escape(value.thing);
  });
}

int Solver::start(Object root, std::optional<std::span<const Object>> arguments) {
  const Value value = heap_.import(root);
  auto* function = heap_.as<Function>(value);
  expect(function != nullptr, "the root is a Python function");
  Reached& reached = link(*function);
  entered_[value.thing] = &reached;
  if (arguments) {
    expect(arguments->size() == reached.summary.parameters.size(),
           "there is one argument for each parameter");
    for (std::size_t k = 0; k < arguments->size(); ++k) {
      network_.add(reached.summary.parameters[k].value, heap_.import((*arguments)[k]));
    }
  } else {
    feed_unknown(*function, reached);
  }
  heap_.escape(reached.summary.result);
  network_.solve();
  return function->code;
}

bool Solver::connect(int caller, syntax::ExprId expr, int callee) {
  codes_.definition(callee);
  if (!reached_.contains(caller)) enter_unseen(caller);
  const std::optional<SiteId> written = site_at(caller, expr);
  const SiteId id =
      written ? *written : add_site(caller, {expr, false, heap_.unknown(), {}, network_.add_node()});
  Site& site = at(id);
  const bool is_new = !site.callees.contains(callee);

  // A function that the world chose not to follow is called again, this time with its arguments.
  for (const Arrival* arrival : std::exchange(site.external, {})) {
    auto* function = heap_.as<Function>(arrival->value);
    if (function == nullptr || function->code != callee) {
      site.external.push_back(arrival);
      continue;
    }
    Reached*& entered = entered_[arrival->value.thing];
    if (entered == nullptr) entered = &link(*function);
    call(*arrival, *function);
  }
  if (add_callee(id, callee)) enter_unseen(callee);
  network_.solve();
  return is_new;
}

// Sites

SiteId Solver::add_site(int code, CallSite call) {
  const auto id = static_cast<SiteId>(sites_.size());
  for (Argument& argument : call.arguments) argument.site = id;
  // A decorator that is itself a call comes second, and so leaves the expression to that call.
  site_at_.try_emplace({code, call.expr}, id);
  watch_callee(id, nullptr, call.callee);
  sites_.push_back({code, std::move(call)});
  reached_.at(code).sites.push_back(id);
  return id;
}

std::optional<SiteId> Solver::site_at(int code, syntax::ExprId expr) const {
  const auto found = site_at_.find({code, expr});
  return found != site_at_.end() ? std::optional(found->second) : std::nullopt;
}

bool Solver::add_callee(SiteId site, int code) {
  const bool is_new = at(site).callees.insert(code).second;
  if (is_new) reached_[code].callers.push_back(site);
  return is_new;
}

// Entering functions

Reached* Solver::enter(ThingId thing) {
  const auto [known, is_new] = entered_.try_emplace(thing);
  Reached*& entered = known->second;
  if (!is_new) return entered;
  auto& function = std::get<Function>(heap_[thing]);
  if (function.live && !world_.follows(heap_.origin(thing))) return nullptr;
  try {
    codes_.definition(function.code);
  } catch (const syntax::NoDefinition&) {
    return nullptr;
  }
  return entered = &link(function);
}

/// Gives the summary of the code the globals and the cells of one more function.
Reached& Solver::link(Function& function) {
  const syntax::Definition& definition = codes_.definition(function.code);
  if (function.live) import_environment(function, definition);
  Reached& reached = reached_[function.code];
  Summary& summary = reached.summary;
  if (reached.definition == nullptr) {
    reached.definition = &definition;
    summary = summarize(heap_, codes_, function.code, function.cells);
    for (CallSite& call : std::exchange(summary.calls, {})) add_site(function.code, std::move(call));
  }
  network_.flow(function.modules, summary.modules);
  for (std::size_t k = 0; k < function.cells.size(); ++k) {
    network_.flow(function.cells[k].read, summary.free_variables[k].read);
    network_.flow(summary.free_variables[k].write, function.cells[k].write);
  }
  return reached;
}

void Solver::import_environment(Function& function, const syntax::Definition& definition) {
  const LiveFunction& live = *function.live;
  function.modules = heap_.module_of(live.globals);
  for (std::size_t k = 0; k < live.cells.size(); ++k) {
    function.cells.push_back(heap_.live_cell(live.cells[k], definition.free_variables[k]));
  }
  const syntax::Parameters& parameters = definition.syntax.def().parameters;
  const std::size_t positional = count_positional(parameters);
  function.defaults.resize(parameters.size());
  for (std::size_t back = 1; back <= std::min(positional, live.defaults.size()); ++back) {
    function.defaults[positional - back] =
        heap_.holding(heap_.import(live.defaults[live.defaults.size() - back]));
  }
  for (std::size_t k = positional; k < parameters.size(); ++k) {
    for (const auto& [name, object] : live.keyword_defaults) {
      if (name == parameters[k].name) function.defaults[k] = heap_.holding(heap_.import(object));
    }
  }
}

void Solver::feed_unknown(const Function& function, const Reached& reached) {
  for (std::size_t k = 0; k < function.defaults.size(); ++k) {
    const auto [value, rest] = reached.summary.parameters[k];
    network_.add(rest != nullptr ? rest->anywhere : value, kUnknown);
    if (function.defaults[k]) network_.flow(*function.defaults[k], value);
  }
}

/// Enters code for which there is no function object, and no call that says what it is given.
void Solver::enter_unseen(int code) {
  const syntax::Definition& definition = codes_.definition(code);
  if (!entered_unseen_.insert(code).second) return;
  Function function{.code = code, .modules = heap_.module_of(world_.globals_of(code))};
  function.cells.assign(definition.free_variables.size(), {heap_.unknown(), heap_.escaped()});
  function.defaults.resize(definition.syntax.def().parameters.size());
  const Reached& reached = link(function);
  feed_unknown(function, reached);
  heap_.escape(reached.summary.result);
}

// Calls

void Solver::watch_callee(SiteId site, const Arrival* outer, Node callee) {
  network_.watch(callee, [this, site, outer](Value value) {
    const auto [known, is_new] =
        arrivals_.try_emplace({site, outer, value.thing}, Arrival{site, outer, value});
    known->second.value.is_indirect |= value.is_indirect;
    if (is_new) dispatch(known->second);
  });
}

void Solver::dispatch(const Arrival& arrival) {
  std::visit(Overloaded{[&](Unknown) {
                          at(arrival.site).is_complete = false;
                          call_unseen(arrival);
                        },
                        // Calling these raises.
                        [](Data) {}, [](const Container&) {}, [](const Module&) {},
                        [&](const auto& callable) { call(arrival, callable); }},
             std::as_const(heap_[arrival.value.thing]));
}

std::vector<const Argument*> Solver::arguments_of(const Arrival& arrival) {
  std::vector<const Argument*> arguments;
  for (const Arrival* outer = arrival.outer; outer != nullptr; outer = outer->outer) {
    for (const Argument& bound : heap_.as<Partial>(outer->value)->arguments) arguments.push_back(&bound);
  }
  for (const Argument& given : at(arrival.site).call.arguments) arguments.push_back(&given);
  return arguments;
}

Node Solver::element_of(const Argument& argument, const std::optional<Key>& key) {
  if (argument.kind == Kind::Starred) return iterate(heap_, argument.value, key);
  return argument.kind == Kind::DoubleStarred ? look_up(heap_, argument.value, key) : argument.value;
}

void Solver::call(const Arrival& arrival, const Function& function) {
  const Reached* reached = enter(arrival.value.thing);
  if (reached == nullptr) return call(arrival, Opaque::Other);
  Site& site = at(arrival.site);
  site.followed.push_back(&arrival);
  add_callee(arrival.site, function.code);

  const auto supplies =
      match_arguments(arguments_of(arrival), reached->definition->syntax.def().parameters, function.defaults);
  if (!supplies) return;
  for (std::size_t k = 0; k < supplies->size(); ++k) {
    const auto [value, rest] = reached->summary.parameters[k];
    const auto& [feeds, is_certain] = (*supplies)[k];
    for (const auto& [argument, from, to] : feeds) {
      network_.flow(element_of(*argument, from), rest != nullptr ? heap_.entry(*rest, to) : value);
    }
    if (!is_certain && function.defaults[k]) network_.flow(*function.defaults[k], value);
  }
  network_.flow(reached->summary.result, site.call.result);
}

void Solver::call(const Arrival& arrival, const Partial& partial) {
  Site& site = at(arrival.site);
  const bool is_first = site.unwrapped.insert(arrival.value.thing).second;
  if (is_first || (++site.repeats <= kMaxRepeats && !is_inside_itself(arrival))) {
    return watch_callee(arrival.site, &arrival, partial.target);
  }
  site.is_complete = false;
  call_unseen(arrival);
}

void Solver::call(const Arrival& arrival, const ContainerMethod& method) {
  at(arrival.site).external.push_back(&arrival);
  std::vector<Node> values;
  for (const Argument* argument : arguments_of(arrival)) {
    if (argument->kind != Kind::Positional) return call_unseen(arrival);
    values.push_back(argument->value);
  }
  call_method(heap_, method, arrival.value.is_indirect, values, at(arrival.site).call.result);
}

void Solver::call(const Arrival& arrival, Opaque callee) {
  Site& site = at(arrival.site);
  site.external.push_back(&arrival);
  if (callee == Opaque::Partial && make_partial(arrival)) return;
  call_unseen(arrival);

  Summary& caller = reached_.at(site.code).summary;
  if (callee == Opaque::Globals || callee == Opaque::Eval) heap_.escape(caller.modules);
  if (callee == Opaque::Eval || (callee == Opaque::Locals && site.call.arguments.empty())) {
    for (const Node variable : caller.frame) heap_.escape(variable);
    caller.unused_parameters.clear();
  }
}

/// Returns false unless the site itself names the target.
bool Solver::make_partial(const Arrival& arrival) {
  const CallSite& call = at(arrival.site).call;
  if (arrival.outer != nullptr || call.arguments.empty() || call.arguments.front().kind != Kind::Positional) {
    return false;
  }
  Partial partial{call.arguments.front().value, {call.arguments.begin() + 1, call.arguments.end()}};
  for (Argument& argument : partial.arguments) {
    if (auto* position = argument.key ? std::get_if<std::int64_t>(&*argument.key) : nullptr) --*position;
  }
  network_.add(call.result, heap_.add(std::move(partial)));
  return true;
}

/// A call of code that the analysis does not enter.
void Solver::call_unseen(const Arrival& arrival) {
  heap_.escape(arrival.value);
  for (const Argument* argument : arguments_of(arrival)) heap_.escape(element_of(*argument, {}));
  network_.add(at(arrival.site).call.result, kUnknown);
}

// Escapes

void Solver::escape(ThingId thing) {
  const auto expose = [&] {
    for (const Object exposed : world_.exposed_by(heap_.origin(thing))) heap_.escape(heap_.import(exposed));
  };
  std::visit(Overloaded{[](Unknown) {}, [](Data) {}, [&](Opaque) { expose(); },
                        [&](Function& function) {
                          if (function.live) expose();
                          Reached* reached = enter(thing);
                          if (reached == nullptr) return;
                          reached->escapes = true;
                          feed_unknown(function, *reached);
                          heap_.escape(reached->summary.result);
                        },
                        [&](Partial& partial) {
                          heap_.escape(partial.target);
                          for (const Argument& bound : partial.arguments) heap_.escape(element_of(bound, {}));
                        },
                        [&](Container& container) {
                          change(heap_, container);
                          heap_.escape(container.all);
                          heap_.escape(container.keys);
                        },
                        [&](ContainerMethod& method) { heap_.escape(Value{method.container}); },
                        [&](Module& module) { network_.add(heap_.exposure_of(module.variables), kUnknown); }},
             heap_[thing]);
}

}  // namespace plait::calls
