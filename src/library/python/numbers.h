// Python's own arithmetic. Operands are of `Kind::Number` or `Kind::BigInt`.
//
// An int is an int64, and every operation that could leave that range goes through
// `Builder::require_small_int`: the interpreter then starts the call afresh.
#pragma once

#include "library/routine.h"
#include "syntax/tree.h"

namespace plait::library {

/// For any operator but `not`.
Object number_unary(Builder& b, syntax::UnaryOperator op, const Object& operand);
Object number_binary(Builder& b, syntax::BinaryOperator op, const Object& left, const Object& right);
/// For `==`, `!=`, `<`, `<=`, `>` and `>=`. An int and a float compare exactly.
Object number_compare(Builder& b, syntax::CompareOperator op, const Object& left, const Object& right);

}  // namespace plait::library
