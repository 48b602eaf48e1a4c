// Python's operators on any objects, unions included: each picks the implementation that CPython would.
#pragma once

#include "library/routine.h"
#include "syntax/tree.h"

namespace plait::library {

Object unary(Builder& b, syntax::UnaryOperator op, const Object& operand);
Object binary(Builder& b, syntax::BinaryOperator op, const Object& left, const Object& right);
/// `left op= right`, giving what is stored back.
Object in_place(Builder& b, syntax::BinaryOperator op, const Object& left, const Object& right);
Object compare(Builder& b, syntax::CompareOperator op, const Object& left, const Object& right);

/// Equality as a container tests it, which takes identity for equality.
Value same_item(Builder& b, const Object& left, const Object& right);

void delete_item(Builder& b, const Object& container, const Object& key);
Object get_item(Builder& b, const Object& container, const Object& key);
void set_item(Builder& b, const Object& container, const Object& key, const Object& value);

}  // namespace plait::library
