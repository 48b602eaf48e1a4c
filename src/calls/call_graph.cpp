#include "calls/call_graph.h"

#include <algorithm>
#include <functional>

#include "calls/cycles.h"
#include "calls/solver.h"

namespace plait::calls {
namespace {

const Site& site_of(const Solver& solver, SiteId site) {
  return solver.sites().at(static_cast<std::size_t>(site));
}

const Reached& function_of(const Solver& solver, int code) {
  static const Reached kNotReached;
  const auto found = solver.reached().find(code);
  return found != solver.reached().end() ? found->second : kNotReached;
}

/// Whether `holds(site, arrival)` for some callee, or for some partial that one arrives in.
bool any_arrival(const Solver& solver, const auto& holds) {
  return std::ranges::any_of(solver.sites(), [&](const Site& site) {
    for (const Arrival* arrival : site.followed) {
      for (; arrival != nullptr; arrival = arrival->outer) {
        if (holds(site, *arrival)) return true;
      }
    }
    return false;
  });
}

Closure describe_closure(Solver& solver, const Arrival& arrival) {
  const Function& function = *solver.heap().as<Function>(arrival.value);
  const std::vector<const Argument*> arguments = solver.arguments_of(arrival);
  const std::size_t given = site_of(solver, arrival.site).call.arguments.size();
  Closure closure{function.code};
  std::ranges::copy_if(std::span(arguments).first(arguments.size() - given),
                       std::back_inserter(closure.bound),
                       [](const Argument* argument) { return argument->kind != Argument::Kind::Receiver; });
  const syntax::Parameters& parameters =
      function_of(solver, function.code).definition->syntax.def().parameters;
  if (const auto supplies = match_arguments(arguments, parameters, function.defaults)) {
    closure.sources.emplace();
    for (const Supply& supply : *supplies) {
      closure.sources->push_back(supply.feeds.empty() ? nullptr : supply.feeds.front().argument);
    }
  }
  return closure;
}

}  // namespace

CallGraph::CallGraph(syntax::Codes& codes, World& world, Object root,
                     std::optional<std::span<const Object>> arguments)
    : solver_(std::make_unique<Solver>(codes, world)), root_(solver_->start(root, arguments)) {}

CallGraph::~CallGraph() = default;

void CallGraph::connect(int caller, syntax::ExprId expr, int callee) {
  if (solver_->connect(caller, expr, callee)) cycles_.reset();
}

// Functions

bool CallGraph::comes_before(int code, int other) const {
  const auto place = [this](int number) {
    const syntax::Definition& definition = *function_of(*solver_, number).definition;
    const auto [line, column] = definition.syntax.tree[definition.syntax.root].position;
    return std::tuple(number != root_, std::string_view(definition.file), line, column, number);
  };
  return place(code) < place(other);
}

std::vector<int> CallGraph::functions() const {
  std::vector<int> codes;
  for (const auto& [code, reached] : solver_->reached()) codes.push_back(code);
  std::ranges::sort(codes, std::bind_front(&CallGraph::comes_before, this));
  return codes;
}

bool CallGraph::reaches(int code) const { return solver_->reached().contains(code); }
std::span<const SiteId> CallGraph::sites(int code) const { return function_of(*solver_, code).sites; }
bool CallGraph::escapes(int code) const { return function_of(*solver_, code).escapes; }

std::vector<SiteId> CallGraph::callers(int callee) const {
  std::vector<SiteId> sites = function_of(*solver_, callee).callers;
  std::ranges::sort(sites, [this](SiteId site, SiteId other) {
    return code(site) == code(other) ? site < other : comes_before(code(site), code(other));
  });
  return sites;
}

syntax::NameSet CallGraph::unused_parameters(int code) const {
  return function_of(*solver_, code).summary.unused_parameters;
}

const CallGraph::Cycles& CallGraph::cycles() const {
  if (cycles_) return *cycles_;
  const std::vector<int> codes = functions();
  std::unordered_map<int, std::size_t> vertices;
  for (const int code : codes) vertices.emplace(code, vertices.size());
  std::vector<std::vector<std::size_t>> successors(codes.size());
  for (const Site& site : solver_->sites()) {
    for (const int callee : site.callees) successors[vertices.at(site.code)].push_back(vertices.at(callee));
  }
  Cycles found;
  for (const std::vector<std::size_t>& cycle : find_cycles(successors)) {
    std::vector<int>& group = found.groups.emplace_back();
    for (const std::size_t vertex : cycle) group.push_back(codes[vertex]);
    found.members.insert(group.begin(), group.end());
  }
  return cycles_.emplace(std::move(found));
}

// Sites

std::optional<SiteId> CallGraph::site_at(int code, syntax::ExprId expr) const {
  return solver_->site_at(code, expr);
}
int CallGraph::code(SiteId site) const { return site_of(*solver_, site).code; }
syntax::ExprId CallGraph::expr(SiteId site) const { return site_of(*solver_, site).call.expr; }
bool CallGraph::is_complete(SiteId site) const { return site_of(*solver_, site).is_complete; }

syntax::Position CallGraph::position(SiteId site) const {
  return function_of(*solver_, code(site)).definition->syntax.tree[expr(site)].position;
}

std::vector<int> CallGraph::callees(SiteId site) const {
  const std::set<int>& callees = site_of(*solver_, site).callees;
  std::vector<int> codes(callees.begin(), callees.end());
  std::ranges::sort(codes, std::bind_front(&CallGraph::comes_before, this));
  return codes;
}

std::vector<Object> CallGraph::external(SiteId site) const {
  Heap& heap = solver_->heap();
  std::vector<Object> objects;
  std::unordered_set<Object> seen;
  for (const Arrival* arrival : site_of(*solver_, site).external) {
    const auto* method = heap.as<ContainerMethod>(arrival->value);
    const Object object =
        method != nullptr
            ? heap.world().method(std::get<Container>(heap[method->container]).kind, method->name)
            : heap.origin(arrival->value.thing);
    if (seen.insert(object).second) objects.push_back(object);
  }
  return objects;
}

std::vector<Closure> CallGraph::closures(SiteId site) const {
  std::unordered_map<int, std::vector<const Arrival*>> ways;
  std::set<std::pair<int, const Arrival*>> seen;
  for (const Arrival* arrival : site_of(*solver_, site).followed) {
    const int callee = solver_->heap().as<Function>(arrival->value)->code;
    // Functions with one code, which differ only in their cells or defaults, arrive in the same way.
    if (seen.emplace(callee, arrival->outer).second) ways[callee].push_back(arrival);
  }
  std::vector<Closure> closures;
  for (const int callee : callees(site)) {
    for (const Arrival* arrival : ways[callee]) closures.push_back(describe_closure(*solver_, *arrival));
  }
  return closures;
}

bool CallGraph::has_indirect_calls() const {
  return any_arrival(*solver_,
                     [](const Site& /*site*/, const Arrival& arrival) { return arrival.value.is_indirect; });
}

bool CallGraph::has_closures() const {
  return any_arrival(*solver_, [this](const Site& site, const Arrival& arrival) {
    if (const auto* function = solver_->heap().as<Function>(arrival.value)) {
      return std::ranges::any_of(function->cells,
                                 [&](const Variable& cell) { return cell.owner != site.code; });
    }
    return std::ranges::any_of(
        solver_->heap().as<Partial>(arrival.value)->arguments, [&](const Argument& bound) {
          return bound.kind != Argument::Kind::Receiver && (!bound.site || code(*bound.site) != site.code);
        });
  });
}

}  // namespace plait::calls
