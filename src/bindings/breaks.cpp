#include "bindings/breaks.h"

#include <nanobind/stl/set.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include <unordered_map>

#include "bindings/read_ast.h"
#include "breaks/passes.h"

namespace plait::bindings {
namespace {

namespace nb = nanobind;
using syntax::ExprId;
using syntax::NameSet;
using syntax::NodeId;
using syntax::StmtId;
using VariableSets = std::tuple<NameSet, NameSet, NameSet>;

breaks::Variables variables_of(const VariableSets& sets) {
  return std::make_from_tuple<breaks::Variables>(sets);
}

/// The tree of an `ast.FunctionDef`, and the ways between their nodes.
class Mirror {
 public:
  explicit Mirror(nb::handle funcdef)
      : read_(read_definition(funcdef)), function_{std::move(read_.tree), read_.block.front()} {
    for (std::size_t k = 0; k < read_.origins.size(); ++k) {
      nodes_.emplace(read_.origins[k].ptr(), static_cast<StmtId>(k));
    }
    for (std::size_t k = 0; k < read_.expr_origins.size(); ++k) {
      nodes_.emplace(read_.expr_origins[k].ptr(), static_cast<ExprId>(k));
    }
  }

  [[nodiscard]] const syntax::Function& function() const { return function_; }
  NodeId operator[](nb::handle object) const { return nodes_.at(object.ptr()); }
  nb::object operator[](NodeId node) const {
    if (const auto* statement = std::get_if<StmtId>(&node)) {
      return read_.origins.at(static_cast<std::size_t>(*statement));
    }
    return read_.expr_origins.at(static_cast<std::size_t>(std::get<ExprId>(node)));
  }

  [[nodiscard]] std::set<StmtId> statements(const nb::list& objects) const {
    std::set<StmtId> found;
    for (const nb::handle object : objects) found.insert(std::get<StmtId>((*this)[object]));
    return found;
  }

 private:
  Statements read_;
  syntax::Function function_;
  std::unordered_map<PyObject*, NodeId> nodes_;
};

nb::object node_at(nb::handle funcdef, std::uint32_t number) {
  return Mirror(funcdef)[number % 2 == 0 ? NodeId(ExprId{number / 2}) : NodeId(StmtId{number / 2})];
}

VariableSets find_variables(nb::handle funcdef, const NameSet& free) {
  const auto [plain, shared, watched] = breaks::find_variables(read_function(funcdef), free);
  return {plain, shared, watched};
}

nb::list find_obstacles(nb::handle funcdef) {
  const Mirror mirror(funcdef);
  nb::list obstacles;
  for (const auto& [node, reason] : breaks::find_obstacles(mirror.function())) {
    obstacles.append(nb::make_tuple(mirror[node], reason));
  }
  return obstacles;
}

nb::object widen_culprit(nb::handle funcdef, nb::handle node, const VariableSets& variables) {
  const Mirror mirror(funcdef);
  return mirror[breaks::widen_culprit(mirror.function(), mirror[node], variables_of(variables))];
}

nb::list isolate(nb::handle funcdef, const nb::list& objects, const VariableSets& variables) {
  constexpr const char* kPlaces[] = {"region", "python", "lookup"};
  const Mirror mirror(funcdef);
  std::set<NodeId> culprits;
  for (const nb::handle object : objects) culprits.insert(mirror[object]);
  nb::list isolations;
  for (const auto& [statement, hoists, stays] :
       breaks::isolate(mirror.function(), culprits, variables_of(variables))) {
    nb::list parts;
    for (const auto& [value, place, is_test] : hoists) {
      parts.append(nb::make_tuple(mirror[value], kPlaces[static_cast<int>(place)], is_test));
    }
    isolations.append(nb::make_tuple(mirror[statement], parts, stays));
  }
  return isolations;
}

nb::list find_regions(nb::handle funcdef, const nb::list& staying, const nb::list& lookups,
                      const VariableSets& variables) {
  const Mirror mirror(funcdef);
  nb::list regions;
  for (const breaks::Region& region :
       breaks::find_regions(mirror.function(), mirror.statements(staying), mirror.statements(lookups),
                            variables_of(variables))) {
    nb::list statements;
    for (const StmtId statement : region.statements) statements.append(mirror[statement]);
    regions.append(nb::make_tuple(statements, region));
  }
  return regions;
}

}  // namespace

nb::object number_of(std::optional<NodeId> node) {
  if (!node) return nb::none();
  const auto id = std::visit([](auto any) { return static_cast<std::uint32_t>(any); }, *node);
  return nb::int_(2 * id + (std::holds_alternative<StmtId>(*node) ? 1 : 0));
}

void bind_breaks(nb::module_& module) {
  module.def("node_at", node_at);
  module.def("find_variables", find_variables);
  module.def("find_obstacles", find_obstacles);
  module.def("widen_culprit", widen_culprit);
  module.def("isolate", isolate);
  module.def("find_regions", find_regions);

  using breaks::Region;
  nb::class_<Region>(module, "RegionFacts")
      .def_ro("reads", &Region::reads)
      .def_ro("writes", &Region::writes)
      .def_ro("overwrites", &Region::overwrites)
      .def_ro("spends", &Region::spends)
      .def_ro("live_after", &Region::live_after)
      .def_ro("watched", &Region::watched)
      .def_ro("must_restart", &Region::must_restart)
      .def_ro("returns", &Region::returns);
}

}  // namespace plait::bindings
