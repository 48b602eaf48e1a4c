// Calling NumPy's elementwise functions.
#pragma once

#include <optional>

#include "library/routine.h"

namespace plait::library {

/// Whether `numpy.<name>` is a ufunc that is compiled.
bool is_ufunc(std::string_view name);

/// `numpy.<name>(*arguments)`, with `out=`, `where=`, `dtype=`, `casting=` and `order=`. Takes no unions.
Object call_ufunc(Builder& b, std::string_view name, const Call& arguments);

/// For writing composites: `ufunc(b, "add", {x, y})`. With `out`, writes there and gives `out`.
Object ufunc(Builder& b, std::string_view name, const Objects& inputs,
             const std::optional<Object>& out = std::nullopt);

/// The dtypes of the loop that NumPy picks: inputs, then outputs. Raises as NumPy does if there is none.
std::vector<DType> resolve_loop(Builder& b, const graph::UfuncCall& query);

/// `base ** exponent` or `base **= exponent` where one of them is NumPy's. It differs from `numpy.power` in
/// corners.
Object power_operator(Builder& b, const Object& base, const Object& exponent,
                      const std::optional<Object>& out);

}  // namespace plait::library
