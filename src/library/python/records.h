// Classes that are written in Python, and their instances: records and named tuples.
#pragma once

#include <optional>

#include "library/routine.h"

namespace plait::library {

/// `cls(*arguments)`.
Object construct(Builder& b, const Object& cls, const Call& arguments);

/// An attribute of an instance, a `Class` or a `Super`, or `Unbound`.
Object find_attribute(Builder& b, const Object& owner, const std::string& name);
/// `owner.name = value`, or `del owner.name` if the value is `Unbound`. Takes unions.
void set_attribute(Builder& b, const Object& owner, const std::string& name, const Object& value);

// What `copy` does by default. Each refuses a class that has a way of its own.

/// A new instance of a record's class, with no attributes.
Object blank_like(Builder& b, const Object& record);
/// All that a record may have in its `__dict__` and its slots. A value may be `Unbound`.
Keywords attributes_of(Builder& b, const Object& record);
/// A named tuple of the same class with other items.
Object remake_tuple(Builder& b, const Object& tuple, const Objects& items);

/// Calls a method such as `__add__`, if the object is an instance whose class has one.
std::optional<Object> call_special(Builder& b, const Object& object, std::string_view name,
                                   const Call& arguments = {});
/// A function or a class of plait/_stand_ins.py.
Object stand_in(Builder& b, const char* name);
/// Whether a record is in the place of one of Python's own objects, not all of whose methods it has.
bool is_stand_in(Builder& b, const Object& record);
/// What a record's `__iter__` gives.
Object iterable_of(Builder& b, const Object& record);
/// Python's `type(object)`.
Object class_of(const Object& object);

}  // namespace plait::library
