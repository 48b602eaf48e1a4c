// The call analysis on live Python functions: for the compiler, and as `plait.analysis.calls`.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <optional>
#include <span>

#include "bindings/python_world.h"
#include "calls/call_graph.h"

namespace plait::bindings {

/// A call graph and the world that it reads. Every use needs the GIL.
struct SolvedCalls {
  SolvedCalls(PythonCodes& codes, nanobind::handle function, nanobind::object follow,
              PythonWorld::Depth depth, std::optional<std::span<PyObject* const>> arguments);

  PythonWorld world;
  calls::CallGraph graph;
};

/// The compiler's call graph of `function`, for one argument to each parameter in the order of the signature:
/// a tuple for `*args`, and a dict for `**kwargs`. It enters no installed package until `connect` names a
/// function of one. It keeps the arguments alive, so it should not outlast the compilation; nor `codes`.
///
/// Throws `syntax::NoDefinition` if `function` has none.
std::unique_ptr<SolvedCalls> solve_calls(PythonCodes& codes, nanobind::handle function,
                                         std::span<PyObject* const> arguments);

void bind_call_analysis(nanobind::module_& module);

}  // namespace plait::bindings
