// Arrays from nested tuples and lists: `as_operand` and `array_from_sequence` of convert.h.
#include <algorithm>

#include "library/convert.h"
#include "library/limits.h"
#include "library/numpy/arrays.h"
#include "library/python/lists.h"

namespace plait::library {
namespace {

/// Beyond this many, elements are stored one by one: a chain of selects would cost too much at each.
constexpr std::size_t kMaxSelected = 4;
constexpr std::string_view kRagged =
    "setting an array element with a sequence. The requested array has an inhomogeneous shape.";

class Nesting {
 public:
  Nesting(Builder& b, const Object& sequence) : b_(b) { gather(sequence, {}); }

  /// A dtype, or a union of them if the leaves are unions.
  [[nodiscard]] Object promoted_dtype() const {
    std::vector<graph::Operand> fixed;
    for (const Leaf& leaf : leaves_) {
      if (!leaf.object.is(Kind::Union)) fixed.push_back({leaf.object.dtype()});
    }
    if (leaves_.empty()) return Object::dtype_object(DType::Float64);
    Object promoted = Object::dtype_object(fixed.empty() ? DType::Bool : b_.host().result_type(fixed));
    for (const Leaf& leaf : leaves_) {
      if (!leaf.object.is(Kind::Union)) continue;
      promoted = b_.dispatch_all({promoted, leaf.object}, [&](const Objects& both) {
        return Object::dtype_object(
            b_.host().result_type(std::vector<graph::Operand>{{both[0].dtype()}, {both[1].dtype()}}));
      });
    }
    return promoted;
  }

  Object build(DType dtype) {
    const AxisOrder order = ir::c_order(shape_.size());
    for (Leaf& leaf : leaves_) {
      if (leaf.object.is(Kind::Array)) continue;
      leaf.object = b_.dispatch(
          leaf.object, [&](const Object& one) { return Object::scalar(convert_item(b_, one, dtype)); });
    }
    const auto is_scalar = [](const Leaf& leaf) { return leaf.object.is_scalar(); };
    if (shape_.size() == 1 && !leaves_.empty() && leaves_.size() <= kMaxSelected &&
        std::ranges::all_of(leaves_, is_scalar)) {
      return b_.generate(shape_, order, [&](const Values& at) {
        Value chosen = leaves_.back().object.value();
        for (const Leaf& leaf : leaves_) {
          chosen = select(eq(at[0], leaf.position[0]), leaf.object.value(), chosen);
        }
        return chosen;
      });
    }
    const Object array = b_.empty(dtype, shape_, order);
    for (const Leaf& leaf : leaves_) {
      b_.scatter(
          array, leaf.object.shape(), ir::c_order(leaf.object.rank()),
          [&](const Values& at) { return ir::concatenate(leaf.position, at); },
          [&](const Values& at) { return cast(leaf.object.at(at), dtype); });
    }
    return array;
  }

 private:
  struct Leaf {
    Values position;
    Object object;
  };

  void gather(const Object& object, const Values& position) {
    if (object.is_sequence() && !object.items.empty()) {
      note_extent(position.size(), b_.integer(std::ssize(object.items)));
      for (std::size_t k = 0; k < object.items.size(); ++k) {
        gather(object.items[k], ir::concatenate(position, Values{b_.integer(k)}));
      }
      return;
    }
    if (object.is(Kind::Range) || object.is(Kind::MutableList)) {
      return gather(as_operand(b_, object), position);
    }
    if (!object.is_scalar() && !object.is(Kind::Array) && !object.is_sequence() && !object.is(Kind::BigInt) &&
        !object.is(Kind::Union)) {
      refuse("a ", type_name(object), " is made into an array");
    }
    const Values own = object.is_sequence() ? Values{b_.integer(0)} : object.shape();
    for (std::size_t axis = 0; axis < own.size(); ++axis) note_extent(position.size() + axis, own[axis]);
    if (position.size() + own.size() != shape_.size()) ragged(b_.pool().boolean(false));
    complete_ = true;
    if (leaves_.size() == kMaxWrittenItems) {
      refuse("an array is written out with more than ", kMaxWrittenItems, " items");
    }
    if (!object.is_sequence()) leaves_.push_back({position, object});
  }

  void note_extent(std::size_t axis, Value extent) {
    if (!complete_) shape_.push_back(extent);
    ragged(axis < shape_.size() ? eq(shape_[axis], extent) : b_.pool().boolean(false));
  }

  void ragged(Value regular) { b_.require(regular, "ValueError", kRagged); }

  Builder& b_;
  Values shape_;
  bool complete_ = false;  ///< Whether the first leaf has been reached, which settles the shape.
  std::vector<Leaf> leaves_;
};

Object array_from_range(Builder& b, const Object& range, std::optional<DType> dtype) {
  if (dtype && *dtype != DType::Int64 && !is_inexact(*dtype)) {
    refuse("a range is made into an array of ", name_of(*dtype));
  }
  const Sequence numbers = iterate(b, range);
  const Values shape = as_shape(b, Object::number(numbers.length), DType::Int64);
  const auto make = [&](DType element) {
    return b.generate(shape, {0},
                      [&](const Values& at) { return convert_operand(b, numbers.item(at[0]), element); });
  };
  if (dtype) return make(*dtype);
  return b.branch(
      numbers.length > 0, [&] { return make(DType::Int64); }, [&] { return make(DType::Float64); });
}

/// For a list whose items are not known.
Object array_from_list(Builder& b, const Object& list, DType dtype) {
  const Sequence items = iterate_list(b, list);
  const auto with_row = [&](Value position, const std::function<Object(const Object&)>& use) {
    return with_snapshots(b, {items.item(position)}, [&](const Objects& item) {
      const Object row = b.dispatch(item[0], [&](const Object& plain) {
        if (is_nested(plain)) return array_from_sequence(b, plain, dtype);
        return plain.is(Kind::Array) ? plain : Object::scalar(convert_item(b, plain, dtype));
      });
      return b.dispatch(row, use);
    });
  };
  const auto shape_of = [](const Object& row) { return Object::integers(row.shape()); };
  const Object row_shape = b.branch(
      items.length > 0, [&] { return with_row(b.integer(0), shape_of); }, [] { return Object::tuple({}); });
  return b.dispatch(row_shape, [&](const Object& extents) {
    Values shape;
    for (const Object& extent : extents.items) shape.push_back(as_extent(extent.value()));
    Object array = b.empty(dtype, ir::concatenate({items.length}, shape), ir::c_order(shape.size() + 1));
    for_each_item(b, count_to(items.length), [&](const Object& k) {
      with_row(k.value(), [&](const Object& row) {
        b.require(same_shape(b, row.shape(), shape), "ValueError", kRagged);
        b.scatter(
            array, shape, ir::c_order(shape.size()),
            [&](const Values& at) { return ir::concatenate({k.value()}, at); },
            [&](const Values& at) { return cast(row.at(at), dtype); });
        return Object::none();
      });
    });
    return array;
  });
}

}  // namespace

Object array_from_sequence(Builder& b, const Object& sequence, std::optional<DType> dtype) {
  const auto make = [&](const Objects& cases) {
    if (cases[0].is(Kind::Range)) return array_from_range(b, cases[0], dtype);
    if (cases[0].is(Kind::MutableList)) return array_from_list(b, cases[0], dtype.value_or(cases[0].dtype()));
    for_each_object(cases[0], [&](const Object& item) {
      if (!dtype && item.is(Kind::BigInt)) {
        refuse("an int of more than 64 bits is made into an array without a dtype");
      }
    });
    const Nesting nesting(b, cases[0]);
    return b.dispatch(dtype ? Object::dtype_object(*dtype) : nesting.promoted_dtype(),
                      [&](const Object& element) { return Nesting(nesting).build(element.dtype()); });
  };
  // Unions of scalars are taken one at a time, since there may be many.
  const auto is_mixed = [](const Object& cases) {
    return !std::ranges::all_of(cases.items, &Object::is_scalar);
  };
  return with_snapshots(b, {sequence},
                        [&](const Objects& taken) { return b.dispatch_all(taken, make, is_mixed); });
}

Object as_operand(Builder& b, const Object& object) {
  if (object.is_scalar() || object.is(Kind::Array) || object.is(Kind::BigInt)) return object;
  if (!is_nested(object)) refuse("a ", type_name(object), " is used as an array");
  Object array = array_from_sequence(b, object);
  if (!array.is(Kind::Union)) return array;
  // The first is the likeliest: the others come from a list within that is empty, or whose types are mixed.
  b.refuse_unless(eq(array.tag(), 0),
                  cat("a ", type_name(object), " whose type depends on the data is used as an array"));
  return b.known(array.items[0]);
}

}  // namespace plait::library
