#include "bindings/call_analysis.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <array>

#include "support/text.h"

namespace plait::bindings {
namespace {

namespace nb = nanobind;
using calls::CallGraph;
using calls::SiteId;

CallGraph solve(PythonCodes& codes, PythonWorld& world, nb::handle function,
                std::optional<std::span<PyObject* const>> arguments) {
  if (!arguments) return {codes, world, world.add(function)};
  std::vector<calls::Object> seeds;
  for (PyObject* argument : *arguments) seeds.push_back(world.add(argument != nullptr ? argument : Py_None));
  return {codes, world, world.add(function), seeds};
}

int number(SiteId site) { return static_cast<int>(site); }

nb::list to_python(std::span<const SiteId> sites) {
  nb::list numbers;
  for (const SiteId site : sites) numbers.append(number(site));
  return numbers;
}

/// For each, the site, the key and the name of the variable. Any may be `None`.
nb::list to_python(const std::vector<const calls::Argument*>& arguments) {
  static const calls::Argument kAbsent;
  nb::list list;
  for (const calls::Argument* argument : arguments) {
    const auto& [kind, value, site, key, variable] = argument != nullptr ? *argument : kAbsent;
    list.append(nb::make_tuple(site ? std::optional(number(*site)) : std::nullopt, key,
                               variable.empty() ? std::nullopt : std::optional(variable)));
  }
  return list;
}

/// A call graph whose functions and sites are numbers, which `plait.analysis.calls` turns into objects.
class CallAnalysis {
 public:
  CallAnalysis(nb::handle function, nb::object follow) {
    try {
      solved_ = std::make_unique<SolvedCalls>(codes_, function, std::move(follow),
                                              PythonWorld::Depth::Thorough, std::nullopt);
    } catch (const syntax::NoDefinition& failure) {
      throw nb::value_error(cat("the function has no usable source: ", failure.reason).c_str());
    }
  }

  /// As the compiler would have it. For tests, like `connect`.
  CallAnalysis(nb::handle function, const nb::tuple& arguments)
      : solved_(solve_calls(codes_, function, {PySequence_Fast_ITEMS(arguments.ptr()), arguments.size()})) {}

  void connect(unsigned site, nb::handle function) {
    solved_->graph.connect(graph().code(SiteId{site}), graph().expr(SiteId{site}), codes_.add(function));
  }

  [[nodiscard]] const CallGraph& graph() const { return solved_->graph; }

  [[nodiscard]] nb::dict functions() const {
    nb::dict functions;
    for (const int code : graph().functions()) functions[nb::int_(code)] = codes_.code(code);
    return functions;
  }

  [[nodiscard]] nb::tuple place(unsigned site) const {
    const auto [line, column] = graph().position(SiteId{site});
    return nb::make_tuple(graph().code(SiteId{site}), line, column);
  }

  [[nodiscard]] nb::list external(unsigned site) const {
    nb::list callables;
    for (const calls::Object object : graph().external(SiteId{site})) {
      callables.append(solved_->world[object]);
    }
    return callables;
  }

  [[nodiscard]] nb::list closures(unsigned site) const {
    nb::list closures;
    for (const auto& [code, bound, sources] : graph().closures(SiteId{site})) {
      closures.append(
          nb::make_tuple(code, to_python(bound), sources ? nb::object(to_python(*sources)) : nb::none()));
    }
    return closures;
  }

  [[nodiscard]] nb::list assumptions() const {
    nb::list list;
    for (const auto& [kind, owner, name, value] : solved_->world.assumptions()) {
      list.append(nb::make_tuple(kind, solved_->world[owner], name, value));
    }
    return list;
  }

  /// There is no `tp_clear`: any cycle through an analysis also passes through the object that stores it.
  static int traverse(PyObject* self, visitproc visit, void* arg) {
    Py_VISIT(Py_TYPE(self));
    if (!nb::inst_ready(self)) return 0;
    const CallAnalysis& analysis = *nb::inst_ptr<CallAnalysis>(self);
    const int status = analysis.codes_.traverse(visit, arg);
    return status != 0 ? status : analysis.solved_->world.traverse(visit, arg);
  }

 private:
  PythonCodes codes_;
  std::unique_ptr<SolvedCalls> solved_;
};

}  // namespace

SolvedCalls::SolvedCalls(PythonCodes& codes, nb::handle function, nb::object follow, PythonWorld::Depth depth,
                         std::optional<std::span<PyObject* const>> arguments)
    : world(codes, std::move(follow), depth), graph(solve(codes, world, function, arguments)) {}

std::unique_ptr<SolvedCalls> solve_calls(PythonCodes& codes, nb::handle function,
                                         std::span<PyObject* const> arguments) {
  nb::object follow = nb::module_::import_("plait.analysis._world").attr("is_outside_packages");
  return std::make_unique<SolvedCalls>(codes, function, std::move(follow), PythonWorld::Depth::Quick,
                                       arguments);
}

void bind_call_analysis(nb::module_& module) {
  static std::array<PyType_Slot, 2> slots{
      {{Py_tp_traverse, reinterpret_cast<void*>(CallAnalysis::traverse)}, {}}};
  using Self = const CallAnalysis&;
  nb::class_<CallAnalysis>(module, "CallAnalysis", nb::type_slots(slots.data()))
      .def(nb::init<nb::handle, const nb::tuple&>(), nb::arg("function"), nb::kw_only(), nb::arg("arguments"))
      .def(nb::init<nb::handle, nb::object>(), nb::arg("function"), nb::kw_only(), nb::arg("follow"))
      .def("connect", &CallAnalysis::connect)
      .def("functions", &CallAnalysis::functions)
      .def("sites", [](Self self, int code) { return to_python(self.graph().sites(code)); })
      .def("callers", [](Self self, int code) { return to_python(self.graph().callers(code)); })
      .def("escapes", [](Self self, int code) { return self.graph().escapes(code); })
      .def("unused_parameters", [](Self self, int code) { return self.graph().unused_parameters(code); })
      .def("recursive_groups", [](Self self) { return self.graph().recursive_groups(); })
      .def("place", &CallAnalysis::place)
      .def("callees", [](Self self, unsigned site) { return self.graph().callees(SiteId{site}); })
      .def("external", &CallAnalysis::external)
      .def("closures", &CallAnalysis::closures)
      .def("is_complete", [](Self self, unsigned site) { return self.graph().is_complete(SiteId{site}); })
      .def("has_indirect_calls", [](Self self) { return self.graph().has_indirect_calls(); })
      .def("has_closures", [](Self self) { return self.graph().has_closures(); })
      .def("assumptions", &CallAnalysis::assumptions);
}

}  // namespace plait::bindings
