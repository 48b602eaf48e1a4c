// `array[key]`, read and written: integers, slices, `None`, `...`, masks and arrays of integers.
#pragma once

#include "library/routine.h"

namespace plait::library {

Object index_array(Builder& b, const Object& array, const Object& key);
void assign_to_array(Builder& b, const Object& array, const Object& key, const Object& value);

/// `array[position]` for a position that is within bounds: a view, or a scalar if the rank is 1.
Object row_of(Builder& b, const Object& array, Value position);

/// A subscript that counts from the end if negative, as one that counts from the start.
Value wrap_subscript(Value subscript, Value extent);

/// What a slice selects from a sequence of some length.
struct Selection {
  Value start;
  Value step;
  Value count;
};

Selection resolve_slice(Builder& b, const Object& slice, Value length);

}  // namespace plait::library
