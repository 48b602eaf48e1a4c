// Adds nodes to a model. No node is added twice, nor one whose inputs are all small constants; and arithmetic
// on extents and subscripts goes into the outermost graph that has its inputs.
#pragma once

#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "onnx/model/model.h"

namespace plait::onnx {

/// Has the host compute a node whose inputs are literals. It gives nothing if the result would be large.
using Folder = std::function<std::optional<Literal>(const Node&)>;

inline constexpr std::int64_t kLargestInteger = std::numeric_limits<std::int64_t>::max();

class Builder {
 public:
  Builder(Model& model, Folder fold) : model_(model), fold_(std::move(fold)), graph_(&model.main()) {}

  /// Given to each node that is added.
  ir::Location location;

  /// The one output of an operator.
  Tensor add(std::string_view op, Type type, Tensors inputs, Attributes attributes = {},
             std::string note = {});
  Tensor unsupported(Type type, std::string reason);

  Tensor constant(Literal literal);
  /// Requires: the value is a constant of a real dtype.
  Tensor number(ir::Value value);
  Tensor boolean(bool truth);
  Tensor integer(std::int64_t number);
  Tensor integers(const Integers& numbers);
  /// Stands where a tensor is needed that nothing looks at: a zero, or something empty.
  Tensor filler(Type type);
  /// An input of the model or, without `is_input`, an initialiser.
  Tensor given(Type type, int position, bool is_input, std::optional<Literal> literal);

  /// A new graph within the present one, with the nodes that `build` adds.
  Graph& nest(bool is_loop, const std::function<void()>& build);
  /// An input of the present graph, or of one that has been built.
  Tensor parameter(Type type) { return parameter(*graph_, type); }
  Tensor parameter(Graph& graph, Type type);
  /// Whether a node of the present graph may use the tensor.
  [[nodiscard]] bool sees(Tensor tensor) const;
  [[nodiscard]] bool is_in_loop() const;

  /// A node with any number of outputs. It is in no graph until it is placed.
  Node& prepare(std::string_view op, Tensors inputs, Attributes attributes = {});
  Tensor output(Node& node, Type type);
  void place(Node& node) { graph_->nodes.push_back(&node); }

 private:
  using Key = std::tuple<std::string, std::vector<int>, Attributes, Type>;

  Graph& home_for(const Node& node, Type type, bool is_small);

  Model& model_;
  Folder fold_;
  Graph* graph_;
  std::multimap<Key, Tensor> computed_;
  std::map<Literal, Tensor> constants_;
};

/// The value of a constant bool or int64 of rank 0.
std::optional<std::int64_t> integer_in(Tensor tensor);
/// The elements of a constant of int64.
std::optional<Integers> integers_in(Tensor tensor);
/// The node that gives a tensor, if it is this operator.
const Node* made_by(Tensor tensor, std::string_view op);

}  // namespace plait::onnx
