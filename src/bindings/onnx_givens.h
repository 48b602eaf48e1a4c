#pragma once

#include <span>

#include "bindings/version.h"
#include "onnx/plan.h"

namespace plait::bindings {

/// The example call of an export.
struct Example {
  nb::handle function;
  std::span<PyObject* const> arguments;
  /// A `plait._onnx_inputs.Names`, which knows what is within the arguments.
  nb::handle names;
  bool is_dynamic;
};

/// The Python objects that a function was found to use.
struct Reached {
  nb::list givens;      ///< The array or the number behind each of the plan's.
  nb::list containers;  ///< Lists, dicts, instances and cells, whether passed or captured.
  nb::list assigned;    ///< Those of them that have a field assigned.
};

/// Replaces the parameters of the plan's function, which are all that a compiled call would be passed. What
/// lies within the arguments becomes an input. What is captured, and the structure of every container, is as
/// in the example.
///
/// Requires: `version` has just been made from `inputs`.
Reached settle_givens(onnx::Plan& plan, const Example& example, Version& version, const Inputs& inputs);

}  // namespace plait::bindings
