// The calls and assignments that the loop analysis knows the meaning of.
#pragma once

#include <optional>
#include <string>

#include "nests/nest.h"

namespace plait::nests {

/// Whether the name is taken to be that of `math` or NumPy.
bool is_module(std::string_view name);

/// The name that an expression is, or null.
const std::string* name_of(const syntax::Tree& tree, syntax::ExprId expr);

/// The call, if `expr` calls the builtin with plain positional arguments only; else null.
const syntax::Call* builtin_call(const syntax::Tree& tree, syntax::ExprId expr, std::string_view builtin);

/// The builtin or module by which a call is known to be pure, or null.
const std::string* pure_callee(const syntax::Tree& tree, const syntax::Call& call, const Ufuncs& ufuncs);

/// Whether a subscript may stand for no axis or for several, as `None` and `...` do.
bool shifts_axes(const syntax::Tree& tree, syntax::ExprId subscript);

/// The reduction that `s op= operand` is a step of.
std::optional<Reduction> reduction_by(const syntax::Tree& tree, syntax::BinaryOperator op,
                                      syntax::ExprId operand);

struct Accumulation {
  Reduction reduction;
  syntax::ExprId previous;  ///< Where the value mentions the variable.
};

/// Whether `variable = value` is a step of a reduction, as `s = s + a - b` and `m = max(a, m)` are.
std::optional<Accumulation> accumulation(const syntax::Tree& tree, std::string_view variable,
                                         syntax::ExprId value);

}  // namespace plait::nests
