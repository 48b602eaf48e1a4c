#include "library/numpy/arguments.h"

#include <algorithm>

#include "library/convert.h"
#include "library/numpy/views.h"

namespace plait::library {

Object slice_of(Value start, Value stop, Value step) {
  const auto bound = [](Value value) { return value ? Object::number(value) : Object::none(); };
  return Object::of(Kind::Slice, {bound(start), bound(stop), bound(step)});
}

Objects one_or_many(const Object& object) { return object.is_sequence() ? object.items : Objects{object}; }

Value integer_argument(Builder& b, const Object& argument, std::string_view parameter) {
  if (!is_index(argument)) refuse(parameter, "= is compiled for ints");
  return as_index(b, argument);
}

std::string_view one_of(const Arguments& args, std::string_view parameter,
                        std::initializer_list<std::string_view> compiled) {
  if (!args.passed(parameter)) return *compiled.begin();
  const auto* found = std::ranges::find(compiled, args[parameter].type.name);
  if (!args[parameter].is(Kind::String) || found == compiled.end()) {
    refuse(args.routine(), "() is compiled with ", parameter, "= one of ",
           join(compiled, ", ", std::identity()));
  }
  return *found;
}

bool casts_safely(Builder& b, DType from, DType to) {
  return b.host().result_type(std::vector<graph::Operand>{{from}, {to}}) == to;
}

Object as_safely(Builder& b, const Object& object, DType dtype) {
  if (object.is(Kind::Array) && !casts_safely(b, object.dtype(), dtype)) {
    b.raise("TypeError", "Cannot cast array data from dtype('", name_of(object.dtype()), "') to dtype('",
            name_of(dtype), "') according to the rule 'safe'");
  }
  return as_unsafely(b, object, dtype);
}

Object as_unsafely(Builder& b, const Object& object, DType dtype) {
  return call(b, cat("numpy.", name_of(dtype)), {object});
}

void require_vector(Builder& b, const Object& operand) {
  if (operand.rank() == 0) b.raise("ValueError", "object of too small depth for desired array");
  if (operand.rank() > 1) b.raise("ValueError", "object too deep for desired array");
}

Object along_axis_or_flat(Builder& b, const Object& array, const Object& axis,
                          const std::function<Object(const Object&, int)>& use) {
  if (axis.is(Kind::None)) return use(array.rank() == 1 ? array : flattened(b, array), 0);
  const Object a = with_least_rank(b, array, 1);
  return with_axis(b, axis, a.rank(), [&](int number) { return use(a, number); });
}

Object with_order(Builder& b, const Object& operand, char order, const std::function<Object(char)>& use) {
  if (order != 'A') return use(order);
  if (operand.layout() == layout_of('C', operand.rank())) return use('C');
  const auto is_in = [&](char letter) {
    return is_contiguous(b, operand, layout_of(letter, operand.rank()));
  };
  return b.branch(is_in('F') & ~is_in('C'), [&] { return use('F'); }, [&] { return use('C'); });
}

}  // namespace plait::library
