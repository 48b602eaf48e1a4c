#include "bindings/loop_analysis.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <array>

#include "bindings/read_ast.h"
#include "bindings/source_analysis.h"
#include "nests/queries.h"
#include "support/error.h"

namespace plait::bindings {
namespace {

namespace nb = nanobind;
using nests::Merging;
using nests::NamePairs;

// In the order of their enumerations.
constexpr std::array kKinds{"flow", "anti", "output"};
constexpr std::array kObstacles{"shape", "control", "effect", "dependence"};
constexpr std::array kReductions{"+", "*", "min", "max"};

nb::object spelled(const auto& spellings, auto enumerator) {
  return nb::str(spellings.at(static_cast<std::size_t>(enumerator)));
}

nb::tuple as_tuple(const nests::Verdict& verdict) {
  nb::list pairs;
  for (const auto& [a, b] : verdict.assumes_disjoint)
    pairs.append(nb::make_tuple(to_python(a), to_python(b)));
  return nb::make_tuple(verdict.obstacle ? spelled(kObstacles, *verdict.obstacle) : nb::none(), pairs);
}

/// One `ast.For`, or two that follow each other.
class LoopNests {
 public:
  LoopNests(nb::handle loops, const nests::Ufuncs& ufuncs) : read_(read_statements(loops)) {
    for (const syntax::StmtId root : read_.block) {
      if (!read_.tree[root].is<syntax::For>()) throw nb::type_error("expected an ast.For");
      nests_.push_back(nests::read_nest(read_.tree, root, ufuncs));
    }
  }

  [[nodiscard]] nb::list loops() const {
    const auto origin = [&](std::optional<syntax::ExprId> expr) {
      return expr ? read_.expr_origins[static_cast<std::size_t>(*expr)] : nb::none();
    };
    nb::list rows;
    for (const nests::Loop& loop : nests_.at(0).loops) {
      rows.append(nb::make_tuple(read_.origins[static_cast<std::size_t>(loop.node)], to_python(loop.variable),
                                 origin(loop.start), origin(loop.stop), origin(loop.step), loop.children,
                                 loop.guarded));
    }
    return rows;
  }

  [[nodiscard]] bool same_shape() const {
    return nests::same_shape(nests::Forms(read_.tree, nests_), both()[0], both()[1]);
  }

  nb::list dependences(const NamePairs& aliases) {
    nb::list rows;
    for (const auto& [name, kind, distance] : nests::dependences(read_.tree, both(), aliases)) {
      rows.append(nb::make_tuple(to_python(name), spelled(kKinds, kind), distance));
    }
    return rows;
  }

  Merging plan_merge(std::optional<int> depth, const NamePairs& aliases) {
    return nests::plan_merge(read_.tree, both(), depth, aliases);
  }

  nb::tuple parallelism(const NamePairs& aliases) {
    const nests::Parallelism found = nests::find_parallelism(read_.tree, nests_.at(0), aliases);
    const nb::dict reductions;
    for (const auto& [name, reduction] : found.reductions) {
      reductions[to_python(name)] = spelled(kReductions, reduction);
    }
    return nb::make_tuple(as_tuple(found.verdict), reductions);
  }

 private:
  [[nodiscard]] nests::Pair both() const {
    expect(nests_.size() == 2, "a question about two nests is asked of another number");
    return nests::Pair(nests_);
  }

  Statements read_;
  std::vector<nests::Nest> nests_;
};

}  // namespace

void bind_loop_analysis(nb::module_& module) {
  nb::class_<Merging>(module, "MergePlan")
      .def_prop_ro("verdict", [](const Merging& plan) { return as_tuple(plan.verdict); })
      .def_ro("depth", &Merging::depth)
      .def_prop_ro("needs_counters", [](const Merging& plan) { return plan.sharing.needs_counters; })
      .def_prop_ro("renames", [](const Merging& plan) { return plan.sharing.renames; })
      .def_prop_ro("restored", [](const Merging& plan) { return to_python(plan.sharing.restored); });

  nb::class_<LoopNests>(module, "LoopNests")
      .def(nb::init<nb::handle, const nests::Ufuncs&>())
      .def("loops", &LoopNests::loops)
      .def("same_shape", &LoopNests::same_shape)
      .def("dependences", &LoopNests::dependences)
      .def("plan_merge", &LoopNests::plan_merge, nb::arg().none(), nb::arg())
      .def("parallelism", &LoopNests::parallelism);
}

}  // namespace plait::bindings
