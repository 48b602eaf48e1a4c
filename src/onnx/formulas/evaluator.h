// From formulas of indices to operators on whole tensors.
//
// An expression becomes a tensor with an axis for each index that it depends on. A subscript that steps
// evenly becomes a `Slice`, indices in another order a `Transpose`, and an index that an operand lacks is
// left to broadcasting. Only other subscripts are computed, and gathered by.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ir/arithmetic.h"
#include "onnx/affine.h"
#include "onnx/environment.h"
#include "onnx/model/operators.h"

namespace plait::onnx {

struct Field {
  struct Axis {
    Value index;
    /// Each is the index's extent or 1, and the tensor is as long as they are when broadcast together.
    Values lengths;
  };

  Tensor tensor = nullptr;
  std::vector<Axis> axes;

  [[nodiscard]] Values indices() const;
  /// The position of an index among the axes, or -1.
  [[nodiscard]] int find(Value index) const;
};

/// The subscript along one axis of an array.
struct Place {
  Value subscript;
  Value extent;
  std::optional<Affine> walk;  ///< If it is affine in an index that no other subscript has.

  [[nodiscard]] bool is_fixed() const { return subscript->indices.empty(); }
};
using Places = std::vector<Place>;

/// Serves one statement, since it remembers what it has read.
class Evaluator {
 public:
  explicit Evaluator(Environment& environment) : env_(environment), b_(environment.b) {}

  // Fields and their axes (evaluator.cpp).

  /// A tensor with one whole axis for each index, and if the value is complex, one for its parts.
  Tensor tensor(Value value, Values indices = {});
  /// A vector of ints.
  Tensor vector(const Values& numbers);

  // Reading (reads.cpp).

  /// An array or a view as a tensor of this shape.
  Tensor copy(Value array, const Values& shape);

  // Writing (writes.cpp). These change the contents of the array's owner.

  void assign(const ir::Assign& assign);
  /// Combines each element with every value that is written to it, in order.
  void accumulate(const ir::Assign& assign, ir::Reduction reduction);

 private:
  // evaluator.cpp
  Field field(Value value);
  Field unsupported(Value value, std::string reason);
  [[nodiscard]] bool is_whole(const Field::Axis& axis) const;
  /// The axes that the fields have between them.
  [[nodiscard]] std::vector<Field::Axis> common_axes(const std::vector<Field>& fields) const;
  /// With axes in this order, and one element along those that it lacks. Leading ones may be left to
  /// broadcasting.
  Tensor aligned(const Field& field, const Values& indices, bool may_omit_leading = false);
  /// With exactly these axes, of which those of `whole` are as long as their indices.
  Field arranged(const Field& field, const Values& indices, const Values& whole);
  /// Applies a function of tensors that broadcasts.
  Field broadcast(const Values& operands, const std::function<Tensor(const Tensors&)>& function);

  // elementwise.cpp
  Field lower(Value value);
  Field lower_complex(Value value);
  Field lower_call(Value value);
  Field counting(Value index, Value length);

  // reads.cpp
  Tensor contents(Value variable);
  Places places_of(Value variable, Values subscripts);
  Field read(Value element);
  Tensor take_fixed(Tensor x, Places& places);
  std::optional<Cut> cut_for(const Place& place, int axis);
  Field gather_together(Tensor x, const Places& places, const std::vector<Field>& fields);
  /// The subscripts at each point, along a last axis.
  Tensor coordinates(const Places& places, const Values& points);

  // writes.cpp
  void write(Value variable, const Values& subscripts, Values indices, const Field& value);
  void replace(Value variable, Tensor whole);
  Tensor written(Tensor x, Places places, const Values& indices, const Field& value);
  Tensor scattered(Tensor x, const Places& places, const Values& indices, const Field& value);
  Tensor last_of_repeated(const Places& picked, const Values& points, Tensor updates);
  Tensor joined_if_complete(Tensor before, Tensor after, const Places& places, const Field& value);
  [[nodiscard]] bool is_everywhere(const Place& place) const;

  // reductions.cpp
  Field reduce(Value total);
  Field reduce_by(std::string_view op, const Field& terms, const Values& indices);
  Field sum(Value term, const Values& indices);
  std::optional<Field> contract(Field left, Field right, const Values& indices);
  Field extreme(std::string_view op, Value term, const Values& indices);
  Field position_of_extreme(Value total);
  Field fold(Value total);
  Field whole_along(const Field& field, const Values& indices);

  Environment& env_;
  Builder& b_;
  ir::ValueMap<Field> known_;
};

}  // namespace plait::onnx
