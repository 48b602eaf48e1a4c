// Which tensor stands for each variable, at the point of a function that is being emitted.
#pragma once

#include <map>
#include <utility>

#include "ir/facts.h"
#include "onnx/extents.h"
#include "onnx/model/builder.h"
#include "onnx/plan.h"
#include "onnx/sharing.h"

namespace plait::onnx {

struct Older {
  bool operator()(Value a, Value b) const { return older(a, b); }
};
using TensorsByVariable = std::map<Value, Tensor, Older>;

struct Environment {
  Environment(const Plan& plan, Builder& builder)
      : plan(plan), b(builder), pool(*plan.function().pool), extents(plan), sharing(plan) {}

  /// What holds only along the path being emitted.
  struct Path {
    ir::Facts facts;
    std::vector<std::pair<Value, Value>> equal;  ///< Also those ints that the facts cannot solve for.
    TensorsByVariable contents;  ///< Of the arrays and the columns. A write gives a new tensor.
    /// Extents that come of broadcasting, each with a tensor and an axis that is so long.
    ir::ValueMap<std::pair<Tensor, int>> broadcast;
  };

  /// The first `length` places of a tensor along an axis are these pieces, end to end.
  struct Prefix {
    int axis;
    Value length;
    Tensors pieces;
  };

  /// A sequence has these items, and then the rows of a tensor.
  struct Collected {
    Tensors first;
    Tensor rest;
  };

  [[nodiscard]] Type type_of(Value variable) const;
  void define(Value variable, Tensor tensor);
  void assume(Value condition);
  /// Whether two ints are known to be equal here.
  [[nodiscard]] bool same(Value x, Value y) const;

  const Plan& plan;
  Builder& b;
  ir::Pool& pool;
  const Extents extents;
  const Sharing sharing;
  /// The index over the two parts of a complex number, which is the last axis of its tensor.
  const Value part = pool.index(pool.integer(2));

  Path path;
  ir::ValueMap<Tensor> numbers;
  std::map<Tensor, Prefix> prefixes;
  std::map<Tensor, Collected> collected;
  ir::ValueMap<const ir::Nonzero*> selections;  ///< Those that index by a mask, by their counts.
};

/// That of the tensor for a number or an array.
Type tensor_type(ir::Type type);

}  // namespace plait::onnx
